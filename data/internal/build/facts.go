package build

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"mastery/data/internal/header"
	"mastery/data/internal/ids"
	"mastery/data/internal/parse"
	"mastery/data/schema"
	"mastery/internal/base/usertext"
)

// MaxAfter bounds the columns of --after.
const MaxAfter = 16

// Fact says which of a log's Facts a column is.
type Fact string

// The facts, which are as in schema.Facts.
const (
	Duration Fact = "duration"
	Grade    Fact = "grade"
	Note     Fact = "note"
	After    Fact = "after"
)

// factBuilder collects a fact, as numbers or else as ids.
type factBuilder struct {
	role    Fact
	name    string
	numbers []float32
	ids     ids.Builder
}

func (f *factBuilder) isNumber() bool { return f.role == Duration || f.role == Grade }

// padTo leaves the fact unknown in the rows of a file that lacks it.
func (f *factBuilder) padTo(rows int) {
	for f.isNumber() && len(f.numbers) < rows {
		f.numbers = append(f.numbers, float32(math.NaN()))
	}
	for !f.isNumber() && len(f.ids.Codes) < rows {
		_ = f.ids.Add(nil) // a blank id is never refused
	}
}

// factColumn is a fact's place among a row's cells.
type factColumn struct {
	*factBuilder
	column int
	// isNamed is set where the user asked for it. A bad cell in any other is unknown, and refuses no file.
	isNamed bool
}

func (c factColumn) add(cell []byte) error {
	if !c.isNumber() {
		if !c.isNamed && ids.Check(cell, len(c.ids.Names)) != nil {
			cell = nil
		}
		return c.ids.Add(cell)
	}
	number, ok := parse.Number(cell)
	if !ok {
		number, ok = parse.Span(cell)
	}
	if !ok || math.Abs(number) > math.MaxFloat32 {
		number = math.NaN()
		if c.isNamed && !parse.IsMissing(cell) {
			return fmt.Errorf("%s in column %s is no duration; write a plain number or 0:01:30, "+
				"or give a column of categories to --after", usertext.Quote(cell), usertext.Quote(c.name))
		}
	}
	c.numbers = append(c.numbers, float32(number))
	return nil
}

// Supply offers a column of the format as a fact, if the file has it. The name is the same in all files of the format.
func (t *Table) Supply(role Fact, name string, column int) {
	overruled := role == Duration && t.Options.DurationColumn != "" || role == After && t.Options.After != nil
	if column != header.Absent && !overruled {
		t.facts = append(t.facts, t.openFact(role, name, column))
	}
}

func (t *Table) openFact(role Fact, name string, column int) factColumn {
	i := slices.IndexFunc(t.Builder.facts, func(f *factBuilder) bool { return f.role == role && f.name == name })
	if i < 0 {
		i = len(t.Builder.facts)
		t.Builder.facts = append(t.Builder.facts, &factBuilder{role: role, name: name})
	}
	t.Builder.facts[i].padTo(t.Log.Len())
	return factColumn{factBuilder: t.Builder.facts[i], column: column}
}

// findFacts adds the facts that the user names.
func (t *Table) findFacts() error {
	o := t.Options
	if o.DurationColumn != "" {
		if err := t.nameFact(Duration, o.DurationColumn, "--duration-column"); err != nil {
			return err
		}
	}
	for _, name := range o.After {
		if err := t.nameFact(After, name, "--after"); err != nil {
			return err
		}
	}
	return nil
}

func (t *Table) nameFact(role Fact, name, flag string) error {
	if name == parse.None {
		return nil
	}
	column, err := t.Named(name, flag)
	stored := t.Options.Stored
	isCarried := stored != nil && (stored.DurationColumn == name || slices.Contains(stored.After, name))
	hasGrade := slices.ContainsFunc(t.facts, func(c factColumn) bool { return c.role == Grade })
	switch {
	case err != nil && (isCarried || t.Options.OutcomeOptional) && t.First(usertext.Key(name)) == header.Absent:
		return nil // a model that misses it says so
	case err != nil:
		return err
	case column == t.Columns.Outcome && hasGrade:
		return nil // the format supplies it as the grade
	case column == t.Columns.Outcome && !t.isKeyed || column == t.Columns.Time:
		return fmt.Errorf("%s: the column %s is the outcome or the time of the answer; take it out of %s", t.Rows.Name,
			usertext.Quote(name), flag)
	case t.sides.contains(column):
		return fmt.Errorf("the column %s is given to %s, as known only after the answer, and as a side column, "+
			"known before it; keep one", usertext.Quote(name), flag)
	case slices.ContainsFunc(t.facts, func(c factColumn) bool { return c.role == role && c.column == column }):
		return fmt.Errorf("%s names the column %s twice; name it once", flag, usertext.Quote(name))
	}
	fact := t.openFact(role, name, column)
	fact.isNamed = true
	t.facts = append(t.facts, fact)
	return nil
}

func (t *Table) addFacts(cells [][]byte) error {
	for _, fact := range t.facts {
		if err := fact.add(cells[fact.column]); err != nil {
			return err
		}
	}
	return nil
}

// ForgetFacts makes every fact of some rows unknown. If there are facts, the rows are counted under the reason.
func (b *Builder) ForgetFacts(rows []int, reason string) {
	if len(rows) == 0 || len(b.facts) == 0 {
		return
	}
	b.Count(len(rows), reason)
	for _, f := range b.facts {
		for _, row := range rows {
			if f.isNumber() {
				f.numbers[row] = float32(math.NaN())
			} else {
				f.ids.Codes[row], _ = f.ids.Code(nil) // a blank id is never refused
			}
		}
	}
}

// finishFacts puts the facts in the log.
func (b *Builder) finishFacts() error {
	facts, names := &b.Log.Facts, map[Fact][]string{}
	for _, f := range b.facts {
		names[f.role] = append(names[f.role], f.name)
		column, err := f.ids.SetColumn(f.name, ids.WholeCell)
		switch {
		case err != nil:
			return err
		case f.role == Duration:
			facts.Duration = &schema.NumberColumn{Name: f.name, Values: f.numbers}
		case f.role == Grade:
			facts.Grade = &schema.NumberColumn{Name: f.name, Values: f.numbers}
		case f.role == Note:
			facts.Note = column
		default:
			facts.After = append(facts.After, column)
		}
	}
	for _, role := range []Fact{Duration, Grade, Note, After} {
		if names[role] != nil {
			b.Role(string(role), strings.Join(names[role], ", "))
		}
	}
	return nil
}
