package fitting

import (
	"math"
	"slices"

	"mastery/internal/base/parallel"
	"mastery/internal/features"
	"mastery/internal/features/timeline"
)

// heavySkew is the skewness of an exponential distribution, past which a tail counts as heavy.
const heavySkew = 2

// moments follows a stream's mean and its sums of squared and cubed deviations.
type moments struct{ n, mean, squares, cubes float64 }

func (m *moments) add(x float64) {
	m.n++
	delta := x - m.mean
	step := delta / m.n
	gain := delta * step * (m.n - 1)
	m.mean += step
	m.cubes += gain*step*(m.n-2) - 3*step*m.squares
	m.squares += gain
}

// scalingFitter chooses a Scaling for a stream of values.
type scalingFitter struct{ plain, logged moments }

// scalingSample is a value and its SignedLog.
type scalingSample struct{ plain, logged float64 }

func (f *scalingFitter) add(x scalingSample) {
	if !math.IsNaN(x.plain) && !math.IsInf(x.plain, 0) {
		f.plain.add(x.plain)
		f.logged.add(x.logged)
	}
}

func (f *scalingFitter) scaling() *features.Scaling {
	m := f.plain
	if m.squares == 0 {
		return &features.Scaling{Mean: m.mean, Deviation: 1}
	}
	heavy := math.Abs(math.Sqrt(m.n)*m.cubes/math.Pow(m.squares, 1.5)) > heavySkew && f.logged.squares > 0
	if heavy {
		m = f.logged
	}
	return &features.Scaling{Log: heavy, Mean: m.mean, Deviation: math.Sqrt(m.squares / m.n)}
}

func (f *fitter) fitScalings() {
	var fields []int
	for i, field := range f.Fields {
		if field.Kind.IsScaled() {
			fields = append(fields, i)
		}
	}
	if len(fields) == 0 {
		return
	}
	fitters := make([]scalingFitter, len(fields))
	buffers := make([][]scalingSample, f.config.Threads) // each is (rows, fields)
	parallel.Ordered(f.config.Threads, len(f.shards), func(thread, shard int) {
		buffers[thread] = f.appendScalingSamples(buffers[thread][:0], fields, f.shards[shard])
	}, func(thread, _ int) {
		for row := range slices.Chunk(buffers[thread], len(fields)) {
			for i, sample := range row {
				fitters[i].add(sample)
			}
		}
	})
	for i, field := range fields {
		f.Fields[field].Scaling = fitters[i].scaling()
	}
}

// appendScalingSamples appends each row's number for the fields at those places.
// It follows only the students' clocks, which are all that a scaled field reads of a history.
func (f *fitter) appendScalingSamples(samples []scalingSample, fields []int, view *timeline.View) []scalingSample {
	var student features.Student
	for group := range f.rows.Groups(view) {
		if group.First {
			student.Reset()
		}
		for i := range group.Turns {
			q := &group.Turns[i].Question
			for _, field := range fields {
				value := f.Unscaled(field, &student, q)
				samples = append(samples, scalingSample{value, features.SignedLog(value)})
			}
		}
		for _, answer := range group.Observed {
			student.AdvanceClock(answer.Time)
		}
	}
	return samples
}
