package mastery

import (
	"time"

	"mastery/internal/tutor"
)

// Student is one student's history.
type Student struct {
	student *tutor.Student
}

// NewStudent returns a student who has given no answer. The id matters to a model that has weights
// for the students of its training log, and seeds the random draws of [Student.Next].
func (m *Model) NewStudent(id string) *Student { return &Student{m.tutor.NewStudent(id)} }

// Predict returns the probability that the student would answer correctly.
func (s *Student) Predict(question Question) float64 {
	return float64(s.student.Predict((*tutor.Question)(&question)))
}

// Observe adds an answer to the student's history, in its place in time. Several in one call were given at once,
// as the words of an exercise are, and have the time of the first; answers given in turn need a call each.
func (s *Student) Observe(answers ...Answer) { s.ObserveWith(nil, answers...) }

// ObserveWith is Observe with the facts of each answer in turn. Answers past the end of facts have none.
func (s *Student) ObserveWith(facts []Facts, answers ...Answer) {
	for i, given := range answers {
		answer := tutor.Answer{Question: tutor.Question(given.Question), Correct: given.Correct, Joined: i > 0}
		if i < len(facts) {
			answer.Facts = tutor.Facts(facts[i])
		}
		s.student.Observe(&answer)
	}
	s.student.Share()
}

// Misdated counts the answers that were dated before the one observed just before them: either they came late, or
// that one was dated in the future.
func (s *Student) Misdated() int { return s.student.Misdated() }

// Mastery returns, for each skill, the chance of success on a typical item of it. A correct answer raises it, a wrong
// one lowers it, and idle time never raises it. In the model fsrs it is the mean recall of the skill's cards.
// A zero time stands for that of the student's last answer.
func (s *Student) Mastery(at time.Time) map[string]float64 {
	values := s.student.Mastery(at)
	mastery := make(map[string]float64, len(values))
	for skill, value := range values {
		mastery[skill] = float64(value)
	}
	return mastery
}

// Save returns the student's state for [Model.Restore]. Store the bytes as they are: they are not text.
func (s *Student) Save() ([]byte, error) { return s.student.Save() }

// Restore returns the student that [Student.Save] saved, who then goes on exactly as the original would. A state holds
// sums and not answers, so a question or an answer dated before its last answer counts as given at that one's time.
// Restore refuses a state that another model saved: after retraining, observe the student's answers again.
func (m *Model) Restore(state []byte) (*Student, error) {
	student, err := m.tutor.Restore(state)
	if err != nil {
		return nil, err
	}
	return &Student{student}, nil
}
