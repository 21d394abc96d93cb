package format

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strings"

	"mastery/internal/base/usertext"
)

// timeKind is a way of writing times. A column has one.
type timeKind string

const (
	numberTimes timeKind = "numbers"
	dateTimes   timeKind = "dates"
	hourTimes   timeKind = "times of day"
)

// clock reads a column of times. The unit of numbers and the order of day and month are settled
// for the column as a whole, so times are final only after finish.
type clock struct {
	// times has NaN for a blank.
	times []float64
	unit  string
	kind  timeKind
	// dateNamed is set if the column's name says that it holds dates.
	dateNamed bool

	dates dateReader
	sizes sizeBands
	// warnings are the doubts that finish has about the column.
	warnings []string
}

func newClock(o Options) clock {
	c := clock{unit: o.TimeUnit, dates: dateReader{order: o.DateOrder, orderGiven: o.DateOrder != ""}}
	if o.TimeZone != "" {
		c.dates.zones.home, _ = loadZone(o.TimeZone)
	}
	return c
}

func (c *clock) add(cell []byte) error {
	seconds, err := c.parse(cell)
	if seconds < c.sizes.low || seconds >= c.sizes.high {
		c.sizes.enter(seconds, cell)
	}
	c.times = append(c.times, seconds)
	return err
}

// parsePlain reads a blank, or a number or an ISO date in a column of such. What it returns depends on no earlier cell.
func (c *clock) parsePlain(cell []byte) (seconds float64, ok bool) {
	switch c.kind {
	case dateTimes:
		seconds, ok = c.dates.readISO(cell)
	case numberTimes:
		seconds, ok = parseNumber(cell)
	case hourTimes:
	}
	if !ok && isBlankTime(cell) {
		return math.NaN(), true
	}
	return seconds, ok
}

func (c *clock) parse(cell []byte) (float64, error) {
	if seconds, ok := c.parsePlain(cell); ok {
		return seconds, nil
	}
	// A column of dates is not searched for numbers until a cell fails as a date.
	if c.kind == "" {
		if number, ok := parseNumber(cell); ok {
			c.kind = numberTimes
			return number, nil
		}
	}
	seconds, dated, err := c.dates.read(cell, len(c.times))
	kind := hourTimes
	if dated {
		kind = dateTimes
	}
	if errors.Is(err, errNoLayout) {
		if _, ok := parseNumber(cell); !ok {
			return 0, notATime(cell)
		}
		kind, err = numberTimes, nil
	}
	if c.kind = cmp.Or(c.kind, kind); err == nil && kind != c.kind {
		err = fmt.Errorf("the times mix %s and %s, as with %s; write them all one way", c.kind, kind, usertext.Quote(cell))
	}
	return seconds, err
}

// isBlankTime also accepts the date of zeros that MySQL writes for a blank.
func isBlankTime(cell []byte) bool {
	return isMissing(cell) || bytes.HasPrefix(cell, []byte("0000-00-00")) && len(bytes.Trim(cell, "0-:. ")) == 0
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

func (c *clock) warn(format string, args ...any) {
	c.warnings = append(c.warnings, fmt.Sprintf(format, args...))
}

// finish returns the times in seconds, or nil if all are 0 or blank, and says how they were read.
func (c *clock) finish() (times []float64, reading string, err error) {
	largest := 0.0
	for _, t := range c.times {
		if math.Abs(t) > largest {
			largest = math.Abs(t)
		}
	}
	if largest == 0 {
		return nil, "all 0 or blank, so not used", nil
	}
	if c.kind == numberTimes {
		reading, err = c.finishNumbers(largest)
		return c.times, reading, err
	}
	if c.dates.local && c.dates.offset {
		c.warn("some times name their zone, and the others are taken as UTC; if they are not, give --time-zone")
	}
	if c.kind == dateTimes {
		if err := cmp.Or(c.checkSizes(), c.dates.settle(c.times)); err != nil {
			return nil, "", err
		}
		if c.sizes.only(bandAfterSeconds) {
			c.warn("its dates, such as %s, are after the year 2100; write them in the Gregorian calendar",
				usertext.Quote(c.sizes.first[bandAfterSeconds].text))
		}
	}
	return c.times, string(c.kind), nil
}

// ParseTime reads one time as a log's are read with these options, and returns it as in Log.Time.
func (o Options) ParseTime(text string) (seconds float64, err error) {
	c := newClock(o)
	err = c.add([]byte(strings.TrimSpace(text)))
	if err != nil && c.kind != "" {
		return 0, err
	} else if err != nil || math.IsNaN(c.times[0]) {
		return 0, fmt.Errorf("%s is not a time; write a number or a date such as 2024-01-31 09:30:00", usertext.Quote(text))
	}
	if _, _, err := c.finish(); err != nil {
		return 0, err
	}
	return c.times[0], nil
}

// kindOfTimes returns how the filled cells of a column's sample write times, or nothing if any is no time.
func (h *header) kindOfTimes(column int) timeKind {
	var c clock
	if !h.sampled(column, func(cell []byte) bool { return c.add(cell) == nil }) {
		return ""
	}
	return c.kind
}
