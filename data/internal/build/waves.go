package build

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mastery/data/internal/header"
	"mastery/data/internal/parse"
	"mastery/internal/base/usertext"
)

// These name a column that says in which round of a study an answer was given. The vague ones need cells such as T1.
const (
	vagueWaveKeys = "time test phase stage session measurement assessment administration"
	waveKeys      = "wave waveid waveno wavenumber studywave timepoint occasion measurementoccasion welle messzeitpunkt"
)

var (
	// numberedWave matches T1, w2 and "Wave 3".
	numberedWave = regexp.MustCompile(`^(?:t|w|wave|time|timepoint|welle|mzp)[ _-]?(\d{1,9})$`)
	namedWaves   = map[string]int64{
		"baseline": 0, "pre": 0, "pretest": 0, "mid": 1, "midtest": 1, "post": 2, "posttest": 2, "followup": 3, "delayed": 3,
	}
)

// parseWave returns a number that puts waves in their order. A blank comes before them all.
func parseWave(cell []byte) (rank int64, ok bool) {
	if rank, ok = parse.Whole(cell); ok {
		return rank, true
	}
	if parse.IsMissing(cell) {
		return math.MinInt32, true
	}
	if parts := numberedWave.FindStringSubmatch(strings.ToLower(string(cell))); parts != nil {
		rank, err := strconv.ParseInt(parts[1], 10, 64)
		return rank, err == nil
	}
	rank, ok = namedWaves[usertext.Key(string(cell))]
	return rank, ok
}

// isNamedWave reports whether a cell says by itself that it is a wave, as a bare number does not.
func isNamedWave(cell []byte) bool {
	_, isNumber := parse.Whole(cell)
	_, ok := parseWave(cell)
	return ok && !isNumber
}

// FindWave returns the column of waves that is to order the answers of a file without times, or header.Absent.
// It passes over the columns that are taken.
func (b *Builder) FindWave(h *header.Header, taken []int) int {
	if b.Options.TimeColumn != "" || b.decided.NoWaves {
		return header.Absent
	}
	isWave := func(cell []byte) bool { _, ok := parseWave(cell); return ok }
	found := h.All(waveKeys)
	for _, column := range h.All(vagueWaveKeys) {
		if h.Holds(column, isNamedWave) {
			found = append(found, column)
		}
	}
	found = slices.DeleteFunc(found, func(column int) bool { return slices.Contains(taken, column) })
	switch {
	case len(found) == 0:
	case h.Holds(found[0], isWave):
		b.Role("order", h.Names[found[0]]+" (the earliest first, and then as in the file)")
		return found[0]
	case !h.Sampled(found[0], parse.IsMissing):
		b.Warn("the waves under %s have no known order, so the file's is kept; number them, "+
			"or confirm with --time-column none", usertext.Quote(h.Names[found[0]]))
	}
	return header.Absent
}

// AddWave appends the wave of an answer.
func (b *Builder) AddWave(cell []byte) error {
	rank, ok := parseWave(cell)
	if !ok {
		return fmt.Errorf("the wave %s has no known place among the others; number the waves, "+
			"or keep the file's order with --time-column none", usertext.Quote(cell))
	}
	b.Log.Rank = append(b.Log.Rank, rank)
	return nil
}
