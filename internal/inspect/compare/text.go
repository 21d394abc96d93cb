package compare

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"mastery/internal/model/metrics"
)

// String is the result for people.
func (r *Result) String() string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "model\tAUC\taccuracy\tlog loss\tRMSE")
	for _, m := range r.Models {
		_, _ = fmt.Fprintf(table, "%s\t%s\t%.4f\t%.4f\t%.4f\n", m.Name, cell("%.4f", m.AUC), m.Accuracy, m.LogLoss, m.RMSE)
	}
	_, _ = fmt.Fprintln(table, "\na\tb\tAUC, a less b\t95% interval\tverdict")
	for _, p := range r.Pairs {
		interval := "-"
		if p.Interval != nil {
			interval = fmt.Sprintf("%+.4f to %+.4f", p.Interval[0], p.Interval[1])
		}
		_, _ = fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", p.A, p.B, cell("%+.4f", p.AUCDifference), interval, p.verdict())
	}
	_ = table.Flush()
	fmt.Fprintf(&text, "\n%s\nScored: %d answers by %d students. Intervals are paired, and resample students", r.conclusion(), r.Answers, r.Students)
	if len(r.Pairs) > 1 {
		fmt.Fprintf(&text, "; they are widened so that all %d hold together", len(r.Pairs))
	}
	text.WriteString(".\n")
	for _, m := range r.Models {
		for _, line := range m.Guards {
			fmt.Fprintf(&text, "%s: %s\n", m.Name, line)
		}
	}
	return text.String()
}

func (p Pair) verdict() string {
	switch {
	case p.Interval == nil:
		return "cannot tell"
	case !p.Significant:
		return "no clear difference"
	case *p.AUCDifference > 0:
		return "a is better"
	}
	return "b is better"
}

func (r *Result) conclusion() string {
	var tied []string
	for _, m := range r.Models {
		if m.TiedWithBest {
			tied = append(tied, m.Name)
		}
	}
	switch {
	case r.Best == "":
		return "There is no best: AUC needs both outcomes."
	case r.Pairs[0].Interval == nil:
		return fmt.Sprintf("Best: %s, but an interval needs at least %d students, and each outcome from several of them.", r.Best, metrics.FewestStudents)
	case tied != nil:
		return fmt.Sprintf("Best: %s, but it is not told apart from %s.", r.Best, strings.Join(tied, ", "))
	}
	return fmt.Sprintf("Best: %s, beyond noise.", r.Best)
}

func cell(format string, value *float64) string {
	if value == nil {
		return "-"
	}
	return fmt.Sprintf(format, *value)
}
