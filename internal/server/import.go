package server

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"mastery/data/schema"
	"mastery/internal/features"
	"mastery/internal/features/timeline"
	"mastery/internal/store"
	"mastery/internal/store/records"
)

// Import is what a file has for a course.
type Import struct {
	// Exported has the rows of the server's own export, and Log, which may be nil, has any others.
	records.Exported
	Log *schema.Log
	// Start is the date from which the log's times count, if they are no dates.
	Start time.Time
	// Table has the rows of an item table.
	Table []schema.Item
	// Encoder, if set, is the model's, by which an item is found in any spelling.
	Encoder *features.Encoder
}

// Into stores all that is new, or else nothing: so nothing if the server would refuse one answer as malformed.
func (in *Import) Into(ctx context.Context, to *store.Store) (counts store.Imported, err error) {
	histories, err := in.exportedHistories()
	if err != nil {
		return counts, err
	}
	edits := tableEdits(in.Table)
	for _, item := range in.Items {
		// The catalogue may be newer than the export, which only adds the items that it says nothing of.
		edits = append(edits, store.ItemEdit{ID: item.ID, Apply: func(stored *store.Item) {
			if reflect.DeepEqual(*stored, store.Item{Item: schema.Item{ID: item.ID}}) {
				*stored = item
			}
		}})
	}
	if in.Log != nil {
		if err := in.checkLog(ctx, to); err != nil {
			return counts, err
		}
		for rows := range timeline.New(in.Log).Students() {
			history, err := in.answersOf(rows)
			if err != nil {
				return counts, err
			}
			histories = append(histories, history)
		}
		stored, err := to.ItemsAfter(ctx, 0)
		if err != nil {
			return counts, err
		}
		edits = append(edits, retirements(in.Log, stored)...)
	}
	if in.Encoder != nil {
		catalogue, err := records.ReadCatalogue(ctx, to, in.Encoder)
		if err != nil {
			return counts, err
		}
		catalogue.Respell(edits)
	}
	if err := in.keyStudents(ctx, to, histories); err != nil {
		return counts, err
	}
	return to.Import(ctx, byStudent(histories), edits)
}

// byStudent joins the histories that are of one student, in their order.
func byStudent(histories [][]store.Answer) (joined [][]store.Answer) {
	places := map[string]int{}
	for _, history := range histories {
		if len(history) == 0 {
			continue
		}
		if place, isMet := places[history[0].Student]; isMet {
			joined[place] = append(joined[place], history...)
		} else {
			places[history[0].Student], joined = len(joined), append(joined, slices.Clip(history))
		}
	}
	return joined
}

// exportedHistories checks the rows of an export, and returns each as a history of its own.
func (in *Import) exportedHistories() (histories [][]store.Answer, err error) {
	for i := range in.Answers {
		exported, posted := &in.Answers[i], answerOf(&in.Answers[i])
		checked, err := posted.toStore(exported.Student, exported.Student)
		if err := cmp.Or(checkID("user", exported.Student), err); err != nil {
			return nil, fmt.Errorf("answer %d of the export: %w; mend the row", i+1, err)
		}
		checked.Stamped = exported.Stamped
		*exported = checked
		histories = append(histories, in.Answers[i:i+1])
	}
	return histories, nil
}

// checkLog refuses a log that names no students, or whose times do not go with the Start or with the course's.
func (in *Import) checkLog(ctx context.Context, to *store.Store) error {
	log := in.Log
	revisions, err := to.Revisions(ctx)
	last, _ := timeline.LastTime(log)
	hasOwnClock := log.Time != nil && !timeline.IsDate(last)
	switch {
	case err != nil:
		return err
	case log.Anonymous:
		return fmt.Errorf("%s names no students, so no request could ask for them; give a log with their ids", log.Source)
	case in.IDs != nil && len(in.IDs) != log.Len():
		return fmt.Errorf("only some rows of %s have an answer_id, or some were dropped; import each file whole, "+
			"and by itself", log.Source)
	case hasOwnClock && in.Start.IsZero() && !revisions.HasOwnClock:
		return fmt.Errorf("the times of %s count from the start of a course, and are no dates; "+
			"give the date of that start, as in --start 2025-09-01", log.Source)
	case !hasOwnClock && !in.Start.IsZero():
		return fmt.Errorf("--start is for times that count from the start of a course, and %s has none such; "+
			"leave it out", log.Source)
	}
	return nil
}

