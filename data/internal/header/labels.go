package header

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"mastery/data/internal/parse"
	"mastery/data/internal/table"
	"mastery/internal/base/usertext"
)

// The kinds of row that a label or its place shows to be no data.
const (
	Repeat   table.Remark = "the header again"
	Blanks   table.Remark = "a row of blanks"
	Units    table.Remark = "a row of units or descriptions"
	Totals   table.Remark = "a row of totals"
	Averages table.Remark = "a row of averages"
	Figures  table.Remark = "a row of statistics"
	Maxima   table.Remark = "a row of maximum marks"
	Key      table.Remark = "the key"
)

// label is what a table calls a row that is no student and no item.
type label struct {
	kind table.Remark
	// isSure is false for a word that may also name a student, an item or a skill, as Max and mean do.
	isSure bool
}

var labels = func() map[string]label {
	all := map[string]label{}
	for meaning, keys := range map[label]string{
		{Totals, true}: "total totals grandtotal subtotal classtotal columntotal totalscore totalcorrect totalmarks " +
			"totalpoints totalitems numbercorrect gesamt totaal totale",
		{Totals, false}: "sum summe somme suma count n all overall rows records rowcount recordcount totalrows totalrecords",
		{Averages, true}: "classaverage classmean overallaverage groupaverage averagescore meanscore itemmean " +
			"percentcorrect percentright percent percentage successrate",
		{Averages, false}: "average averages avg mean mittelwert durchschnitt moyenne promedio media gemiddelde",
		{Figures, true}:   "stdev stddev",
		{Figures, false}:  "median mode min minimum lowest highest sd std standarddeviation pvalue difficulty facility",
		{Maxima, true}: "maxpoints maxscore maxmark maxmarks maximumpoints maximumscore maximummark maximummarks outof " +
			"pointspossible possiblepoints markspossible possiblemarks marksavailable pointsavailable fullmarks " +
			"totalpossible pointvalue barème",
		{Maxima, false}: "max maximum possible points marks",
	} {
		for key := range strings.FieldsSeq(keys) {
			all[key] = meaning
		}
	}
	return all
}()

// labelOf returns what a cell would mean as the label of a row. It is quick for the ids that most cells are.
func labelOf(cell []byte) (label, bool) {
	var buffer [24]byte
	key := buffer[:0]
	for _, c := range cell {
		switch {
		case c-'0' <= 9, len(key) >= len(buffer):
			return label{}, false
		case c >= 0x80:
			key = append(key, c)
		case (c|' ')-'a' < 26:
			key = append(key, c|' ')
		case c == '%':
			key = append(key, "percent"...)
		}
	}
	meaning, ok := labels[string(key)]
	return meaning, ok
}

// sumOf returns the kind of sum that a cell names beyond doubt, as "Total" does in a column of items, or else "".
func sumOf(cell []byte) table.Remark {
	if meaning, ok := labelOf(cell); ok && meaning.isSure {
		return meaning.kind
	}
	if len(cell) > len("total") && bytes.Contains(cell, []byte("otal")) && partTotal.Match(cell) {
		return Totals
	}
	return ""
}

// partTotal matches the sum of a part of a test, such as "Section A total" or "Subtotal 2".
var partTotal = regexp.MustCompile(`(?i)^(?:(?:section|part|paper)[ _]?\w{1,3}[ _-]+(?:sub)?total|` +
	`(?:sub)?total[ _:(-]+(?:section|part|paper)[ _]?\w{1,3}\)?|subtotal[ _]?\w{1,3})$`)

// AmongStudents returns the kind of row that a cell labels in a column of students, or "" if it may be a name.
func AmongStudents(cell []byte) table.Remark {
	meaning, _ := labelOf(cell)
	if parse.IsAnyOf(cell, "max", "min", "marks", "n", "sd", "all", "mode", "media") {
		return ""
	}
	return meaning.kind
}

var keyLabel = regexp.MustCompile(`(?i)^[\W_]*(?:(?:answers?|master|scoring)?[ _-]?key(?:[ _-]+\(?\w\)?|\d)?|answers?|` +
	`(?:correct|right|model)[ _-]?(?:answer|option|response)s?|solutions?|lösung|schlüssel|corrigé|clave|gabarito)[\W_]*$`)

// HasMaxima reports whether a row is labelled as the maximum marks.
func HasMaxima(row table.Row) bool {
	meaning, _ := labelOf([]byte(row.Cell(max(firstFilled(row.Cells), 0))))
	return meaning.kind == Maxima
}

// countSchemeRows returns how many of the first rows end with a key or with maximum marks that stand above a header.
// Such a row is as wide as the header, and would be taken for it.
func countSchemeRows(sample []table.Row) (rows int) {
	isHeading := func(cell string) bool {
		return slices.Contains(strings.Fields(Student.AllKeys()+" id name firstname surname lastname"), usertext.Key(cell))
	}
	for i, row := range sample[:min(len(sample), 6)] {
		if slices.ContainsFunc(row.Cells[:min(len(row.Cells), 6)], isHeading) {
			return rows
		}
		if HasMaxima(row) || IsKeyLabel(row.Cell(max(firstFilled(row.Cells), 0))) {
			rows = i + 1
		}
	}
	return 0
}

// IsKeyLabel reports whether a cell calls its row the right answers.
func IsKeyLabel(cell string) bool {
	isLikely := len(cell) >= 3 && len(cell) <= 30 && strings.ContainsAny(cell, "KkSsCcGg")
	return isLikely && keyLabel.MatchString(cell)
}
