package quiz

import (
	"slices"
	"strings"
	"unicode"

	"mastery/data/internal/build"
	"mastery/data/internal/header"
	"mastery/internal/base/usertext"
)

// A form asks who is answering as it asks anything else, in its owner's language and words.
var (
	surnameWords = strings.Fields("surname lastname last family nom famille apellido apellidos nachname familienname " +
		"cognome sobrenome apelido achternaam nazwisko efternamn etternavn efternavn příjmení фамилия прізвище soyad " +
		"soyadı soyadınız cognom cognoms sukunimi 姓")
	nameWords = strings.Fields("name names firstname fullname forename studentname yourname prénom prenom prénoms nombre " +
		"nombres vorname vor nome naam voornaam imię imie namn förnamn navn fornavn jméno имя ім фио ad adı adınız nama " +
		"nimi etunimi họ tên الاسم 名 氏名 名前 お名前 姓名 이름 성명")
	addressWords = strings.Fields("email mail courriel correo emailadresse mailadresse mailadres почта メールアドレス")
	groupWords   = strings.Fields("id number class group section period classe klasse clase curso grupo turma klas")
	// joiningWords may stand beside those, as in "What is your full name?". Any other word makes it another question.
	joiningWords = strings.Fields("what is your please enter write type first given full and student students pupil s e " +
		"address quel est ton votre et de du l élève complet adresse cuál es tu su y del completo completos alumno alumna " +
		"paterno materno primer segundo middle estudiante " +
		"dirección electrónico dein ihr und vollständiger qual o seu do aluno il tuo je jouw en i och og a и " +
		"ваше ваша я ve lengkap và")
)

// hasOnly reports whether a title has one of some words, and no others but joining ones.
func hasOnly(title string, words []string) (found bool) {
	for word := range strings.FieldsFuncSeq(strings.ToLower(title), func(r rune) bool { return !unicode.IsLetter(r) }) {
		if slices.Contains(words, word) {
			found = true
		} else if !slices.Contains(joiningWords, word) {
			return false
		}
	}
	return found
}

// asking returns the filled columns whose titles ask for what some words name.
func asking(h *header.Header, words []string) (columns []int) {
	for column, title := range h.Names {
		if !h.Ignored[column] && hasOnly(title, words) && h.Holds(column, func([]byte) bool { return true }) {
			columns = append(columns, column)
		}
	}
	return columns
}

// AskedName returns the columns that together hold what a respondent is called, with the surname last.
func AskedName(h *header.Header) []int {
	all, surnames := asking(h, slices.Concat(nameWords, surnameWords)), asking(h, surnameWords)
	return append(slices.DeleteFunc(all, func(column int) bool { return slices.Contains(surnames, column) }), surnames...)
}

// AskedStudent returns the columns that tell a form's respondents apart: an address, an id, or else their names.
// The header must ignore the questions that have marks.
func AskedStudent(h *header.Header) []int {
	addresses := asking(h, addressWords)
	return Either(h.FirstFilled("username"), addresses[:min(len(addresses), 1)],
		h.FirstFilled(header.Student.Tiers[0]+" id studentnumber studentidnumber matrikelnummer matrícula"), AskedName(h))
}

// AsksWho reports whether a title asks for a name, an address or a class, and so tests nothing.
func AsksWho(title string) bool {
	return hasOnly(title, slices.Concat(nameWords, surnameWords, addressWords, groupWords))
}

// Without returns a header that ignores the answers to some questions.
func Without(h *header.Header, questions []Question) *header.Header {
	rest := *h
	rest.Ignored = slices.Clone(h.Ignored)
	for _, question := range questions {
		rest.Ignored[question.First] = true
	}
	return &rest
}

// WarnOfStudents says so if a form has no column of students, or if one student has two answers to a question of who
// they are, which shows namesakes.
func WarnOfStudents(t *build.Table, q Quiz) {
	ids := q.Students
	if t.Options.UserColumn != "" {
		column, _ := t.Find(header.Student, t.Options.UserColumn) // an error comes again
		ids = slices.DeleteFunc([]int{column}, func(column int) bool { return column == header.Absent })
	} else if len(ids) == 0 {
		t.Warn("no column is known to name the students, so each response is taken for another's; " +
			"name one with --user-column")
	}
	if !slices.ContainsFunc(ids, func(id int) bool { return slices.Contains(AskedName(t.Header), id) }) {
		return
	}
	words := strings.Join(slices.Concat(nameWords, surnameWords, groupWords), " ")
	isOfQuestion := func(column int) bool { // as its marks and its feedback are
		return slices.ContainsFunc(q.Questions, func(q Question) bool { return column >= q.First && column <= q.Last+1 })
	}
	for column, title := range t.Names {
		countsResponses := t.Keys[column] == "id"
		if t.Ignored[column] || countsResponses || !t.HasWord(column, words) || isOfQuestion(column) {
			continue
		}
		given := map[string]string{}
		for _, row := range t.Rows.Sample {
			var id []string
			for _, part := range ids {
				id = append(id, row.Cell(part))
			}
			who, answer := strings.Join(id, " "), usertext.Key(row.Cell(column))
			if given[who] != "" && answer != "" && given[who] != answer {
				t.Warn("%s is taken for one student, but has two answers under %s; if they are two, tell them apart "+
					"in the file, or name another column with --user-column", usertext.Quote(who), usertext.Quote(title))
				return
			}
			given[who] = answer
		}
	}
}
