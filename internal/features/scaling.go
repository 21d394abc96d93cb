package features

import (
	"math"

	"mastery/internal/features/measure"
)

// Scaling brings a continuous field to a mean of 0 and a deviation of 1 over the training rows.
type Scaling struct {
	// Log is set where values become sign(x)·log(1 + |x|) first.
	Log       bool    `json:"log"`
	Mean      float64 `json:"mean"`
	Deviation float64 `json:"deviation"`
}

// SignedLog returns sign(x)·log(1 + |x|).
func SignedLog(x float64) float64 { return math.Copysign(math.Log1p(math.Abs(x)), x) }

// Apply returns a value as a feature has it.
func (s *Scaling) Apply(x float64) float32 {
	if s.Log {
		x = SignedLog(x)
	}
	return float32(min(max((x-s.Mean)/s.Deviation, -measure.Limit), measure.Limit))
}

// IsScaled reports whether a field of this kind is one number, which needs a Scaling.
func (k Kind) IsScaled() bool { return kinds[k].number != nil }

// Unscaled returns the number, or NaN, that the scaled field at that place in Fields has for a question.
func (e *Encoder) Unscaled(field int, s *Student, q *Question) float64 {
	return e.placed[field].rules.number(asking{e.placed[field], s, q})
}
