package report

import (
	"fmt"
	"slices"
	"strings"

	"mastery/internal/base/usertext"
	"mastery/internal/inspect/compare"
	"mastery/internal/model/metrics"
)

// A comparison is of runs that were scored on the same answers.
type comparison struct {
	Scope, Verdict string
	// Doubt says why the verdict may be unfair.
	Doubt string
	// The rest is empty where there is no best run.
	Best        string
	Table       *table
	Differences []difference
	Axis        axis
}

// A difference is a run's AUC less the best run's.
type difference struct {
	Name, Verdict string
	Value         float64
	Interval      metrics.Interval
}

func (p *runPart) predictions() *compare.Set {
	a := p.run.answers
	return &compare.Set{Name: p.Name, Answers: a.Scored, Item: a.Item, Students: a.Students, Items: a.Items}
}

// compareRuns groups the runs by their answers. It also names those that share theirs with no other.
func compareRuns(parts []*runPart) (comparisons []*comparison, alone []string, err error) {
	var groups [][]*runPart
	for _, part := range parts {
		sharesAnswers := func(group []*runPart) bool { return compare.Match(group[0].predictions(), part.predictions()) == nil }
		if part.Result == nil {
			alone = append(alone, part.Name)
		} else if i := slices.IndexFunc(groups, sharesAnswers); i >= 0 {
			groups[i] = append(groups[i], part)
		} else {
			groups = append(groups, []*runPart{part})
		}
	}
	for _, group := range groups {
		if len(group) == 1 {
			alone = append(alone, group[0].Name)
			continue
		}
		c, err := newComparison(group)
		if err != nil {
			return nil, nil, err
		}
		comparisons = append(comparisons, c)
	}
	return comparisons, alone, nil
}

func newComparison(parts []*runPart) (*comparison, error) {
	first := parts[0]
	c := &comparison{Scope: usertext.Count(first.Result.Rows, "answer") + " by " + usertext.Count(first.Result.Students, "student")}
	var sets []*compare.Set
	var untold []string
	for _, part := range parts {
		sets = append(sets, part.predictions())
		if part.run.IsUntold {
			untold = append(untold, part.Name)
		}
	}
	if untold != nil {
		c.Doubt = fmt.Sprintf("There is no record of whether answers in %s were used to train %s. If they were, this comparison is void.",
			first.run.source, listed(untold))
	}
	result, err := compare.Sets(sets...)
	if err != nil {
		return nil, err
	}
	if c.Verdict = conclusion(result); result.Best != "" {
		c.Best, c.Table = result.Best, pairTable(result)
		c.drawDifferences(result)
	}
	return c, nil
}

func listed(names []string) string {
	if len(names) == 1 {
		return names[0]
	}
	return strings.Join(names[:len(names)-1], ", ") + " and " + names[len(names)-1]
}

func conclusion(result *compare.Result) string {
	var tied []string
	for _, m := range result.Models {
		if m.TiedWithBest {
			tied = append(tied, m.Name)
		}
	}
	switch {
	case result.Best == "":
		return "There is no best run: AUC needs both outcomes."
	case result.Pairs[0].Interval == nil:
		return fmt.Sprintf("The best is %s, but there are too few students to say whether its lead is beyond noise.", result.Best)
	case tied != nil:
		return fmt.Sprintf("The best is %s, but its lead over %s is within noise.", result.Best, listed(tied))
	}
	return fmt.Sprintf("The best is %s, and its lead is beyond noise.", result.Best)
}

// pairTable has the run with the higher AUC first in each pair.
func pairTable(result *compare.Result) *table {
	t := &table{Name: "Each pair of runs", Columns: columns("Run", "Against", "Verdict", "#AUC difference", "#95% interval", "#Log loss difference", "#95% interval")}
	for a := range result.Models {
		for b := a + 1; b < len(result.Models); b++ {
			pair := result.Pair(a, b)
			if *pair.AUCDifference < 0 {
				pair = result.Pair(b, a)
			}
			t.add(pair.A, pair.B, verdict(pair), fmt.Sprintf("%+.4f", *pair.AUCDifference), between("%+.4f", pair.Interval),
				fmt.Sprintf("%+.4f", pair.LogLossDifference), between("%+.4f", pair.LogLossInterval))
		}
	}
	return t
}

func (c *comparison) drawDifferences(result *compare.Result) {
	best := slices.IndexFunc(result.Models, func(m compare.Model) bool { return m.IsBest })
	var low, high float64
	for i := range result.Models {
		if i == best {
			continue
		}
		if pair := result.Pair(i, best); pair.Interval != nil {
			c.Differences = append(c.Differences, difference{pair.A, verdict(pair), *pair.AUCDifference, *pair.Interval})
			low, high = min(low, pair.Interval[0]), max(high, pair.Interval[1])
		}
	}
	margin := (high - low) / 20
	c.Axis = numberAxis("difference in AUC", low-margin, high+margin, 0.001)
}

func verdict(pair compare.Pair) string {
	switch {
	case pair.Interval == nil:
		return "cannot tell"
	case !pair.Significant:
		return "no clear difference"
	case *pair.AUCDifference > 0:
		return "better"
	}
	return "worse"
}

func runsTable(parts []*runPart) *table {
	t := &table{Name: "The runs", Columns: columns("Run", "Model", "Caution", "#AUC", "#95% interval", "#Accuracy", "#Log loss", "#Calibration error", "#Answers")}
	for _, part := range parts {
		row := []string{part.Name, part.Model, ""}
		if set := part.run.Model.Settings.Features; set != part.Model {
			row[1] += " on " + set
		}
		if part.run.hasLearned() {
			row[2] = "not scored on the answers that it was trained on"
		} else if part.run.Trusted {
			row[2] = "no guard acted, by --trust-log"
		}
		if r := part.Result; r != nil {
			row = append(row, figure(r.AUC), between("%.3f", r.AUCInterval), figure(r.Accuracy), figure(r.LogLoss), figure(r.CalibrationError), count(r.Rows))
		}
		t.add(append(row, slices.Repeat([]string{absent}, len(t.Columns)-len(row))...)...)
	}
	t.dropBlankColumns()
	return t
}
