package schema

import (
	"cmp"
	"slices"
)

// The values of Options.Quiz that name no quiz.
const (
	// NoQuiz leaves each question its bare number.
	NoQuiz = "none"
	// QuizByFile puts its file's name before a question's number, where several files are read.
	QuizByFile = "file"
)

// Quiz is one quiz, or one file of a log that is read with Options.Quizzes.
type Quiz struct {
	// Name is that of its file, with as much of the path as tells it from the others.
	Name      string
	Questions []Question
	// Idle has, by id, the students who are listed without a marked answer. The log may have no row of theirs.
	Idle map[string]Idler
}

// Idler is a student who has no marked answer in a quiz. One who is Absent never began it.
type Idler struct {
	Name   string
	Absent bool
}

// Question is an item as its quiz calls it. Text is set where that is only an id, and the file has the wording too.
type Question struct{ ID, Name, Text string }

// Mark places an answer in a quiz.
type Mark struct {
	// Quiz indexes Log.Quizzes. Attempt is shared by the answers of one row of an export, and is 0 in other files.
	Quiz, Attempt int32
	// Earned and Possible are 0 where the file has only outcomes.
	Earned, Possible float32
	// Unmarked tells an answer that awaits marking from a blank.
	Unmarked bool
}

// QuestionIDs returns the ids of questions by what a person calls them: "week1: Q. 1", or "Q. 1" in a lone quiz.
func (l *Log) QuestionIDs() map[string]string {
	ids := map[string]string{}
	for _, quiz := range l.Quizzes {
		for _, question := range quiz.Questions {
			if question.ID == question.Name {
				continue
			}
			ids[quiz.Name+": "+question.Name] = question.ID
			if len(l.Quizzes) == 1 {
				ids[question.Name] = question.ID
			}
		}
	}
	return ids
}

// concatQuizzes returns the quizzes of each log in turn, and their marks if every log has them.
func concatQuizzes(logs []*Log) (quizzes []Quiz, marks []Mark) {
	for _, log := range logs {
		if log.Marks == nil {
			return nil, nil
		}
		for _, mark := range log.Marks {
			mark.Quiz += int32(len(quizzes))
			marks = append(marks, mark)
		}
		quizzes = append(quizzes, log.Quizzes...)
	}
	return quizzes, marks
}

// Renamed returns a copy of the q-matrix, or nil of nil, in which the items that ids has are replaced.
func (q *QMatrix) Renamed(ids map[string]string) *QMatrix {
	if q == nil || len(ids) == 0 {
		return q
	}
	renamed, names := *q, slices.Clone(q.Items.Names())
	for i, name := range names {
		names[i] = cmp.Or(ids[name], name)
	}
	renamed.Items = VocabularyOf(names)
	return &renamed
}

// Renamed is as that of QMatrix.
func (t *ItemTable) Renamed(ids map[string]string) *ItemTable {
	if t == nil || len(ids) == 0 {
		return t
	}
	renamed := *t
	renamed.Items = slices.Clone(t.Items)
	for i, item := range t.Items {
		renamed.Items[i].ID = cmp.Or(ids[item.ID], item.ID)
	}
	return &renamed
}
