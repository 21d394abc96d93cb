package dates

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"mastery/data/internal/parse"
	"mastery/internal/base/usertext"
)

// The values of Options.DateOrder.
const (
	dayFirst   = "dmy"
	monthFirst = "mdy"
	yearFirst  = "ymd"
)

const secondsADay = 86400

// The layouts of dateParts.date and dateParts.hour. Seconds may have a fraction.
var (
	plainDateLayouts = []string{
		"2006 1 2", "2 Jan 2006", "Jan 2 2006", "2006 Jan 2", "2 Jan 06", "Jan 2 06", "2006 1", "Jan 2006",
	}
	orderedLayouts = map[string][]string{
		dayFirst: {"2 1 2006", "2 1 06"}, monthFirst: {"1 2 2006", "1 2 06"}, yearFirst: {"06 1 2"},
	}
	hourLayouts = []string{"15:04:05", "15:04", "15.04.05", "15.04", "15h04", "150405", "1504"}
)

var errNoLayout = errors.New("no layout fits")

// lastFit is the place, in a list of layouts, of the one that fitted last. A column seldom needs another.
type lastFit int

func (f *lastFit) parse(layouts []string, text string) (time.Time, bool) {
	for i := range layouts {
		at := (int(*f) + i) % len(layouts)
		if moment, err := time.Parse(layouts[at], text); err == nil {
			*f = lastFit(at)
			return moment, true
		}
	}
	return time.Time{}, false
}

// dateReader reads the dates of one column, and settles the order of day and month for all of them.
type dateReader struct {
	// order is the user's if orderGiven is set, or else what a date has shown, or empty.
	order      string
	orderGiven bool
	zones      zoneBook

	parts                         dateParts
	plainFit, orderedFit, hourFit lastFit
	// shown holds the separators of the dates that fit one order only.
	shown []byte
	// undecided holds the dates that fit both orders and were read day first, before any showed which is right.
	undecided []undecidedDate
	// doubts has, for each separator, an example of a date that fits both orders.
	doubts map[byte]string
	// shortYears compares the readings of dates such as 24/03/11.
	shortYears struct {
		example             string
		notYearFirst        bool
		yearLast, yearFirst interval
	}
	// local and offset are set once a time of day has come with no zone, or with one other than UTC.
	local, offset bool
	// ordered is set once the order has applied to a date.
	ordered bool
	// east is the offset from UTC of the zone that the last date was placed in, in seconds.
	east int
}

type undecidedDate struct {
	row        int
	monthFirst float64
}

// readISO is read for the commonest dates, where no zone is to be applied.
func (d *dateReader) readISO(cell []byte) (seconds float64, ok bool) {
	if d.zones.home != nil {
		return 0, false
	}
	seconds, ok = parseISO(cell)
	d.local = d.local || ok && len(cell) > len(time.DateOnly) && cell[len(cell)-1] != 'Z'
	return seconds, ok
}

// read returns the seconds since 1970, or since midnight if the cell has no date.
func (d *dateReader) read(cell []byte, row int) (seconds float64, dated bool, err error) {
	p := &d.parts
	if !p.cut(string(cell)) {
		return 0, false, errNoLayout
	}
	hour, ok := d.timeOfDay()
	switch {
	case !ok, p.fields == 0 && (p.hour == "" || p.offset != "" || p.zone != ""), p.fields == 2 && p.hour != "":
		return 0, false, errNoLayout
	case p.fields == 0:
		return hour.Seconds(), false, nil
	case !p.hasMonth && bytes.IndexByte(p.date, ' ') <= 2:
		seconds, err = d.readOrdered(cell, hour, row)
		return seconds, true, err
	}
	day, ok := d.plainFit.parse(plainDateLayouts, string(p.date))
	if !ok {
		return 0, false, errNoLayout
	}
	seconds, err = d.place(day.Add(hour))
	return seconds, true, err
}

