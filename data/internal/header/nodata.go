package header

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"

	"mastery/data/internal/parse"
	"mastery/data/internal/scores"
	"mastery/data/internal/table"
	"mastery/data/schema"
	"mastery/internal/base/usertext"
)

// Passed is a row that is no data.
type Passed struct {
	Kind table.Remark
	table.Row
}

// passer tells the rows that are no data from the rest, and counts them. All copies of a Header share one.
type passer struct {
	// sampled has those that were taken out of the sample.
	sampled []Passed
	counts  []schema.Change
	// units has the rows under the header that describe its columns. They come again where files were joined.
	units [][]string
	// columns is worked out only once a row has a label.
	columns func() []usualColumn
	// item is the column of items if those have ids such as Q1, among which Total can only be a sum.
	item int
	// lastSummary is set while the row before was one of totals or the like.
	lastSummary bool
}

// usualColumn is what a column is like in the rows of data. A code is an id with a digit, or an address.
type usualColumn struct{ isDistinct, isFilled, hasCodes, hasOutcomes bool }

// Pass counts a row that is no data.
func (h *Header) Pass(kind table.Remark) {
	p, reason := h.passer, "dropped: "+string(kind)
	at := slices.IndexFunc(p.counts, func(c schema.Change) bool { return c.Reason == reason })
	if at < 0 {
		at, p.counts = len(p.counts), append(p.counts, schema.Change{Reason: reason})
	}
	p.counts[at].Rows++
}

// Passes returns the counts of the rows that were no data.
func (h *Header) Passes() []schema.Change { return h.passer.counts }

// PassedRows returns the rows that were taken out of the sample.
func (h *Header) PassedRows() []Passed { return h.passer.sampled }

// PassSampled takes out of the sample each row for which kindOf returns a kind, so that no column is judged by it.
func (h *Header) PassSampled(kindOf func(table.Row) table.Remark) {
	var kept []table.Row
	for _, row := range h.Rows.Sample {
		if kind := kindOf(row); kind != "" {
			h.Pass(kind)
			h.passer.sampled = append(h.passer.sampled, Passed{kind, row})
		} else {
			kept = append(kept, row)
		}
	}
	h.Rows.Sample = kept
}

// cleanSample passes over the rows of the sample that are no data.
func (h *Header) cleanSample() {
	p := &passer{item: Absent}
	h.passer = p
	h.PassSampled(func(row table.Row) table.Remark { return h.remarkOf(row.Cells) })
	for len(p.units) < len(h.Rows.Sample)-1 && h.isUnits(h.Rows.Sample[len(p.units)], h.Rows.Sample[len(p.units)+1:]) {
		p.units = append(p.units, h.Rows.Sample[len(p.units)].Cells)
	}
	if p.units != nil {
		h.PassSampled(func(row table.Row) table.Remark { return h.remarkOf(row.Cells) })
	}
	sample := h.Rows.Sample
	p.columns = sync.OnceValue(func() []usualColumn { return h.plainRows(sample).usualColumns() })
	isCodeOrSum := func(cell []byte) bool { return isCode(cell) || sumOf(cell) != "" }
	if item := h.First(Item.Tiers[0]); item != Absent && h.Holds(item, isCodeOrSum) {
		p.item = item
	}
	h.PassSampled(func(row table.Row) table.Remark { return h.summaryOf(row.Cells) })
}

func (h *Header) usualColumns() (columns []usualColumn) {
	for column := range min(len(h.Names), judgedColumns) {
		columns = append(columns, usualColumn{
			isDistinct: h.Distinct(column), isFilled: h.Sampled(column, parse.IsFilled),
			hasCodes: h.Holds(column, isCode), hasOutcomes: h.Holds(column, scores.IsOutcome),
		})
	}
	return columns
}

// judgedColumns is how many of a row's first cells are compared with those of other rows.
const judgedColumns = 200

func isCode(cell []byte) bool { return bytes.ContainsAny(cell, "0123456789@") }

// plainRows returns a header whose sample is those of the rows that start with no label.
func (h *Header) plainRows(rows []table.Row) *Header {
	plain := slices.DeleteFunc(slices.Clone(rows), func(row table.Row) bool {
		first := row.Cell(max(firstFilled(row.Cells), 0))
		_, isLabel := labelOf([]byte(first))
		return isLabel || IsKeyLabel(first)
	})
	return &Header{Names: h.Names, Keys: h.Keys, Rows: &table.Rows{Sample: plain}}
}

