package schema

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"mastery/internal/base/usertext"
)

// Concat returns the rows of each log in turn, with their vocabularies merged. One log is returned as
// it is. The logs must agree on having times, and on their side columns. An id is spelled as in the first that has it.
//
// The students of an Anonymous log keep their ids but get codes of their own, so User.IDs may then
// hold an id more than once: tell students apart by code. The result is Anonymous if any log is.
func Concat(logs ...*Log) (*Log, error) {
	switch len(logs) {
	case 0:
		return nil, errors.New("there is no log to read")
	case 1:
		return logs[0], nil
	}
	logs = spelledAlike(logs)
	first := logs[0]
	all := &Log{Format: first.Format, Hints: first.Hints, Settled: first.Settled}
	var sources []string
	rows := 0
	for _, log := range logs {
		if err := checkAlike(first, log); err != nil {
			return nil, err
		}
		sources = append(sources, log.Source)
		all.Anonymous = all.Anonymous || log.Anonymous
		all.Warnings = append(all.Warnings, log.Warnings...)
		all.Names = all.Names.With(log.Names)
		rows += log.Len()
	}
	all.Source = strings.Join(sources, " and ")
	if rows > MaxRows {
		return nil, fmt.Errorf("%s have more than the limit of %d rows; train on a part of them", all.Source, MaxRows)
	}

	all.User.Codes, all.Item.Codes = make([]int32, 0, rows), make([]int32, 0, rows)
	for _, log := range logs {
		all.User.extend(&log.User, log.Anonymous)
		all.Item.extend(&log.Item, false)
	}
	all.User.Written = concatWritten(logs, func(l *Log) *IDColumn { return &l.User })
	all.Item.Written = concatWritten(logs, func(l *Log) *IDColumn { return &l.Item })
	all.Skills = concatSets(logs, rows, func(l *Log) *SetColumn { return l.Skills })
	all.Outcome = concatColumn(logs, rows, Unanswered, func(l *Log) []Outcome { return l.Outcome })
	all.Withheld = concatColumn(logs, rows, false, func(l *Log) []bool { return l.Withheld })
	all.Unscored = concatColumn(logs, rows, false, func(l *Log) []bool { return l.Unscored })
	all.Time = concatColumn(logs, rows, 0, func(l *Log) []float64 { return l.Time })
	if all.Undated = concatColumn(logs, rows, false, func(l *Log) []bool { return l.Undated }); all.Undated != nil {
		all.shareTimes()
	}
	all.Joined = concatColumn(logs, rows, false, func(l *Log) []bool { return l.Joined })
	all.Offsets = concatColumn(logs, rows, NoOffset, func(l *Log) []int32 { return l.Offsets })
	all.Fold = concatColumn(logs, rows, -1, func(l *Log) []int8 { return l.Fold })
	if slices.ContainsFunc(logs, func(l *Log) bool { return l.Rank != nil }) {
		all.Rank = concatRanks(logs, rows)
	}
	for i := range first.Discrete {
		all.Discrete = append(all.Discrete, concatSets(logs, rows, func(l *Log) *SetColumn { return l.Discrete[i] }))
	}
	for i := range first.Continuous {
		all.Continuous = append(all.Continuous, concatNumbers(logs, rows, func(l *Log) *NumberColumn { return l.Continuous[i] }))
	}
	all.Facts = concatFacts(logs, rows)
	all.Quizzes, all.Marks = concatQuizzes(logs)
	return all, nil
}

// shareTimes dates the rows of a student whose times are all in the other logs, or those rows would come before them all.
// Each takes the latest time before it, or else the first after it.
func (l *Log) shareTimes() {
	latest := slices.Repeat([]float64{math.NaN()}, l.User.IDs.Len())
	for row, student := range slices.Backward(l.User.Codes) {
		if !l.Undated[row] {
			latest[student] = l.Time[row]
		}
	}
	for row, student := range l.User.Codes {
		if !l.Undated[row] {
			latest[student] = max(latest[student], l.Time[row])
		} else if !math.IsNaN(latest[student]) {
			l.Time[row], l.Undated[row] = latest[student], false
		}
	}
}

// concatFacts leaves a fact unknown in the logs that lack it, as a file of questions does.
func concatFacts(logs []*Log, rows int) Facts {
	facts := Facts{
		Duration: concatNumbers(logs, rows, func(l *Log) *NumberColumn { return l.Facts.Duration }),
		Grade:    concatNumbers(logs, rows, func(l *Log) *NumberColumn { return l.Facts.Grade }),
		Note:     concatSets(logs, rows, func(l *Log) *SetColumn { return l.Facts.Note }),
	}
	for _, log := range logs {
		for _, column := range log.Facts.After {
			if facts.Find(column.Name) == nil {
				facts.After = append(facts.After, concatSets(logs, rows, func(l *Log) *SetColumn { return l.Facts.Find(column.Name) }))
			}
		}
	}
	return facts
}

