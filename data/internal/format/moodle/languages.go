package moodle

import (
	"mastery/data/internal/header"
	"mastery/data/internal/parse"
)

// Where a column's place does not tell what it is, its name must.
const (
	// accountKeys name the username and the ID number, which stand among fields such as the department.
	accountKeys = "emailaddress username idnumber nomdutilisateur numérodidentification anmeldename idnummer " +
		"matrikelnummer nombredeusuario númerodeid identificaçãodeusuário nomedeutilizador númerodeidentificação " +
		"codiceidentificativo gebruikersnaam nazwaużytkownika numerid логин индивидуальныйномер"
	// rightWords are in the heading of a right answer, and not in that of a response.
	rightWords = "right correcte bonne juste richtige correcta correta certa corretta esatta juiste poprawna " +
		"prawidłowa правильный 正解"
	// questionWords head a question's text.
	questionWords = "question frage pregunta questão pergunta domanda vraag pytanie вопрос 問題"
)

// hasAttempts reports whether the start and the end of attempts stand before the total, as in every language.
func hasAttempts(h *header.Header, total int) bool {
	return total > toState+1 && h.IsText(total-toState, isDate) && h.Holds(total-toStart, isDate) &&
		h.Holds(total-toEnd, isDate) && h.Holds(total-1, isTimeTaken)
}

// isTimeTaken accepts words, as in "5 min 3 s", and so tells the report from a mark book with two dates.
func isTimeTaken(cell []byte) bool {
	_, isNumber := parse.Number(cell)
	return !isNumber
}
