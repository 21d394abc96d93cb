package parse

import (
	"bytes"
	"regexp"
)

var (
	// isoSpan is as in P0DT1M30.5S, which xAPI and pandas' JSON have.
	isoSpan = regexp.MustCompile(`^P(?:0Y)?(?:0M)?(?:([\d.]+)D)?(?:T(?:([\d.]+)H)?(?:([\d.]+)M)?(?:([\d.]+)S)?)?$`)
	// spanDays is as in 0 days 00:01:30, which pandas, Python and PostgreSQL write.
	spanDays = regexp.MustCompile(`^(\d+) days?(?:,? |$)`)
)

// Span reads a duration that is no plain number, as seconds: 0:01:30, 1:30, 0 days 00:01:30 or PT1M30S.
func Span(cell []byte) (seconds float64, ok bool) {
	const day = 24 * 3600
	if parts := isoSpan.FindSubmatch(cell); parts != nil {
		for i, unit := range []float64{day, 3600, 60, 1} {
			if count, isGiven := Number(parts[i+1]); isGiven {
				seconds, ok = seconds+count*unit, true
			}
		}
		return seconds, ok
	}
	var days float64
	if match := spanDays.FindSubmatch(cell); match != nil {
		days, _ = Number(match[1])
		if cell = cell[len(match[0]):]; len(cell) == 0 {
			return days * day, true
		}
	}
	parts := bytes.Split(cell, []byte(":"))
	for _, part := range parts {
		number, ok := Number(part)
		if !ok || number < 0 {
			return 0, false
		}
		seconds = 60*seconds + number
	}
	return days*day + seconds, len(parts) <= 3
}
