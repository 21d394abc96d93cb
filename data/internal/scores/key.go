package scores

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mastery/data/internal/parse"
	"mastery/data/schema"
	"mastery/internal/base/usertext"
)

var (
	// letters matches one option or several, as in "b", "(B)", "AC" and "A, C".
	letters = regexp.MustCompile(`^\(?[a-j](?:[,;+& ]*[a-j])*[.)]?$`)
	// either parts the options of a key that accepts any of them.
	either = regexp.MustCompile(`(?i)\s*\|\s*|\s+or\s+`)
	// eitherLetter is such a key in the form "A/C", which among numbers is a fraction.
	eitherLetter = regexp.MustCompile(`(?i)^[a-j](?:/[a-j])+$`)
)

// IsLetter reports whether a cell is one of the letters that name options.
func IsLetter(cell []byte) bool { return len(cell) == 1 && (cell[0]|' ')-'a' < 10 }

// Option returns the one spelling of an answer: without its case, its spaces, or the zeros after a point.
func Option(cell string) string {
	text := strings.ToLower(usertext.PlainSpaces(cell))
	if number, ok := parse.Decimal([]byte(text)); ok {
		return strconv.FormatFloat(number, 'f', -1, 64)
	}
	switch text {
	case "true", "yes", "false", "no":
		text = text[:1]
	}
	if letters.MatchString(text) {
		text = usertext.Key(text)
	}
	return strings.ToUpper(text)
}

// Matches reports whether an answer is right by a key. Both are cells as the file has them.
func Matches(answer, key string) bool {
	if answer == key {
		return true
	} else if len(answer) == 1 && len(key) == 1 {
		return strings.EqualFold(answer, key)
	}
	accepted := append(either.Split(key, -1), key)
	if eitherLetter.MatchString(key) {
		accepted = strings.Split(key, "/")
	}
	chosen := Option(answer)
	return slices.ContainsFunc(accepted, func(right string) bool {
		right = Option(right)
		// Letters in the order of the alphabet are a set to tick. In any other, they are a sequence to find.
		isSet := letters.MatchString(strings.ToLower(right)) && slices.IsSorted([]byte(right))
		return chosen == right || isSet && string(slices.Sorted(slices.Values([]byte(chosen)))) == right
	})
}

// GradeByKey returns the outcome of the option chosen.
func (g *Grader) GradeByKey(answer []byte, key string) schema.Outcome {
	switch {
	case len(answer) > 0 && Matches(string(answer), key):
		return schema.Correct
	case isNoChoice(answer) || IsListed(answer, g.NoResponse):
		return schema.Unanswered
	}
	return schema.Wrong
}

// isNoChoice recognises a blank, also as scanners write it. "None" is as likely an option.
func isNoChoice(cell []byte) bool {
	return parse.IsMissing(cell) && string(cell) != "None" ||
		parse.IsAnyOf(cell, "_", "blank", "(blank)", "omit", "omitted", "skipped", "no answer", "no response", "absent")
}

// Trial compares a sample of answers with their key, to tell whether the key is theirs.
type Trial struct {
	answers, matches int
	// hasOptions is set by an answer that is no 0 or 1, and keysOptions by such a key.
	hasOptions, keysOptions bool
	// hasWords is set by an answer that is no outcome in any spelling, and keysWords by such a key.
	hasWords, keysWords bool
}

// Add compares an answer with its key.
func (t *Trial) Add(answer, key string) {
	if isNoChoice([]byte(answer)) || key == "" {
		return
	}
	t.answers++
	if Matches(answer, key) {
		t.matches++
	}
	t.hasOptions, t.keysOptions = t.hasOptions || !IsBit([]byte(answer)), t.keysOptions || !IsBit([]byte(key))
	t.hasWords, t.keysWords = t.hasWords || !IsOutcome([]byte(answer)), t.keysWords || !IsOutcome([]byte(key))
}

// IsMarked reports whether the answers are outcomes already: they are only right or wrong, and the key is otherwise.
func (t *Trial) IsMarked() bool {
	return t.answers > 0 && (!t.hasWords && t.keysWords || !t.hasOptions && t.keysOptions)
}

// Fails reports whether so many answers are all wrong that the key must be written another way.
func (t *Trial) Fails() bool { return t.matches == 0 && t.answers >= 10 }

// IsBit reports whether a cell is the number 0 or 1.
func IsBit(cell []byte) bool {
	number, ok := parse.Number(cell)
	return ok && (number == 0 || number == 1)
}
