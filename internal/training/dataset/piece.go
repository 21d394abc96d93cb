package dataset

import (
	"mastery/internal/base/checkpoint"
	"mastery/internal/base/huge"
	"mastery/internal/base/sparse"
	"mastery/internal/features"
)

// piece is the examples that one chunk gives to one shard, as the bytes of their arrays.
type piece struct {
	size
	shard int
	// content is nil where the piece is in the store's file, from offset on.
	content []byte
	offset  int64
}

// size is the length of each array of some examples. Entries and widest have a value for each input.
type size struct {
	examples, students int
	entries, widest    []int
}

func sizeOf(e *features.Encoded) size {
	s := size{examples: e.Len(), students: len(e.Students) - 1}
	for _, input := range e.Inputs {
		s.entries, s.widest = append(s.entries, len(input.Entries)), append(s.widest, input.Widest)
	}
	return s
}

func sizeOfAll(pieces []*piece) size {
	inputs := len(pieces[0].entries)
	all := size{entries: make([]int, inputs), widest: make([]int, inputs)}
	for _, p := range pieces {
		all.add(p.size)
		for input, widest := range p.widest {
			all.widest[input] = max(all.widest[input], widest)
		}
	}
	return all
}

func (s *size) add(other size) {
	s.examples, s.students = s.examples+other.examples, s.students+other.students
	for input, entries := range other.entries {
		s.entries[input] += entries
	}
}

// bytes is the total length of what arrays returns.
func (s size) bytes() int64 {
	total := 5*s.examples + 4*s.students
	for _, entries := range s.entries {
		total += 8*s.examples + 8*entries
	}
	return int64(total)
}

// arrays returns the memory of the examples of size s that come after those of size at. It leaves out the zero that
// each list of starts begins with.
func arrays(e *features.Encoded, at, s size) [][]byte {
	all := [][]byte{
		checkpoint.Bytes(e.Labels[at.examples:][:s.examples]),
		checkpoint.Bytes(e.Rows[at.examples:][:s.examples]),
		checkpoint.Bytes(e.Students[1+at.students:][:s.students]),
	}
	for i, input := range e.Inputs {
		all = append(all, checkpoint.Bytes(input.Start[1+at.examples:][:s.examples]), checkpoint.Bytes(input.Entries[at.entries[i]:][:s.entries[i]]))
	}
	return all
}

// shift makes the starts of a piece that was loaded after examples of size at count from the first of them all.
func shift(e *features.Encoded, at, s size) {
	for i := range s.students {
		e.Students[1+at.students+i] += int32(at.examples)
	}
	for i, input := range e.Inputs {
		starts := input.Start[1+at.examples:][:s.examples]
		for row := range starts {
			starts[row] += int64(at.entries[i])
		}
	}
}

// resize gives e's arrays those lengths, and keeps their memory where it is enough.
func resize(e *features.Encoded, s size) {
	e.Labels, e.Rows, e.Students = withLength(e.Labels, s.examples), withLength(e.Rows, s.examples), withLength(e.Students, s.students+1)
	for i, entries := range s.entries {
		if i == len(e.Inputs) {
			e.Inputs = append(e.Inputs, &sparse.Rows{})
		}
		input := e.Inputs[i]
		input.Start, input.Entries, input.Widest = withLength(input.Start, s.examples+1), withLength(input.Entries, entries), s.widest[i]
	}
}

// withLength leaves a little room to spare, since the next shard may be slightly larger.
func withLength[T any](values []T, n int) []T {
	if cap(values) < n {
		return huge.Make[T](n, n+n/8)
	}
	return values[:n]
}
