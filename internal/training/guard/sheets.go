package guard

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"runtime"
	"slices"

	"mastery/data/schema"
	"mastery/internal/base/huge"
	"mastery/internal/base/parallel"
	"mastery/internal/base/random"
)

// mark is an item and an outcome in one number, which sorts by item.
type mark uint32

func newMark(item int32, outcome schema.Outcome) mark { return mark(item)<<1 | mark(outcome) }

func (m mark) item() int32 { return int32(m >> 1) }

func (m mark) outcome() int { return int(m & 1) }

// sheets holds each student's answers together, so that two students can be compared whatever
// the order in which they answered. It takes 4 bytes an answer.
type sheets struct {
	marks []mark
	// starts gives where each student's marks begin, and ends with their number.
	starts []int32
	// isSorted marks the sheets that have been sorted by item. Only those of likely twins ever are.
	isSorted []bool
	items    int
}

func newSheets(log *schema.Log) sheets {
	students := log.User.IDs.Len()
	s := sheets{starts: make([]int32, students+1), isSorted: make([]bool, students), items: log.Item.IDs.Len()}
	for row, student := range log.User.Codes {
		if log.Outcome[row] != schema.Unanswered {
			s.starts[student]++
		}
	}
	// Each start begins as the student's end, and moves back as their marks are placed.
	for student := 1; student < len(s.starts); student++ {
		s.starts[student] += s.starts[student-1]
	}
	answers := int(s.starts[students])
	s.marks = huge.Make[mark](answers, answers)
	for row, student := range log.User.Codes {
		if outcome := log.Outcome[row]; outcome != schema.Unanswered {
			s.starts[student]--
			s.marks[s.starts[student]] = newMark(log.Item.Codes[row], outcome)
		}
	}
	return s
}

func (s sheets) students() int32 { return int32(len(s.starts) - 1) }

func (s sheets) unsorted(student int32) []mark { return s.marks[s.starts[student]:s.starts[student+1]] }

func (s sheets) sorted(student int32) []mark {
	sheet := s.unsorted(student)
	if !s.isSorted[student] {
		slices.Sort(sheet)
		s.isSorted[student] = true
	}
	return sheet
}

// signature is a MinHash of a sheet. A byte that no mark fell into is 0.
type signature [64]byte

// sign hashes each mark once, into one of the bytes, which keeps the last bits of the least hash that it gets.
// A mark that recurs is hashed with its count so far, in seen, which is all zero before and after.
func sign(sheet []mark, seen []uint32) (s signature) {
	var least [len(s)]uint64
	for i := range least {
		least[i] = math.MaxUint64
	}
	for _, m := range sheet {
		seen[m]++
		hash := random.Scramble(uint64(seen[m])<<32 | uint64(m))
		least[hash>>58] = min(least[hash>>58], hash)
	}
	for _, m := range sheet {
		seen[m] = 0
	}
	for i, hash := range least {
		if hash != math.MaxUint64 {
			s[i] = max(byte(hash), 1)
		}
	}
	return s
}

// similarity is the share of equal bytes among those that either has filled. It estimates the share of common marks.
func (s *signature) similarity(other *signature) float64 {
	const ones = 0x0101010101010101 // a product with it has the sum of the bytes in its top one
	var filled, differing uint64
	for i := 0; i < len(s); i += 8 {
		a, b := binary.LittleEndian.Uint64(s[i:]), binary.LittleEndian.Uint64(other[i:])
		filled, differing = filled+nonzeroBytes(a|b), differing+nonzeroBytes(a^b)
	}
	return float64((filled-differing)*ones>>56) / float64(filled*ones>>56)
}

// nonzeroBytes turns each byte that is not 0 into 1.
func nonzeroBytes(word uint64) uint64 {
	const low = 0x7f7f7f7f7f7f7f7f // adding it carries any of a byte's low bits into the high one
	return (word&low + low | word) &^ low >> 7
}

// entry is a student in one ordering of the signatures.
type entry struct {
	// key is the signature's first bytes in this ordering, and place its index.
	key            uint64
	student, place int32
}

// similarPairs visits pairs of students, of those with that many answers, among which nearly every two who share most
// of their marks occur. It sorts the signatures several times, each from another byte on, and pairs neighbours.
// So there are at most 32 pairs for each student, even where all sat the same test. A pair may come more than once.
// The visits come one at a time, in an order that does not depend on the threads.
func (s sheets) similarPairs(leastAnswers int, visit func(a, b int32)) {
	const stride, neighbours, leastSimilarity, mostThreads = 4, 2, 0.3, 4
	var entries []entry
	for student := range s.students() {
		if len(s.unsorted(student)) >= leastAnswers {
			entries = append(entries, entry{student: student, place: int32(len(entries))})
		}
	}
	threads := min(runtime.GOMAXPROCS(0), mostThreads)
	signatures := make([]signature, len(entries))
	parallel.For(threads, threads, func(_, part int) {
		seen := make([]uint32, 2*s.items)
		for _, e := range entries[len(entries)*part/threads : len(entries)*(part+1)/threads] {
			signatures[e.place] = sign(s.unsorted(e.student), seen)
		}
	})
	room, found := make([]entry, threads*2*len(entries)), make([][][2]int32, threads)
	parallel.Ordered(threads, len(signature{})/stride, func(thread, ordering int) {
		own, pairs := sortFrom(ordering*stride, entries, signatures, room[thread*2*len(entries):][:2*len(entries)]), found[thread][:0]
		for i, a := range own {
			for _, b := range own[max(i-neighbours, 0):i] {
				if signatures[a.place].similarity(&signatures[b.place]) >= leastSimilarity {
					pairs = append(pairs, [2]int32{a.student, b.student})
				}
			}
		}
		found[thread] = pairs
	}, func(thread, _ int) {
		for _, pair := range found[thread] {
			visit(pair[0], pair[1])
		}
	})
}

// sortFrom returns entries in the order of their signatures, read from that byte on and then from the start. A radix
// sort on the first bytes leaves little to compare. room is twice as long as entries.
func sortFrom(first int, entries []entry, signatures []signature, room []entry) []entry {
	const radixBytes = 6 // even, so that the result lies in the first half of room
	sorted, other := room[:len(entries)], room[len(entries):]
	var starts [radixBytes][256]int32
	for i, e := range entries {
		signed := signatures[e.place][:]
		e.key = (uint64(binary.BigEndian.Uint32(signed[first:]))<<32 | uint64(binary.BigEndian.Uint32(signed[(first+4)%len(signed):]))) >> (64 - 8*radixBytes)
		sorted[i] = e
		for digit := range starts {
			starts[digit][byte(e.key>>(8*digit))]++
		}
	}
	for digit := range starts {
		next, total := &starts[digit], int32(0)
		for value, count := range next {
			next[value], total = total, total+count
		}
		for _, e := range sorted {
			at := &next[byte(e.key>>(8*digit))]
			other[*at] = e
			*at++
		}
		sorted, other = other, sorted
	}
	compare := func(a, b entry) int {
		x, y := &signatures[a.place], &signatures[b.place]
		return cmp.Or(bytes.Compare(x[first:], y[first:]), bytes.Compare(x[:first], y[:first]), cmp.Compare(a.place, b.place))
	}
	for start, end := 0, 1; end <= len(sorted); end++ {
		if end == len(sorted) || sorted[end].key != sorted[start].key {
			if end-start > 1 {
				slices.SortFunc(sorted[start:end], compare)
			}
			start = end
		}
	}
	return sorted
}
