package server

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
)

// recorder notes a reply's status, and ends the request's turn before it waits for the client.
type recorder struct {
	http.ResponseWriter
	ticket
	status int
	// kept is the reply of a request that has left work for afterwards. Only with its length can it be sent before that.
	kept []byte
}

func (r *recorder) WriteHeader(status int) {
	r.status = status
	if r.afterwards == nil {
		r.ResponseWriter.WriteHeader(status)
	}
}

func (r *recorder) Write(text []byte) (int, error) {
	if r.afterwards != nil {
		r.kept = append(r.kept, text...)
		return len(text), nil
	}
	r.rest()
	return r.ResponseWriter.Write(text)
}

// finish sends a reply that was kept, and does the work that was left.
func (r *recorder) finish() {
	defer r.rest()
	if r.afterwards == nil {
		return
	}
	r.Header().Set("Content-Length", strconv.Itoa(len(r.kept)))
	r.ResponseWriter.WriteHeader(r.status)
	_, _ = r.ResponseWriter.Write(r.kept)
	_ = http.NewResponseController(r.ResponseWriter).Flush()
	r.afterwards()
}

// Unwrap lets handlers set deadlines.
func (r *recorder) Unwrap() http.ResponseWriter { return r.ResponseWriter }

// guard admits requests, and counts them.
func (s *Server) guard(routes http.Handler) http.Handler {
	token, origins := sha256.Sum256([]byte(s.Token)), http.NewCrossOriginProtection()
	return http.HandlerFunc(func(plain http.ResponseWriter, r *http.Request) {
		started, w := time.Now(), &recorder{ResponseWriter: plain, status: http.StatusOK}
		r = r.WithContext(context.WithValue(r.Context(), ticketKey{}, &w.ticket))
		defer func() { s.metrics.served(r.Pattern, w.status, time.Since(started)) }()
		switch {
		case r.URL.Path == healthPath:
			routes.ServeHTTP(w, r)
		case s.Token != "" && !bears(r, token):
			w.Header().Set("WWW-Authenticate", "Bearer")
			refuse(w, http.StatusUnauthorized, "send the server's token in the header Authorization: Bearer TOKEN")
		// Without a token, a web page that is open on this machine must not reach the server, by its address or by a name of its own.
		case s.Token == "" && (!namesLoopback(r.Host) || origins.Check(r) != nil):
			refuse(w, http.StatusForbidden, "the header Host or Origin names another site; a server behind a proxy needs a token")
		case r.ContentLength > maxBodyBytes:
			why := fmt.Sprintf("the body has %d bytes, and the limit is %d", r.ContentLength, maxBodyBytes)
			s.admission.refuseUnread(w, r, http.StatusRequestEntityTooLarge, why)
		default:
			s.admission.serve(w, r, routes)
		}
	})
}

// bears compares hashes, so that the time taken tells nothing, not even the token's length.
func bears(r *http.Request, token [sha256.Size]byte) bool {
	scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	hash := sha256.Sum256([]byte(given))
	return subtle.ConstantTimeCompare(hash[:], token[:]) == 1 && strings.EqualFold(scheme, "Bearer")
}

func namesLoopback(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	return strings.EqualFold(name, "localhost") || net.ParseIP(name).IsLoopback()
}

func refuse(w http.ResponseWriter, status int, why string) {
	// Closing spares the wait for a body that is not wanted.
	w.Header().Set("Connection", "close")
	w.Header().Set("Content-Type", "application/problem+json")
	if status == http.StatusTooManyRequests {
		w.Header().Set("Retry-After", "1")
	}
	problem, _ := json.Marshal(huma.NewError(status, why))
	w.Header().Set("Content-Length", strconv.Itoa(len(problem)))
	w.WriteHeader(status)
	_, _ = w.Write(problem)
}
