package dates

import (
	"math"
	"strconv"
	"time"

	"mastery/data/schema"
)

// DayStart reads an hour such as 4 or 04:30, and returns the seconds after midnight.
func DayStart(hour string) (seconds int, ok bool) {
	if moment, err := time.Parse("15:04", hour); err == nil {
		return 3600*moment.Hour() + 60*moment.Minute(), true
	}
	hours, err := strconv.ParseFloat(hour, 64)
	return int(3600 * hours), err == nil && hours >= 0 && hours < 24
}

// Days returns the days that a file gives, changed by the options that are set.
func (c *Clock) Days(own schema.Days, o schema.Options) schema.Days {
	if o.DayStarts != "" {
		own.Start, _ = DayStart(o.DayStarts)
	}
	if home := c.dates.zones.home; home != nil && c.HasZone() {
		return schema.DaysIn(home, own.Start)
	}
	return own
}

// HasZone reports whether the times are moments, which a zone can place in a day. A count of days already is in one.
func (c *Clock) HasZone() bool { return c.Kind == Dates || c.Kind == Numbers && c.Unit != "days" }

// keepOffset records the zone that the last cell named, unless the user has named one for all.
func (c *Clock) keepOffset() {
	if c.dates.east != 0 && c.dates.zones.home == nil {
		c.offsets = append(c.offsets, make([]int32, len(c.Times)-len(c.offsets))...)
		c.offsets[len(c.offsets)-1] = int32(c.dates.east)
	}
	c.dates.east = 0
}

// Offsets returns Log.Offsets, which is nil unless a time named a zone other than UTC.
func (c *Clock) Offsets() []int32 {
	if c.offsets == nil {
		return nil
	}
	c.offsets = append(c.offsets, make([]int32, len(c.Times)-len(c.offsets))...)
	for row, seconds := range c.Times {
		if math.IsNaN(seconds) {
			c.offsets[row] = schema.NoOffset
		}
	}
	return c.offsets
}