func (d *dateReader) timeOfDay() (time.Duration, bool) {
	text, half := d.parts.hour, d.parts.half
	switch {
	case text == "":
		return 0, half == ""
	case len(text) <= 2 && half != "":
		text += ":00"
	case strings.Count(text, ":") == 3 && len(text)-strings.LastIndexByte(text, ':') > 3: // SQL Server's 15:43:41:123
		last := strings.LastIndexByte(text, ':')
		text = text[:last] + "." + text[last+1:]
	}
	moment, ok := d.hourFit.parse(hourLayouts, text)
	hour, minute, second := moment.Clock()
	switch {
	case half == "am" && hour > 12:
		return 0, false
	case half == "am" && hour == 12:
		hour = 0
	case half == "pm" && hour < 12:
		hour += 12
	}
	return time.Duration(3600*hour+60*minute+second)*time.Second + time.Duration(moment.Nanosecond()), ok
}

// place returns the seconds since 1970 at which the cell's zone showed a wall-clock time.
func (d *dateReader) place(wall time.Time) (seconds float64, err error) {
	zone, name := d.zones.home, cmp.Or(d.parts.offset, d.parts.zone)
	if name != "" {
		zone, err = d.zones.find(name, wall)
		if err != nil {
			return 0, err
		}
	}
	if d.parts.offset != "" && d.parts.zone != "" && !abbreviation.MatchString(d.parts.zone) {
		_, err = d.zones.find(d.parts.zone, wall)
		if err != nil {
			return 0, err
		}
	}
	if zone == nil {
		d.local = d.local || d.parts.hour != ""
		return unixSeconds(wall), nil
	}
	year, month, day := wall.Date()
	hour, minute, second := wall.Clock()
	moment := time.Date(year, month, day, hour, minute, second, wall.Nanosecond(), zone)
	_, d.east = moment.Zone()
	d.offset = d.offset || !moment.Equal(wall)
	return unixSeconds(moment), nil
}

// readOrdered reads a date such as 01/02/2024.
func (d *dateReader) readOrdered(cell []byte, hour time.Duration, row int) (float64, error) {
	text, separator := string(d.parts.date), d.parts.separator
	if separator != '/' && separator != '-' && separator != '.' {
		return 0, errNoLayout
	}
	d.ordered = true
	day, ok := d.orderedFit.parse(orderedLayouts[cmp.Or(d.order, dayFirst)], text)
	if !ok && d.order == "" {
		day, ok = d.orderedFit.parse(orderedLayouts[monthFirst], text)
		if ok {
			d.order = monthFirst
		}
	}
	if !ok && d.order != "" {
		return 0, fmt.Errorf("%s is not a date in the order %s; write all dates one way, and check --date-order",
			usertext.Quote(cell), d.order)
	} else if !ok {
		return 0, errNoLayout
	}
	if !d.orderGiven {
		d.weighShortYear(cell, text, day)
		if err := d.weighOrder(cell, day, hour, row); err != nil {
			return 0, err
		}
	}
	return d.place(day.Add(hour))
}

// weighOrder records whether a date shows the order of day and month, or leaves it in doubt.
func (d *dateReader) weighOrder(cell []byte, day time.Time, hour time.Duration, row int) error {
	separator := d.parts.separator
	if bytes.IndexByte(d.shown, separator) >= 0 || day.Day() == int(day.Month()) {
		return nil
	}
	if day.Day() > 12 {
		d.order, d.shown = cmp.Or(d.order, dayFirst), append(d.shown, separator)
		return nil
	}
	if d.doubts == nil {
		d.doubts = map[byte]string{}
	}
	if d.doubts[separator] == "" {
		d.doubts[separator] = string(cell)
	}
	if d.order != "" {
		return nil
	}
	swapped := time.Date(day.Year(), time.Month(day.Day()), int(day.Month()), 0, 0, 0, 0, time.UTC)
	seconds, err := d.place(swapped.Add(hour))
	d.undecided = append(d.undecided, undecidedDate{row, seconds})
	return err
}

