package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"mastery/data"
	"mastery/data/schema"
)

// mostQuizzes is the most files of a log that are set side by side.
const mostQuizzes = 40

// A markBook counts a log's answers by student, quiz and question. No model has a part in it.
type markBook struct {
	// quizzes are in the order of time. A log that has none is one quiz.
	quizzes []*quiz
	// isSeries is set where one class sat the quizzes, so that a student without a result was absent.
	isSeries bool
	// hasRetries is set if some student's earlier attempt at a quiz was left out.
	hasRetries bool
}

type quiz struct {
	name string
	tally
	questions []*question
	// results are by the code of the student.
	results map[int32]*result
	// start is the time of its first answer, if the log has times.
	start float64
}

type question struct {
	quiz     *quiz
	id, name string
	// tally leaves blanks out of its share, since they say little of the question.
	tally
}

// A result is a student's work on a quiz. One who opened it and answered nothing has an empty one.
type result struct {
	tally
	// These list the question of each answer.
	wrongOn, blankOn, rightOn []*question
}

// A tally counts answers, and their marks where the file has those.
type tally struct {
	right, wrong, blank, unmarked int
	earned, possible              float64
}

func (t *tally) add(other tally) {
	t.right, t.wrong = t.right+other.right, t.wrong+other.wrong
	t.blank, t.unmarked = t.blank+other.blank, t.unmarked+other.unmarked
	t.earned, t.possible = t.earned+other.earned, t.possible+other.possible
}

func (t tally) answered() int { return t.right + t.wrong }
func (t tally) asked() int    { return t.answered() + t.blank }

// share is that of the marks, or else of the questions asked. It is NaN if there are none.
func (t tally) share() float64 {
	if t.possible > 0 {
		return t.earned / t.possible
	}
	return float64(t.right) / float64(t.asked())
}

// share is that of those who answered.
func (q *question) share() float64 {
	answers := q.tally
	answers.blank = 0
	return answers.share()
}

// outOf says how many of a number were right, and then all that this leaves unsaid.
func (t tally) outOf(all int) string {
	parts := []string{fmt.Sprintf("%s of %s", count(t.right), count(all))}
	if t.blank > 0 {
		parts = append(parts, count(t.blank)+" blank")
	}
	if t.unmarked > 0 {
		parts = append(parts, count(t.unmarked)+" more not yet marked")
	}
	if t.possible > 0 && math.Abs(t.share()*float64(all)-float64(t.right)) > 1e-4 {
		parts = append(parts, marks(t.earned)+"/"+marks(t.possible)+" marks")
	}
	return strings.Join(parts, ", ")
}

func marks(n float64) string { return strconv.FormatFloat(math.Round(100*n)/100, 'f', -1, 64) }

// newMarkBook counts some rows of a log. Of a student's attempts at a quiz, the last counts.
func newMarkBook(log *data.Log, rows []int32) *markBook {
	b := &markBook{isSeries: isSeries(log)}
	isExport := log.Marks != nil && log.Quizzes[0].Questions != nil
	markOf := func(row int32) schema.Mark {
		if b.isSeries || isExport {
			return log.Marks[row]
		}
		return schema.Mark{}
	}
	last := lastAttempts(log, rows, markOf)
	type place struct{ quiz, item int32 }
	quizzes, questions := map[int32]*quiz{}, map[place]*question{}
	for _, row := range rows {
		mark, student, item := markOf(row), log.User.Codes[row], log.Item.Codes[row]
		z := quizzes[mark.Quiz]
		if z == nil {
			z = &quiz{results: map[int32]*result{}, start: math.Inf(1)}
			if b.isSeries || isExport {
				z.name = log.Quizzes[mark.Quiz].Name
			}
			quizzes[mark.Quiz], b.quizzes = z, append(b.quizzes, z)
		}
		if z.results[student] == nil {
			z.results[student] = &result{}
		}
		if counted := last[sitting{mark.Quiz, student}]; mark.Attempt != counted {
			b.hasRetries = b.hasRetries || counted != 0 && log.Outcome[row] != data.Unanswered
			continue
		}
		q := questions[place{mark.Quiz, item}]
		if q == nil {
			q = &question{quiz: z, id: log.Item.At(int(row))}
			questions[place{mark.Quiz, item}], z.questions = q, append(z.questions, q)
		}
		z.record(z.results[student], q, log.Outcome[row], mark)
		if log.Time != nil && (log.Undated == nil || !log.Undated[row]) {
			z.start = min(z.start, log.Time[row])
		}
	}
	for place, z := range quizzes {
		if isExport {
			z.describe(log, log.Quizzes[place])
		}
	}
	slices.SortStableFunc(b.quizzes, func(x, y *quiz) int { return cmp.Compare(x.start, y.start) })
	return b
}

