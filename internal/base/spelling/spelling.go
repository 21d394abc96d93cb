// Package spelling says when two texts are one id. The readers, the models, the ledger and the server all ask it.
package spelling

import (
	"bytes"
	"cmp"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// Rule returns the key of an id, which is the same for all its spellings. A key is for comparing, and is never shown.
type Rule func(id string) string

// Key is the Rule of students and items. It ignores stray spaces, how accents are stored, and an e-mail address's case.
func Key(id string) string {
	id = tidy(id)
	if isAddress(id) {
		return fold(id)
	}
	return id
}

// AppendKey appends the Key of a cell, and allocates nothing for the usual one.
func AppendKey(buffer, cell []byte) []byte {
	if isTidyASCII(cell) && bytes.IndexByte(cell, '@') < 0 {
		return append(buffer, cell...)
	}
	return append(buffer, Key(string(cell))...)
}

// SkillKey is the Rule of skills. It also ignores case, unless the skill is a code such as aB3x.
func SkillKey(name string) string {
	name = tidy(name)
	if folded := fold(name); folded != name && !isOpaque(name) {
		return folded
	}
	return name
}

// invisible drops the marks of no width that come with pasted text. The joiners, which some scripts need, stay.
var invisible = strings.NewReplacer("\u00ad", "", "\u200b", "", "\u200e", "", "\u200f", "", "\u202a", "", "\u202b", "",
	"\u202c", "", "\u2060", "", "\ufeff", "")

// tidy returns the text in NFC, with one ordinary space between its words and none around them.
func tidy(text string) string {
	if isTidyASCII(text) {
		return text
	}
	words := strings.Fields(invisible.Replace(text))
	return cmp.Or(norm.NFC.String(strings.Join(words, " ")), text)
}

func isTidyASCII[T string | []byte](text T) bool {
	for i := range len(text) {
		c := text[i]
		if c < ' ' || c >= utf8.RuneSelf || c == ' ' && (i == 0 || i == len(text)-1 || text[i-1] == ' ') {
			return false
		}
	}
	return true
}

func fold(text string) string {
	if isTidyASCII(text) {
		return strings.ToLower(text)
	}
	return norm.NFC.String(cases.Fold().String(text))
}

func isAddress(id string) bool {
	_, domain, _ := strings.Cut(id, "@")
	return strings.Contains(domain, ".") && !strings.Contains(id, " ")
}

var (
	oneToken = regexp.MustCompile(`^[\w+/=-]+$`)
	// unlikeWords matches a digit between letters, or a capital after one or two letters that are too few for a word.
	unlikeWords = regexp.MustCompile(`[A-Za-z][0-9]+[A-Za-z]|(^|[^a-z])[a-z][A-Z]`)
)

// isOpaque reports whether a name looks like a generated code, in which case matters.
func isOpaque(name string) bool { return oneToken.MatchString(name) && unlikeWords.MatchString(name) }

// Places returns, by key, the place of the first name that has that key and is not spelled as it. Names that are their
// own keys are left out, so that the usual list of ids costs no memory.
func (key Rule) Places(names []string) map[string]int {
	places := map[string]int{}
	for place, name := range names {
		if own := key(name); own != name {
			if _, taken := places[own]; !taken {
				places[own] = place
			}
		}
	}
	return places
}

// Groups returns the spellings of each id that has several among some distinct names, all in the names' order.
func (key Rule) Groups(names []string) (groups [][]string) {
	unusual := key.Places(names)
	if len(unusual) == 0 {
		return nil
	}
	var keys []string
	spellings := map[string][]string{}
	for _, name := range names {
		own := key(name)
		if _, ok := unusual[own]; !ok {
			continue
		}
		spellings[own] = append(spellings[own], name)
		if len(spellings[own]) == 2 {
			keys = append(keys, own)
		}
	}
	for _, own := range keys {
		groups = append(groups, spellings[own])
	}
	return groups
}

// Merge returns what each of the names that is another's id becomes: the first spelling that is stored, or else the
// first of all. Spellings that are stored stay as they are. isStored may be nil.
func (key Rule) Merge(names []string, isStored func(name string) bool) map[string]string {
	merged := map[string]string{}
	for _, group := range key.Groups(names) {
		var stored, others []string
		for _, name := range group {
			if isStored != nil && isStored(name) {
				stored = append(stored, name)
			} else {
				others = append(others, name)
			}
		}
		chosen := append(stored, others...)[0]
		for _, name := range others {
			if name != chosen {
				merged[name] = chosen
			}
		}
	}
	return merged
}

// Difference says in a few words how two spellings of an id differ, which a reader may not be able to see.
func Difference(a, b string) string {
	switch {
	case tidy(a) != tidy(b):
		return "capitals"
	case norm.NFC.String(a) == norm.NFC.String(b):
		return "how an accent is stored"
	}
	return "spaces or invisible marks"
}
