package guard

import (
	"fmt"
	"math"
	"slices"

	"mastery/data/schema"
	"mastery/internal/base/usertext"
)

const (
	// Fewer answers than this cannot be told from chance.
	twinAnswers = 32
	// Of the shorter history, a twin lacks at most 1 answer in twinMisses, and a lookalike 1 in lookalikeMisses.
	twinMisses, lookalikeMisses = 50, 10
	// spareBits is the evidence that twins need beyond that which the log's number of pairs explains.
	spareBits = 20
	// maxItemBits keeps a few odd items from proving anything.
	maxItemBits = 4
)

// twinPair names a student, and one who has the same answers and no others to speak of.
type twinPair struct{ original, copy int32 }

// findTwins returns a pair for each student who is a copy, in the order of the copies.
//
// Two students are twins if the longer history holds nearly all of the shorter, in any order, and chance does not
// explain it. Chance is ruled out twice: by the improbability of their outcomes, and by the lack of any third student
// who is merely close to them. The second test holds where knowledge has patterns of which the first knows nothing.
func findTwins(log *schema.Log) (pairs []twinPair) {
	s := newSheets(log)
	easiness := itemLogits(s.marks, log.Item.IDs.Len())
	enoughBits := 2*math.Log2(float64(s.students())) + spareBits
	hasLookalike, seen := make([]bool, s.students()), make([]int32, 2*s.items)
	// toward leads from each student, step by step, to the one of their twins who has most answers.
	toward := make([]int32, s.students())
	for student := range s.students() {
		toward[student] = student
	}
	originalOf := func(student int32) int32 {
		for toward[student] != student {
			student, toward[student] = toward[student], toward[toward[student]]
		}
		return student
	}
	longerFirst := func(a, b int32) (int32, int32) {
		if more := len(s.unsorted(a)) - len(s.unsorted(b)); more > 0 || more == 0 && a < b {
			return a, b
		}
		return b, a
	}
	s.similarPairs(twinAnswers, func(a, b int32) {
		if hasLookalike[a] && hasLookalike[b] || originalOf(a) == originalOf(b) {
			return
		}
		a, b = longerFirst(a, b)
		answers := len(s.unsorted(b))
		switch misses := countMisses(s.unsorted(a), s.unsorted(b), seen); {
		case misses > answers/lookalikeMisses:
		case misses <= answers/twinMisses && evidence(s.sorted(a), s.sorted(b), misses, easiness) >= enoughBits:
			a, b = longerFirst(originalOf(a), originalOf(b))
			toward[b] = a
		default:
			hasLookalike[a], hasLookalike[b] = true, true
		}
	})
	for student := range s.students() {
		if original := originalOf(student); original != student && !hasLookalike[student] && !hasLookalike[original] {
			pairs = append(pairs, twinPair{original, student})
		}
	}
	return pairs
}

// countMisses counts the marks of short that long lacks. seen is all zero before and after.
func countMisses(long, short []mark, seen []int32) (misses int) {
	for _, m := range short {
		seen[m]++
	}
	for _, m := range long {
		seen[m] = max(seen[m]-1, 0)
	}
	for _, m := range short {
		misses, seen[m] = misses+int(seen[m]), 0
	}
	return misses
}

// itemLogits returns the logit of each item's success rate, drawn toward 0 where it has few answers.
func itemLogits(marks []mark, items int) []float64 {
	counts, logits := make([][2]int32, items), make([]float64, items)
	for _, m := range marks {
		counts[m.item()][m.outcome()]++
	}
	for item, count := range counts {
		logits[item] = math.Log(float64(count[schema.Correct]+2) / float64(count[schema.Wrong]+2))
	}
	return logits
}

// evidence is how improbable it is, in bits, that another student of the same ability matches so well by chance.
// It counts the items on which both have the same wins and fails. So it is near 0 for two who are nearly always right.
func evidence(long, short []mark, misses int, easiness []float64) (bits float64) {
	ability := abilityOf(short, easiness)
	for rest := short; len(rest) > 0; {
		item := rest[0].item()
		own := marksOn(rest, item)
		if rest = rest[len(own):]; slices.Equal(own, marksOn(long, item)) {
			fails, _ := slices.BinarySearch(own, newMark(item, schema.Correct))
			p := logistic(ability + easiness[item])
			likelihood := log2Choose(len(own), fails) + float64(fails)*math.Log2(1-p) + float64(len(own)-fails)*math.Log2(p)
			bits += min(-likelihood, maxItemBits)
		}
	}
	return bits - log2Choose(len(short), misses)
}

