package near

import (
	"math"
	"testing"
)

func TestOnlyFiniteNumbersWithinTheToleranceAreEqual(t *testing.T) {
	nan, infinity := math.NaN(), math.Inf(1)
	if !Equal(1, 1.5, 0.5) || !Equal(float32(1.5), 1, 0.5) {
		t.Error("numbers at the tolerance are not equal")
	}
	for _, c := range [][3]float64{{1, 2, 0.5}, {nan, 1, 1}, {1, nan, 1}, {1, 1, nan}, {1, infinity, infinity}} {
		if Equal(c[0], c[1], c[2]) {
			t.Errorf("%v is within %v of %v", c[0], c[2], c[1])
		}
	}
}
