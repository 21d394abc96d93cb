package server

import (
	"context"
	"sync"
	"time"

	"mastery/internal/store"
	"mastery/internal/tutor"
)

// student is an entry of the cache. Whoever changes a student's answers in the store then tells the entry or removes it,
// so with a store that is not shared, a state that is not stale needs no query.
type student struct {
	sync.Mutex
	id string
	// replay is the zero value until a request needs the state.
	replay
	// stale is set if the store may have answers that the state lacks. Only reading the store clears it.
	stale bool
}

// replay is a student who has been given some of the stored answers.
type replay struct {
	edition *edition
	state   *tutor.Student
	// serial is the highest among the answers.
	serial int64
}

func newReplay(e *edition, id string) replay { return replay{edition: e, state: e.NewStudent(id)} }

// scorer is told of each answer just after the student has observed it.
type scorer func(answer *store.Answer, student *tutor.Student)

// observe takes answers in the order of their arrival, and a scorer or nil.
func (r *replay) observe(answers []store.Answer, score scorer) {
	for i := range answers {
		stored := &answers[i]
		answer := tutor.Answer{Correct: stored.Correct, Stamped: stored.Stamped}
		answer.Item, answer.Time = stored.Item, stored.Time
		if d := stored.Details; d != nil {
			answer.Skills, answer.Discrete, answer.Continuous = d.Skills, d.Discrete, d.Continuous
			answer.Joined = d.Joined
			answer.Facts = tutor.Facts{Duration: d.Duration, Grade: d.Grade, Note: d.Note, After: d.After}
		}
		r.state.Observe(&answer)
		r.serial = stored.Serial
		if score != nil {
			score(stored, r.state)
		}
	}
}

func (st *student) forget() { st.replay, st.stale = replay{}, true }

// entry returns the student's place in the cache, making one if need be.
func (s *Server) entry(id string) *student {
	if st, cached := s.students.Get(id); cached {
		return st
	}
	st := &student{id: id}
	if other, cached, _ := s.students.PeekOrAdd(id, st); cached {
		return other
	}
	return st
}

// visit lends a student whose state has every answer and item that was acknowledged before the call, by any replica.
func (s *Server) visit(id string, use func(*tutor.Student) error) error {
	if err := checkID("path.id", id); err != nil {
		return err
	}
	// The time runs from here, so that requests which queue for one student do not each wait their own.
	deadline := time.Now().Add(store.Timeout)
	var serial, revision int64
	if s.Store.Shared() {
		ctx, cancel := context.WithDeadline(context.Background(), deadline)
		defer cancel()
		var err error
		if serial, revision, err = s.Store.Latest(ctx, id); err != nil {
			return s.unavailable(err)
		}
	}
	current, err := s.models.knowing(revision)
	if err != nil {
		return s.unavailable(err)
	}
	st := s.entry(id)
	st.Lock()
	defer st.Unlock()
	if st.edition != current {
		st.forget()
	}
	if st.stale || s.Store.Shared() && serial != st.serial {
		if err := s.refresh(deadline, st, current); err != nil {
			return s.unavailable(err)
		}
	}
	return use(st.state)
}

func (s *Server) history(deadline time.Time, id string, from int64) ([]store.Answer, error) {
	ctx, cancel := context.WithDeadline(context.Background(), deadline)
	defer cancel()
	return s.Store.History(ctx, id, from)
}

func (s *Server) refresh(deadline time.Time, st *student, current *edition) error {
	if err := s.catchUp(deadline, st, nil); err != nil || !st.stale {
		return err
	}
	answers, err := s.history(deadline, st.id, 0)
	if err != nil {
		return err
	}
	s.metrics.rebuilt.Inc()
	fresh := newReplay(current, st.id)
	fresh.observe(answers, nil)
	st.replay, st.stale = fresh, false
	return nil
}

// catchUp adds the answers that a state lacks. It forgets the state if the student has been erased.
func (s *Server) catchUp(deadline time.Time, st *student, score scorer) error {
	st.stale = true
	if st.state == nil {
		return nil
	}
	answers, err := s.history(deadline, st.id, st.serial)
	if err != nil {
		return err
	}
	if st.serial != 0 {
		if len(answers) == 0 || answers[0].Serial != st.serial {
			st.forget()
			return nil
		}
		answers = answers[1:]
	}
	st.observe(answers, score)
	st.stale = false
	return nil
}

// record stores answers, and brings the cache up to them. It rebuilds no state, which can wait for a request that needs it.
func (s *Server) record(id string, answers []store.Answer) (stored int, err error) {
	before := s.entry(id)
	receipt, err := s.Store.Append(answers)
	st, cached := s.students.Peek(id)
	if !cached {
		return len(receipt.Stored), err
	}
	deadline := time.Now().Add(store.Timeout)
	st.Lock()
	defer st.Unlock()
	// A failed write may have been committed, a repeat's original may be on its way here, and a new entry may follow an erasure.
	someMissing, isNewEntry := len(receipt.Stored) < len(answers), st != before
	st.stale = st.stale || someMissing || isNewEntry
	if len(receipt.Stored) == 0 || isNewEntry {
		return len(receipt.Stored), err
	}
	first, last := receipt.Stored[0].Serial, receipt.Stored[len(receipt.Stored)-1].Serial
	score := func(answer *store.Answer, student *tutor.Student) {
		if answer.Serial < first || answer.Serial > last {
			return
		}
		if p, ok := student.Expected(); ok {
			s.metrics.score(float64(p), answer.Correct)
		}
	}
	if st.state == nil && receipt.Previous == 0 {
		st.replay = newReplay(s.models.current.Load(), id)
	}
	if st.state != nil && st.serial == receipt.Previous {
		st.observe(receipt.Stored, score)
	} else {
		_ = s.catchUp(deadline, st, score) // the answers are stored, and a failure leaves the state stale
	}
	return len(receipt.Stored), nil
}

// sweep removes the students whom another replica has erased. No request would be served from them, but they would linger.
func (s *Server) sweep(ctx context.Context) error {
	lasts, err := s.Store.LastSerials(ctx, s.students.Keys())
	for id, last := range lasts {
		if st, cached := s.students.Peek(id); cached {
			st.Lock()
			if last == 0 || last != st.serial {
				s.students.Remove(id)
			}
			st.Unlock()
		}
	}
	return err
}
