package build

import "mastery/data/internal/header"

// findMarking sets up a plain table that has marks out of a maximum in place of outcomes.
func (t *Table) findMarking() error {
	item, _ := t.Find(header.Item, t.Options.ItemColumn) // findColumns reports the error
	return t.findMaximum(item)
}
