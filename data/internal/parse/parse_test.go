package parse

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"testing"
)

func TestParseDigitsAgreesWithStrconv(t *testing.T) {
	draw := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		cell := fmt.Appendf(nil, "%018d", draw.Int64N(1e18))[:1+draw.IntN(18)]
		if draw.IntN(2) == 0 {
			cell[draw.IntN(len(cell))] = byte(draw.IntN(256))
		}
		want, err := strconv.ParseUint(string(cell), 10, 64)
		if got, ok := Digits(cell); ok != (err == nil) || ok && uint64(got) != want {
			t.Fatalf("%q is %d, %v; want %d, %v", cell, got, ok, want, err)
		}
	}
}
