package features

import (
	"math"

	"mastery/internal/base/sparse"
	"mastery/internal/features/measure"
)

// Encode appends the row of a question to row. Zeros and ids without weights are left out.
func (e *Encoder) Encode(row []sparse.Entry, s *Student, q *Question) []sparse.Entry {
	for _, field := range e.placed {
		row = field.rules.encode(row, asking{field, s, q})
	}
	return row
}

func (e *Encoder) previousIDs() *Vocabulary {
	if e.Previous == Item {
		return e.Items
	}
	return e.Skills
}

// firstAfterField is the place of the first column of Facts.After among the fields of the recurrent input.
const firstAfterField = 4

// layOutAnswer adds the recurrent input, which describes the previous answer.
func (e *Encoder) layOutAnswer() {
	starts := sparse.Fields{0}
	add := func(size int, field recipeField) {
		field.First, field.Size = int32(starts.Features()), int32(size)
		e.answerFields, starts = append(e.answerFields, field), append(starts, field.First+field.Size)
	}
	addMeasures := func(set *measure.Set) {
		add(len(set.Features), recipeField{Kind: "measures", Names: set.Features, Sets: []*measure.Set{set}})
	}
	add(2*e.previousIDs().Trained, recipeField{Kind: e.Previous + "_outcome", paired: e.previousIDs()})
	add(2, recipeField{Kind: "outcome", Names: []string{"wrong", "correct"}}) // which serves where the ids are new
	if e.Easiness != nil {
		addMeasures(measure.Answer)
	}
	if e.hasFacts() {
		addMeasures(measure.Facts)
	}
	for _, c := range e.afterColumns() {
		add(2*c.Values.Trained, recipeField{Kind: "after_outcome", Column: c.Values.Column, paired: c.Values})
	}
	if e.Centres != nil {
		add(AbilityClusters+1, recipeField{Kind: "group"}) // the ability cluster
	}
	e.inputs = append(e.inputs, starts)
}

// encodeAnswers appends the recurrent input for a group of answers, with the registers as observeSurprises left them.
func (e *Encoder) encodeAnswers(row []sparse.Entry, r *measure.Registers, s *Student, answers []Answer) []sparse.Entry {
	fields, known := e.inputs[1], e.previousIDs()
	weight := float32(1 / math.Sqrt(float64(len(answers))))
	for _, answer := range answers {
		outcome, ids := answer.outcome(), answer.Skills
		if e.Previous == Item {
			ids = []ID{answer.Item}
		}
		for _, id := range ids {
			if known.IsTrained(id) {
				row = append(row, sparse.Entry{ID: 2*int32(id) + outcome, Value: weight})
			}
		}
		row = append(row, sparse.Entry{ID: fields[1] + outcome, Value: weight})
		if e.Easiness != nil {
			if len(answers) > 1 { // or else it is still loaded
				e.loadAnswer(r, s, &answer)
			}
			var values measure.Values
			measure.Answer.Run(r, values[:])
			row = measure.Answer.AppendValues(row, fields[2], &values, weight, e.Easiness.leftOut(s))
		}
		if e.hasFacts() {
			var values measure.Values
			measure.Facts.Run(r, values[:])
			row = measure.Facts.AppendValues(row, fields[3], &values, weight, e.Easiness.leftOut(s))
		}
		for i, value := range answer.After {
			if e.Facts.After[i].Values.IsTrained(value) {
				row = append(row, sparse.Entry{ID: fields[firstAfterField+i] + 2*int32(value) + outcome, Value: weight})
			}
		}
	}
	if e.Centres != nil {
		row = append(row, sparse.Entry{ID: fields[fields.Len()-1] + int32(s.Cluster), Value: 1})
	}
	return row
}

// The inputs that an encoder with a HistoryWindow adds to the question's row and the previous answers. Package nn describes them.
const (
	skillsInput = 2 + iota
	latestInput
	answerInput
	outcomeInput
)

func (e *Encoder) windowInputs() []sparse.Fields {
	skills := int32(e.Skills.Trained)
	return []sparse.Fields{{0, skills}, {0, 2}, {0, 2 * skills, 2*skills + 2}, {0, 2}}
}

// AppendWindowRow adds a row to each input that only an encoder with a HistoryWindow has. Answer is nil unless the question's
// answer feeds the history. It returns row, which is its scratch buffer.
func (e *Encoder) AppendWindowRow(inputs []*sparse.Rows, row []sparse.Entry, s *Student, q *Question, answer *Answer) []sparse.Entry {
	row = row[:0]
	for outcome, share := range s.Latest {
		if share != 0 {
			row = append(row, sparse.Entry{ID: int32(outcome), Value: share})
		}
	}
	inputs[latestInput].Append(row)

	row = row[:0]
	for _, skill := range q.Skills {
		if e.Skills.IsTrained(skill) {
			row = append(row, sparse.Entry{ID: int32(skill)})
		}
	}
	for i := range row {
		row[i].Value = 1 / float32(len(row))
	}
	inputs[skillsInput].Append(row)
	if answer == nil {
		inputs[answerInput].Append(nil)
		inputs[outcomeInput].Append(nil)
		return row
	}
	outcome := answer.outcome()
	for i := range row {
		row[i].ID = 2*row[i].ID + outcome
	}
	row = append(row, sparse.Entry{ID: e.inputs[answerInput][1] + outcome, Value: 1})
	inputs[answerInput].Append(row)
	inputs[outcomeInput].Append(append(row[:0], sparse.Entry{ID: outcome, Value: 1}))
	return row
}

func (a *Answer) outcome() int32 {
	if a.Correct {
		return 1
	}
	return 0
}

// sharesOf returns the shares of wrong and of correct answers.
func sharesOf(answers []Answer) (shares [2]float32) {
	for i := range answers {
		shares[answers[i].outcome()]++
	}
	return [2]float32{shares[0] / float32(len(answers)), shares[1] / float32(len(answers))}
}

// answerTo returns the answer to one of a group's turns, or nil if that feeds no history. Next counts those passed.
func (g *Group) answerTo(turn *Turn, next *int) *Answer {
	if *next == len(g.Observed) || g.Observed[*next].Question != &turn.Question {
		return nil
	}
	*next++
	return &g.Observed[*next-1]
}
