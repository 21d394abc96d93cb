package format

import (
	"fmt"
	"slices"
	"strings"

	"mastery/internal/base/usertext"
)

// sideColumns gives, for each of the builder's side columns, its place among a row's cells.
type sideColumns struct{ discrete, continuous []int }

func (s sideColumns) contains(column int) bool {
	return slices.Contains(s.discrete, column) || slices.Contains(s.continuous, column)
}

// isSide reports whether the user names the column with this key as a side column or a fact.
func (o Options) isSide(k string) bool {
	named := func(name string) bool { return usertext.Key(name) == k }
	return slices.ContainsFunc(o.Discrete, named) || slices.ContainsFunc(o.Continuous, named) ||
		slices.ContainsFunc(o.After, named) || o.DurationColumn != "" && named(o.DurationColumn)
}

// findSides finds the side columns that the user names. They keep the user's spelling, so that they
// match from file to file.
func (b *builder) findSides(h *header, outcome int) (sides sideColumns, err error) {
	find := func(names []string, flag string) (columns []int, err error) {
		for _, name := range names {
			column, err := h.named(name, flag)
			switch {
			case err != nil:
				return nil, err
			case column == outcome:
				return nil, fmt.Errorf("%s: the column %s is the outcome itself; take it out of %s",
					h.rows.Name, usertext.Quote(name), flag)
			case slices.Contains(columns, column):
				return nil, fmt.Errorf("%s names the column %s twice; name it once", flag, usertext.Quote(name))
			}
			columns = append(columns, column)
		}
		return columns, nil
	}
	if sides.discrete, err = find(b.options.Discrete, "--discrete"); err != nil {
		return sides, err
	}
	if sides.continuous, err = find(b.options.Continuous, "--continuous"); err != nil {
		return sides, err
	}
	b.startSides(b.options.Discrete, b.options.Continuous)
	return sides, nil
}

// startSides makes the side columns, unless an earlier file of the same log has.
func (b *builder) startSides(discrete, continuous []string) {
	if b.discrete != nil || b.log.Continuous != nil {
		return
	}
	for _, name := range discrete {
		b.discrete = append(b.discrete, &sideBuilder{name: name})
		b.role("discrete", strings.Join(discrete, ", "))
	}
	for _, name := range continuous {
		b.log.Continuous = append(b.log.Continuous, &NumberColumn{Name: name})
		b.role("continuous", strings.Join(continuous, ", "))
	}
}

func (b *builder) addSides(sides sideColumns, cells [][]byte) error {
	for i, column := range sides.discrete {
		if err := b.discrete[i].add(cells[column]); err != nil {
			return err
		}
	}
	for i, column := range sides.continuous {
		if err := addSideNumber(b.log.Continuous[i], cells[column]); err != nil {
			return err
		}
	}
	return nil
}

func addSideNumber(side *NumberColumn, cell []byte) error {
	value, err := parseSideNumber(cell, side.Name)
	side.Values = append(side.Values, value)
	return err
}
