package table

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// findEither appends the places of two bytes in a text, less its padding. It makes a bit of each byte, 64 at a time,
// and writes places eight at a time, so that hardly a branch depends on the lengths of the cells.
func findEither(places []int32, padded []byte, first, second byte) []int32 {
	size, count := len(padded)-padding, len(places)
	places = slices.Grow(places, len(padded))[:count+len(padded)]
	searched, added := findMost(places[count:], padded[:size], first, second)
	count += added
	for at := searched; at < size; at += 64 {
		found := matchEither((*[64]byte)(padded[at:]), first, second)
		if size-at < 64 {
			found &= 1<<(size-at) - 1
		}
		next := count
		for count += bits.OnesCount64(found); found != 0; next += 8 {
			out, base := (*[8]int32)(places[next:]), int32(at)
			out[0], found = lowest(base, found)
			out[1], found = lowest(base, found)
			out[2], found = lowest(base, found)
			out[3], found = lowest(base, found)
			out[4], found = lowest(base, found)
			out[5], found = lowest(base, found)
			out[6], found = lowest(base, found)
			out[7], found = lowest(base, found)
		}
	}
	return places[:count]
}

// lowest returns the place of the lowest bit, and the other bits.
func lowest(base int32, set uint64) (place int32, others uint64) {
	return base + int32(bits.TrailingZeros64(set)), set & (set - 1)
}

// matchEither returns a bit for each byte that is one of the two, both ASCII.
func matchEither(text *[64]byte, first, second byte) uint64 {
	const ones, low, high, gather = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f, 0x8080808080808080, 0x0002040810204081
	firsts, seconds := ones*uint64(first), ones*uint64(second)
	match := func(at int) uint64 {
		word := binary.LittleEndian.Uint64(text[at:])
		neither := ((word&low^firsts)+low)&((word&low^seconds)+low) | word
		return (high &^ neither) * gather >> 56 << at
	}
	return match(0) | match(8) | match(16) | match(24) | match(32) | match(40) | match(48) | match(56)
}
