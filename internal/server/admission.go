package server

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"mastery/internal/store"
)

// lane lets a number of requests go on at once, and the others in the order of their coming.
type lane chan struct{}

func newLane(turns int) lane { return make(lane, turns) }

func (l lane) tryEnter() bool {
	select {
	case l <- struct{}{}:
		return true
	default:
		return false
	}
}

// enter gives up with store.ErrBusy after maxWait, or when the client has gone.
func (l lane) enter(ctx context.Context) error {
	if l.tryEnter() {
		return nil
	}
	select {
	case l <- struct{}{}:
		return nil
	case <-time.After(maxWait):
	case <-ctx.Done():
	}
	return store.ErrBusy
}

func (l lane) leave() { <-l }

// admission shares out memory and processors, so that a flood of one kind of request starves no other kind.
type admission struct {
	// writes counts the small writes in flight, and others the other requests.
	writes, others atomic.Int64
	// bodies has the bytes of memory that large bodies may take together.
	bodies *semaphore.Weighted
	// heavy is for work that may be long, quick for a few predictions, and edits for small writes that are no answers.
	heavy, quick, edits lane
	// exports has a turn for each that is under way, however slow its client.
	exports lane
	// pace is held for a while before each refused body is read.
	pace sync.Mutex
}

func newAdmission(bodyBytes int64) *admission {
	turns := max(runtime.GOMAXPROCS(0)-1, 1) // one processor is left to small writes
	return &admission{
		bodies: semaphore.NewWeighted(max(bodyBytes, bodyGrowth*maxBodyBytes)),
		heavy:  newLane(turns), quick: newLane(turns), edits: newLane(editTurns), exports: newLane(maxExports),
	}
}

// ticket is a request's turn in a lane, of which it has at most one. It gives that up before it waits for anything
// else, so no two requests wait for each other.
type ticket struct {
	held lane
	// isBulk is set where the body is long enough that storing it would hold up other writes.
	isBulk bool
	// afterwards, unless it is nil, is short work for which the client need not wait.
	afterwards func()
}

type ticketKey struct{}

// ticketOf takes the context that a route's handler is given.
func ticketOf(ctx context.Context) *ticket { return ctx.Value(ticketKey{}).(*ticket) }

// take waits for a turn in a lane, unless the request has one there.
func (t *ticket) take(ctx context.Context, l lane) error {
	if t.held == l {
		return nil
	}
	t.rest()
	err := l.enter(ctx)
	if err == nil {
		t.held = l
	}
	return err
}

// rest gives up the request's turn, if it has one.
func (t *ticket) rest() {
	if t.held != nil {
		t.held.leave()
		t.held = nil
	}
}

// classify returns the lane in which a request starts, and its kind's count. Any route is heavy unless it is known not
// to be. The lane is nil where the route takes its own turns, once it knows how much there is to do.
func (a *admission) classify(r *http.Request) (lane, *atomic.Int64) {
	isOfStudent := strings.HasPrefix(r.URL.Path, "/v1/students/")
	isPost := r.Method == http.MethodPost
	switch {
	case r.ContentLength < 0 || r.ContentLength > smallBodyBytes:
		return a.heavy, &a.others
	case isPost && isOfStudent && strings.HasSuffix(r.URL.Path, "/answers"):
		return nil, &a.writes
	case isPost && isOfStudent && strings.HasSuffix(r.URL.Path, "/predictions"):
		return nil, &a.others
	case isPost && !isOfStudent, r.Method == http.MethodPut, r.Method == http.MethodDelete, r.URL.Path == metricsPath:
		return a.edits, &a.writes
	}
	return a.heavy, &a.others
}

// serve passes a request on once there is room for its body and a turn for its work, or refuses it.
func (a *admission) serve(w *recorder, r *http.Request, routes http.Handler) {
	if r.ContentLength < 0 && !preload(w, r, smallBodyBytes) {
		return
	}
	start, inFlight := a.classify(r)
	defer inFlight.Add(-1)
	if inFlight.Add(1) > maxInFlight {
		why := fmt.Sprintf("%d requests are in flight; send this one again", maxInFlight)
		a.refuseUnread(w, r, http.StatusTooManyRequests, why)
		return
	}
	if room := roomFor(r); room > 0 {
		waiting, cancel := context.WithTimeout(r.Context(), maxWait)
		defer cancel()
		if a.bodies.Acquire(waiting, room) != nil {
			a.refuseUnread(w, r, http.StatusTooManyRequests, "too many large bodies are in flight; send this one again")
			return
		}
		defer a.bodies.Release(room)
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(readTimeout))
	}
	if r.URL.Path == exportPath {
		if a.exports.enter(r.Context()) != nil {
			a.refuseUnread(w, r, http.StatusTooManyRequests, "too many exports are under way; send this request again")
			return
		}
		defer a.exports.leave()
	}
	w.isBulk = r.ContentLength < 0 || r.ContentLength > bulkBodyBytes
	defer w.finish()
	if start != nil {
		// The body comes first, so that a slow client holds no turn.
		if !preload(w, r, maxBodyBytes) {
			return
		}
		if w.take(r.Context(), start) != nil {
			a.refuseUnread(w, r, http.StatusTooManyRequests, tooBusy)
			return
		}
	}
	routes.ServeHTTP(w, r)
}

// roomFor returns the memory to set aside for a request's body. Small ones are bounded by their number.
func roomFor(r *http.Request) int64 {
	switch {
	case r.ContentLength < 0:
		return bodyGrowth * maxBodyBytes
	case r.ContentLength > smallBodyBytes:
		return bodyGrowth * r.ContentLength
	}
	return 0
}

// preload reads a body into memory up to a limit, and sets its length if it ends there. If the body does not come, it
// replies so and returns false.
func preload(w http.ResponseWriter, r *http.Request, limit int64) bool {
	if r.ContentLength == 0 {
		return true
	}
	head := bytes.NewBuffer(make([]byte, 0, max(r.ContentLength, 0)+bytes.MinRead))
	length, err := head.ReadFrom(io.LimitReader(r.Body, limit+1))
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		refuse(w, http.StatusRequestTimeout, fmt.Sprintf("the body did not come within %v", readTimeout))
	case err != nil:
		refuse(w, http.StatusBadRequest, "the body was cut short")
	case length <= limit:
		r.Body, r.ContentLength = io.NopCloser(head), length
	default:
		r.Body = io.NopCloser(io.MultiReader(head, r.Body))
	}
	return err == nil
}

// refuseUnread replies at once, and then discards what is still coming. Many clients read no reply until they have sent
// everything, and would otherwise see only a broken connection. All refused bodies together are read at a pace that
// leaves the processors to other requests.
func (a *admission) refuseUnread(w http.ResponseWriter, r *http.Request, status int, why string) {
	control := http.NewResponseController(w)
	_ = control.EnableFullDuplex()
	refuse(w, status, why)
	_ = control.Flush()
	if room := roomFor(r); room > 0 {
		a.pace.Lock()
		time.Sleep(time.Duration(min(room/bodyGrowth, maxBodyBytes)) * time.Second / discardedPerSecond)
		a.pace.Unlock()
	}
	_ = control.SetReadDeadline(time.Now().Add(readTimeout))
	_, _ = io.Copy(io.Discard, r.Body)
}
