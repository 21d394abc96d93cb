package retrain

import "math"

// fewestAnswers is the number under which answers prove nothing.
const fewestAnswers = 20

// estimate is a mean with its standard error.
type estimate struct{ mean, error float64 }

// isAbove reports whether the mean is above 0 by that many standard errors.
func (e estimate) isAbove(errors float64) bool { return e.mean > errors*e.error }

// isBelow reports whether it is below 0 by that many.
func (e estimate) isBelow(errors float64) bool { return e.mean < -errors*e.error }

// meanOver returns the mean of a value over some rows. Its error allows for the rows of one group being alike,
// as a student's are. Each grouping has a code for every row of the log, and the one with the largest error counts.
func meanOver(rows []int32, value func(row int32) float64, groupings ...[]int32) estimate {
	count := float64(len(rows))
	var mean float64
	for _, row := range rows {
		mean += value(row) / count
	}
	if len(rows) < fewestAnswers {
		return estimate{mean, math.Inf(1)}
	}
	var squares float64
	for _, row := range rows {
		squares += math.Pow(value(row)-mean, 2)
	}
	for _, codes := range groupings {
		deviations := map[int32]float64{}
		for _, row := range rows {
			deviations[codes[row]] += value(row) - mean
		}
		var grouped float64
		for _, deviation := range deviations {
			grouped += deviation * deviation
		}
		if groups := float64(len(deviations)); groups > 1 {
			squares = max(squares, grouped*groups/(groups-1))
		}
	}
	return estimate{mean, math.Sqrt(squares) / count}
}
