package retrain

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"math"
	"slices"

	"mastery/data/schema"
	"mastery/internal/base/random"
	"mastery/internal/base/spelling"
	"mastery/internal/features/timeline"
	"mastery/internal/model"
	"mastery/internal/training/guard"
)

// sortInTime keeps the order of rows that have the same time.
func sortInTime(log *schema.Log, rows []int32) {
	slices.SortStableFunc(rows, func(a, b int32) int { return cmp.Compare(log.Time[a], log.Time[b]) })
}

// others lists the rows of a log that are not among some.
func others(log *schema.Log, rows []int32) (rest []int32) {
	isListed := make([]bool, log.Len())
	for _, row := range rows {
		isListed[row] = true
	}
	for row := range int32(log.Len()) {
		if !isListed[row] {
			rest = append(rest, row)
		}
	}
	return rest
}

// without returns a log that lacks some rows.
func without(log *schema.Log, rows []int32) *schema.Log {
	if len(rows) == 0 {
		return log
	}
	kept := others(log, rows)
	rest := log.Select(kept)
	for i := range rest.Joined {
		lostPartner := i == 0 || kept[i-1] != kept[i]-1
		rest.Joined[i] = rest.Joined[i] && !lostPartner
	}
	return rest
}

// predict returns the view that asks some rows, each after all its student's earlier answers, and a model's frozen
// probabilities of those rows.
func predict(m *model.Model, log *schema.Log, rows []int32, threads int) (*timeline.View, []float32) {
	parts := slices.Repeat([]timeline.Part{timeline.Training}, log.Len())
	for _, row := range rows {
		parts[row] = timeline.Test
	}
	view := timeline.New(guard.MarkCopies(log, m.Copies)).View(parts, timeline.Test, timeline.Training|timeline.Test)
	p := make([]float32, log.Len())
	m.PredictView(view, threads, p)
	return view, p
}

// nameOf is a hash of an answer's student, item and time.
func nameOf(log *schema.Log, row int32) uint64 {
	text := append([]byte(spelling.Key(log.User.At(int(row)))), 0)
	text = append(text, spelling.Key(log.Item.At(int(row)))...)
	hash := fnv.New64a()
	_, _ = hash.Write(binary.LittleEndian.AppendUint64(text, math.Float64bits(log.Time[row])))
	return hash.Sum64()
}

// keyOf is a hash of an answer's name and its outcome.
func keyOf(log *schema.Log, row int32) uint64 {
	return random.Scramble(nameOf(log, row) + uint64(log.Outcome[row]))
}

// digest is a hash of the night's answers and of their items' descriptions, in any order. It leaves out skills, which
// the live model fills in.
func (n *night) digest() string {
	log := n.log
	sets := slices.Concat(log.Facts.Sets(), log.Discrete)
	numbers := slices.Concat(log.Facts.Numbers(), log.Continuous)
	var sum uint64
	for row := range log.Len() {
		key := keyOf(log, int32(row))
		sum += key
		for _, column := range sets {
			for _, code := range column.At(row) {
				sum += mix(key, column.Name, column.IDs.Names()[code])
			}
		}
		for _, column := range numbers {
			if value := float64(column.Values[row]); !math.IsNaN(value) && value != 0 {
				sum += mix(key^math.Float64bits(value), column.Name, "")
			}
		}
	}
	isAnswered := map[string]bool{}
	for row := range log.Len() {
		isAnswered[log.Item.At(row)] = true
	}
	for _, item := range n.course.Items {
		if isAnswered[item.ID] && item.IsDescribed() {
			sum += mix(0, item.ID, fmt.Sprintf("%q %q %v %q", item.Name, item.Text, item.Embedding, item.Sides))
		}
	}
	return fmt.Sprintf("%016x", sum)
}

// mix joins an answer's key with one of its cells.
func mix(key uint64, column, value string) uint64 {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(column + "\x00" + value))
	return random.Scramble(key ^ hash.Sum64())
}
