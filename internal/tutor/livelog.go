package tutor

import (
	"cmp"
	"math"
	"slices"

	"mastery/data/schema"
	"mastery/internal/features"
	"mastery/internal/features/timeline"
)

// WithAnswers returns a tutor whose items have learned from a class's answers strictly before a time, and learn no
// more. For NaN it takes all that can be believed. The log may be nil.
func (t *Tutor) WithAnswers(log *schema.Log, before float64, threads int) *Tutor {
	if log == nil || !t.Model.Untrained && !slices.ContainsFunc(log.Time, t.Model.IsAfterTraining) {
		return t
	}
	if math.IsNaN(before) {
		last, _ := timeline.LastTime(log)
		before = math.Nextafter(last, math.Inf(1))
	}
	view := timeline.Whole(log, log.Len())
	rows := slices.DeleteFunc(t.teachingRows(view), func(row int32) bool { return timeOf(log, row) >= before })
	if len(rows) == 0 {
		return t
	}
	p := make([]float32, log.Len())
	t.predictMissing(view, rows, p, threads)
	taught := t.WithLiveItems()
	taught.learnRows(t.Model.Encoder.Bind(log), log, rows, p)
	taught.live.isClosed = true
	return taught
}

// Shifts returns how far each row that a view asks is moved by the answers strictly before it, and the number of
// answers that count. frozen has the model's own probabilities of those rows.
func (t *Tutor) Shifts(view *timeline.View, frozen []float32, threads int) (shifts []float64, answers int) {
	log := view.Log()
	shifts = make([]float64, log.Len())
	rows := slices.DeleteFunc(t.teachingRows(view), func(row int32) bool { return math.IsNaN(timeOf(log, row)) })
	if len(rows) == 0 {
		return shifts, 0
	}
	p := slices.Clone(frozen)
	t.predictMissing(view, rows, p, threads)
	taught, encoder := t.WithLiveItems(), t.Model.Encoder.Bind(log)
	asked := slices.DeleteFunc(slices.Collect(view.Asked()), func(row int32) bool { return math.IsNaN(timeOf(log, row)) })
	sortInTime(log, asked)
	learned := 0
	for _, row := range asked {
		first := learned
		for learned < len(rows) && log.Time[rows[learned]] < log.Time[row] {
			learned++
		}
		taught.learnRows(encoder, log, rows[first:learned], p)
		shifts[row] = taught.shift(encoder.Item(row), log.User.At(int(row)), log.Time[row])
	}
	return shifts, len(rows)
}

// ShiftsAfter is Shifts for questions that come after all the log's answers.
func (t *Tutor) ShiftsAfter(view *timeline.View, threads int) (shifts []float64, answers int) {
	log := view.Log()
	shifts = make([]float64, log.Len())
	taught := t.WithAnswers(log, math.NaN(), threads)
	if taught.live == nil {
		return shifts, 0
	}
	encoder := t.Model.Encoder.Bind(log)
	for row := range view.Asked() {
		shifts[row] = taught.shift(encoder.Item(row), log.User.At(int(row)), math.NaN())
	}
	for _, item := range taught.live.items {
		answers += len(item.inTime)
	}
	return shifts, answers
}

// teachingRows lists the answers from which items learn, in the order of time. They are each student's first to each
// item since training, of those that the view observes and that count in a fit.
func (t *Tutor) teachingRows(view *timeline.View) (rows []int32) {
	log := view.Log()
	isMarked := func(marks []bool, row int32) bool { return marks != nil && marks[row] }
	// lastTaughtBy has, for each item, the number of the latest student who has a row for it.
	lastTaughtBy, student := make([]int, log.Item.IDs.Len()), 0
	for history := range view.Students() {
		student++
		for _, row := range history {
			item := log.Item.Codes[row]
			if lastTaughtBy[item] == student || !t.Model.IsAfterTraining(timeOf(log, row)) {
				continue
			}
			if view.Observes(row) && !isMarked(log.Discounted, row) && !isMarked(log.Unscored, row) {
				lastTaughtBy[item] = student
				rows = append(rows, row)
			}
		}
	}
	sortInTime(log, rows)
	return rows
}

// predictMissing sets p for those of some rows that the view observes and does not ask.
func (t *Tutor) predictMissing(view *timeline.View, rows []int32, p []float32, threads int) {
	parts := make([]timeline.Part, len(p))
	for row := range parts {
		if view.Observes(int32(row)) {
			parts[row] = timeline.Training
		}
	}
	for _, row := range rows {
		if !view.Asks(row) {
			parts[row] = timeline.Test
		}
	}
	t.Model.PredictView(view.View(parts, timeline.Test, timeline.Training|timeline.Test), threads, p)
}

func (t *Tutor) learnRows(encoder *features.LogEncoder, log *schema.Log, rows []int32, frozen []float32) {
	for _, row := range rows {
		sums := SumsOf(log.Outcome[row] == schema.Correct, frozen[row])
		t.live.put(encoder.Item(row), t.liveName(log.User.At(int(row))), timeOf(log, row), sums)
	}
}

// timeOf returns a row's time, or NaN.
func timeOf(log *schema.Log, row int32) float64 {
	if log.Time == nil || log.Undated != nil && log.Undated[row] {
		return math.NaN()
	}
	return log.Time[row]
}

func sortInTime(log *schema.Log, rows []int32) {
	if log.Time != nil {
		slices.SortFunc(rows, func(a, b int32) int { return cmp.Compare(log.Time[a], log.Time[b]) })
	}
}