func marksOn(sheet []mark, item int32) []mark {
	first, _ := slices.BinarySearch(sheet, newMark(item, schema.Wrong))
	end, _ := slices.BinarySearch(sheet, newMark(item+1, schema.Wrong))
	return sheet[first:end]
}

// abilityOf takes a few Newton steps in a Rasch model.
func abilityOf(sheet []mark, easiness []float64) (ability float64) {
	for range 6 {
		var gradient, curvature float64
		for _, m := range sheet {
			p := logistic(ability + easiness[m.item()])
			gradient, curvature = gradient+float64(m.outcome())-p, curvature+p*(1-p)
		}
		ability += min(max(gradient/curvature, -1), 1)
	}
	return ability
}

func logistic(logit float64) float64 { return 1 / (1 + math.Exp(-logit)) }

func log2Choose(n, k int) float64 {
	logFactorial := func(n int) float64 {
		value, _ := math.Lgamma(float64(n + 1))
		return value
	}
	return (logFactorial(n) - logFactorial(k) - logFactorial(n-k)) / math.Ln2
}

// discountTwins lets the first to appear of each set of twins stand for them all. So a test student with a twin in
// training is never scored.
func (g *Guarded) discountTwins(pairs []twinPair) {
	if pairs == nil {
		return
	}
	g.Twins = laterTwins(g.Log, pairs)
	var example string
	if names := g.Log.User.IDs.Names(); !g.Log.Anonymous {
		example = ", such as " + usertext.Quote(names[pairs[0].original]) + " and " + usertext.Quote(names[pairs[0].copy])
	}
	action := fmt.Sprintf("the log has %s of twins%s, who gave the same answers to the same items; ", usertext.Count(len(pairs), "pair"), example)
	g.Discount("twins", escaped(action)+"the %s of the later ones are neither scored nor learned from", func(row int) bool {
		_, isLater := g.Twins[g.Log.User.Codes[row]]
		return isLater
	})
}

// DropTwins returns the log with one of each pair of twins, the one whose rows begin first, and the number of students
// dropped. So a test student with a twin in training never stays. The last of its Changes counts their rows.
// They keep their codes, and the log given is not changed.
//
// Twins often lie in different files, so give it the training, validation and test files joined. fileRows then has the
// numbers of their rows in order, and each is lowered by the rows that its file lost.
func DropTwins(log *schema.Log, fileRows ...*int) (without *schema.Log, dropped int) {
	pairs := findTwins(log)
	if pairs == nil {
		return log, 0
	}
	later := laterTwins(log, pairs)
	rows := make([]int32, 0, log.Len())
	for row, student := range log.User.Codes {
		if _, isLater := later[student]; !isLater {
			rows = append(rows, int32(row))
		}
	}
	end, keptBefore := 0, 0
	for _, size := range fileRows {
		end += *size
		keptSoFar, _ := slices.BinarySearch(rows, int32(end))
		*size, keptBefore = keptSoFar-keptBefore, keptSoFar
	}
	without = log.Select(rows)
	without.Changes = append(slices.Clone(log.Changes),
		schema.Change{Rows: log.Len() - len(rows), Reason: "dropped: those of " + usertext.Count(len(pairs), "student") + " with a twin"})
	return without, len(pairs)
}

// laterTwins leads from each twin to the first of their set to appear, who is left out.
func laterTwins(log *schema.Log, pairs []twinPair) map[int32]int32 {
	setOf := map[int32]int32{} // a set is named by one of its students
	for _, pair := range pairs {
		setOf[pair.copy], setOf[pair.original] = pair.original, pair.original
	}
	firstOf, later := map[int32]int32{}, map[int32]int32{}
	for _, student := range log.User.Codes {
		set, isTwin := setOf[student]
		if !isTwin {
			continue
		}
		delete(setOf, student)
		if first, met := firstOf[set]; met {
			later[student] = first
		} else {
			firstOf[set] = student
		}
	}
	return later
}

// DiscountTwins runs the guard against twins alone.
func (g *Guarded) DiscountTwins() { g.discountTwins(findTwins(g.Log)) }
