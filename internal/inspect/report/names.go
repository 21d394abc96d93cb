package report

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"mastery/data"
	"mastery/internal/features"
)

// These are in characters, and bound the page's size. A name may be a question's whole text, but an id must stay searchable.
const longestName, longestID = 200, 1000

// shortName is the length of a name in a row that has several.
const shortName = 64

// clip shortens a name in its middle, since long ids tend to differ at their ends.
func clip(name string, length int) string {
	runes := []rune(strings.ReplaceAll(name, cellSeparator, " "))
	if len(runes) <= length {
		return string(runes)
	}
	tail := length / 4
	return string(runes[:length-tail-1]) + "…" + string(runes[len(runes)-tail:])
}

const beforeID = " (id "

// label puts a name before its id, which stays because names need not differ.
func label(id, name string) string {
	if name == "" {
		return clip(id, longestID)
	}
	return clip(name, longestName) + beforeID + clip(id, longestID) + ")"
}

// withoutID shortens a label for a place with little room.
func withoutID(label string) string {
	name, _, _ := strings.Cut(label, beforeID)
	return name
}

// titled says what a bare number such as 17 is the id of.
func titled(noun, label string) string {
	if label == "" || strings.Trim(label, "0123456789; ") != "" {
		return label
	}
	if strings.Contains(label, ";") {
		noun += "s"
	}
	return noun + " " + label
}

// A labeller gives every id of a page its label.
type labeller struct {
	// encoder is nil on a page without a model.
	encoder *features.Encoder
	names   data.Names
	// unknown has the ids of the log's items and skills that the model lacks.
	unknown map[features.ID]string
	// inQuiz has what people call the numbered questions of the log, by id.
	inQuiz map[string]string
}

func newLabeller(r *Run) *labeller {
	l := &labeller{names: r.Names}
	if r.Model != nil {
		l.encoder = r.Model.Encoder
	}
	if r.log == nil {
		return l
	}
	if r.Model != nil {
		l.unknown = l.encoder.UnknownNames(r.log)
	}
	l.inQuiz = map[string]string{}
	for _, quiz := range r.log.Quizzes {
		for _, q := range quiz.Questions {
			if q.ID != q.Name {
				l.inQuiz[q.ID] = quiz.Name + ": " + q.Name
			}
		}
	}
	return l
}

func (l *labeller) student(id string) string { return label(id, l.names.Students[id]) }

func (l *labeller) item(id string) string {
	name := l.names.Items[id]
	if place := l.inQuiz[id]; place != "" { // it tells questions apart as well as their ids do
		return labelInQuiz(place, name, place)
	}
	if l.encoder == nil {
		return label(id, name)
	}
	if skills := l.encoder.SkillsOf(l.encoder.Items.ID(id)); name == "" && len(skills) == 1 && l.skillID(skills[0]) == id {
		name = l.names.Skills[id] // in a log without items, each skill is one
	}
	return label(id, name)
}

// labelInQuiz puts after a question's number its name, unless that is only its place in a quiz.
func labelInQuiz(number, name, place string) string {
	if name == "" || name == place {
		return clip(number, longestID)
	}
	return clip(number, longestID) + " " + clip(name, longestName)
}

// question labels a question where its quiz goes without saying.
func (l *labeller) question(q *question) string {
	if place := l.inQuiz[q.id]; place != "" {
		return labelInQuiz(q.name, l.names.Items[q.id], place)
	}
	return titled("Item", l.item(q.id))
}

func (l *labeller) questions(questions []*question) (labels []string) {
	for _, q := range questions {
		labels = append(labels, l.question(q))
	}
	return labels
}

// fold returns the words of a name without case, accents or punctuation.
func fold(name string) []string {
	plain := strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return r
	}, norm.NFKD.String(strings.ToLower(name)))
	plain = strings.NewReplacer("ß", "ss", "ø", "o", "ł", "l", "đ", "d", "ı", "i", "æ", "ae", "œ", "oe").Replace(plain)
	return strings.FieldsFunc(plain, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsPunct(r) })
}

// itemsAreSkills reports whether the model has no skills but its items.
func (l *labeller) itemsAreSkills() bool {
	return l.encoder == nil || l.encoder.SkillSource == features.FromItems
}

func (l *labeller) skillID(skill features.ID) string {
	if id, ok := l.unknown[skill]; ok {
		return id
	}
	return l.encoder.SkillName(skill)
}

func (l *labeller) skill(skill features.ID) string {
	id := l.skillID(skill)
	if l.itemsAreSkills() {
		return l.item(id)
	}
	return label(id, l.names.Skills[id])
}

func (l *labeller) skillTitle(skill features.ID) string {
	if l.itemsAreSkills() {
		return titled("Item", l.skill(skill))
	}
	return titled("Skill", l.skill(skill))
}

// skills lists an item's skills, unless it is its own.
func (l *labeller) skills(skills []features.ID) string {
	if l.itemsAreSkills() {
		return ""
	}
	var labels []string
	for _, skill := range skills {
		labels = append(labels, l.skill(skill))
	}
	return strings.Join(labels, "; ")
}
