package server

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	"mastery/internal/features/timeline"
	"mastery/internal/store"
	"mastery/internal/tutor"
)

const (
	// maxLearningWait is how long into a round of learning a request still waits for it.
	maxLearningWait = 2 * time.Second
	// learnedAtOnce is the number of students in one query, and heardAtOnce that of the other replicas' in one round.
	learnedAtOnce, heardAtOnce = 500, 32
	// saveEvery is how often evidence is stored, for savedAtOnce students in a transaction.
	saveEvery, savedAtOnce = 10 * time.Second, 50
)

// learner keeps the live items up to the stored answers. A write only notes its student. One goroutine then works out
// all that the student teaches, in rounds, for which requests that predict will wait.
type learner struct {
	server *Server
	wake   chan struct{}

	// The lock guards the fields up to the next comment.
	lock sync.Mutex
	// owed has the students whom this process has changed, and heard those of other processes, for whom nobody waits.
	// Each is true if they may have an answer since training.
	owed, heard map[string]bool
	// isShaken is set if any student's answers may have been mended or erased.
	isShaken bool
	// done is the edition for which all that was owed has been learned. It is nil during a round.
	done *edition
	// started is when the round began, if there is one, and ended is closed when the next one ends.
	started time.Time
	ended   chan struct{}
	unsaved map[string]store.Evidence

	// Only the rounds use these. serials has each student who may teach, and the last answer that was learned from.
	edition *edition
	serials map[string]int64
	// hasFailed keeps a failure that repeats out of the log.
	hasFailed bool
}

func newLearner(s *Server) *learner {
	return &learner{
		server: s, wake: make(chan struct{}, 1), ended: make(chan struct{}),
		owed: map[string]bool{}, heard: map[string]bool{}, unsaved: map[string]store.Evidence{},
	}
}

// owe notes that a student's answers have changed.
func (l *learner) owe(student string, mayTeach bool) {
	l.lock.Lock()
	defer l.lock.Unlock()
	l.owed[student] = l.owed[student] || mayTeach
}

// hear notes what other processes have done, and starts a round if there is anything to learn.
func (l *learner) hear(news []store.Posted, isShaken bool) {
	current := l.server.models.current.Load()
	l.lock.Lock()
	defer l.lock.Unlock()
	for _, posted := range news {
		// The time is the latest of several, and so may hide one on the model's clock behind one on another.
		isAfter := current.Model.IsAfterTraining(timeline.Seconds(posted.Time))
		l.heard[posted.Student] = l.heard[posted.Student] || isAfter || current.HasOwnClock
	}
	l.isShaken = l.isShaken || isShaken
	if l.isShaken || len(l.heard)+len(l.owed) > 0 || l.done != current {
		l.rouse()
	}
}

func (l *learner) rouse() {
	select {
	case l.wake <- struct{}{}:
	default:
	}
}

// await returns once an edition's items have learned from all that this process has acknowledged, or a round has taken
// too long.
func (l *learner) await(ctx context.Context, current *edition) {
	l.lock.Lock()
	isDone, started, ended := l.done == current && len(l.owed) == 0, l.started, l.ended
	l.lock.Unlock()
	if isDone {
		return
	}
	if started.IsZero() {
		started = time.Now()
	}
	ticketOf(ctx).rest()
	l.rouse()
	select {
	case <-ended:
	case <-ctx.Done():
	case <-time.After(maxLearningWait - time.Since(started)):
	}
}

// isBehind reports whether the items are known to lack something.
func (l *learner) isBehind() bool {
	l.lock.Lock()
	defer l.lock.Unlock()
	hasWork := l.isShaken || len(l.owed)+len(l.heard) > 0
	return hasWork || !l.started.IsZero() || l.done != l.server.models.current.Load()
}

// run learns until the context ends.
func (l *learner) run(ctx context.Context) {
	for {
		select {
		case <-l.wake:
			l.round(ctx)
		case <-ctx.Done():
			return
		}
	}
}

// round learns what is owed, and some of what was heard. Whatever a failure leaves is heard again.
func (l *learner) round(ctx context.Context) {
	l.lock.Lock()
	students, isShaken, ended := l.owed, l.isShaken, l.ended
	l.owed, l.isShaken, l.ended, l.started = map[string]bool{}, false, make(chan struct{}), time.Now()
	if len(students) > 0 {
		l.done = nil
	}
	most := len(students) + heardAtOnce
	for student, mayTeach := range l.heard {
		students[student] = students[student] || mayTeach
		if delete(l.heard, student); len(students) >= most {
			break
		}
	}
	l.lock.Unlock()

	current := l.server.models.current.Load()
	err := l.learnAll(context.WithValue(ctx, ticketKey{}, &ticket{}), current, students, isShaken)

	l.lock.Lock()
	defer l.lock.Unlock()
	l.started = time.Time{}
	close(ended)
	if err != nil {
		if !l.hasFailed && ctx.Err() == nil {
			l.server.Log.Warn("the items could not learn from new answers; that is tried again", "error", err)
		}
		l.hasFailed = true
		for student, mayTeach := range students {
			l.heard[student] = l.heard[student] || mayTeach
		}
		l.isShaken = true // the next poll tries again
		return
	}
	l.done, l.hasFailed = current, false
	if len(l.heard) > 0 {
		l.rouse()
	}
}

