package matrix

import (
	"fmt"
	"runtime"
	"slices"

	"mastery/data/schema"
	"mastery/internal/features"
	"mastery/internal/features/fitting"
	"mastery/internal/features/timeline"
)

// folds is the number of parts into which students are dealt, where features are fitted to outcomes.
const folds = 10

// New encodes a whole log, each answer after its student's earlier ones. Nothing is fitted to the last testRows rows.
// Without any, what depends on outcomes is fitted out of fold. The q-matrix may be nil.
// The notes say how it was fitted, and where the log could not give what the config names.
func New(log *schema.Log, testRows int, qmatrix *schema.QMatrix, config features.Config) (m *Matrix, notes []string, err error) {
	config.Threads = runtime.GOMAXPROCS(0)
	m = &Matrix{set: config.Set, outcomes: log.Outcome, places: make([]int32, log.Len())}
	if log.Unscored != nil {
		m.outcomes = scoredOutcomes(log)
		log = new(*log)
		log.Unscored = nil // or no view would ask those rows
	}
	m.log = log
	order, firstTest := timeline.New(log), log.Len()-testRows
	training := viewOf(order, log, func(row int) bool { return row < firstTest && (testRows == 0 || isAnswer(log, row)) })
	if training.Len() == 0 {
		return nil, nil, fmt.Errorf("%s has no answers to fit the features to", log.Source)
	}
	if m.encoder, notes, err = fitting.Fit(config, training, qmatrix); err != nil {
		return nil, nil, err
	}
	if m.encoder.Easiness != nil && testRows == 0 {
		notes = append(notes, m.encodeOutOfFold(order, config.Threads))
	} else {
		m.addPart(m.encoder, viewOf(order, log, func(int) bool { return true }))
	}
	if testRows > 0 {
		notes = append(notes, fmt.Sprintf("the features are fitted on the training part, the first %d rows; the last %d are those of --test",
			firstTest, testRows))
	}
	if slices.Contains(m.outcomes, schema.Unanswered) {
		notes = append(notes, "warning: rows with a blank outcome, or that the file marks as unscored, have the outcome -1; leave them out before fitting")
	}
	if len(m.encoder.Discrete) < len(log.Discrete) || len(m.encoder.Continuous) < len(log.Continuous) {
		notes = append(notes, fmt.Sprintf("the features %s leave out side columns; --features last has them all", config.Set))
	}
	return m, notes, nil
}

// encodeOutOfFold gives each fold of students an Easiness that knows none of their outcomes, and returns a note.
func (m *Matrix) encodeOutOfFold(order timeline.Timeline, threads int) (note string) {
	for fold := range int32(folds) {
		isOwn := func(row int) bool { return m.log.User.Codes[row]%folds == fold }
		others := viewOf(order, m.log, func(row int) bool { return !isOwn(row) && isAnswer(m.log, row) })
		m.addPart(fitting.WithEasinessOf(m.encoder, others, threads), viewOf(order, m.log, isOwn))
	}
	if m.encoder.Users.Trained == 1 {
		return "warning: item and skill effects are fitted out of fold, on other students, and the log has only one, so they are 0; " +
			"to fit them on a training part, give the later answers as --test FILE"
	}
	return fmt.Sprintf("item and skill effects are fitted out of fold: a student's rows have those of the other %d of %d folds of students. "+
		"To fit them on a training part alone, give the rest as --test FILE", folds-1, folds)
}

func (m *Matrix) addPart(encoder *features.Encoder, view *timeline.View) {
	encoded := encoder.Bind(m.log).Encode(view)
	for place, row := range encoded.Rows {
		m.places[row] = int32(place)
	}
	m.parts = append(m.parts, encoded.Inputs[0])
}

func scoredOutcomes(log *schema.Log) []schema.Outcome {
	outcomes := slices.Clone(log.Outcome)
	for row, isUnscored := range log.Unscored {
		if isUnscored {
			outcomes[row] = schema.Unanswered
		}
	}
	return outcomes
}

func isAnswer(log *schema.Log, row int) bool { return log.Outcome[row] != schema.Unanswered }

// viewOf returns the view that asks some rows, and lets only those feed the history.
func viewOf(order timeline.Timeline, log *schema.Log, asks func(row int) bool) *timeline.View {
	parts := make([]timeline.Part, log.Len())
	for row := range parts {
		if asks(row) {
			parts[row] = timeline.Training
		}
	}
	return order.View(parts, timeline.Training, timeline.Training)
}
