// Package server serves students over HTTP. Their answers in the store are the truth, and their states are a cache.
package server

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"mastery/data/schema"
	"mastery/internal/store"
)

// Config says what to serve.
type Config struct {
	// Run is a run directory or a model file. It is watched for a new model.
	Run string
	// Items are given to every model, before those that were put.
	Items []schema.Item
	Store *store.Store
	// Cache is the most students whose states are kept.
	Cache int
	// Memory is the number of bytes of which the cache and the requests' bodies get their shares.
	Memory int64
	// Token, unless it is empty, must come with every request but /healthz.
	Token string
	// Poll is how often the model's file and the database are looked at.
	Poll time.Duration
	Log  *slog.Logger
}

// Server is the HTTP API.
type Server struct {
	Config
	models    *models
	students  *cache
	metrics   *metrics
	handler   http.Handler
	admission *admission

	// erasures is the count for which the cache was last swept.
	erasures int64
	// away is set while the database does not answer the poll, and complained is the second of the last error logged.
	away       atomic.Bool
	complained atomic.Int64
}

// New loads the model and the items that were put.
func New(ctx context.Context, config Config) (_ *Server, err error) {
	s := &Server{Config: config}
	if err := s.Store.Claim(); err != nil {
		return nil, err
	}
	memory := float64(cmp.Or(config.Memory, DefaultMemory))
	s.students = newCache(config.Cache, int64(cacheShare*memory))
	s.admission = newAdmission(int64(bodyShare * memory))
	s.metrics = newMetrics(s)
	if s.models, err = loadModels(ctx, config, s.students.Purge); err != nil {
		return nil, err
	}
	s.handler = s.guard(s.routes())
	return s, nil
}

// Serve answers requests until the context ends, and then finishes those in flight.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	server := &http.Server{
		Handler: s.handler, MaxHeaderBytes: maxHeaderBytes,
		ReadTimeout: readTimeout, WriteTimeout: writeTimeout, IdleTimeout: idleTimeout,
		ErrorLog: slog.NewLogLogger(s.Log.Handler(), slog.LevelError),
	}
	var background sync.WaitGroup
	defer background.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	background.Go(func() { s.every(ctx, s.pollModel) })
	background.Go(func() { s.every(ctx, s.pollStore) })

	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	s.Log.Info("finishing the requests in flight")
	grace, cancel := context.WithTimeout(context.Background(), writeTimeout)
	defer cancel()
	if err := server.Shutdown(grace); err != nil {
		return errors.Join(errors.New("some requests did not finish in time, and were cut off"), server.Close())
	}
	return nil
}

func (s *Server) every(ctx context.Context, work func()) {
	for ticks := time.Tick(s.Poll); ; {
		select {
		case <-ticks:
			work()
		case <-ctx.Done():
			return
		}
	}
}

func (s *Server) pollModel() {
	if s.models.reload() {
		s.metrics.recent.reset()
	}
}

// pollStore notes whether the database answers, and takes in what other replicas have done to it.
func (s *Server) pollStore() {
	ctx, cancel := context.WithTimeout(context.Background(), store.Timeout)
	defer cancel()
	revisions, err := s.Store.Revisions(ctx)
	if err == nil {
		_, err = s.models.knowing(revisions.Catalogue)
	}
	if err == nil && s.Store.Shared() && revisions.Erasures != s.erasures {
		if err = s.sweep(ctx); err == nil {
			s.erasures = revisions.Erasures
		}
	}
	switch wasAway := s.away.Swap(err != nil); {
	case err != nil && !wasAway:
		s.Log.Error("the database is away", "error", err)
	case err == nil && wasAway:
		s.Log.Info("the database is back")
	}
}

// unavailable turns the error of the database, or of a wait for a turn, into the client's.
// That tells nothing of the database.
func (s *Server) unavailable(err error) error {
	if errors.Is(err, store.ErrBusy) {
		return huma.ErrorWithHeaders(huma.Error429TooManyRequests(tooBusy), http.Header{"Retry-After": {"1"}})
	}
	if now := time.Now().Unix(); s.complained.Swap(now) != now {
		s.Log.Error("the database failed a request", "error", err)
	}
	return huma.ErrorWithHeaders(huma.Error503ServiceUnavailable("the database did not answer; send the request again"),
		http.Header{"Retry-After": {"1"}})
}

type health struct {
	Status     string `json:"status" enum:"ok,database away"`
	Model      string `json:"model" doc:"The SHA-256 of the model file being served"`
	ModelError string `json:"model_error,omitempty" doc:"Why the file that is there now is not the one being served"`
}

type healthReply struct {
	Status int
	Body   health
}

func (s *Server) health(context.Context, *struct{}) (*healthReply, error) {
	reply := &healthReply{http.StatusOK, health{"ok", s.models.current.Load().digest, *s.models.trouble.Load()}}
	if s.away.Load() {
		reply.Status, reply.Body.Status = http.StatusServiceUnavailable, "database away"
	}
	return reply, nil
}
