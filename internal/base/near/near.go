// Package near compares numbers in tests. The usual form, math.Abs(a-b) > tolerance, passes when a value is NaN.
package near

import "math"

// Equal reports whether got is within tolerance of want. It is false if either is NaN or infinite.
func Equal[F ~float32 | ~float64](got, want F, tolerance float64) bool {
	difference := math.Abs(float64(got) - float64(want))
	return difference <= tolerance && !math.IsInf(difference, 0)
}
