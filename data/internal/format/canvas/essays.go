package canvas

import (
	"cmp"
	"slices"

	"mastery/data/internal/format/quiz"
	"mastery/data/internal/header"
	"mastery/data/internal/parse"
	"mastery/data/internal/table"
)

// A classic quiz gives 0 points to an essay that awaits marking, as to a wrong answer. But it counts the essay under
// "n correct", which then exceeds the questions that earned points.

// essayFinder tells which of an attempt's zeros that surplus stands for.
type essayFinder struct {
	// questions has the likeliest essay first.
	questions       []quiz.Question
	nCorrect, score int
}

// noteUnmarked makes the questions of a classic quiz report the answers that await marking.
func noteUnmarked(h *header.Header, questions []quiz.Question) {
	f := essayFinder{slices.Clone(questions), h.First("ncorrect"), h.First("score")}
	if last := questions[len(questions)-1].Last; f.nCorrect == header.Absent && last == len(h.Names)-4 {
		f.nCorrect, f.score = last+1, last+3 // in another language
	}
	if f.nCorrect == header.Absent || f.score == header.Absent || questions[0].Last != questions[0].First+1 {
		return
	}
	signs := map[int][]float64{}
	for _, q := range questions {
		signs[q.First] = f.signsOf(q, h.Rows.Sample)
	}
	slices.SortStableFunc(f.questions, func(a, b quiz.Question) int { return slices.Compare(signs[b.First], signs[a.First]) })
	for i, q := range questions {
		questions[i].Mark = func(cells [][]byte) (quiz.Mark, error) {
			m, err := q.Mark(cells)
			if m.Earned == 0 && !m.Skipped && !m.Unmarked {
				m.Unmarked = f.isUnmarked(q, func(column int) []byte { return cells[column] })
			}
			return m, err
		}
	}
}

// tally returns the questions of a row that have 0 points, and by how many "n correct" exceeds those that have more.
func (f essayFinder) tally(cell func(column int) []byte) (zeros []int, surplus int) {
	counted, _ := parse.Whole(cell(f.nCorrect))
	surplus, earned := int(counted), 0.0
	for _, q := range f.questions {
		points, ok := quiz.ParseMarks(cell(q.Last))
		if ok && points == 0 {
			zeros = append(zeros, q.First)
		} else if points > 0 {
			surplus, earned = surplus-1, earned+points
		}
	}
	// A higher score shows that the columns of some questions were removed, which n correct still counts.
	if score, _ := quiz.ParseMarks(cell(f.score)); score > earned+0.1 {
		return zeros, 0
	}
	return zeros, surplus
}

func (f essayFinder) isUnmarked(q quiz.Question, cell func(column int) []byte) bool {
	zeros, surplus := f.tally(cell)
	place := slices.Index(zeros, q.First)
	return place >= 0 && place < surplus
}

// signsOf returns what makes a question a likely essay, the strongest first: that its zeros come with a surplus, that
// nobody has points for it, and the length of its answers.
func (f essayFinder) signsOf(q quiz.Question, sample []table.Row) []float64 {
	var zeros, withSurplus, length float64
	isBarren := 1.0
	for _, row := range sample {
		cell := func(column int) []byte { return []byte(row.Cell(column)) }
		points, ok := quiz.ParseMarks(cell(q.Last))
		if points > 0 {
			isBarren = 0
		}
		if !ok || points != 0 || row.Cell(q.First) == "" {
			continue
		}
		zeros, length = zeros+1, length+float64(len(row.Cell(q.First)))
		if _, surplus := f.tally(cell); surplus > 0 {
			withSurplus++
		}
	}
	zeros = cmp.Or(zeros, 1)
	return []float64{withSurplus / zeros, isBarren, length / zeros}
}
