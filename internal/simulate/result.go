package simulate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"mastery/internal/base/spreadsheet"
	"mastery/internal/tutor"
)

// Result is how each policy fared.
type Result struct {
	Model string `json:"model"`
	// Truth says where the answers came from: simulator, model or replay.
	Truth    string `json:"truth"`
	Students int    `json:"students"`
	// Measures are the means over the Kinds, if there are any.
	Measures []Measure    `json:"measures"`
	Kinds    []KindResult `json:"kinds,omitempty"`
	Endings  []Ending     `json:"endings,omitempty"`

	heading string
}

// Measure is one figure, followed along an axis under each policy.
type Measure struct {
	Key    string    `json:"key"`
	Title  string    `json:"-"`
	Axis   string    `json:"axis"`
	X      []float64 `json:"x"`
	Curves []Curve   `json:"curves"`
}

// Curve has the mean over students at each X, and half the width of its 95% interval.
type Curve struct {
	Policy string    `json:"policy"`
	Mean   []float64 `json:"mean"`
	Margin []float64 `json:"margin"`

	// counts and squares are the rest of Welford's running variance.
	counts, squares []float64
}

// Estimate is a mean over students, and half the width of its 95% interval.
type Estimate struct {
	Mean   float64 `json:"mean"`
	Margin float64 `json:"margin"`
}

func estimate(values []float64) Estimate {
	mean, variance := stat.MeanVariance(values, nil)
	return Estimate{mean, margin(variance, float64(len(values)))}
}

// margin is 0 for under two values.
func margin(variance, n float64) float64 {
	if n < 2 {
		return 0
	}
	return distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(0.975) * math.Sqrt(variance/n)
}

// steps returns the multiples of unit from first to last.
func steps(first, last int, unit float64) (x []float64) {
	for i := first; i <= last; i++ {
		x = append(x, float64(i)*unit)
	}
	return x
}

func newResult(model, truth string, policies []tutor.Policy, measures []Measure) *Result {
	for i := range measures {
		zeros := func() []float64 { return make([]float64, len(measures[i].X)) }
		for _, p := range policies {
			measures[i].Curves = append(measures[i].Curves, Curve{p.Name, zeros(), zeros(), zeros(), zeros()})
		}
	}
	return &Result{Model: model, Truth: truth, Measures: measures}
}

// recorder adds one student's value at one point of a measure.
type recorder func(measure, point int, value float64)

// recorder serves the policy at one place, so that policies can run at once.
func (r *Result) recorder(place int) recorder {
	return func(measure, point int, value float64) {
		c := &r.Measures[measure].Curves[place]
		c.counts[point]++
		deviation := value - c.Mean[point]
		c.Mean[point] += deviation / c.counts[point]
		c.squares[point] += deviation * (value - c.Mean[point])
	}
}

func (r *Result) finish() *Result {
	for _, measure := range r.Measures {
		for _, c := range measure.Curves {
			for point, n := range c.counts {
				c.Margin[point] = margin(c.squares[point]/(n-1), n)
			}
		}
	}
	return r
}

// Table has a row for each point of each curve. The measures of one kind of student have keys such as shared/gain.
func (r *Result) Table() spreadsheet.Table {
	number := func(value float64) string { return spreadsheet.Number(float32(value)) }
	var rows [][]string
	add := func(prefix string, measures []Measure) {
		for _, measure := range measures {
			for _, curve := range measure.Curves {
				for point, x := range measure.X {
					rows = append(rows, []string{
						prefix + measure.Key, curve.Policy, measure.Axis, number(x), number(curve.Mean[point]), number(curve.Margin[point]),
					})
				}
			}
		}
	}
	add("", r.Measures)
	for _, kind := range r.Kinds {
		add(kind.Kind+"/", kind.Measures)
	}
	columns := append(spreadsheet.Texts("measure", "policy", "axis"), spreadsheet.Numbers("x", "mean", "margin")...)
	return spreadsheet.Table{Name: "curves", Columns: columns, Rows: slices.Values(rows)}
}
