package policy

import (
	"iter"
	"math"
	"math/bits"

	"mastery/internal/features"
	"mastery/internal/model"
	"mastery/internal/model/learn"
)

// Student is what a model and the policies remember of one student.
// It is saved field by field in order, so a new field goes at the end.
type Student struct {
	Name    string
	User    features.ID
	Model   learn.Student
	ByItem  map[features.ID]Record
	BySkill map[features.ID]Record

	// unsuspected is set where no Suspicion will be read, which spares a prediction of each answer.
	unsuspected bool
	// asked and p hold the answers being observed, so that Observe allocates nothing.
	asked []features.Question
	p     []float32
}

// Record sums up a student's answers on one item or skill.
type Record struct {
	Answers int
	// Wrong has a bit for each of the last recordLength answers, the latest lowest.
	Wrong uint64
	// Suspicion is how far the answers have moved the probability that the student lacks the skill from priorLack.
	Suspicion float64
	// Last is how many answers the student had given in all, just after the latest of these. It is 0 in a state
	// that the first release saved.
	Last int
}

const recordLength = 64

// failureRate is the share of wrong answers among n, the last skip answers being passed over.
func (r Record) failureRate(skip, n int) float64 {
	return float64(bits.OnesCount64(r.Wrong>>skip<<(recordLength-n))) / float64(n)
}

// answersSince counts the student's answers after the latest of a record's. It is the largest number if that is not known.
func (s *Student) answersSince(r Record) int {
	if r.Last == 0 {
		return math.MaxInt
	}
	return int(s.Model.Total.Attempts) - r.Last
}

func (r Record) with(correct bool) Record {
	r.Answers, r.Wrong = r.Answers+1, r.Wrong<<1
	if !correct {
		r.Wrong |= 1
	}
	return r
}

// NewStudent returns a student who has given no answer.
func NewStudent(m *model.Model, name string) *Student {
	return newStudent(m, name, m.Encoder.Users.ID(name))
}

func newStudent(m *model.Model, name string, user features.ID) *Student {
	s := &Student{Name: name, User: user, ByItem: map[features.ID]Record{}, BySkill: map[features.ID]Record{}}
	m.Start(&s.Model, user)
	return s
}

// Observe adds answers that were given at once.
func (s *Student) Observe(m *model.Model, answers ...features.Answer) {
	if len(answers) == 0 {
		return
	}
	s.asked, s.p = s.asked[:0], s.p[:0]
	for _, answer := range answers {
		s.asked, s.p = append(s.asked, *answer.Question), append(s.p, 0)
	}
	if !s.unsuspected {
		m.Predictor.Predict(&s.Model, s.asked, s.p)
	}
	for i, answer := range answers {
		item := s.ByItem[answer.Item].with(answer.Correct)
		item.Last = int(s.Model.Total.Attempts) + len(answers)
		hasAll := 1 - s.suspicion(answer.Question)
		if len(answer.Skills) == 0 {
			item.weigh(answer.Correct, s.p[i], hasAll)
		}
		s.ByItem[answer.Item] = item
		for _, skill := range answer.Skills {
			record := s.BySkill[skill].with(answer.Correct)
			record.weigh(answer.Correct, s.p[i], hasAll)
			s.BySkill[skill] = record
		}
	}
	m.Observe(&s.Model, answers)
}

// topics yields the records of a question's skills. An item without skills is its own.
func (s *Student) topics(q *features.Question) iter.Seq[Record] {
	return func(yield func(Record) bool) {
		if len(q.Skills) == 0 {
			yield(s.ByItem[q.Item])
		}
		for _, skill := range q.Skills {
			if !yield(s.BySkill[skill]) {
				return
			}
		}
	}
}