func concatNumbers(logs []*Log, rows int, column func(*Log) *NumberColumn) *NumberColumn {
	named := slices.IndexFunc(logs, func(l *Log) bool { return column(l) != nil })
	if named < 0 {
		return nil
	}
	return &NumberColumn{Name: column(logs[named]).Name, Values: concatColumn(logs, rows, float32(math.NaN()), func(l *Log) []float32 {
		if column(l) == nil {
			return nil
		}
		return column(l).Values
	})}
}

func checkAlike(a, b *Log) error {
	if (a.Time == nil) != (b.Time == nil) {
		if a.Time == nil {
			a, b = b, a
		}
		return fmt.Errorf("%s has times and %s has none, so their answers cannot be ordered; "+
			"give times in both, or use --time-column none", a.Source, b.Source)
	}
	if !slices.Equal(a.sideNames(), b.sideNames()) || len(a.Discrete) != len(b.Discrete) {
		return fmt.Errorf("%s has the side columns [%s] and %s has [%s]; give files of one format",
			a.Source, usertext.List(a.sideNames()), b.Source, usertext.List(b.sideNames()))
	}
	return nil
}

func (l *Log) sideNames() []string {
	var names []string
	for _, side := range l.Discrete {
		names = append(names, side.Name)
	}
	for _, side := range l.Continuous {
		names = append(names, side.Name)
	}
	return names
}

// extend appends the rows of other. If apart is set, its ids match none that come before or after.
func (c *IDColumn) extend(other *IDColumn, apart bool) {
	final := make([]int32, other.IDs.Len())
	for code, name := range other.IDs.names {
		if apart {
			final[code] = int32(len(c.IDs.names))
			c.IDs.names = append(c.IDs.names, name)
		} else {
			final[code] = c.IDs.Add(name)
		}
	}
	c.Codes = append(c.Codes, other.Codes...)
	recode(c.Codes[len(c.Codes)-len(other.Codes):], final)
}

// concatColumn joins an optional column, with blank for the rows of the logs that lack it.
func concatColumn[T any](logs []*Log, rows int, blank T, column func(*Log) []T) []T {
	if !slices.ContainsFunc(logs, func(l *Log) bool { return column(l) != nil }) {
		return nil
	}
	all := make([]T, 0, rows)
	for _, log := range logs {
		all = append(all, column(log)...)
		for range log.Len() - len(column(log)) {
			all = append(all, blank)
		}
	}
	return all
}

func concatSets(logs []*Log, rows int, column func(*Log) *SetColumn) *SetColumn {
	named := slices.IndexFunc(logs, func(l *Log) bool { return column(l) != nil })
	if named < 0 {
		return nil
	}
	all := &SetColumn{Name: column(logs[named]).Name, Codes: make([]int32, 0, rows)}
	for _, log := range logs {
		part := column(log)
		if part == nil {
			part = &SetColumn{Sets: [][]int32{{}}, Codes: make([]int32, log.Len())}
		}
		for _, id := range part.IDs.names {
			all.IDs.Add(id)
		}
		final := make([]int32, len(part.Sets))
		for code, set := range part.Sets {
			final[code] = all.Intern(part.Names(set))
		}
		all.Codes = append(all.Codes, part.Codes...)
		recode(all.Codes[len(all.Codes)-len(part.Codes):], final)
	}
	return all
}

// concatRanks keeps the ranks if all logs have them. Otherwise each log comes after the one before.
func concatRanks(logs []*Log, rows int) []int64 {
	if !slices.ContainsFunc(logs, func(l *Log) bool { return l.Rank == nil }) {
		return concatColumn(logs, rows, 0, func(l *Log) []int64 { return l.Rank })
	}
	all := make([]int64, 0, rows)
	var last int64
	for _, log := range logs {
		if len(log.Rank) > 0 {
			shift := last + 1 - slices.Min(log.Rank)
			for _, rank := range log.Rank {
				all = append(all, rank+shift)
			}
			last = slices.Max(log.Rank) + shift
			continue
		}
		for row := range log.Len() {
			if log.Joined == nil || !log.Joined[row] {
				last++
			}
			all = append(all, last)
		}
	}
	return all
}

func recode(codes, final []int32) {
	for row, code := range codes {
		codes[row] = final[code]
	}
}
