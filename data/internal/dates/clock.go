// Package dates reads a column of times, written as numbers, as dates in many languages or as times of day.
package dates

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"mastery/data/internal/parse"
	"mastery/data/internal/table"
	"mastery/data/schema"
	"mastery/internal/base/usertext"
)

// Kind is a way of writing times. A column has one.
type Kind string

// The ways of writing times.
const (
	Numbers Kind = "numbers"
	Dates   Kind = "dates"
	Hours   Kind = "times of day"
)

// Clock reads a column of times. The unit of numbers and the order of day and month are settled
// for the column as a whole, so times are final only after Finish.
type Clock struct {
	// Times has NaN for a blank.
	Times []float64
	// Unit is that of numbers, as in Options.TimeUnit. If it is empty, their size decides.
	Unit string
	Kind Kind
	// Where places the times that a message may name.
	Where table.Locator
	// DateNamed is set if the column's name says that it holds dates.
	DateNamed bool

	dates dateReader
	sizes sizeBands
	// offsets follows Times, up to the last that named a zone.
	offsets []int32
	// Rounded is a time as written, if Finish has found that a spreadsheet rounded them all.
	Rounded string
	// standIn is the first time, as written, that stands for an unknown one.
	standIn string
	// Warnings are the doubts that Finish has about the column.
	Warnings []string
}

// NewClock returns a clock with the options' unit, order of dates and zone.
func NewClock(o schema.Options) Clock {
	c := Clock{Unit: o.TimeUnit, dates: dateReader{order: o.DateOrder, orderGiven: o.DateOrder != ""}}
	if o.TimeZone != "" {
		c.dates.zones.home, _ = LoadZone(o.TimeZone)
	}
	return c
}

// Add appends the time in a cell.
func (c *Clock) Add(cell []byte) error {
	seconds, err := c.parse(cell)
	if seconds < c.sizes.low || seconds >= c.sizes.high {
		c.sizes.enter(seconds, cell, c.Where)
	}
	c.Times = append(c.Times, seconds)
	c.keepOffset()
	return err
}

// parsePlain reads a blank, or a number or an ISO date in a column of such. What it returns depends on no earlier cell.
func (c *Clock) parsePlain(cell []byte) (seconds float64, ok bool) {
	switch c.Kind {
	case Dates:
		seconds, ok = c.dates.readISO(cell)
	case Numbers:
		seconds, ok = parse.Number(cell)
	}
	if !ok && isBlankTime(cell) {
		return math.NaN(), true
	}
	return seconds, ok
}

func (c *Clock) parse(cell []byte) (float64, error) {
	if seconds, ok := c.parsePlain(cell); ok {
		return seconds, nil
	}
	// A column of dates is not searched for numbers until a cell fails as a date.
	if c.Kind == "" {
		if number, ok := parse.Number(cell); ok {
			c.Kind = Numbers
			return number, nil
		}
	}
	seconds, dated, err := c.dates.read(cell, len(c.Times))
	kind := Hours
	if dated {
		kind = Dates
	}
	if errors.Is(err, errNoLayout) {
		if _, ok := parse.Number(cell); !ok {
			return 0, notATime(cell)
		}
		kind, err = Numbers, nil
	}
	c.Kind = cmp.Or(c.Kind, kind)
	if err == nil && kind != c.Kind {
		err = fmt.Errorf("the times mix %s and %s, as with %s; write them all one way", c.Kind, kind, usertext.Quote(cell))
	}
	return seconds, err
}

// isBlankTime reports whether a cell is blank, or the date of zeros that MySQL writes for a blank.
func isBlankTime(cell []byte) bool {
	return parse.IsMissing(cell) || bytes.HasPrefix(cell, []byte("0000-00-00")) && len(bytes.Trim(cell, "0-:. ")) == 0
}

var minutesAndSeconds = regexp.MustCompile(`^\d\d:\d\d[.,]\d$`)

func notATime(cell []byte) error {
	if minutesAndSeconds.Match(cell) {
		return fmt.Errorf("%s is a time that a spreadsheet has cut to its minutes and seconds; "+
			"use the original export, or keep the file's order with --time-column none", usertext.Quote(cell))
	}
	return fmt.Errorf("%s is not a time; write a number or a date such as 2024-01-31 09:30:00, "+
		"or name another column, or none, with --time-column", usertext.Quote(cell))
}

