package schema

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sort"
	"time"
)

const secondsADay = 24 * 60 * 60

// Days says when a learner's days begin. Those of the zero value begin at midnight UTC.
// It holds a zone's rules as a table, so whoever reads it counts the same days with no database of zones.
type Days struct {
	// Start is the seconds after midnight, on the learner's clock, at which a day begins.
	Start int `json:"start"`
	// Offset is the seconds by which that clock is ahead of UTC, until the first of Changes.
	Offset  int          `json:"offset"`
	Changes []ZoneChange `json:"changes,omitempty"`
}

// ZoneChange is a moment from which a clock has another offset, as when daylight saving begins.
type ZoneChange struct {
	From   float64 `json:"from"`
	Offset int     `json:"offset"`
}

// NoOffset stands in Log.Offsets for a row that has no time.
const NoOffset = math.MinInt32

// DaysIn returns the days that begin some seconds after midnight in a zone, with its rules from 1970 to 2100.
func DaysIn(zone *time.Location, start int) Days {
	moment := time.Unix(0, 0).In(zone)
	days := Days{Start: start}
	_, days.Offset = moment.Zone()
	for moment.Year() < 2100 {
		_, end := moment.ZoneBounds()
		if end.IsZero() {
			break
		}
		if !end.After(moment) { // as on the last day of a leap year
			end = moment.AddDate(0, 0, 1)
		}
		moment = end
		_, offset := moment.Zone()
		days.change(float64(moment.Unix()), offset)
	}
	return days
}

// change sets the offset from a moment on, which is not before the last change.
func (d *Days) change(from float64, offset int) {
	if offset != d.offsetAt(from) {
		d.Changes = append(d.Changes, ZoneChange{from, offset})
	}
}

func (d *Days) offsetAt(moment float64) int {
	passed := sort.Search(len(d.Changes), func(i int) bool { return d.Changes[i].From > moment })
	if passed == 0 {
		return d.Offset
	}
	return d.Changes[passed-1].Offset
}

// Local moves a time in seconds to the clock on which each of these days begins at a multiple of 24 hours.
func (d *Days) Local(moment float64) float64 { return moment + float64(d.offsetAt(moment)-d.Start) }

// Moment is the reverse of Local.
func (d *Days) Moment(local float64) float64 {
	wall := local + float64(d.Start)
	roughly := wall - float64(d.offsetAt(wall))
	return wall - float64(d.offsetAt(roughly))
}

// IsZero reports whether the days begin at midnight UTC, with nothing said of the learner's own.
func (d *Days) IsZero() bool { return d.Start == 0 && d.Offset == 0 && d.Changes == nil }

// Describe says when the day of a moment begins, as in "04:00 at UTC-08:00".
func (d *Days) Describe(moment float64) string {
	zone := time.FixedZone("", d.offsetAt(moment))
	return fmt.Sprintf("%02d:%02d at UTC%s", d.Start/3600, d.Start/60%60, time.Unix(0, 0).In(zone).Format("-07:00"))
}

// DaysOf returns the days of some rows, or of all if rows is nil. They follow the zones that the rows' own times name,
// if they name any. Where students are in several zones at once, shared is false, and the commonest stands for all.
func (l *Log) DaysOf(rows []int32) (days Days, shared bool) {
	if l.Offsets == nil {
		return l.Hints.Days, true
	}
	var zoned []int32
	counts := map[int32]int{}
	add := func(row int32) {
		if offset := l.Offsets[row]; offset != NoOffset {
			zoned = append(zoned, row)
			counts[offset]++
		}
	}
	for _, row := range rows {
		add(row)
	}
	if rows == nil {
		for row := range int32(l.Len()) {
			add(row)
		}
	}
	if zoned == nil {
		return l.Hints.Days, true
	}
	if len(counts) > 1 {
		slices.SortStableFunc(zoned, func(a, b int32) int { return cmp.Compare(l.Time[a], l.Time[b]) })
	}
	first, last := zoned[0], zoned[len(zoned)-1]
	days = Days{Start: l.Hints.Days.Start, Offset: int(l.Offsets[first])}
	commonest, isOneStudent := l.Offsets[first], true
	for _, row := range zoned {
		days.change(l.Time[row], int(l.Offsets[row]))
		isOneStudent = isOneStudent && l.User.Codes[row] == l.User.Codes[first]
		if counts[l.Offsets[row]] > counts[commonest] {
			commonest = l.Offsets[row]
		}
	}
	years := math.Abs(l.Time[last]-l.Time[first]) / (365 * secondsADay)
	if isOneStudent || float64(len(days.Changes)) <= 2*(years+1) { // no more often than daylight saving
		return days, true
	}
	return Days{Start: days.Start, Offset: int(commonest)}, false
}
