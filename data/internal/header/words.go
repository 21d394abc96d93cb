package header

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"mastery/data/internal/dates"
	"mastery/data/internal/parse"
)

// nameWord matches a word of a column's name, whether spaces, marks or capitals part them.
var nameWord = regexp.MustCompile(`\p{Lu}?\p{Ll}+|\p{Lu}+|\p{Lo}+`)

// HasWord reports whether a column's name has one of the words, which spaces part, or its plural.
func (h *Header) HasWord(column int, words string) bool {
	if h.words == nil {
		h.words = make([][]string, len(h.Names))
	}
	if h.words[column] == nil {
		h.words[column] = nameWord.FindAllString(h.Names[column], 20)
	}
	for wanted := range strings.FieldsSeq(words) {
		for _, word := range h.words[column] {
			if strings.EqualFold(word, wanted) || strings.EqualFold(strings.TrimSuffix(word, "s"), wanted) {
				return true
			}
		}
	}
	return false
}

// hasPart is HasWord that also finds a longer word at the start of a name that has no breaks, such as skilltag.
func (h *Header) hasPart(column int, words string) bool {
	return h.HasWord(column, words) || slices.ContainsFunc(strings.Fields(words), func(word string) bool {
		return len(word) > 3 && strings.HasPrefix(h.Keys[column], word)
	})
}

// Siblings returns the columns whose names differ from a column's only by a number at the end, itself included.
func (h *Header) Siblings(column int) (found []int) {
	stem := strings.TrimRight(h.Keys[column], "0123456789")
	for other, key := range h.Keys {
		if !h.Ignored[other] && strings.TrimRight(key, "0123456789") == stem {
			found = append(found, other)
		}
	}
	return found
}

// Words in the names of columns that have no usual name.
const (
	StudentWords = "user student learner pupil person respondent participant examinee candidate email login stud idstud"
	ItemWords    = "item question problem exercise task card lexeme word quiz activity aufgabe frage exercice " +
		"ejercicio pregunta"
	SkillWords = "skill subskill kc concept topic tag knowledge competency competence objective standard " +
		"construct attribute kp kompetenz habilidad"
	// SyllabusWords name the parts of a course, which may serve as skills.
	SyllabusWords = "chapter unit module lesson domain subdomain strand substrand subtopic subject theme area category " +
		"subscale dimension lo kapitel thema lernziel chapitre thème compétence notion tema capítulo unidad competencia " +
		"argomento hoofdstuk onderwerp"
	MarkWords = "correct outcome score result mark point recall solved"
	timeWords = "time timestamp date datetime ts at on when epoch unix utc created submitted answered start end " +
		"done zeit datum fecha"
	OrderWords = "order seq sequence position trial log timestamp day week month year term semester session sitting " +
		"round phase period wave occasion"
	// measureWords make a name that of something about the role, as in skill_count or question_type.
	measureWords = "count num n total type level difficulty mastery rate score correct time duration taken spent " +
		"elapsed birth dob opportunity answer"
)

// LooksLikeIDs reports whether a column is named after a role, and holds what could be its ids.
func (h *Header) LooksLikeIDs(column int, words string) bool {
	isFraction := func(cell []byte) bool {
		number, ok := parse.Number(cell)
		return parse.IsMissing(cell) || ok && number >= 0 && number <= 1 && number != math.Trunc(number)
	}
	return h.hasPart(column, words) && !h.IsMeasure(column) && !h.Sampled(column, isFraction)
}

// IsMeasure reports whether a column is named as something about a role, such as skill_count.
func (h *Header) IsMeasure(column int) bool {
	endsName := func(word string) bool { return len(word) > 3 && strings.HasSuffix(h.Keys[column], word) }
	return h.HasWord(column, measureWords) || slices.ContainsFunc(strings.Fields(measureWords), endsName)
}

// LooksLikeTimes reports whether a column's name and sample suggest when the answers were given.
func (h *Header) LooksLikeTimes(column int) bool {
	if h.HasWord(column, "birth birthday birthdate dob duration taken spent elapsed") {
		return false
	}
	switch h.KindOfTimes(column) {
	case dates.Dates:
		return true
	case dates.Hours:
		return h.HasWord(column, timeWords+" hour clock")
	case dates.Numbers:
		dated := h.HasWord(column, "date datum fecha day")
		named := h.hasPart(column, timeWords+" t horodatage") || strings.HasSuffix(h.Keys[column], "time")
		return (dated || named) && h.Sampled(column, func(cell []byte) bool { return dates.IsPlausible(cell, dated) }) &&
			!h.Sampled(column, func(cell []byte) bool { return parse.IsMissing(cell) || string(cell) == "0" })
	}
	return false
}