func (c *Clock) warn(format string, args ...any) {
	c.Warnings = append(c.Warnings, fmt.Sprintf(format, args...))
}

// Finish returns the times in seconds, or nil if all are 0 or blank, and says how they were read.
func (c *Clock) Finish() (times []float64, reading string, err error) {
	largest := 0.0
	for _, t := range c.Times {
		if math.Abs(t) > largest {
			largest = math.Abs(t)
		}
	}
	if largest == 0 {
		return nil, "all 0 or blank, so not used", nil
	}
	if c.Kind == Numbers {
		reading, err = c.finishNumbers(largest)
		return c.Times, reading + c.blankStandIns(), err
	}
	if c.dates.local && c.dates.offset {
		c.warn("some times name their zone, and the others are taken as UTC; if they are not, give --time-zone")
	}
	if c.Kind == Dates {
		if err := cmp.Or(c.checkSizes(), c.dates.settle(c.Times)); err != nil {
			return nil, "", err
		}
		if c.sizes.only(bandAfterSeconds) {
			c.warn("its dates, such as %s, are after the year 2100; write them in the Gregorian calendar",
				usertext.Quote(c.sizes.first[bandAfterSeconds].Text))
		}
	}
	return c.Times, string(c.Kind) + c.blankStandIns(), nil
}

// HasTimes reports whether any time so far is neither 0 nor blank.
func (c *Clock) HasTimes() bool {
	return slices.ContainsFunc(c.Times, func(t float64) bool { return math.Abs(t) > 0 })
}

// Parse reads one time as a log's are read with these options, and returns it as in Log.Time.
func Parse(text string, o schema.Options) (seconds float64, err error) {
	c := NewClock(o)
	err = c.Add([]byte(strings.TrimSpace(text)))
	if err != nil && c.Kind != "" {
		return 0, err
	} else if err != nil || math.IsNaN(c.Times[0]) {
		return 0, fmt.Errorf("%s is not a time; write a number or a date such as 2024-01-31 09:30:00", usertext.Quote(text))
	}
	if _, _, err := c.Finish(); err != nil {
		return 0, err
	}
	return c.Times[0], nil
}

// BlockTimes holds the times of a block of rows, which any thread may read before the Clock takes them.
type BlockTimes struct {
	// clock has only what parsePlain needs, and the block's times, which earliest and latest bound.
	clock            Clock
	earliest, latest float64
}

// NewBlockTimes returns a reader of blocks whose times are written as those so far are.
func (c *Clock) NewBlockTimes() *BlockTimes {
	return &BlockTimes{clock: Clock{Kind: c.Kind, dates: dateReader{zones: zoneBook{home: c.dates.zones.home}}}}
}

// Read reads a column of a block. It returns false if any cell needs Clock.Add.
func (b *BlockTimes) Read(block *table.Block, column int) bool {
	times := b.clock.Times[:0]
	earliest, latest := math.Inf(1), math.Inf(-1)
	for row := range block.Rows {
		whole, ok := parse.Digits(block.RawCell(row, column))
		seconds := float64(whole)
		if !ok || b.clock.Kind != Numbers {
			seconds, ok = b.clock.parsePlain(block.Cell(row, column))
			if !ok {
				return false
			}
		}
		if seconds < earliest {
			earliest = seconds
		}
		if seconds > latest {
			latest = seconds
		}
		times = append(times, seconds)
	}
	b.clock.Times, b.earliest, b.latest = times, earliest, latest
	return true
}

// Fits reports whether a block's times are all of the size of the last one, so that none need be remembered.
func (c *Clock) Fits(b *BlockTimes) bool { return b.earliest >= c.sizes.low && b.latest < c.sizes.high }

// AddBlock appends the times of a block.
func (c *Clock) AddBlock(b *BlockTimes) {
	c.Times = append(c.Times, b.clock.Times...)
	c.dates.local = c.dates.local || b.clock.dates.local
}

// Ordered reports whether the order of day and month has made a difference to any date.
func (c *Clock) Ordered() bool { return c.dates.ordered }
