package build

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"mastery/data/schema"
)

// AddQuiz starts the quiz of the file being read, and returns its index. Its name is shortened once all are known.
func (b *Builder) AddQuiz(file string) int32 {
	b.Log.Quizzes = append(b.Log.Quizzes, schema.Quiz{Name: file})
	return int32(len(b.Log.Quizzes) - 1)
}

// markAsQuiz makes a quiz of the rows of the last file, unless its format has.
func (b *Builder) markAsQuiz(file string) {
	if unplaced := b.Log.Len() - len(b.Log.Marks); unplaced > 0 {
		b.Log.Marks = append(b.Log.Marks, slices.Repeat([]schema.Mark{{Quiz: b.AddQuiz(file)}}, unplaced)...)
	}
}

// Stem returns the name of a file without its folder and extension.
func Stem(file string) string { return strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)) }

// nameQuizzes names each quiz by its file, with the folder where files share a name.
func (b *Builder) nameQuizzes() {
	stems, taken := map[string]int{}, map[string]int{}
	for _, quiz := range b.Log.Quizzes {
		stems[Stem(quiz.Name)]++
	}
	for i, quiz := range b.Log.Quizzes {
		name := Stem(quiz.Name)
		if whole, err := filepath.Abs(quiz.Name); err == nil && stems[name] > 1 {
			name = filepath.Base(filepath.Dir(whole)) + "/" + name
		}
		taken[name]++
		if taken[name] > 1 {
			name = fmt.Sprintf("%s (%d)", name, taken[name])
		}
		b.Log.Quizzes[i].Name = name
		for _, question := range quiz.Questions {
			if question.ID != question.Name {
				b.itemNames.note(question.ID, strings.TrimSpace(name+": "+question.Name+" "+question.Text))
			} else {
				b.itemNames.note(question.ID, question.Text)
			}
		}
	}
}
