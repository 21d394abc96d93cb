// Package scores turns cells into outcomes, and tells partial credit from codes for no response.
package scores

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"mastery/data/internal/parse"
	"mastery/data/internal/table"
	"mastery/data/schema"
	"mastery/internal/base/usertext"
)

// outcomeWords has the usual words for outcomes. rareOutcomeWords has others, and TRUE and FALSE as spreadsheets write
// them in other languages.
var (
	outcomeWords     = wordsFor("true t correct right yes y pass", "false f incorrect wrong no n fail")
	rareOutcomeWords = wordsFor(
		"passed success ✓ ✔ wahr richtig vrai verdadero verdadeiro vero waar sant sand sann tosi prawda pravda igaz "+
			"истина doğru",
		"failed failure ✗ ✘ falsch faux falso onwaar falskt falsk usann epätosi fałsz nepravda hamis ложь yanlış yanliş")
)

func wordsFor(correct, wrong string) map[string]schema.Outcome {
	words := map[string]schema.Outcome{}
	for _, word := range strings.Fields(correct + " " + wrong) {
		words[word] = Of(slices.Contains(strings.Fields(correct), word))
	}
	return words
}

// errScore says that a cell is a number, but neither 1 nor 0.
var errScore = errors.New("is not an outcome, 1 or 0; if it is partial credit, give each question's maximum in a " +
	`column max_score or a heading such as "Q1 /2", or, if all have one maximum, give the lowest score that counts ` +
	"as correct with --pass-mark")

// Outcome reads 1, 0, a word such as "correct", or a blank, and reports whether the cell was one of those.
func Outcome(cell []byte) (schema.Outcome, bool) {
	outcome, _, err := Mark(cell, 0)
	return outcome, err == nil
}

// IsOutcome reports whether a cell is an outcome or a blank.
func IsOutcome(cell []byte) bool {
	_, ok := Outcome(cell)
	return ok
}

// IsScore reports whether a cell is an outcome, a blank or any number.
func IsScore(cell []byte) bool {
	_, _, err := Mark(cell, 1)
	return err == nil
}

// Mark reads a cell's outcome and its score, which is NaN for a word or a blank. With a pass mark other than 0,
// any number has an outcome.
func Mark(cell []byte, passMark float64) (schema.Outcome, float64, error) {
	score, ok := 0.0, len(cell) == 1 && cell[0]-'0' <= 9
	if ok {
		score = float64(cell[0] - '0')
	} else if outcome, isWord := parseOutcomeWord(cell); isWord {
		return outcome, math.NaN(), nil
	} else {
		score, ok = parseScore(cell, passMark)
	}
	if !ok {
		if outcome, isWord := rareOutcomeWords[strings.ToLower(string(cell))]; isWord {
			return outcome, math.NaN(), nil
		}
	}
	switch {
	case !ok && table.CheckText(cell) != nil:
		return 0, 0, table.ErrNotUTF8
	case !ok:
		return 0, 0, fmt.Errorf("%s is not an outcome; write 1 or 0, true or false, correct or incorrect, "+
			"or list what marks a right answer in --correct-values and what marks none in --no-response, "+
			"or name another column with --correct-column", usertext.Quote(cell))
	case passMark != 0:
		return Of(score >= passMark), score, nil
	case score == 0 || score == 1:
		return schema.Outcome(score), score, nil
	}
	return schema.Unanswered, score, errScore
}

func parseOutcomeWord(cell []byte) (schema.Outcome, bool) {
	var lower [len("incorrect")]byte
	if missing := parse.IsMissing(cell); missing || len(cell) > len(lower) {
		return schema.Unanswered, missing
	}
	for i, c := range cell {
		lower[i] = c | ' '
	}
	outcome, ok := outcomeWords[string(lower[:len(cell)])]
	return outcome, ok
}

// parseScore reads a number or a percentage. 50% is 50 beside a pass mark above 1, and otherwise 0.5.
func parseScore(cell []byte, passMark float64) (float64, bool) {
	number, percent := bytes.CutSuffix(cell, []byte("%"))
	if !percent {
		return parse.Number(cell)
	}
	score, ok := parse.Number(bytes.TrimSpace(number))
	if passMark <= 1 {
		score /= 100
	}
	return score, ok
}

