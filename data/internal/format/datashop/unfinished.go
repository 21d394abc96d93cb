package datashop

import (
	"cmp"
	"math"
	"slices"

	"mastery/data/internal/build"
	"mastery/data/internal/dates"
	"mastery/data/internal/header"
)

// endings has the time at which each row's step ended. An export counts a step's hints, errors and seconds until
// then, so those of a step that outlasts the student's next answer would tell of what came after that answer.
type endings struct {
	clock *dates.Clock
	// times has NaN for a row with no end. It is set by finish.
	times []float64
	// column is that of the file being read.
	column int
}

func (e *endings) open(d *reader) {
	e.column = header.Absent
	if d.clocks != nil {
		e.column = d.First("stependtime")
	}
	if e.clock == nil {
		e.clock = new(dates.NewClock(d.Options))
		e.clock.Where = d.Clock.Where
	}
}

// add notes the end of the row that is about to be added. An end that is no time is unknown, and refuses no file.
func (e *endings) add(cells [][]byte) {
	if e.column == header.Absent {
		e.clock.Times = append(e.clock.Times, math.NaN())
	} else if err := e.clock.Add(cells[e.column]); err != nil {
		e.clock.Times[len(e.clock.Times)-1] = math.NaN()
	}
}

func (e *endings) finish() {
	e.times, _, _ = e.clock.Finish()
}

// forgetUnfinished makes unknown the facts of each step that had not ended by its student's next answer.
func (e *endings) forgetUnfinished(b *build.Builder) {
	starts, students := b.Log.Time, b.Student.Codes
	if starts == nil || len(e.times) != len(starts) || len(students) != len(starts) {
		return
	}
	var rows []int
	for row, start := range starts {
		if !math.IsNaN(start) {
			rows = append(rows, row)
		}
	}
	slices.SortFunc(rows, func(x, y int) int {
		return cmp.Or(cmp.Compare(students[x], students[y]), cmp.Compare(starts[x], starts[y]), cmp.Compare(x, y))
	})
	var unfinished []int
	for i := 1; i < len(rows); i++ {
		if row, next := rows[i-1], rows[i]; students[row] == students[next] && e.times[row] > starts[next] {
			unfinished = append(unfinished, row)
		}
	}
	b.ForgetFacts(unfinished, "hints, errors and duration not used: the step went on after the next answer")
}
