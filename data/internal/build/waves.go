package build

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"mastery/data/internal/header"
	"mastery/data/internal/parse"
	"mastery/internal/base/usertext"
)

// waveKeys are the names of a column that says in which round of a study an answer was given.
const waveKeys = "wave waveid waveno wavenumber studywave timepoint occasion measurementoccasion welle messzeitpunkt"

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

// findWave lets a column of waves order the answers of a table that has no times, and no order of its format's.
func (t *Table) findWave() {
	isOrdered := t.Columns.Time != header.Absent || t.Rewrite != nil // a format's reader knows its own order
	if isOrdered || t.Options.TimeColumn != "" || t.decided.NoWaves {
		return
	}
	isWave := func(cell []byte) bool { _, ok := parseWave(cell); return ok }
	if column := t.First(waveKeys); column != header.Absent && t.Holds(column, isWave) {
		t.wave = column
		t.Role("order", t.Names[column]+" (the earliest first, and then as in the file)")
	}
}

func (t *Table) addWave(cell []byte) error {
	rank, ok := parseWave(cell)
	if !ok {
		return fmt.Errorf("the wave %s has no known place among the others; number the waves, "+
			"or keep the file's order with --time-column none", usertext.Quote(cell))
	}
	t.Log.Rank = append(t.Log.Rank, rank)
	return nil
}

// noteUnusedOrders names the columns that might order the answers, though the first rows give no cause for a warning.
func (t *Table) noteUnusedOrders() {
	found := t.unusedColumns(func(column int) bool {
		isNamed := t.HasWord(column, header.OrderWords+" "+waveKeys+" time date") && !t.IsSideOrFact(column)
		return isNamed && !t.HasWord(column, "birth taken spent elapsed response reaction") &&
			!t.LooksLikeTimes(column) && !t.looksLikeOrder(column)
	})
	if found != nil {
		t.Role("not used", usertext.List(t.NamesOf(found))+" (a student's answers are taken in the file's order)")
	}
}
