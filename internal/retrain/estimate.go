package retrain

import (
	"math"

	"mastery/data/schema"
)

const (
	// clearErrors is the number of standard errors by which one model must beat another.
	clearErrors = 2
	// fewestStudents is the number under which students are too few to show how much they vary.
	fewestStudents = 10
	// fewestAnswers is the number under which answers prove nothing.
	fewestAnswers = 20
)

// estimate is a mean with its standard error.
type estimate struct{ mean, error float64 }

// meanOver returns the mean of a value over some rows. Its error allows for one student's answers being alike.
func meanOver(log *schema.Log, rows []int32, value func(row int32) float64) estimate {
	count := float64(len(rows))
	var mean float64
	for _, row := range rows {
		mean += value(row) / count
	}
	if len(rows) < fewestAnswers {
		return estimate{mean, math.Inf(1)}
	}
	var squares float64
	byStudent := map[int32]float64{}
	for _, row := range rows {
		deviation := value(row) - mean
		squares += deviation * deviation
		byStudent[log.User.Codes[row]] += deviation
	}
	if students := float64(len(byStudent)); students >= fewestStudents {
		squares = 0
		for _, deviation := range byStudent {
			squares += deviation * deviation * students / (students - 1)
		}
	}
	return estimate{mean, math.Sqrt(squares) / count}
}