// weighShortYear records how a date such as 24/03/11 would read with its year first.
func (d *dateReader) weighShortYear(cell []byte, text string, day time.Time) {
	short := &d.shortYears
	if short.notYearFirst {
		return
	}
	other, err := time.Parse(orderedLayouts[yearFirst][0], text)
	short.notYearFirst = err != nil
	short.yearLast.include(unixSeconds(day))
	short.yearFirst.include(unixSeconds(other))
	if short.example == "" {
		short.example = string(cell)
	}
}

// settle corrects the times that were read before the order was known, or says that it never was.
func (d *dateReader) settle(times []float64) error {
	// Read with the year last, days of one month written year first lie years apart.
	if short := d.shortYears; !short.notYearFirst && short.yearLast.length() >= 365*secondsADay &&
		short.yearFirst.length() < short.yearLast.length() {
		return fmt.Errorf("dates such as %s may have the year first or last; "+
			"say which with --date-order ymd, dmy or mdy", usertext.Quote(short.example))
	}
	// Dates with another separator come from another program. Only points go with one order, day first.
	for _, separator := range []byte("/-.") {
		example := d.doubts[separator]
		if example != "" && bytes.IndexByte(d.shown, separator) < 0 && (separator != '.' || d.order != dayFirst) {
			return fmt.Errorf("dates such as %s may have the day or the month first; "+
				"say which with --date-order dmy or --date-order mdy", usertext.Quote(example))
		}
	}
	if d.order == monthFirst {
		for _, date := range d.undecided {
			times[date.row] = date.monthFirst
		}
	}
	return nil
}

// interval is the least and the greatest of some numbers.
type interval struct {
	low, high float64
	count     int
}

func (i *interval) include(x float64) {
	i.count++
	if i.count == 1 {
		i.low, i.high = x, x
	}
	i.low, i.high = min(i.low, x), max(i.high, x)
}

func (i *interval) length() float64 { return i.high - i.low }

// parseISO is the quick path for 2024-01-31, perhaps with 09:30:00, a fraction and a Z.
func parseISO(cell []byte) (seconds float64, ok bool) {
	if len(cell) < 10 || cell[4] != '-' || cell[7] != '-' {
		return 0, false
	}
	ok = true
	field := func(from, to, most int) int {
		n, digits := parse.Digits(cell[from:to])
		ok = ok && digits && n <= int64(most)
		return int(n)
	}
	year, month, day := field(0, 4, 9999), field(5, 7, 12), field(8, 10, 31)
	var hour, minute, second, nanosecond int
	cell = bytes.TrimSuffix(cell, []byte("Z"))
	if len(cell) != 10 {
		if len(cell) < 19 || len(cell) > 29 || cell[10] != ' ' && cell[10] != 'T' || cell[13] != ':' || cell[16] != ':' {
			return 0, false
		}
		hour, minute, second = field(11, 13, 23), field(14, 16, 59), field(17, 19, 59)
		if len(cell) > 19 {
			ok = ok && cell[19] == '.'
			nanosecond = field(20, len(cell), 1e9) * int(math.Pow10(29-len(cell)))
		}
	}
	moment := time.Date(year, time.Month(month), day, hour, minute, second, nanosecond, time.UTC)
	return unixSeconds(moment), ok && month > 0 && moment.Day() == day
}

// unixSeconds divides once, so that a moment has the same bits as a date and in milliseconds.
func unixSeconds(moment time.Time) float64 { return float64(moment.UnixMicro()) / 1e6 }

// WithoutMidnight cuts the time of day that pandas and Parquet give to a date.
func WithoutMidnight(cell []byte) []byte {
	return bytes.TrimSuffix(bytes.TrimSuffix(cell, []byte(" 00:00:00")), []byte("T00:00:00Z"))
}