func firstFilled(cells []string) int {
	return slices.IndexFunc(cells, func(cell string) bool { return cell != "" })
}

// kindOf returns what a row is if it is no data, or else "".
func (h *Header) kindOf(cells []string) table.Remark {
	if kind := h.remarkOf(cells); kind != "" {
		return kind
	}
	return h.summaryOf(cells)
}

// mayBeNoData is a quick test that few rows of data pass.
func (h *Header) mayBeNoData(cells [][]byte) bool {
	if item := h.passer.item; item != Absent && item < len(cells) && h.IsSumOfItems(cells[item]) {
		return true
	}
	first := slices.IndexFunc(cells, parse.IsFilled)
	return first < 0 || h.MayLabel(cells[first]) || !slices.ContainsFunc(cells[first+1:], parse.IsFilled)
}

// MayLabel reports whether a row that has this cell for an id may be no data, and so needs a closer look.
func (h *Header) MayLabel(cell []byte) bool {
	if parse.IsMissing(cell) || slices.ContainsFunc(h.passer.units, func(units []string) bool {
		return slices.Contains(units, string(cell))
	}) {
		return true
	}
	if isLegend(cell) {
		return true
	}
	if cell[len(cell)-1]-'0' <= 9 {
		return false
	}
	_, isLabel := labelOf(cell)
	return isLabel || table.IsRule(string(cell))
}

var legend = regexp.MustCompile(`(?i)^(?:key|legend): .*=`)

// isLegend reports whether a cell starts to explain the table's codes, as "Key: 1 = right" does.
func isLegend(cell []byte) bool {
	return len(cell) > 7 && (cell[3] == ':' || cell[6] == ':') && legend.Match(cell)
}

// IsSumOfItems reports whether a cell of the column of items names no item, but their total.
func (h *Header) IsSumOfItems(cell []byte) bool { return h.passer.item != Absent && sumOf(cell) != "" }

// remarkOf recognises a rule, a fence, a count of rows or a note.
func (h *Header) remarkOf(cells []string) table.Remark {
	first := firstFilled(cells)
	if first < 0 {
		return ""
	}
	if slices.ContainsFunc(h.passer.units, func(units []string) bool { return slices.Equal(units, cells) }) {
		return Units
	}
	if isLegend([]byte(cells[first])) {
		return table.Note
	}
	if table.IsRule(cells[first]) && h.isDrawn(cells) {
		return table.Rule
	}
	isFilled := func(cell string) bool { return !parse.IsMissing([]byte(cell)) }
	if !slices.ContainsFunc(cells, isFilled) && h.First(Item.Tiers[0]) != Absent {
		return Blanks
	}
	// A separator may have cut the line, as the comma of "1,200 rows" does.
	filled := table.Row{Cells: cells[first:]}.Filled()
	if len(filled) > 1 && len(cells) >= len(h.Names) {
		return ""
	}
	kind := table.RemarkOf(strings.Join(filled, ","))
	if kind == "" {
		kind = table.RemarkOf(strings.Join(filled, " "))
	}
	return kind
}

// isDrawn reports whether a row is all rules, or mostly long ones. A lone dash may be a blank.
func (h *Header) isDrawn(cells []string) bool {
	long, others := 0, 0
	for _, cell := range cells {
		if cell != "" && !table.IsRule(cell) {
			others++
		} else if len(cell) >= 3 {
			long++
		}
	}
	return long > others || others == 0 && len(strings.Join(cells, "")) >= min(len(h.Names)+1, 3)
}

// summaryOf recognises a row of totals, of averages or the like.
func (h *Header) summaryOf(cells []string) table.Remark {
	p := h.passer
	kind := h.labelledKind(cells)
	if p.item != Absent && p.item < len(cells) && kind == "" {
		kind = sumOf([]byte(cells[p.item]))
	}
	p.lastSummary = kind != "" && kind != Maxima
	return kind
}

