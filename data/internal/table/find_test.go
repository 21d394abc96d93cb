package table

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestBytesAreFoundWithAndWithoutVectors(t *testing.T) {
	available := hasVectors
	t.Cleanup(func() { hasVectors = available })
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		// The padding is as full of separators as the text, from none to nothing else.
		size, share := random.IntN(400), float64(random.IntN(9))/8
		padded, want := make([]byte, size+padding), []int32{-1}
		for i := range padded {
			if padded[i] = byte(random.Uint32()); random.Float64() < share {
				padded[i] = ",\n"[random.IntN(2)]
			}
			if i < size && (padded[i] == ',' || padded[i] == '\n') {
				want = append(want, int32(i))
			}
		}
		for _, hasVectors = range []bool{false, available} {
			if got := findEither([]int32{-1}, padded, ',', '\n'); !slices.Equal(got, want) {
				t.Fatalf("vectors %v: %q has them at %v, and not %v", hasVectors, padded[:size], want, got)
			}
		}
	}
}
