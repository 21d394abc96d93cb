package guard

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"mastery/data/schema"
	"mastery/internal/base/random"
	"mastery/internal/base/usertext"
)

const (
	sideSample = 200_000
	// tellingAUC is far above what an honest column reaches alone. Two must also beat each of them by jointGain.
	tellingAUC, jointGain = 0.9, 0.05
	// leastOfEach is how many right and how many wrong answers it takes to judge a column.
	leastOfEach = 20
	numberBins  = 64
	// Pairs are tried among the first pairedColumns, on a sample that shrinks as they grow.
	pairedColumns, pairBudget, leastPairSample = 50, 1_000_000, 2000
)

// side is a column as the checks see it.
type side struct {
	name string
	// bin and coarse part the rows by their value, into many bins and into few.
	bin, coarse func(row int32) int32
	// numbers is nil for a discrete column.
	numbers []float32
	auc     float64
}

// moveTellingColumns makes facts of the side columns that give the outcome away, so that they tell of earlier answers
// only. They are judged on some rows, and some whole histories.
func (g *Guarded) moveTellingColumns(h histories) {
	judged := g.Log.Len()
	if !g.options.AfterHistory && g.options.TestRows < judged {
		judged -= g.options.TestRows
	}
	rows := spread(nil, judged, sideSample)
	var sides, honest []side
	for _, column := range h.Discrete {
		code := func(row int32) int32 { return column.Codes[row] }
		sides = append(sides, side{name: column.Name, bin: code, coarse: code})
	}
	for _, column := range h.Continuous {
		value := func(row int32) float32 { return column.Values[row] }
		sides = append(sides, side{
			name: column.Name, numbers: column.Values,
			bin: quantileBins(value, rows, numberBins), coarse: quantileBins(value, rows, numberBins/8),
		})
	}
	for _, s := range sides {
		if caveat := h.Hints.Caveats[s.name]; caveat != "" {
			g.settleTaskColumn(s.name, caveat)
			continue
		}
		s.auc = heldOutAUC(h.Log, rows, s.bin)
		if cause := s.fault(h, rows); cause != "" {
			g.move(s.name, cause)
		} else {
			honest = append(honest, s)
		}
	}
	g.moveTellingPairs(honest[:min(len(honest), pairedColumns)], rows)
}

// fault says how a column gives the outcome away without the help of another, if it does.
func (s side) fault(h histories, rows []int32) string {
	const asIf = ", as if it were known only after the answer"
	if isNamedAfterAnswer(h.Log, s.name) || isNamedDuration(s.name) && !s.isInterval(rows) {
		return "is known only after the answer"
	}
	item := func(row int32) int32 { return h.Item.Codes[row] }
	if s.follows(item, rows) { // as an author's difficulty does
		return ""
	}
	if s.auc >= tellingAUC {
		return fmt.Sprintf("nearly determines the outcome (AUC %.2f alone)%s", s.auc, asIf)
	}
	if auc := heldOutAUC(h.Log, rows, together(s.bin, item)); isTelling(auc, s.auc) && isTelling(auc, heldOutAUC(h.Log, rows, item)) {
		return fmt.Sprintf("nearly determines the outcome together with the item (AUC %.2f)%s", auc, asIf)
	}
	if auc := s.changeAUC(h); auc >= tellingAUC {
		return fmt.Sprintf("nearly determines the outcome by its change from the row before (AUC %.2f), as a total that "+
			"includes the answer would", auc)
	}
	return ""
}

// isInterval tells the seconds since a card's last review, which often have a duration's name, by their size.
func (s side) isInterval(rows []int32) bool {
	const hour = 3600
	if s.numbers == nil || !strings.HasSuffix(usertext.Key(s.name), "elapsedseconds") {
		return false
	}
	long := 0
	for _, row := range rows {
		if s.numbers[row] > hour {
			long++
		}
	}
	return long > len(rows)/10
}

// follows reports whether rows with one key always have one value, in a log where most keys come again.
func (s side) follows(key func(row int32) int32, rows []int32) bool {
	values := map[int32]int32{}
	for _, row := range rows {
		if value, met := values[key(row)]; met && value != s.bin(row) {
			return false
		}
		values[key(row)] = s.bin(row)
	}
	return 2*len(values) < len(rows)
}

func isTelling(together, alone float64) bool { return together >= max(tellingAUC, alone+jointGain) }

func together(a, b func(row int32) int32) func(row int32) [2]int32 {
	return func(row int32) [2]int32 { return [2]int32{a(row), b(row)} }
}

