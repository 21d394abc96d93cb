package report

import (
	"fmt"
	"math"

	"mastery/internal/base/usertext"
	"mastery/internal/model/metrics"
)

// absent stands for a figure that is undefined.
const absent = "–"

func count(n int) string { return usertext.Sprintf("%d", n) }

func percent(share float64) string {
	if math.IsNaN(share) {
		return absent
	}
	return fmt.Sprintf("%.0f%%", math.Round(100*share))
}

func figure(value *float64) string {
	if value == nil {
		return absent
	}
	return fmt.Sprintf("%.3f", *value)
}

func between(format string, interval *metrics.Interval) string {
	if interval == nil {
		return absent
	}
	return fmt.Sprintf(format+" to "+format, interval[0], interval[1])
}
