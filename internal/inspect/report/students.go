package report

import (
	"cmp"
	"math"
	"runtime"
	"slices"

	"mastery/data"
	"mastery/internal/base/parallel"
	"mastery/internal/features"
	"mastery/internal/features/timeline"
	"mastery/internal/model/metrics"
	"mastery/internal/tutor"
)

// mostStudents is the size of the largest class that a page shows whole.
const mostStudents = 500

// A student is one of the class, as they stand at the page's moment.
type student struct {
	code  int32
	label string
	state *tutor.Student
	metrics.Tally
	// skills has those that they have met, the weakest first.
	skills   []standing
	answered map[features.ID]bool
	// first and last are the times of their answers, or NaN.
	first, last float64
}

// A standing is a student's mastery of a skill, with the answers that it rests on.
type standing struct {
	skill   features.ID
	mastery float64
	metrics.Tally
}

func (r *Run) moment() float64 {
	if math.IsNaN(r.Moment) {
		return r.LastTime()
	}
	return r.Moment
}

// examples are a middling, a weak and a strong student, unless the user chose some.
func (r *Run) examples() (codes []int32) {
	if r.chosen != nil {
		return r.chosen
	}
	for _, history := range r.context.Examples {
		if code, ok := r.find(history.Name); ok {
			codes = append(codes, code)
		}
	}
	return codes
}

// roster returns the students of the page. Of too many it keeps the examples, and those who answered last.
func (r *Run) roster() []int32 {
	if r.chosen != nil {
		return r.chosen
	} else if len(r.students) <= mostStudents {
		return r.students
	}
	latest := slices.Repeat([]float64{math.Inf(-1)}, r.log.User.IDs.Len())
	for row, code := range r.log.User.Codes {
		when := float64(row)
		if r.log.Time != nil {
			when = r.log.Time[row]
		} else if r.log.Rank != nil {
			when = float64(r.log.Rank[row])
		}
		latest[code] = max(latest[code], when)
	}
	for _, code := range r.examples() {
		latest[code] = math.Inf(1)
	}
	return slices.SortedStableFunc(slices.Values(r.students), func(a, b int32) int { return cmp.Compare(latest[b], latest[a]) })[:mostStudents]
}

// historiesOf returns a view of some students' answers up to a moment, which may be NaN.
func historiesOf(log *data.Log, students []int32, moment float64) *timeline.View {
	isWanted := make([]bool, log.User.IDs.Len())
	for _, code := range students {
		isWanted[code] = true
	}
	var rows []int32
	for row, code := range log.User.Codes {
		if isLater := log.Time != nil && log.Time[row] > moment; isWanted[code] && !isLater {
			rows = append(rows, int32(row))
		}
	}
	return timeline.Whole(log.Select(rows), 0)
}

// followStudents replays the whole history of each student of the roster.
func followStudents(r *Run, labels *labeller, moment float64) (students []*student) {
	teacher := tutor.New(r.Model).WithAnswers(r.log, r.Moment, runtime.GOMAXPROCS(0))
	roster, byCode := r.roster(), map[int32]*student{}
	for _, code := range roster {
		id := r.log.User.IDs.Names()[code]
		byCode[code] = &student{code: code, label: labels.student(id), state: teacher.NewStudent(id), answered: map[features.ID]bool{}}
		students = append(students, byCode[code])
	}
	view, threads := historiesOf(r.log, roster, moment), runtime.GOMAXPROCS(0)
	logEncoder, shards := r.Model.Encoder.Bind(view.Log()), view.Shards(threads)
	parallel.For(threads, len(shards), func(_, i int) {
		var places map[features.ID]int
		for group := range logEncoder.Groups(shards[i]) {
			turn := group.Turns[0]
			s := byCode[view.Log().User.Codes[turn.Row]]
			if group.First {
				s.state, s.first, places = teacher.StudentOf(s.state.Name, group), turn.Time, map[features.ID]int{}
			}
			s.state.ObserveIDs(group.Observed...)
			s.count(group.Observed, places)
		}
	})
	parallel.For(threads, len(students), func(_, i int) { students[i].assess(moment) })
	return students
}

// count takes the place of each skill in s.skills.
func (s *student) count(answers []features.Answer, places map[features.ID]int) {
	for _, answer := range answers {
		s.Add(0, answer.Correct)
		s.answered[answer.Item], s.last = true, answer.Time
		for _, skill := range answer.Skills {
			if _, ok := places[skill]; !ok {
				places[skill], s.skills = len(s.skills), append(s.skills, standing{skill: skill})
			}
			s.skills[places[skill]].Add(0, answer.Correct)
		}
	}
}

func (s *student) assess(moment float64) {
	for i := range s.skills {
		s.skills[i].mastery = float64(s.state.MasteryOf(s.skills[i].skill, moment))
	}
	slices.SortStableFunc(s.skills, func(a, b standing) int { return cmp.Compare(a.mastery, b.mastery) })
}
