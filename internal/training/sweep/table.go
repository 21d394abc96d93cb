package sweep

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/stat"

	"mastery/internal/training"
)

// figure is a number of a run's result that tables show.
type figure struct {
	// metric is the value of Layout.Metric that selects it, if any.
	metric, heading, csvName string
	decimals                 int
	of                       func(*training.Result) *float64
}

var figures = []figure{
	{"", "validation AUC", "valid_auc", 4, func(r *training.Result) *float64 { return r.Valid.AUC }},
	{"auc", "test AUC", "test_auc", 4, func(r *training.Result) *float64 { return r.Test.AUC }},
	{"acc", "test accuracy", "test_acc", 4, func(r *training.Result) *float64 { return r.Test.Accuracy }},
	{"nll", "test log loss", "test_nll", 4, func(r *training.Result) *float64 { return r.Test.LogLoss }},
	{"rmse", "test RMSE", "test_rmse", 4, func(r *training.Result) *float64 { return r.Test.RMSE }},
	{"seconds", "seconds", "seconds", 1, func(r *training.Result) *float64 { return &r.Seconds }},
}

// isTested reports whether the figure scores the test rows.
func (f figure) isTested() bool { return strings.HasPrefix(f.csvName, "test_") }

// over returns the mean and the sample standard deviation, each NaN where too few trials have the figure.
func (f figure) over(c *cell) (mean, spread float64, count int) {
	var values []float64
	for _, result := range c.results {
		if value := f.of(result); value != nil {
			values = append(values, *value)
		}
	}
	mean, spread = stat.MeanStdDev(values, nil)
	if len(values) < 2 {
		spread = math.NaN()
	}
	return mean, spread, len(values)
}

// partialMark follows a figure that lacks some of its runs.
const partialMark = "*"

// entry is what a table has in one place. Its footnotes follow whatever shows its mark.
type entry struct {
	text      string
	mark      Mark
	footnotes string
}

func plain(texts ...string) (entries []entry) {
	for _, text := range texts {
		entries = append(entries, entry{text: text})
	}
	return entries
}

func (s *Summary) entry(f figure, c *cell) entry {
	mean, spread, count := f.over(c)
	e := entry{text: "n/a", mark: c.marks[f.metric]}
	if count > 0 {
		e.text = fmt.Sprintf("%.*f", f.decimals, mean)
	}
	if count > 1 {
		e.text += fmt.Sprintf(" ± %.*f", f.decimals, spread)
	}
	if c.partial || count < len(c.results) {
		e.footnotes = partialMark
	}
	if f.metric != "" && count > 0 && s.isFavoured(c) {
		e.footnotes += refitMark
	}
	return e
}

// table is a summary laid out for people. Its first line is the headings.
type table struct {
	lines [][]entry
	notes []string
}

func (t table) has(test func(entry) bool) bool {
	return slices.ContainsFunc(slices.Concat(t.lines...), test)
}

// table takes the words for how the best figure and its equals are shown.
func (s *Summary) table(best, tied string) table {
	var t table
	if len(s.layout.Columns) == 0 {
		t.lines = s.list()
	} else {
		f := figures[slices.IndexFunc(figures, func(f figure) bool { return f.metric == s.layout.Metric })]
		t.lines = s.pivot(f)
		t.notes = []string{fmt.Sprintf("Columns: %s. Cells: %s.", strings.Join(s.layout.Columns, ", "), f.heading)}
	}
	if slices.ContainsFunc(s.cells, func(c *cell) bool { return len(c.rivals) > 1 }) {
		t.notes = append(t.notes, "Figures are the mean ± standard deviation over folds and seeds.")
	} else {
		t.notes = append(t.notes, "Each figure is of one split and one seed.")
	}
	if s.hasChoices() {
		t.notes = append(t.notes, "The other settings are chosen for each fold and seed on validation AUC.")
	}
	if t.has(func(e entry) bool { return e.mark != "" }) {
		t.notes = append(t.notes, fmt.Sprintf("%s: the best for its log. %s: not told apart from it, by paired 95%% intervals over students, corrected for the number of pairs.", best, tied))
	}
	t.notes = append(t.notes, s.fairnessNotes()...)
	if t.has(func(e entry) bool { return strings.HasPrefix(e.footnotes, partialMark) }) {
		reason := "the figure is undefined for some runs"
		if s.unfinished > 0 {
			reason = fmt.Sprintf("%d of %d runs have failed or not finished", s.unfinished, s.runs)
		} else if s.undecided > 0 {
			reason = "some folds have no validation AUC to choose by"
		}
		t.notes = append(t.notes, fmt.Sprintf("%s Incomplete: %s.", partialMark, reason))
	}
	return t
}

func (s *Summary) hasChoices() bool {
	return slices.ContainsFunc(s.cells, func(c *cell) bool { return len(c.choices) > 0 })
}

// list has a line for each cell.
func (s *Summary) list() [][]entry {
	headings, hasChoices := append(slices.Clone(s.layout.Rows), "trials"), s.hasChoices()
	for _, f := range figures {
		headings = append(headings, f.heading)
	}
	if hasChoices {
		headings = append(headings, "chosen")
	}
	lines := [][]entry{plain(headings...)}
	for _, c := range s.cells {
		line := append(rowLabels(c), entry{text: strconv.Itoa(len(c.results))})
		for _, f := range figures {
			line = append(line, s.entry(f, c))
		}
		if hasChoices {
			line = append(line, entry{text: c.chosen()})
		}
		lines = append(lines, line)
	}
	return lines
}

// pivot shows one figure, with a blank where the sweep has no runs.
func (s *Summary) pivot(f figure) [][]entry {
	lines := [][]entry{plain(s.layout.Rows...)}
	columns, rows := map[string]int{}, map[string]int{}
	for _, c := range s.cells {
		if key := fmt.Sprintf("%q", c.column); columns[key] == 0 {
			columns[key] = len(columns) + 1
			set := slices.DeleteFunc(slices.Clone(c.column), func(label string) bool { return label == "" })
			lines[0] = append(lines[0], entry{text: cmp.Or(strings.Join(set, ", "), "default")})
		}
	}
	for _, c := range s.cells {
		key := fmt.Sprintf("%q", c.row)
		if rows[key] == 0 {
			rows[key] = len(lines)
			lines = append(lines, append(rowLabels(c), make([]entry, len(columns))...))
		}
		lines[rows[key]][len(c.row)+columns[fmt.Sprintf("%q", c.column)]-1] = s.entry(f, c)
	}
	return lines
}

func rowLabels(c *cell) (labels []entry) {
	for _, label := range c.row {
		labels = append(labels, entry{text: cmp.Or(label, "-")})
	}
	return labels
}
