package header

import "regexp"

var maximumKey = regexp.MustCompile(`^(?:item|question)?(?:` +
	`(?:max|maximum|maximal|full|possible|available|totalpossible|maxpossible)(?:score|points?|pts|marks?|grade|punkte)?` +
	`|(?:score|points?|pts|marks?|grade)(?:max|maximum|possible|available|outof)|outof|bareme|barème|notemax)$`)

// IsMaximumKey reports whether a key, of a column or of a row's label, names the most marks that a question can earn.
func IsMaximumKey(key string) bool { return key != "full" && maximumKey.MatchString(key) }

// Follows reports whether, in the sample, rows that are alike in a column of ids are alike in another column too.
func (h *Header) Follows(column, ids int) bool {
	if ids == Absent {
		return false
	}
	first := map[string]string{}
	for _, row := range h.Rows.Sample {
		if cell, seen := first[row.Cell(ids)]; seen && cell != row.Cell(column) {
			return false
		}
		first[row.Cell(ids)] = row.Cell(column)
	}
	return true
}

// The keys of a column of right answers, and of one of the answers given. Each list has the surest first.
const (
	KeyKeys = "correctanswer rightanswer answerkey correctoption correctchoice correctresponse correctanswerid " +
		"correctoptionid correctchoiceid correctletter keyanswer keyedanswer itemkey expectedanswer trueanswer " +
		"modelanswer key solution expected richtigeantwort lösung bonneréponse respuestacorrecta clave gabarito"
	ChosenKeys = "studentanswer useranswer givenanswer answergiven selectedanswer chosenanswer submittedanswer " +
		"pupilanswer learneranswer candidateanswer " +
		"studentresponse userresponse studentchoice selectedoption chosenoption optionchosen optionselected " +
		"selectedchoice response resp chosen selected selection choice option answer answerid optionid choiceid given " +
		"antwort réponse respuesta resposta"
)

// Varies reports whether the sample has two different cells in a column.
func (h *Header) Varies(column int) bool {
	return !h.Sampled(column, func(cell []byte) bool { return string(cell) == h.FirstCell(column) })
}
