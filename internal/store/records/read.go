// Package records turns a course in the store into a log and back: for training, as an export, and by an import.
package records

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"mastery/data/schema"
	"mastery/internal/features"
	"mastery/internal/features/timeline"
	"mastery/internal/store"
)

// Course is all that training needs of a course.
type Course struct {
	// Log has each student's answers in the order of their arrival, with every fact and side column that was posted.
	// It may have no rows. Answers that are dated over a day ahead are left out, and counted in its Changes.
	Log *schema.Log
	// Items is nil if there is nothing to say of any item.
	Items *schema.ItemTable
	// Revisions were read before the answers. They tell whether any have been mended or erased since an earlier reading.
	Revisions store.Revisions
}

// Read reads a course. The encoder is the live model's, which knows the skills of items that the catalogue lacks.
func Read(ctx context.Context, from *store.Store, e *features.Encoder) (*Course, error) {
	revisions, err := from.Revisions(ctx)
	if err != nil {
		return nil, err
	}
	catalogue, err := ReadCatalogue(ctx, from, e)
	if err != nil {
		return nil, err
	}
	b := newBuilder(catalogue)
	if err := from.EachStudent(ctx, b.addHistory); err != nil {
		return nil, err
	}
	log := b.finish()
	table := catalogue.tableFor(log)
	if table != nil {
		b.respell(table.Items)
	}
	return &Course{log, table, revisions}, nil
}

// ReadParts reads a course as logs of about so many rows, each of which has all the answers of its students.
func ReadParts(ctx context.Context, from *store.Store, c *Catalogue, rows int, visit func(*schema.Log) error) error {
	b := newBuilder(c)
	err := from.EachStudent(ctx, func(history []store.Answer) error {
		if b.log.Len() >= rows {
			if err := visit(b.finish()); err != nil {
				return err
			}
			b = newBuilder(c)
		}
		return b.addHistory(history)
	})
	if err != nil || b.log.Len() == 0 {
		return err
	}
	return visit(b.finish())
}

// LogOf returns one student's answers as a log, with the place among them of each of its rows.
func LogOf(c *Catalogue, history []store.Answer) (log *schema.Log, places []int) {
	b := newBuilder(c)
	_ = b.addHistory(history) // it has an error only to suit EachStudent
	for place := range history {
		if !history[place].IsAhead() {
			places = append(places, place)
		}
	}
	return b.finish(), places[:b.log.Len()]
}

// builder collects a log. A column begins with the first answer that has a value for it.
type builder struct {
	catalogue *Catalogue
	log       *schema.Log
	sets      map[column]*schema.SetColumn
	numbers   map[column]*schema.NumberColumn
	// ahead counts the answers that were left out, and skilled those that have skills.
	ahead, skilled int
	// spellItem and newSkills give each item and skill one spelling.
	spellItem func(id string) string
	newSkills map[string]string
}

func newBuilder(catalogue *Catalogue) *builder {
	b := &builder{
		catalogue: catalogue,
		log:       &schema.Log{Source: "the database", Format: "export", Skills: &schema.SetColumn{Name: "skills"}},
		sets:      map[column]*schema.SetColumn{}, numbers: map[column]*schema.NumberColumn{},
		spellItem: catalogue.Speller(), newSkills: map[string]string{},
	}
	for _, name := range catalogue.encoder.Discrete {
		b.set(column{discrete, name.Column}, 0)
	}
	for _, name := range catalogue.encoder.Continuous {
		b.number(column{continuous, name}, 0)
	}
	return b
}

// set returns a column of ids, with blanks up to that many rows.
func (b *builder) set(c column, rows int) *schema.SetColumn {
	if b.sets[c] == nil {
		b.sets[c] = &schema.SetColumn{Name: c.name}
	}
	for len(b.sets[c].Codes) < rows {
		b.sets[c].Append()
	}
	return b.sets[c]
}

// number is set for a column of numbers.
func (b *builder) number(c column, rows int) *schema.NumberColumn {
	if b.numbers[c] == nil {
		b.numbers[c] = &schema.NumberColumn{Name: c.name}
	}
	numbers := b.numbers[c]
	for len(numbers.Values) < rows {
		numbers.Values = append(numbers.Values, float32(math.NaN()))
	}
	return numbers
}

func (b *builder) addHistory(history []store.Answer) error {
	log, isFirst := b.log, true
	for i := range history {
		a, row := &history[i], log.Len()
		if a.IsAhead() {
			b.ahead++
			continue
		}
		moment, isJoined := timeline.Seconds(a.Time), a.IsJoined() && !isFirst
		if isJoined {
			moment = log.Time[row-1]
		}
		outcome, skills := schema.Wrong, b.catalogue.skillsOf(a)
		if a.Correct {
			outcome = schema.Correct
		}
		log.User.Append(history[0].Spelled())
		log.Item.Append(b.spellItem(a.Item))
		log.Skills.Append(b.spellSkills(skills)...)
		log.Outcome, log.Time, log.Joined = append(log.Outcome, outcome), append(log.Time, moment), append(log.Joined, isJoined)
		b.skilled += min(len(skills), 1)
		isFirst = false
		for c, value := range b.catalogue.valuesOf(a) {
			if c.role.isNumber() {
				numbers := b.number(c, row)
				numbers.Values = append(numbers.Values, float32(value.number))
			} else {
				b.set(c, row).Append(value.ids...)
			}
		}
	}
	return nil
}

func (b *builder) finish() *schema.Log {
	log, e := b.log, b.catalogue.encoder
	log.Hints = schema.Hints{OptionalSides: true, Days: e.Days}
	if !b.catalogue.hasSkills(b.skilled, log.Len()) {
		log.Skills = nil
	}
	if !slices.Contains(log.Joined, true) {
		log.Joined = nil
	}
	if b.ahead > 0 {
		log.Changes = []schema.Change{{Rows: b.ahead, Reason: "dropped: dated over a day ahead"}}
	}
	columns := slices.AppendSeq(slices.Collect(maps.Keys(b.sets)), maps.Keys(b.numbers))
	b.catalogue.sort(columns)
	for _, c := range columns {
		switch c.role {
		case discrete:
			log.Discrete = append(log.Discrete, b.set(c, log.Len()))
			log.Settled.Discrete = append(log.Settled.Discrete, c.name)
		case continuous:
			log.Continuous = append(log.Continuous, b.number(c, log.Len()))
			log.Settled.Continuous = append(log.Settled.Continuous, c.name)
		case duration:
			log.Facts.Duration, log.Settled.DurationColumn = b.number(c, log.Len()), c.name
		case grade:
			log.Facts.Grade = b.number(c, log.Len())
		case note:
			log.Facts.Note = b.set(c, log.Len())
		case after:
			log.Facts.After = append(log.Facts.After, b.set(c, log.Len()))
			log.Settled.After = append(log.Settled.After, c.name)
		}
	}
	return log
}

// sort puts the columns that the model reads first, in its order, and then the others by role and name.
func (c *Catalogue) sort(columns []column) {
	known := c.modelColumns()
	place := func(of column) uint { return uint(slices.Index(known, of)) } // -1 comes last
	slices.SortFunc(columns, func(a, b column) int {
		return cmp.Or(cmp.Compare(place(a), place(b)), cmp.Compare(a.role, b.role), cmp.Compare(a.name, b.name))
	})
}
