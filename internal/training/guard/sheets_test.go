package guard

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSignaturesAreSortedFromAnyByteOn(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	signatures, entries := make([]signature, 1000), make([]entry, 1000)
	for place := range signatures {
		// Few bytes differ, so that many signatures begin alike, and some are equal.
		for range random.IntN(12) {
			signatures[place][random.IntN(len(signature{}))] = byte(random.Uint32())
		}
		entries[place].place = int32(place)
	}
	for first := 0; first < len(signature{}); first += 4 {
		turned := func(e entry) []byte { return slices.Concat(signatures[e.place][first:], signatures[e.place][:first]) }
		want := slices.SortedStableFunc(slices.Values(entries), func(a, b entry) int { return bytes.Compare(turned(a), turned(b)) })
		got := sortFrom(first, entries, signatures, make([]entry, 2*len(entries)))
		if !slices.EqualFunc(got, want, func(a, b entry) bool { return a.place == b.place }) {
			t.Errorf("from byte %d, the order differs from that of a plain sort", first)
		}
	}
}
