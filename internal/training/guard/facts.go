package guard

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"mastery/data/schema"
	"mastery/internal/base/usertext"
)

// OwnDuration is the check that records a model reading each answer's own duration, as its format's task allows.
const OwnDuration = "own-duration"

// settleTaskColumn keeps a duration that a format's task gives as an input only for the task's own features.
func (g *Guarded) settleTaskColumn(name, caveat string) {
	if g.options.Features == g.Log.Hints.Features || slices.Contains(g.options.ReadColumns, name) {
		g.found(OwnDuration, g.Log.Len(), "%s", caveat)
		g.Log.Facts.Duration = nil
		return
	}
	g.makeFact(name, true)
}

// move makes a fact of a side column, and records why.
func (g *Guarded) move(name, cause string) {
	if g.options.AfterHistory && slices.Contains(g.options.ReadColumns, name) {
		g.refusal = fmt.Errorf("the model reads the column %s, which %s, so its scores would be inflated; train it again, "+
			"or add --trust-log", usertext.Quote(name), cause)
	}
	if g.options.AfterHistory || slices.Contains(g.Moved, name) {
		return
	}
	flag := g.makeFact(name, isNamedDuration(name))
	g.found("side-column", g.Log.Len(), "the column %s %s; it is read as %s, and so tells of earlier answers only",
		usertext.Quote(name), cause, flag)
}

// makeFact takes a column from the sides to the facts, and returns the flag that would have put it there.
func (g *Guarded) makeFact(name string, isDuration bool) (flag string) {
	log, facts := g.Log, &g.Log.Facts
	g.Moved = append(g.Moved, name)
	var values *schema.SetColumn
	if i := slices.IndexFunc(log.Discrete, func(c *schema.SetColumn) bool { return c.Name == name }); i >= 0 {
		values = wholeCells(log.Discrete[i])
		log.Discrete = slices.Delete(slices.Clone(log.Discrete), i, i+1)
	}
	if i := slices.IndexFunc(log.Continuous, func(c *schema.NumberColumn) bool { return c.Name == name }); i >= 0 {
		numbers := log.Continuous[i]
		log.Continuous = slices.Delete(slices.Clone(log.Continuous), i, i+1)
		if isDuration && (facts.Duration == nil || facts.Duration.Name == name) {
			facts.Duration = numbers
			return "--duration-column"
		}
		values = spelled(numbers)
	}
	if facts.Find(name) == nil {
		facts.After = append(slices.Clip(facts.After), values)
	}
	return "--after"
}

// wholeCells makes one value of each set, as the reader of --after does.
func wholeCells(column *schema.SetColumn) *schema.SetColumn {
	whole := &schema.SetColumn{Name: column.Name}
	for row := range column.Codes {
		if names := column.Names(column.At(row)); len(names) > 0 {
			whole.Append(strings.Join(names, "|"))
		} else {
			whole.Append()
		}
	}
	return whole
}

// spelled makes a value of each number.
func spelled(column *schema.NumberColumn) *schema.SetColumn {
	values := &schema.SetColumn{Name: column.Name}
	for _, number := range column.Values {
		if math.IsNaN(float64(number)) {
			values.Append()
		} else {
			values.Append(strconv.FormatFloat(float64(number), 'f', -1, 32))
		}
	}
	return values
}

// Reading returns the options with which a file gives the guarded log's columns at once.
func (g *Guarded) Reading(options schema.Options) schema.Options {
	for _, name := range g.Moved {
		if g.Log.Hints.Caveats[name] != "" { // its format knows it for a duration
			continue
		}
		isMoved := func(given string) bool { return usertext.Key(given) == usertext.Key(name) }
		options.Discrete = slices.DeleteFunc(slices.Clone(options.Discrete), isMoved)
		options.Continuous = slices.DeleteFunc(slices.Clone(options.Continuous), isMoved)
		if duration := g.Log.Facts.Duration; duration != nil && duration.Name == name {
			options.DurationColumn = name
			continue
		}
		options.After = nil
		for _, column := range g.Log.Facts.After {
			options.After = append(options.After, column.Name)
		}
	}
	return options
}
