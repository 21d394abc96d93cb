package features

import "slices"

// leastStudents is the number of students from which an item has an effect of its own. With fewer, the model file would
// tell their outcomes, and the effect would hold much of a returning student's own answers.
const leastStudents = 3

// Served returns the encoder that a model keeps. It has none of the folds with which training students were kept from
// their own answers, and so names no student, unless the features have a field of them.
func (e *Encoder) Served() *Encoder {
	if e.Easiness == nil || len(e.Easiness.Items) == 1 {
		return e
	}
	served := new(*e)
	served.Easiness = new(*e.Easiness)
	served.Easiness.Items, served.Easiness.Answers = e.Easiness.Items[easinessFolds:], e.Easiness.Answers[easinessFolds:]
	served.Facts = e.Facts.withoutFolds()
	if !e.Has(User) {
		served.Users, served.anonymous = newVocabulary(nil, nil, false), anonymousUsers{}
	}
	served.layOut()
	return served
}

// studentsOfItems counts, for each of the log's items, the students who answered it in training, up to leastStudents.
func (f *fitter) studentsOfItems() []int8 {
	students, lastUser := make([]int8, f.log.Item.IDs.Len()), make([]int32, f.log.Item.IDs.Len())
	for row := range f.training.Asked() {
		if item, user := f.log.Item.Codes[row], f.log.User.Codes[row]; students[item] == 0 || students[item] < leastStudents && lastUser[item] != user {
			students[item], lastUser[item] = students[item]+1, user
		}
	}
	return students
}

// hideThinItems leaves the items of too few students with the easiness of their skills.
func (f *fitter) hideThinItems() {
	easiness := f.Easiness
	easiness.Answers[easinessFolds] = slices.Clone(easiness.Answers[easinessFolds]) // it was ItemAnswers
	for code, students := range f.studentsOfItems() {
		if students > 0 && students < leastStudents {
			for table, item := 0, f.rows.items[code]; table <= easinessFolds; table++ {
				easiness.Items[table][item], easiness.Answers[table][item] = 0, 0
			}
		}
	}
}

// withoutFolds returns a copy in which each response has its one effect. That of nil is nil.
func (f *Facts) withoutFolds() *Facts {
	if f == nil {
		return nil
	}
	served := &Facts{Durations: f.Durations}
	for _, column := range f.After {
		copied := *column
		copied.Responses = slices.Clone(column.Responses)
		for i := range copied.Responses {
			copied.Responses[i].WithoutFold = nil
		}
		served.After = append(served.After, &copied)
	}
	return served
}
