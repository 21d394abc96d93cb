package build

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"mastery/data/internal/header"
	"mastery/data/internal/parse"
	"mastery/data/schema"
	"mastery/internal/base/usertext"
)

// SideColumns gives, for each of the builder's side columns, its place among a row's cells.
type SideColumns struct{ Discrete, Continuous []int }

func (s SideColumns) contains(column int) bool {
	return slices.Contains(s.Discrete, column) || slices.Contains(s.Continuous, column)
}

// FindSides finds the side columns that the user names. They keep the user's spelling, so that they
// match from file to file.
func (b *Builder) FindSides(h *header.Header, outcome int) (SideColumns, error) {
	discrete, discreteErr := findSides(h, b.Options.Discrete, "--discrete", outcome)
	continuous, continuousErr := findSides(h, b.Options.Continuous, "--continuous", outcome)
	b.StartSides(b.Options.Discrete, b.Options.Continuous)
	return SideColumns{discrete, continuous}, cmp.Or(discreteErr, continuousErr)
}

func findSides(h *header.Header, names []string, flag string, outcome int) (columns []int, err error) {
	for _, name := range names {
		column, err := h.Named(name, flag)
		switch {
		case err != nil:
			return nil, err
		case column == outcome:
			return nil, fmt.Errorf("%s: the column %s is the outcome itself; take it out of %s",
				h.Rows.Name, usertext.Quote(name), flag)
		case slices.Contains(columns, column):
			return nil, fmt.Errorf("%s names the column %s twice; name it once", flag, usertext.Quote(name))
		}
		columns = append(columns, column)
	}
	return columns, nil
}

// StartSides makes the side columns, unless an earlier file of the same log has.
func (b *Builder) StartSides(discrete, continuous []string) {
	if b.discrete != nil || b.Log.Continuous != nil {
		return
	}
	for _, name := range discrete {
		b.discrete = append(b.discrete, &sideBuilder{name: name})
		b.Role("discrete", strings.Join(discrete, ", "))
	}
	for _, name := range continuous {
		b.Log.Continuous = append(b.Log.Continuous, &schema.NumberColumn{Name: name})
		b.Role("continuous", strings.Join(continuous, ", "))
	}
}

// AddSides appends a row to each side column.
func (b *Builder) AddSides(sides SideColumns, cells [][]byte) error {
	for i, column := range sides.Discrete {
		if err := b.discrete[i].Add(cells[column]); err != nil {
			return err
		}
	}
	for i, column := range sides.Continuous {
		if err := addSideNumber(b.Log.Continuous[i], cells[column]); err != nil {
			return err
		}
	}
	return nil
}

// addSideNumber appends a cell to a continuous column.
func addSideNumber(side *schema.NumberColumn, cell []byte) error {
	number, ok := parse.Number(cell)
	if !ok && parse.IsMissing(cell) {
		number = math.NaN()
	} else if !ok || math.Abs(number) > math.MaxFloat32 {
		return fmt.Errorf("%s in column %s is not a plain number; write it as in 1234.5, "+
			"or give a column of categories to --discrete", usertext.Quote(cell), usertext.Quote(side.Name))
	}
	side.Values = append(side.Values, float32(number))
	return nil
}

// IsSideOrFact reports whether a column is read as a side column or as a fact.
func (t *Table) IsSideOrFact(column int) bool {
	return t.sides.contains(column) || slices.ContainsFunc(t.facts, func(f factColumn) bool { return f.column == column })
}