// learnAll brings the items up to some students, and to any whom a new edition or a shake concerns.
func (l *learner) learnAll(ctx context.Context, current *edition, students map[string]bool, isShaken bool) error {
	if !current.Model.Untrained && current.Model.TrainedUntil == nil {
		return nil // no answer is known to come after its training
	}
	if current != l.edition {
		if err := l.adopt(ctx, current); err != nil {
			return err
		}
		l.edition, isShaken = current, true
	}
	var due []string
	for student, mayTeach := range students {
		if serial, isKnown := l.serials[student]; isKnown || mayTeach {
			l.serials[student], due = serial, append(due, student)
		}
	}
	if isShaken {
		due = slices.Collect(maps.Keys(l.serials))
	}
	for some := range slices.Chunk(due, learnedAtOnce) {
		if err := l.learn(ctx, some); err != nil {
			return err
		}
	}
	return nil
}

// adopt forgets how far it has learned from the students whose answers mean something else to a new edition.
// For a new model, or after an import, it looks for all who have answered since training.
func (l *learner) adopt(ctx context.Context, current *edition) (err error) {
	var students []string
	if l.edition == nil || !current.continues(l.edition) {
		from, to := current.afterTraining()
		students, err = l.server.Store.StudentsBetween(ctx, from, to)
		l.edition, l.serials = nil, map[string]int64{}
	} else if items := current.changedSince(l.edition); items != nil {
		students, err = l.server.Store.WhoAnswered(ctx, slices.Collect(maps.Keys(l.serials)), items)
	}
	for _, student := range students {
		l.serials[student] = 0
	}
	return err
}

// afterTraining returns a span of microseconds that holds every time that is after the model's training.
func (e *edition) afterTraining() (from, to int64) {
	end := e.Model.TrainedUntil
	switch {
	case e.Model.Untrained:
		return 0, math.MaxInt64
	case !timeline.IsDate(*end):
		return int64(*end * 1e6), timeline.FirstDate * 1e6
	}
	return int64(*end*1e6) + 1, math.MaxInt64
}

// learn brings the items up to some students: from stored evidence if it is whole, and else from their answers.
func (l *learner) learn(ctx context.Context, students []string) error {
	reading, cancel := context.WithTimeout(ctx, store.Timeout)
	defer cancel()
	latest, err := l.server.Store.LastSerials(reading, students)
	if err != nil {
		return err
	}
	if err := l.restore(reading, students, latest); err != nil {
		return err
	}
	for student, serial := range latest {
		switch {
		case serial == 0:
			l.edition.Tell(student, nil)
			delete(l.serials, student)
			l.keep(student, nil)
		case serial != l.serials[student]:
			err = errors.Join(l.replay(ctx, student, serial), ctx.Err())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// modelKey names all that evidence depends on beside a student's answers.
func (l *learner) modelKey() string { return fmt.Sprint(l.edition.digest, "/", l.edition.Catalogue) }

// restore takes the stored evidence of those students who have yet to be learned from, and have not answered since.
func (l *learner) restore(ctx context.Context, students []string, latest map[string]int64) error {
	unread := slices.DeleteFunc(slices.Clone(students), func(student string) bool { return l.serials[student] != 0 })
	if len(unread) == 0 {
		return nil
	}
	all, err := l.server.Store.EvidenceOf(ctx, l.modelKey(), unread)
	for _, stored := range all {
		evidence := make([]tutor.Evidence, len(stored.Sums)/binary.Size(tutor.Evidence{}))
		_, fault := binary.Decode(stored.Sums, binary.LittleEndian, evidence)
		if fault == nil && stored.Serial == latest[stored.Student] {
			l.edition.Tell(stored.Student, evidence)
			l.serials[stored.Student] = stored.Serial
		}
	}
	return err
}

// replay works out a student's evidence from their state, which must reach a serial.
func (l *learner) replay(ctx context.Context, id string, serial int64) error {
	defer ticketOf(ctx).rest()
	return l.server.hold(ctx, id, l.edition, &serial, func(st *student) error {
		if err := l.server.takeTurn(ctx, st.state.Backlog(time.Time{})); err != nil {
			return err
		}
		evidence := st.state.Evidence()
		l.edition.Tell(id, evidence)
		l.serials[id] = st.serial
		sums, _ := binary.Append([]byte{}, binary.LittleEndian, evidence) // its size is fixed
		l.keep(id, &store.Evidence{Student: id, Serial: st.serial, Model: l.modelKey(), Sums: sums})
		return nil
	})
}

// keep holds a student's evidence for the next save, or drops it for nil.
func (l *learner) keep(student string, evidence *store.Evidence) {
	l.lock.Lock()
	defer l.lock.Unlock()
	if delete(l.unsaved, student); evidence != nil {
		l.unsaved[student] = *evidence
	}
}

// save stores the evidence that has been worked out. What it fails to store is only worked out again at the next start.
func (l *learner) save() {
	l.lock.Lock()
	unsaved := l.unsaved
	l.unsaved = map[string]store.Evidence{}
	l.lock.Unlock()
	// In one order, two replicas cannot deadlock.
	for students := range slices.Chunk(slices.Sorted(maps.Keys(unsaved)), savedAtOnce) {
		some := make([]store.Evidence, len(students))
		for i, student := range students {
			some[i] = unsaved[student]
		}
		ctx, cancel := context.WithTimeout(context.Background(), store.Timeout)
		err := l.server.Store.PutEvidence(ctx, some)
		if cancel(); err != nil {
			return
		}
	}
}