// Of returns Correct or Wrong.
func Of(correct bool) schema.Outcome {
	if correct {
		return schema.Correct
	}
	return schema.Wrong
}

// IsListed reports whether a cell is one of the values of a flag, in any case or spelling of a number.
func IsListed(cell []byte, values []string) bool {
	number, isNumber := parse.Number(cell)
	return slices.ContainsFunc(values, func(value string) bool {
		if isNumber {
			other, ok := parse.Number([]byte(value))
			return ok && other == number
		}
		return strings.EqualFold(value, string(cell))
	})
}

// Grader turns the cells of a log into outcomes. It keeps the scores that it meets, since only
// all of them together tell partial credit from codes.
type Grader struct {
	passMark float64
	// Correct and NoResponse are the values of --correct-values and --no-response.
	Correct, NoResponse []string
	// plain is set if no option changes what 1 and 0 mean.
	plain bool
	Where table.Locator
	// Column is the name of the one being read, in a wide table.
	Column string
	// Maximum and Key say where the maximum of the marks and the right answers were found, if they were.
	Maximum, Key string
	// HasUnmarked is set once a cell has said that its answer awaits marking.
	HasUnmarked bool

	// scores has the first distinct scores, and every one that may be a code.
	scores []sightedScore
	// highest is the highest score that cannot be a code.
	highest float64
	// wrong has the first distinct cells that are not among Correct.
	wrong []string
}

type sightedScore struct {
	score  float64
	column string
	table.Sighting
}

// refuse returns an error that opens with the score's place and text.
func (s sightedScore) refuse(format string, args ...any) error {
	reason := fmt.Errorf(format, args...)
	if s.column == "" {
		return s.Errorf("%s %w", usertext.Quote(s.Text), reason)
	}
	return s.Errorf("under %s, %s %w (--ignore-columns leaves out a column that is no item)",
		usertext.Quote(s.column), usertext.Quote(s.Text), reason)
}

const mostScoresKept = 12

// NewGrader returns a grader with the options' pass mark and lists of values.
func NewGrader(o schema.Options) Grader {
	return Grader{
		passMark: o.PassMark, Correct: o.CorrectValues, NoResponse: o.NoResponse,
		plain: o.PassMark == 0 && len(o.CorrectValues)+len(o.NoResponse) == 0,
	}
}

// Grade returns a cell's outcome. A number that is none passes for now, and is refused by Check.
func (g *Grader) Grade(cell []byte) (schema.Outcome, error) {
	switch {
	case g.plain && len(cell) == 1 && cell[0]-'0' <= 1:
		return schema.Outcome(cell[0] - '0'), nil
	case len(g.NoResponse) > 0 && IsListed(cell, g.NoResponse):
		return schema.Unanswered, nil
	case len(g.Correct) > 0:
		return g.gradeByList(cell), nil
	}
	outcome, score, err := Mark(cell, g.passMark)
	if err != nil && !errors.Is(err, errScore) {
		return g.gradeText(cell, err)
	}
	if !math.IsNaN(score) && (err != nil || g.passMark != 0) {
		g.keep(score, cell)
	}
	return outcome, nil
}

func (g *Grader) gradeByList(cell []byte) schema.Outcome {
	switch {
	case IsListed(cell, g.Correct):
		return schema.Correct
	case parse.IsMissing(cell):
		return schema.Unanswered
	case len(g.wrong) < mostScoresKept && !slices.Contains(g.wrong, string(cell)):
		g.wrong = append(g.wrong, string(cell))
	}
	return schema.Wrong
}

func (g *Grader) keep(score float64, cell []byte) {
	code := CodeCeiling(score) > 0
	if !code {
		g.highest = max(g.highest, score)
	}
	if (code || len(g.scores) < mostScoresKept || score == 0) && !g.has(score) {
		g.scores = append(g.scores, sightedScore{score, g.Column, g.Where.Sight(cell)})
	}
}

