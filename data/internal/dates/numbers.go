package dates

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"mastery/data/internal/parse"
	"mastery/internal/base/usertext"
)

var timeUnits = map[string]struct {
	name         string
	seconds, per float64
}{
	"days": {"days", secondsADay, 1}, "s": {"seconds", 1, 1}, "ms": {"milliseconds", 1, 1e3},
	"us": {"microseconds", 1, 1e6}, "ns": {"nanoseconds", 1, 1e9},
}

// unitBySize returns the coarsest unit in which a time since 1970 falls before the year 5000.
func unitBySize(largest float64) string {
	switch {
	case largest < 1e11:
		return "s"
	case largest < 1e14:
		return "ms"
	case largest < 1e17:
		return "us"
	}
	return "ns"
}

// finishNumbers turns a column of numbers into seconds, and says what they were.
func (c *Clock) finishNumbers(largest float64) (reading string, err error) {
	if c.Unit == "" {
		if spell := c.findCompactDates(); spell != nil {
			return "dates without separators", c.readCompactDates(spell)
		}
		if c.looksLikeSpreadsheetDays() {
			c.warn("its times look like a spreadsheet's numbers for dates, and are read so; if they are not, " +
				"give --time-unit")
			return "a spreadsheet's dates", c.readSpreadsheetDays()
		}
	}
	if err := c.checkSizes(); err != nil {
		return "", err
	}
	unit := timeUnits[cmp.Or(c.Unit, unitBySize(largest))]
	if unit.seconds != unit.per {
		for row, t := range c.Times {
			c.Times[row] = t * unit.seconds / unit.per
		}
	}
	switch latest := largest * unit.seconds / unit.per; {
	case latest > 1e15:
		return "", fmt.Errorf("%g is too large for a time in %s; check --time-column and --time-unit", largest, unit.name)
	case c.Unit != "":
	case latest >= year2100, unit.per > 1 && latest < year1995:
		c.warn("as %s since 1970, its times end in the year %d; if that is not their unit, give --time-unit",
			unit.name, time.Unix(int64(latest), 0).UTC().Year())
	case c.DateNamed && latest < 1e5:
		c.warn("its dates are small numbers, and are read as seconds; if they count days, give --time-unit days")
	}
	return unit.name, nil
}

// A spreadsheet keeps a date as the days since 1899-12-30, and may export that number.
const (
	spreadsheet1970 = 25569
	spreadsheet1990 = 32874
	spreadsheet2050 = 54789
)

func (c *Clock) looksLikeSpreadsheetDays() bool {
	likely := c.DateNamed
	for _, t := range c.Times {
		if t < spreadsheet1990 || t > spreadsheet2050 {
			return false
		}
		likely = likely || t > math.Floor(t)
	}
	return likely
}

func (c *Clock) readSpreadsheetDays() (err error) {
	for row, days := range c.Times {
		if !math.IsNaN(days) && err == nil {
			milliseconds := math.Round((days - spreadsheet1970) * secondsADay * 1e3)
			c.Times[row], err = c.dates.place(time.UnixMilli(int64(milliseconds)).UTC())
		}
	}
	return err
}

// compactForm spells a number such as 20240301 as a date, or returns nothing if it has not that form.
type compactForm func(digits string) string

// spellYearFirst takes yyyymmdd, then perhaps the hour, the minute, the second and the millisecond.
func spellYearFirst(digits string) string {
	if !slices.Contains([]int{8, 10, 12, 14, 17}, len(digits)) || !isRecentYear(digits[:4]) {
		return ""
	}
	digits += "000000000"
	return digits[:8] + "T" + digits[8:14] + "." + digits[14:17]
}

// spellYearLast takes ddmmyyyy or mmddyyyy, perhaps without its leading 0.
func spellYearLast(digits string) string {
	year := len(digits) - 4
	if len(digits) != 7 && len(digits) != 8 || !isRecentYear(digits[year:]) {
		return ""
	}
	return digits[:year-2] + "/" + digits[year-2:year] + "/" + digits[year:]
}

// spellShortYear takes six digits in any order.
func spellShortYear(digits string) string {
	if len(digits) != 6 {
		return ""
	}
	return digits[:2] + "/" + digits[2:4] + "/" + digits[4:]
}

func isRecentYear(year string) bool { return year >= "1990" && year < "2100" }

func (spell compactForm) of(number float64) []byte {
	return []byte(spell(strconv.FormatFloat(number, 'f', -1, 64)))
}

// findCompactDates returns the form in which the numbers are dates, or nil. All must have the form, and
// most must be on the calendar, which few counts of seconds are.
func (c *Clock) findCompactDates() compactForm {
	forms := []compactForm{spellYearFirst}
	if c.DateNamed {
		forms = append(forms, spellYearLast, spellShortYear)
	}
	for _, spell := range forms {
		trial, lead := dateReader{order: c.dates.order, orderGiven: c.dates.orderGiven}, 0
		odd := slices.ContainsFunc(c.Times, func(number float64) bool {
			if math.IsNaN(number) || number == 0 {
				return false
			}
			text := spell.of(number)
			if _, _, err := trial.read(text, 0); err == nil {
				lead++
			} else {
				lead--
			}
			return len(text) == 0
		})
		if !odd && lead > 0 {
			return spell
		}
	}
	return nil
}

func (c *Clock) readCompactDates(spell compactForm) (err error) {
	for row, number := range c.Times {
		if math.IsNaN(number) || number == 0 {
			c.Times[row] = math.NaN()
			continue
		}
		digits := usertext.Quote(strconv.FormatFloat(number, 'f', -1, 64))
		if number < 1e6 && !c.dates.orderGiven {
			return fmt.Errorf("times such as %s look like dates; give their order with --date-order ymd, dmy or mdy, "+
				"or else their unit with --time-unit", digits)
		}
		c.Times[row], _, err = c.dates.read(spell.of(number), row)
		if err != nil {
			return fmt.Errorf("most times are dates without separators, but %s is no such date; "+
				"mend it, or give --time-unit if they are counts", digits)
		}
	}
	return c.dates.settle(c.Times)
}

// IsCompact reports whether a cell has the form of 20240301, perhaps with the time of day after it.
func IsCompact(cell []byte) bool { return spellYearFirst(string(cell)) != "" }

// IsPlausible reports whether a number could be a recent time: since 1970 in any unit, as a date without separators,
// or as a spreadsheet's days. Those must have a fraction, unless the column is named as one of dates.
func IsPlausible(cell []byte, dateNamed bool) bool {
	number, _ := parse.Number(cell)
	isDays := (dateNamed || number > math.Floor(number)) && number > spreadsheet1990 && number < spreadsheet2050
	return number == 0 || bandOf(number)%2 == 1 || IsCompact(cell) || isDays
}
