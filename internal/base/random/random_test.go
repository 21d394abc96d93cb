package random

import (
	"math/bits"
	"testing"

	"mastery/internal/base/near"
)

// A stored run resumes exactly only while the mixers stay the published ones.
func TestMixersGiveTheirPublishedValues(t *testing.T) {
	if got := mix64(0); got != 0xe220a8397b1dcdaf {
		t.Errorf("SplitMix64 from 0 starts with %#x", got)
	}
	// MurmurHash3 of an empty key is the finaliser of its seed.
	for seed, want := range map[uint32]uint32{0: 0, 1: 0x514e28b7, 0xffffffff: 0x81f16f39} {
		if got := Mix(seed); got != want {
			t.Errorf("Mix(%#x) is %#x, want %#x", seed, got, want)
		}
	}
}

func TestStreamsRepeatAndDiffer(t *testing.T) {
	seen := map[uint64]bool{}
	for seed := range uint64(20) {
		for _, purpose := range []string{"", "order", "layer0.bias", "layer1.bias"} {
			for round := range 20 {
				first := Stream(seed, purpose, round).Uint64()
				if first != Stream(seed, purpose, round).Uint64() || seen[first] {
					t.Fatalf("stream (%d, %q, %d) does not repeat, or repeats another", seed, purpose, round)
				}
				seen[first] = true
			}
		}
	}
}

func TestNeighbouringKeysShareHalfTheirBits(t *testing.T) {
	const draws = 10_000
	for name, neighbour := range map[string]func(int64) uint32{
		"next counter":               func(counter int64) uint32 { return Key(1, counter+1) },
		"next seed":                  func(counter int64) uint32 { return Key(2, counter) },
		"next seed, earlier counter": func(counter int64) uint32 { return Key(2, counter-1) },
	} {
		differing := 0
		for counter := range int64(draws) {
			differing += bits.OnesCount32(Key(1, counter) ^ neighbour(counter))
		}
		if mean := float64(differing) / draws; !near.Equal(mean, 16, 0.15) {
			t.Errorf("%s: %.2f of 32 bits differ", name, mean)
		}
	}
}