// CodeCeiling returns 0 unless surveys use a number for "omitted", "not reached" or the like. Otherwise it
// returns the highest real score beside which that number stands out as such a code.
func CodeCeiling(score float64) float64 {
	switch score {
	case 7, 8, 9:
		return 3
	case 66, 77, 88, 96, 97, 98, 99:
		return 20
	case 777, 888, 997, 998, 999, 9997, 9998, 9999, -1, -7, -8, -9, -66, -77, -88, -97, -98, -99, -999, -9999:
		return 100
	}
	return 0
}

// codes returns the scores that look like codes for no response.
func (g *Grader) codes(hasZero bool) (codes []sightedScore) {
	isPenalty := func(s sightedScore) bool { return s.score < 0 && CodeCeiling(s.score) == 0 }
	penalties := slices.ContainsFunc(g.scores, isPenalty)
	for _, s := range g.scores {
		switch ceiling := CodeCeiling(s.score); {
		case ceiling == 0, g.highest > ceiling, g.highest == 0, s.score < 0 && penalties:
		case !hasZero && g.highest != 2 && s.score >= -1 && s.score < 100: // a scale of its own, unless it is 1 and 2
		case s.score > 0 && g.passMark > g.highest: // only such scores pass
		default:
			codes = append(codes, s)
		}
	}
	return codes
}

// Check returns an error, with the remedy that fits all the scores, if some are no outcomes or look like codes.
func (g *Grader) Check(outcomes []schema.Outcome) error {
	if len(g.scores) == 0 {
		return nil
	}
	first, hasZero := g.scores[0], g.has(0)
	var values []string
	if g.passMark == 0 {
		hasZero = slices.Contains(outcomes, schema.Wrong)
		if hasZero {
			values = append(values, "0")
		}
		if slices.Contains(outcomes, schema.Correct) {
			values, g.highest = append(values, "1"), max(g.highest, 1)
		}
	}
	codes := g.codes(hasZero)
	if len(codes) > 0 && !slices.Contains(g.NoResponse, parse.None) {
		return g.codesError(codes)
	} else if g.passMark != 0 {
		return nil
	}
	whole := true
	for _, s := range g.scores {
		values, whole = append(values, s.Text), whole && s.score == math.Trunc(s.score)
	}
	if len(values) == 2 && whole {
		return first.refuse("is not an outcome, 1 or 0; the outcomes are coded %s and %s, "+
			"so name the one for a right answer with --correct-values", values[0], values[1])
	}
	if whole && !hasZero && len(values) > 2 && g.highest <= 5 {
		return first.refuse("%w; if it is the option chosen, mark the answers first", errScore)
	}
	return first.refuse("%w", errScore)
}

func (g *Grader) codesError(codes []sightedScore) error {
	list := slices.Clone(g.NoResponse)
	for _, code := range codes {
		list = append(list, strconv.FormatFloat(code.score, 'f', -1, 64))
	}
	return codes[0].refuse("looks like a code for no response, not a score; leave such answers out with --no-response=%s, "+
		"or give --no-response none if it is a score", strings.Join(list, ","))
}

func (g *Grader) has(score float64) bool {
	for i := range g.scores {
		if g.scores[i].score == score {
			return true
		}
	}
	return false
}

// HasScores reports whether any cell was a number that needs a pass mark, or was compared with one.
func (g *Grader) HasScores() bool { return len(g.scores) > 0 || g.Maximum != "" }

// Doubts returns warnings about options that may have made wrong outcomes. isFirstLog is false where the options come
// from an earlier log, since a later one may well have outcomes of one kind only.
func (g *Grader) Doubts(outcomes []schema.Outcome, isFirstLog bool) (doubts []string) {
	if len(g.wrong) > 1 {
		doubts = append(doubts, usertext.List(g.wrong)+" all count as wrong; list any that mean no answer in --no-response")
	}
	differ := len(g.scores)+len(g.wrong) > 1
	if differ && isFirstLog && slices.Contains(outcomes, schema.Correct) != slices.Contains(outcomes, schema.Wrong) {
		doubts = append(doubts, "its scores differ, but all come out the same way; check --pass-mark or --correct-values")
	}
	return doubts
}

// Cell returns an outcome for a format to write into a row. No pass mark changes it.
func Cell(correct bool) []byte {
	if correct {
		return correctCell
	}
	return wrongCell
}

var correctCell, wrongCell = []byte("true"), []byte("false")