// changeAUC scores whether a number rose, stayed or fell since the student's previous row.
func (s side) changeAUC(h histories) float64 {
	if s.numbers == nil {
		return 0
	}
	changes, later := map[int32]int{}, []int32{}
	for i := 1; i < min(len(h.rows), sideSample/10); i++ {
		if before, row := h.rows[i-1], h.rows[i]; h.byStudent(before, row) == 0 {
			changes[row], later = cmp.Compare(s.numbers[row], s.numbers[before]), append(later, row)
		}
	}
	return heldOutAUC(h.Log, later, func(row int32) int { return changes[row] })
}

// moveTellingPairs moves both of two columns that give the outcome away together, since either may be the later one.
func (g *Guarded) moveTellingPairs(sides []side, rows []int32) {
	pairs := len(sides) * (len(sides) - 1) / 2
	rows = spread(rows, 0, max(pairBudget/max(pairs, 20), leastPairSample))
	for i, a := range sides {
		for _, b := range sides[i+1:] {
			if auc := jointAUC(g.Log, rows, a, b); isTelling(auc, max(a.auc, b.auc)) {
				const cause = "nearly determines the outcome together with %s (AUC %.2f)"
				g.move(a.name, fmt.Sprintf(cause, usertext.Quote(b.name), auc))
				g.move(b.name, fmt.Sprintf(cause, usertext.Quote(a.name), auc))
			}
		}
	}
}

// jointAUC is the best of a grid of two columns' values and, for numbers, their difference and their ratio.
func jointAUC(log *schema.Log, rows []int32, a, b side) float64 {
	auc := heldOutAUC(log, rows, together(a.coarse, b.coarse))
	if a.numbers == nil || b.numbers == nil {
		return auc
	}
	for _, combined := range []func(row int32) float32{
		func(row int32) float32 { return a.numbers[row] - b.numbers[row] },
		func(row int32) float32 { return a.numbers[row] / b.numbers[row] },
	} {
		auc = max(auc, heldOutAUC(log, rows, quantileBins(combined, rows, numberBins)))
	}
	return auc
}

// quantileBins bins numbers. Each edge has a bin of its own, so that a common value such as 0 stands apart.
func quantileBins(value func(row int32) float32, rows []int32, most int) func(row int32) int32 {
	var edges []float32
	for _, row := range spread(rows, 0, 100*numberBins) {
		if !math.IsNaN(float64(value(row))) {
			edges = append(edges, value(row))
		}
	}
	slices.Sort(edges)
	bins := min(most, len(edges)/leastOfEach)
	for i := range bins {
		edges[i] = edges[i*len(edges)/bins]
	}
	edges = slices.Compact(edges[:bins])
	return func(row int32) int32 {
		if math.IsNaN(float64(value(row))) {
			return -1
		}
		at, isEdge := slices.BinarySearch(edges, value(row))
		if isEdge {
			return int32(2*at + 1)
		}
		return int32(2 * at)
	}
}

// heldOutAUC learns each bin's success rate on half of the rows, and scores it on the other half,
// so that a column of unique values earns nothing. It returns 0 if there are too few rows.
func heldOutAUC[Bin comparable](log *schema.Log, rows []int32, bin func(row int32) Bin) float64 {
	type tally [2]float64 // by outcome
	learnt := map[Bin]tally{}
	var overall tally
	var held []int32
	for _, row := range rows {
		if outcome := log.Outcome[row]; outcome == schema.Unanswered {
			continue
		} else if random.Scramble(uint64(row))&1 == 0 {
			key := bin(row)
			t := learnt[key]
			t[outcome]++
			learnt[key] = t
			overall[outcome]++
		} else {
			held = append(held, row)
		}
	}
	prior := (overall[schema.Correct] + 1) / (overall[schema.Correct] + overall[schema.Wrong] + 2)
	byRate := map[float64]tally{}
	for _, row := range held {
		seen := learnt[bin(row)]
		rate := (seen[schema.Correct] + prior) / (seen[schema.Correct] + seen[schema.Wrong] + 1)
		t := byRate[rate]
		t[log.Outcome[row]]++
		byRate[rate] = t
	}
	var wrong, correct, ordered float64
	for _, rate := range slices.Sorted(maps.Keys(byRate)) {
		t := byRate[rate]
		ordered += t[schema.Correct] * (wrong + t[schema.Wrong]/2)
		wrong, correct = wrong+t[schema.Wrong], correct+t[schema.Correct]
	}
	if min(wrong, correct) < leastOfEach {
		return 0
	}
	return ordered / (wrong * correct)
}