// retirements retires the cards that a collection has as suspended or deleted, and brings back its others.
func retirements(log *schema.Log, stored []store.Item) (edits []store.ItemEdit) {
	if log.Hints.Inactive == nil {
		return nil
	}
	wasRetired := map[string]bool{}
	for _, item := range stored {
		wasRetired[item.ID] = item.Active != nil && !*item.Active
	}
	for _, id := range log.Item.IDs.Names() {
		if isRetired := log.Hints.Inactive[id]; isRetired != wasRetired[id] {
			edits = append(edits, store.ItemEdit{ID: id, Apply: func(item *store.Item) { item.Active = new(!isRetired) }})
		}
	}
	return edits
}

// answersOf takes one student's rows in time. Unless the log has ids, an answer's is its time in the log and its place
// among those at that time, so that importing it again adds nothing.
func (in *Import) answersOf(rows []int32) (answers []store.Answer, err error) {
	log := in.Log
	var before, tied int64
	for _, row := range rows {
		if log.Outcome[row] == schema.Unanswered {
			continue
		}
		a, moment := answerAt(log, int(row)), int64(0)
		if log.Time != nil && (log.Undated == nil || !log.Undated[row]) {
			moment = int64(math.Round(log.Time[row] * 1e6))
			start := cmp.Or(in.Start, time.Unix(0, 0)).UnixMicro()
			a.Time = new(time.UnixMicro(start + moment).UTC().Format(time.RFC3339Nano))
		}
		if moment != before {
			before, tied = moment, 0
		}
		tied++
		if in.IDs == nil {
			a.ID = new(fmt.Sprintf("import-%d-%d", moment, tied))
		} else if in.IDs[row] != "" {
			a.ID = &in.IDs[row]
		}
		student := log.User.At(int(row))
		stored, err := a.toStore(student, student)
		if err := cmp.Or(checkID("user", student), err); err != nil {
			return nil, fmt.Errorf("%s, answer %d: %w; mend the row", log.Source, row+1, err)
		}
		answers = append(answers, stored)
	}
	return answers, nil
}

func answerAt(log *schema.Log, row int) *answer {
	a := &answer{Question: Question{Item: log.Item.At(row)}, Correct: log.Outcome[row] == schema.Correct}
	names := func(column *schema.SetColumn) []string {
		if column == nil {
			return nil
		}
		return column.Names(column.At(row))
	}
	// number keeps the digits that the log had, which widening a float32 would add to.
	number := func(column *schema.NumberColumn) float64 {
		if column == nil {
			return math.NaN()
		}
		value, _ := strconv.ParseFloat(strconv.FormatFloat(float64(column.Values[row]), 'g', -1, 32), 64)
		return value
	}
	a.Joined = log.Joined != nil && log.Joined[row]
	a.Skills, a.Note = names(log.Skills), strings.Join(names(log.Facts.Note), "")
	a.Discrete, a.Continuous, a.After = map[string][]string{}, map[string]float64{}, map[string]string{}
	for _, column := range log.Discrete {
		if values := names(column); len(values) > 0 {
			a.Discrete[column.Name] = values
		}
	}
	for _, column := range log.Continuous {
		if value := number(column); !math.IsNaN(value) {
			a.Continuous[column.Name] = value
		}
	}
	for _, column := range log.Facts.After {
		if values := names(column); len(values) > 0 {
			a.After[column.Name] = values[0]
		}
	}
	if duration := number(log.Facts.Duration); duration > 0 {
		a.Duration = duration
	}
	if grade := number(log.Facts.Grade); grade > 0 {
		a.Grade = int(grade)
	}
	return a
}
