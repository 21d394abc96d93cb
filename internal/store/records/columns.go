package records

import (
	"iter"

	"mastery/internal/store"
)

// role says which of an answer's Details a column holds.
type role int

const (
	discrete role = iota
	continuous
	duration
	grade
	note
	after
	joined
)

func (r role) String() string {
	return [...]string{"discrete", "continuous", "duration", "grade", "note", "after", "joined"}[r]
}

func (r role) isNumber() bool { return r == continuous || r == duration || r == grade || r == joined }

// column is a side column or a fact.
type column struct {
	role role
	name string
}

// value is what one answer has in a column.
type value struct {
	ids    []string
	number float64
}

// modelColumns lists the side columns and the named facts that the model reads.
func (c *Catalogue) modelColumns() (columns []column) {
	e := c.encoder
	for _, known := range e.Discrete {
		columns = append(columns, column{discrete, known.Column})
	}
	for _, name := range e.Continuous {
		columns = append(columns, column{continuous, name})
	}
	if e.Facts == nil {
		return columns
	}
	if e.Facts.Durations != nil {
		columns = append(columns, c.durations())
	}
	for _, known := range e.Facts.After {
		columns = append(columns, column{after, known.Values.Column})
	}
	return columns
}

// durations is the column of durations, under the name that the model has for it.
func (c *Catalogue) durations() column {
	if facts := c.encoder.Facts; facts != nil && facts.Durations != nil {
		return column{duration, facts.Durations.Column}
	}
	return column{duration, "duration"}
}

// valuesOf yields an answer's side columns and facts, in no order.
func (c *Catalogue) valuesOf(a *store.Answer) iter.Seq2[column, value] {
	return func(yield func(column, value) bool) {
		d, goesOn := a.Details, true
		if d == nil {
			return
		}
		give := func(isGiven bool, of column, v value) { goesOn = goesOn && (!isGiven || yield(of, v)) }
		for name, ids := range d.Discrete {
			give(len(ids) > 0, column{discrete, name}, value{ids: ids})
		}
		for name, number := range d.Continuous {
			give(true, column{continuous, name}, value{number: number})
		}
		give(d.Duration != 0, c.durations(), value{number: d.Duration})
		give(d.Grade != 0, column{grade, "grade"}, value{number: float64(d.Grade)})
		give(d.Note != "", column{note, "note"}, value{ids: []string{d.Note}})
		give(d.Joined, column{joined, "joined"}, value{number: 1})
		for name, id := range d.After {
			give(id != "", column{after, name}, value{ids: []string{id}})
		}
	}
}