// labelledKind recognises a row that has a label, then only figures, and is unlike the rows of data.
func (h *Header) labelledKind(cells []string) table.Remark {
	p, first := h.passer, firstFilled(cells)
	if first < 0 || first >= min(len(h.Names), judgedColumns) {
		return ""
	}
	meaning, isLabel := labelOf([]byte(cells[first]))
	if !isLabel {
		return ""
	}
	hasGap, lacksID, hasSum := false, false, false
	for column, usual := range p.columns() {
		cell := table.Row{Cells: cells}.Cell(column)
		if _, isLabel := labelOf([]byte(cell)); !isLabel && !isFigure(cell) {
			return ""
		}
		hasGap = hasGap || cell == "" && usual.isFilled && !usual.hasOutcomes
		isID := h.isOf(Student, column) || h.isOf(Item, column)
		lacksID = lacksID || cell == "" && usual.isFilled && isID
		hasSum = hasSum || !isID && usual.hasOutcomes && !scores.IsOutcome([]byte(cell)) && !isSurveyCode(cell)
	}
	own := p.columns()[first]
	isSummary := own.hasCodes && own.isDistinct || own.isDistinct && p.lastSummary
	switch {
	case h.isOf(Skills, first):
		isSummary = meaning.isSure && hasGap
	case meaning.isSure:
		isSummary = own.hasCodes || hasGap || hasSum || !h.isOf(Item, first)
	case meaning.kind == Totals || meaning.kind == Averages: // which are nobody's name
		isCount := h.isOf(Student, first) && len(p.columns()) > 2 && len(table.Row{Cells: cells}.Filled()) <= 2
		isSummary = isSummary || isCount || lacksID || hasSum && (own.isDistinct || own.hasCodes)
	}
	if !isSummary {
		return ""
	}
	return meaning.kind
}

// isOf reports whether a column has one of a role's usual names.
func (h *Header) isOf(role Usual, column int) bool {
	return slices.Contains(strings.Fields(role.AllKeys()), h.Keys[column])
}

// isFigure accepts a blank, a number, and a cell that starts with one, such as "8 items" or "0.75 (20)".
func isFigure(cell string) bool {
	return parse.IsMissing([]byte(cell)) || cell[0]-'0' <= 9 && !strings.Contains(cell, ":") ||
		scores.IsScore([]byte(cell)) || strings.HasPrefix(cell, "#") || strings.HasPrefix(cell, "=") || cell == "'-"
}

// isSurveyCode reports whether a cell may stand for no response.
func isSurveyCode(cell string) bool {
	number, ok := parse.Number([]byte(cell))
	return ok && scores.CodeCeiling(number) > 0
}

var (
	bracketed = regexp.MustCompile(`(?s)^(?:\(.*\)|\[.*\]|<.*>|\{.*\})$`)
	unitWord  = regexp.MustCompile(`(?i)^(?:(?:u?int|float|(?:var)?char|datetime)\d*(?: ?[(\[].*)?|id|name|text|str|string|` +
		`integer|number|numeric|double|bool|boolean|binary|object|category|date|units?|s|sec|seconds|ms|min|%|` +
		`pts|points|marks|topics?|skills?|standards?|0 ?(?:/|or|-) ?1|1 ?(?:/|or) ?0|y/n|t/f|/ ?[\d.,]+)$`)
)

// isUnits reports whether a row under the header describes the columns, as "(id),(seconds),0/1" does.
func (h *Header) isUnits(row table.Row, below []table.Row) bool {
	if slices.ContainsFunc(row.Cells, parse.IsDigits) {
		return false
	}
	rest := h.plainRows(slices.DeleteFunc(slices.Clone(below), func(other table.Row) bool {
		return slices.Equal(other.Cells, row.Cells)
	}))
	described, unlike, alike := 0, 0, 0
	for column, cell := range row.Cells[:min(len(row.Cells), len(h.Names), judgedColumns)] {
		if parse.IsMissing([]byte(cell)) {
			continue
		}
		isOther := func(other []byte) bool { return string(other) != cell }
		switch key := usertext.Key(cell); {
		case IsKeyLabel(cell):
			return false
		case !rest.Sampled(column, isOther):
			alike++
		case bracketed.MatchString(cell) && !rest.Holds(column, bracketed.Match),
			unitWord.MatchString(cell) && !rest.Holds(column, scores.IsFraction),
			len(h.Keys[column]) > 2 && key != h.Keys[column] &&
				strings.Contains(key, h.Keys[column]) && !isCode([]byte(cell)):
			described++
		case rest.Holds(column, scores.IsScore) && !scores.IsScore([]byte(cell)) && !scores.IsFraction([]byte(cell)),
			rest.Holds(column, isCode) && !isCode([]byte(cell)):
			unlike++
		default:
			alike++
		}
	}
	if alike > 0 {
		return described >= 3*alike && bracketed.MatchString(row.Cell(0))
	}
	hasID := !parse.IsMissing([]byte(row.Cell(0)))
	return described >= 2 || described > 0 && (unlike > 0 || !hasID) || unlike >= 3 && hasID
}
