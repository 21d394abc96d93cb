package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"mastery/data/schema"
	"mastery/internal/base/parallel"
	"mastery/internal/base/usertext"
	"mastery/internal/features/timeline"
	"mastery/internal/store"
)

const (
	importBatch = 1000
	// importers is enough for students with few answers to share their commits.
	importers = 8
)

// Import stores the answers of a log, and counts those that were new and those that an earlier import had stored.
// It stores nothing if the server would refuse one.
func Import(into *store.Store, log *schema.Log) (stored, repeated int, err error) {
	if log.Anonymous {
		return 0, 0, fmt.Errorf("%s names no students, so no request could ask for them; give a log with their ids", log.Source)
	}
	histories, now := slices.Collect(timeline.New(log).Students()), time.Now()
	for _, rows := range histories {
		if _, err := answersOf(log, rows, now); err != nil {
			return 0, 0, err
		}
	}
	type outcome struct {
		stored, all int
		err         error
	}
	outcomes := make([]outcome, importers)
	parallel.For(importers, len(histories), func(worker, i int) {
		o := &outcomes[worker]
		answers, _ := answersOf(log, histories[i], now)
		for batch := range slices.Chunk(answers, importBatch) {
			if o.err != nil {
				return
			}
			receipt, err := into.Append(batch)
			if _, ok := errors.AsType[store.Refusal](err); ok {
				err = fmt.Errorf("%s: an earlier import gave the student %s other answers at the same times; import each answer once",
					log.Source, usertext.Quote(batch[0].Student))
			}
			o.stored, o.all, o.err = o.stored+len(receipt.Stored), o.all+len(batch), err
		}
	})
	for _, o := range outcomes {
		stored, repeated, err = stored+o.stored, repeated+o.all-o.stored, cmp.Or(err, o.err)
	}
	return stored, repeated, err
}

// ImportRetired retires the cards that a collection has as suspended or deleted, and brings back its others.
// It keeps the rest of what is stored of them.
func ImportRetired(ctx context.Context, into *store.Store, log *schema.Log) error {
	if log.Hints.Inactive == nil {
		return nil
	}
	stored, err := into.ItemsAfter(ctx, 0)
	if err != nil {
		return err
	}
	items := map[string]schema.Item{}
	for _, item := range stored {
		items[item.ID] = item.Item
	}
	for _, id := range log.Item.IDs.Names() {
		item, isActive := items[id], !log.Hints.Inactive[id]
		if wasActive := item.Active == nil || *item.Active; isActive == wasActive {
			continue
		}
		item.ID, item.Active = id, &isActive
		if _, err := into.EditItems(ctx, []store.ItemEdit{{ID: id, Apply: func(to *store.Item) { to.Item = item }}}); err != nil {
			return err
		}
	}
	return nil
}

// answersOf takes one student's rows in time. An answer's id is its time and its place among those at that time,
// so that importing it again adds nothing.
func answersOf(log *schema.Log, rows []int32, now time.Time) (answers []store.Answer, err error) {
	var moment int64
	var tied int
	for _, row := range rows {
		if log.Outcome[row] == schema.Unanswered {
			continue
		}
		student, a := log.User.At(int(row)), answerAt(log, int(row))
		if err := cmp.Or(checkID("user", student), a.check()); err != nil {
			return nil, fmt.Errorf("%s, answer %d: %w; mend the row", log.Source, row+1, err)
		}
		if a.Time != nil && a.Time.UnixMicro() != moment {
			moment, tied = a.Time.UnixMicro(), 0
		}
		tied++
		a.ID = new(fmt.Sprintf("import-%d-%d", moment, tied))
		answers = append(answers, a.toStore(student, now))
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
	if log.Time != nil {
		a.Time = new(time.UnixMicro(int64(math.Round(log.Time[row] * 1e6))).UTC())
	}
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