// A sitting is a student at a quiz.
type sitting struct{ quiz, student int32 }

// isSeries reports whether most students of a log are in several of its quizzes.
func isSeries(log *data.Log) bool {
	if len(log.Quizzes) < 2 || len(log.Quizzes) > mostQuizzes {
		return false
	}
	first, returning := map[int32]int32{}, map[int32]bool{}
	for row, student := range log.User.Codes {
		if quiz, ok := first[student]; !ok {
			first[student] = log.Marks[row].Quiz
		} else if quiz != log.Marks[row].Quiz {
			returning[student] = true
		}
	}
	return 3*len(returning) >= len(first)
}

// lastAttempts returns the latest attempt of each sitting that has a marked answer.
func lastAttempts(log *data.Log, rows []int32, markOf func(row int32) schema.Mark) map[sitting]int32 {
	attempts, times := map[sitting]int32{}, map[sitting]float64{}
	for _, row := range rows {
		mark := markOf(row)
		if mark.Attempt == 0 || log.Outcome[row] == data.Unanswered {
			continue
		}
		s, when := sitting{mark.Quiz, log.User.Codes[row]}, 0.0
		if log.Time != nil {
			when = log.Time[row]
		}
		if attempts[s] == 0 || when >= times[s] {
			attempts[s], times[s] = mark.Attempt, when
		}
	}
	return attempts
}

// record counts one answer for its quiz, its student and its question.
func (z *quiz) record(r *result, q *question, outcome data.Outcome, mark schema.Mark) {
	one := tally{earned: float64(mark.Earned), possible: float64(mark.Possible)}
	switch {
	case mark.Unmarked:
		one = tally{unmarked: 1}
	case outcome == data.Unanswered:
		one.blank, r.blankOn = 1, append(r.blankOn, q)
	case outcome == data.Correct:
		one.right, r.rightOn = 1, append(r.rightOn, q)
	default:
		one.wrong, r.wrongOn = 1, append(r.wrongOn, q)
	}
	z.add(one)
	r.add(one)
	if one.blank > 0 {
		one.possible = 0
	}
	q.add(one)
}

// describe takes from an export the names of its questions, and the students who answered nothing.
func (z *quiz) describe(log *data.Log, export schema.Quiz) {
	names := map[string]string{}
	for _, q := range export.Questions {
		names[q.ID] = q.Name
	}
	for _, q := range z.questions {
		q.name = names[q.id]
	}
	for code, id := range log.User.IDs.Names() {
		switch idler, isIdle := export.Idle[id]; {
		case !isIdle || z.hasSat(int32(code)):
		case idler.Absent:
			delete(z.results, int32(code))
		default:
			z.results[int32(code)] = &result{}
		}
	}
}

// total sums a student's results.
func (b *markBook) total(student int32) (sum tally) {
	for _, z := range b.quizzes {
		if r := z.results[student]; r != nil {
			sum.add(r.tally)
		}
	}
	return sum
}

// totalText says how a student did in all.
func (b *markBook) totalText(s *student) string {
	switch {
	case s.marks.answered() > 0:
		return s.marks.outOf(s.marks.asked())
	case len(b.quizzes) == 1 && b.quizzes[0].name != "":
		return b.quizzes[0].resultText(s.code)
	}
	return "no marked answer"
}

// hasSat reports whether a student has a marked answer in the quiz.
func (z *quiz) hasSat(student int32) bool {
	return z.results[student] != nil && z.results[student].answered() > 0
}

// resultText says how a student did in the quiz, or why there is no result.
func (z *quiz) resultText(student int32) string {
	switch r := z.results[student]; {
	case r == nil:
		return "absent"
	case r.answered() == 0:
		return "no marked answer"
	default:
		return r.outOf(r.asked())
	}
}
