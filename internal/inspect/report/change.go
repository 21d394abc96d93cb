package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/combin"
)

// changeLevel is the most that luck gives a steady student of being called better, and likewise worse.
const changeLevel = 0.025

// beforeAndAfter sets a student's latest quiz beside all their earlier ones.
type beforeAndAfter struct{ before, after tally }

// changes returns "better" or "worse" for the students whose result in the latest quiz differs from their earlier ones
// beyond noise. The rest of the class says how much harder or easier that quiz was.
func (b *markBook) changes() map[int32]string {
	latest := b.quizzes[len(b.quizzes)-1]
	pairs := map[int32]beforeAndAfter{}
	var sitters []int32
	for student, r := range latest.results {
		pair := beforeAndAfter{after: r.tally}
		for _, z := range b.quizzes[:len(b.quizzes)-1] {
			if z.hasSat(student) {
				pair.before.add(z.results[student].tally)
			}
		}
		if pair.before.answered() > 0 && pair.after.answered() > 0 {
			pairs[student], sitters = pair, append(sitters, student)
		}
	}
	slices.Sort(sitters) // so that the sums do not depend on a map's order
	gains, losses := 0.5, 0.5
	for _, student := range sitters {
		gain, loss := pairs[student].evidence()
		gains, losses = gains+gain, losses+loss
	}
	verdicts := map[int32]string{}
	for student, pair := range pairs {
		gain, loss := pair.evidence()
		atMost, atLeast := pair.tails((gains - gain) / (losses - loss))
		if atLeast < changeLevel && gain > loss {
			verdicts[student] = "better"
		} else if atMost < changeLevel && gain < loss {
			verdicts[student] = "worse"
		}
	}
	return verdicts
}

// evidence returns a student's terms in Mantel and Haenszel's odds ratio of success after to success before.
func (p beforeAndAfter) evidence() (gain, loss float64) {
	all := float64(p.before.asked() + p.after.asked())
	gain = float64(p.after.right*(p.before.asked()-p.before.right)) / all
	loss = float64(p.before.right*(p.after.asked()-p.after.right)) / all
	return gain, loss
}

// tails is Fisher's exact test at an odds ratio: the chances that, of all the student's right answers, at most and at
// least as many would fall in the latest quiz.
func (p beforeAndAfter) tails(oddsRatio float64) (atMost, atLeast float64) {
	right := p.before.right + p.after.right
	fewest := max(0, right-p.before.asked())
	var logs []float64
	for k := fewest; k <= min(right, p.after.asked()); k++ {
		ways := combin.LogGeneralizedBinomial(float64(p.after.asked()), float64(k)) +
			combin.LogGeneralizedBinomial(float64(p.before.asked()), float64(right-k))
		logs = append(logs, ways+float64(k)*math.Log(oddsRatio))
	}
	all, seen := floats.LogSumExp(logs), p.after.right-fewest
	return math.Exp(floats.LogSumExp(logs[:seen+1]) - all), math.Exp(floats.LogSumExp(logs[seen:]) - all)
}

// progress is the part of the page that sets quizzes side by side.
type progress struct {
	Findings [][2]string
	Table    *table
}

func newProgress(b *markBook, students []*student) *progress {
	latest, changes := b.quizzes[len(b.quizzes)-1], b.changes()
	t := &table{
		Name: "Results by quiz", Filter: "Find students' results", Columns: columns("Student"),
		Caption: fmt.Sprintf("A change compares %s with the student's earlier results. It is named only if luck, and how hard "+
			"the class found each quiz, would seldom explain it.", latest.name),
	}
	var means []string
	for _, z := range b.quizzes {
		t.Columns = append(t.Columns, column{Name: z.name, Numeric: true})
		means = append(means, z.name+" "+percent(z.share()))
	}
	t.Columns = append(t.Columns, column{Name: "Change"})
	place := map[string]int{"worse": -2, "better": -1}
	changedFirst := func(x, y *student) int { return place[changes[x.code]] - place[changes[y.code]] }
	for _, s := range slices.SortedStableFunc(slices.Values(students), changedFirst) {
		row := []string{s.cell()}
		for _, z := range b.quizzes {
			row = append(row, z.resultText(s.code))
		}
		t.add(append(row, changes[s.code])...)
	}

	p := &progress{Table: t, Findings: [][2]string{{"The class", strings.Join(means, ", ")}}}
	list := func(matches func(*student) bool) (names []string) {
		for _, s := range students {
			if matches(s) {
				names = append(names, s.shortName())
			}
		}
		return names
	}
	for _, verdict := range [][2]string{{"Worse", "worse"}, {"Better", "better"}} {
		names := list(func(s *student) bool { return changes[s.code] == verdict[1] })
		if names == nil {
			names = []string{"nobody, beyond noise"}
		}
		p.Findings = append(p.Findings, [2]string{verdict[0], firstOf(names, namedInFinding, "; ")})
	}
	for _, z := range slices.Backward(b.quizzes) {
		if names := list(func(s *student) bool { return z.results[s.code] == nil }); names != nil {
			p.Findings = append(p.Findings, [2]string{"Absent from " + z.name, firstOf(names, namedInFinding, "; ")})
		}
		if names := list(func(s *student) bool { return z.results[s.code] != nil && !z.hasSat(s.code) }); names != nil {
			p.Findings = append(p.Findings, [2]string{"No marked answer in " + z.name, firstOf(names, namedInFinding, "; ")})
		}
	}
	return p
}
