package features

import (
	"mastery/internal/features/memory"
)

// summary is a number that is kept up to date as answers come. It starts at 0.
type summary struct {
	name    string
	formula formula
}

// Trace sums up the surprises of the answers in a Tally.
type Trace struct {
	// Summaries has a value for each of summaries.
	Summaries [len(summaries)]float32
	// Answers and Time are the student's count of answers and clock, just after the tally's latest.
	Answers int32
	Time    float64
}

// summaryNumbers gives the summaries the first registers.
var summaryNumbers = func() numbers {
	names := numbers{}
	for register, s := range summaries {
		names[register] = s.name
	}
	return names
}()

var summaryProgram = compileSummaries()

func compileSummaries() *program {
	var formulas []formula
	for _, s := range summaries {
		formulas = append(formulas, s.formula)
	}
	return mustCompile(registerNames(questionNumbers, answerNumbers, summaryNumbers, numbers{rIsFirst: "is_first", rDaysSince: "days_since"}), formulas)
}

// add takes the answer that loadAnswer has put in the registers.
func (t *Trace) add(r *registers, s *Student) {
	r.loadSummaries(t)
	r[rIsFirst] = truth(t.Answers == 0)
	if r[rGrade] != 0 { // only cards count days
		r[rDaysSince] = float32(memory.DaysBetween(t.Time, s.LastTime))
	}
	summaryProgram.run(r, t.Summaries[:])
	t.Answers, t.Time = s.Total.Attempts, s.LastTime
}
