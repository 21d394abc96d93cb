package guard

import (
	"iter"
	"math"
	"math/bits"

	"mastery/data/schema"
	"mastery/internal/base/random"
)

const (
	overlapSample = 50_000
	// A run of this many answers whose outcome changes this often does not recur by chance.
	runLength  = 48
	runChanges = 10
)

// Overlap estimates how much two logs share: the larger of the shares of each one's answers that the other has too.
// It is 0 if chance explains them.
func Overlap(a, b *schema.Log) float64 {
	bare := func(log *schema.Log) *schema.Log {
		part := &schema.Log{User: log.User, Anonymous: log.Anonymous, Item: log.Item, Outcome: log.Outcome}
		if a.Time != nil && b.Time != nil {
			part.Time = log.Time
		}
		if a.Rank != nil && b.Rank != nil {
			part.Rank = log.Rank
		}
		return part
	}
	both, err := schema.Concat(bare(a), bare(b))
	if err != nil {
		return 0 // they have the same columns, so there are only too many rows to tell
	}
	rows := spread(nil, both.Len(), both.Len())
	return max(overlapShare(both, rows[:a.Len()]), overlapShare(both, rows[a.Len():]))
}

// overlapShare estimates the share of test rows that are also among the log's other rows, or returns 0
// if chance explains it. Validation rows count too, since they steer training.
func overlapShare(log *schema.Log, test []int32) float64 {
	if len(test) == 0 {
		return 0
	}
	isTest := rowSet(log, test)
	share := func(sought, among fingerprints) float64 {
		return shareFound(sought(log, rowsOf(log, isTest, true)), len(test), among(log, rowsOf(log, isTest, false)))
	}
	if !log.Anonymous {
		found := share(answers(0), answers(0))
		if log.Time != nil || log.Rank != nil {
			if found >= 0.001 {
				return found
			}
		} else if found >= 0.98 && share(answers(1), answers(0)) < 0.8 {
			// Without times a student may well meet an item again, but then with either outcome.
			return found
		}
	}
	if found := share(runs, runs); found >= 0.01 {
		return found
	}
	return 0
}

// rowsOf yields the answered rows that are in a set, or else those that are not.
func rowsOf(log *schema.Log, set bitSet, inside bool) iter.Seq[int] {
	return func(yield func(int) bool) {
		for row, outcome := range log.Outcome {
			if outcome != schema.Unanswered && set.has(uint64(row)) == inside && !yield(row) {
				return
			}
		}
	}
}

// fingerprints turns rows into hashes that are equal where the rows are.
type fingerprints func(log *schema.Log, rows iter.Seq[int]) iter.Seq[uint64]

// answers hashes the student, item, time and outcome of each row. A flip of 1 inverts the outcome.
func answers(flip schema.Outcome) fingerprints {
	return func(log *schema.Log, rows iter.Seq[int]) iter.Seq[uint64] {
		return func(yield func(uint64) bool) {
			for row := range rows {
				hash := random.Scramble(uint64(log.User.Codes[row])<<32 | uint64(log.Item.Codes[row])<<1 | uint64(log.Outcome[row]^flip))
				if log.Time != nil {
					hash = random.Scramble(hash ^ math.Float64bits(log.Time[row]))
				} else if log.Rank != nil {
					hash = random.Scramble(hash ^ uint64(log.Rank[row]))
				}
				if !yield(hash) {
					return
				}
			}
		}
	}
}

// runs hashes the items and outcomes of the run that ends at each row, whoever answered.
func runs(log *schema.Log, rows iter.Seq[int]) iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		var window [runLength]uint64
		var hash, outcomes uint64
		seen := 0
		for row := range rows {
			entering, leaving := random.Scramble(uint64(log.Item.Codes[row]+1)<<1|uint64(log.Outcome[row])), &window[seen%runLength]
			hash = bits.RotateLeft64(hash, 1) ^ bits.RotateLeft64(*leaving, runLength) ^ entering
			*leaving, outcomes = entering, outcomes<<1|uint64(log.Outcome[row])
			changes := bits.OnesCount64((outcomes ^ outcomes>>1) & (1<<(runLength-1) - 1))
			if seen++; seen >= runLength && changes >= runChanges && !yield(hash) {
				return
			}
		}
	}
}

// shareFound returns the share of a sample of the sought hashes, at most total, that are among the others.
func shareFound(sought iter.Seq[uint64], total int, among iter.Seq[uint64]) float64 {
	// The filter stays in cache, and spares nearly all rows the map.
	const filterBits = 1 << 22
	filter, wanted := newBitSet(filterBits), map[uint64]int{}
	sampled, skip := 0, 0
	for hash := range sought {
		if skip--; skip < 0 {
			filter.add(hash % filterBits)
			wanted[hash]++
			sampled, skip = sampled+1, total/overlapSample
		}
	}
	found := 0
	for hash := range among {
		if filter.has(hash % filterBits) {
			found += wanted[hash]
			delete(wanted, hash)
		}
	}
	return float64(found) / float64(max(sampled, 1))
}

type bitSet []uint64

func newBitSet(size int) bitSet { return make(bitSet, size/64+1) }

func rowSet(log *schema.Log, rows []int32) bitSet {
	set := newBitSet(log.Len())
	for _, row := range rows {
		set.add(uint64(row))
	}
	return set
}

func (s bitSet) add(i uint64) { s[i/64] |= 1 << (i % 64) }

func (s bitSet) has(i uint64) bool { return s[i/64]>>(i%64)&1 == 1 }
