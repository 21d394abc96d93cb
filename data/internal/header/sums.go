package header

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"mastery/data/internal/parse"
	"mastery/data/internal/scores"
	"mastery/internal/base/usertext"
)

// mostSummed bounds the columns among which sums are sought.
const mostSummed = 1000

var (
	numberAndLetter = regexp.MustCompile(`\d+[a-z]?\b`)
	sumName         = regexp.MustCompile(`(?i)(?:^|[\W_])(?:(?:sub|grand ?)?total|summe|gesamt)(?:[\W_\d]|$)`)
)

// summand is the sample of a column of marks.
type summand struct {
	column int
	// name is without its maximum, and shape without its numbers too: that of Q1, Q2 and Q2b is "q".
	name, shape string
	marks       []float64
	// possible is 0 unless the heading has it.
	total, possible float64
}

func (h *Header) summandOf(column int) *summand {
	name, possible, _ := scores.PerhapsOutOf(h.Names[column])
	shape := usertext.Key(numberAndLetter.ReplaceAllString(strings.ToLower(name), ""))
	s := &summand{column: column, name: name, shape: shape, possible: possible}
	for _, row := range h.Rows.Sample {
		marks, ok := parse.Number([]byte(row.Cell(column)))
		if !ok {
			marks, _, _ = scores.Fraction([]byte(row.Cell(column)))
		}
		if math.IsNaN(marks) {
			marks = 0
		}
		s.marks, s.total = append(s.marks, marks), s.total+marks
	}
	return s
}

// Sums returns those of some columns that are, in every row of the sample, the sum of some of the others.
// A column that is called a total is one too, unless most are.
func (h *Header) Sums(columns []int) (sums []int) {
	if len(columns) > mostSummed {
		return nil
	}
	var all []*summand
	for _, column := range columns {
		all = append(all, h.summandOf(column))
	}
	// The smallest go first, so that a run may step over the subtotals within it.
	bySize := slices.SortedStableFunc(slices.Values(all), func(a, b *summand) int { return cmp.Compare(a.total, b.total) })
	isNamed := func(s *summand) bool { return len(s.name) <= 30 && sumName.MatchString(s.name) }
	goesByName := 2*len(slices.DeleteFunc(slices.Clone(all), isNamed)) > len(all)
	for _, s := range bySize {
		if slices.Max(append(s.marks, 0)) <= 1 {
			continue
		}
		others := slices.DeleteFunc(slices.Clone(all), func(other *summand) bool { return other.column == s.column })
		if goesByName && isNamed(s) || s.addsRun(others) || s.addsRun(s.namesakes(others)) || s.addsSome(others) {
			all, sums = others, append(sums, s.column)
		}
	}
	slices.Sort(sums)
	return sums
}

// namesakes returns the columns whose names start as this one's does, as alg1 and alg2 do beside alg_score.
func (s *summand) namesakes(others []*summand) []*summand {
	return slices.DeleteFunc(slices.Clone(others), func(other *summand) bool {
		return len(other.shape) < 2 || !strings.Contains(s.shape, other.shape)
	})
}

// addsRun reports whether the column is the sum of two or more neighbours among the others.
func (s *summand) addsRun(others []*summand) bool {
	if len(s.marks) < 3 || slices.Max(s.marks) == slices.Min(s.marks) {
		return false
	}
	for first := range others {
		total := others[first].total
		for last := first + 1; last < len(others) && total <= s.total+0.5; last++ {
			total += others[last].total
			if math.Abs(total-s.total) < 0.5 && s.adds(others[first:last+1]) {
				return true
			}
		}
	}
	return false
}

// addsSome reports whether the column is the sum of any of those that are named otherwise, as a topic's subtotal is
// of questions all over a test. The more there are to choose from, the more rows it takes to rule out chance.
func (s *summand) addsSome(others []*summand) bool {
	const spareRows, mostTries, rounding = 8, 5000, 0.05
	parts := slices.DeleteFunc(slices.Clone(others), func(other *summand) bool {
		return other.shape == s.shape || other.total <= 0 || other.total >= s.total
	})
	if len(s.marks) < len(parts)/2+spareRows || slices.Max(s.marks) == slices.Min(s.marks) {
		return false
	}
	tries := 0
	var search func(taken, left []*summand, rest []float64) bool
	search = func(taken, left []*summand, rest []float64) bool {
		tries++
		if tries > mostTries || slices.Min(rest) < -rounding {
			return false
		}
		if slices.Max(rest) <= rounding {
			return s.adds(taken)
		}
		spare := floats.ScaleTo(make([]float64, len(rest)), -1, rest)
		for _, part := range left {
			floats.Add(spare, part.marks)
		}
		for i, part := range left {
			if slices.Min(spare) < -rounding { // those that are left cannot make up the rest
				break
			}
			floats.Sub(spare, part.marks)
			less := floats.SubTo(make([]float64, len(rest)), rest, part.marks)
			if search(append(taken, part), left[i+1:], less) {
				return true
			}
		}
		return false
	}
	return search(nil, parts, s.marks)
}

// adds reports whether the column is the sum of the parts, and not by chance.
func (s *summand) adds(parts []*summand) bool {
	// rounding allows for marks such as 0.33, and fewestTelling rows rule out chance where the names do not.
	const rounding, fewestTelling = 0.0051, 15
	often := map[float64]int{}
	for row, marks := range s.marks {
		rest := marks
		for _, part := range parts {
			rest -= part.marks[row]
		}
		if math.Abs(rest) > rounding*float64(len(parts)+1) {
			return false
		}
		often[marks]++
	}
	commonest := 0
	for _, rows := range often {
		commonest = max(commonest, rows)
	}
	isMarked := func(part *summand) bool { return part.total != 0 }
	if first := slices.IndexFunc(parts, isMarked); first < 0 || !slices.ContainsFunc(parts[first+1:], isMarked) {
		return false
	}
	possible, areAlike, isUnlike := 0.0, true, true
	for _, part := range parts {
		possible += part.possible
		areAlike = areAlike && part.shape == parts[0].shape
		isUnlike = isUnlike && (part.shape != s.shape || s.isParentOf(part))
	}
	maximaAddUp := possible > 0 && math.Abs(possible-s.possible) < 0.1 && len(s.marks)-commonest >= fewestTelling/3
	return isUnlike && (areAlike || maximaAddUp) || len(s.marks)-commonest >= fewestTelling
}

// isParentOf reports whether the names are as Q1 and Q1b, or 2 and 2.1.
func (s *summand) isParentOf(part *summand) bool {
	rest, ok := strings.CutPrefix(part.name, s.name)
	return ok && rest != "" && !parse.IsDigits(rest[:1])
}
