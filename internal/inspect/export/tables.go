package export

import (
	"fmt"
	"math"
	"slices"

	"mastery/internal/features"
	"mastery/internal/model"
	"mastery/internal/model/learn"
)

// table is all that a model knows of each trained item, skill or student.
type table struct {
	of features.Kind
	// noun is in the names of files and arrays.
	noun    string
	ids     []string
	columns []column
}

type column struct {
	name string
	at   func(id features.ID) float32
}

func (t *table) add(name string, at func(features.ID) float32) {
	t.columns = append(t.columns, column{name, at})
}

// The columns that are not the predictor's parameters.
const (
	answersColumn    = "answers"
	newStudentColumn = "p_new_student"
	easinessColumn   = "easiness"
)

// newTables always returns three, so that an export leaves no table of an earlier one behind.
func newTables(m *model.Model) (tables []*table, notes []string) {
	tables = []*table{itemTable(m), skillTable(m), {of: features.User, noun: "student", ids: m.Encoder.Users.TrainedNames()}}
	parameters := m.Predictor.Tables()
	for _, t := range tables {
		derived := len(t.columns)
		for _, p := range parameters {
			if p.Of == t.of {
				t.addParameters(p)
			}
		}
		switch {
		case len(t.columns) == 0:
			t.ids = nil
			notes = append(notes, "this model has no parameters for students, so their table is empty: "+
				"it knows a student only by their answers, which mastery predict takes")
		case len(t.columns) == derived:
			notes = append(notes, fmt.Sprintf("this model has no parameters for each %s; %s gives its prediction for each",
				t.noun, newStudentColumn))
		}
	}
	return tables, notes
}

func (t *table) addParameters(p learn.Table) {
	for place, name := range p.Columns {
		t.add(name, func(id features.ID) float32 { return p.Values[int(id)*len(p.Columns)+place] })
	}
}

// listed returns the trained ids. A model of no answers has none, and lists those of its item table.
func listed(v *features.Vocabulary) []string {
	if v.Trained == 0 {
		return slices.Clone(v.Names)
	}
	return v.TrainedNames()
}

func itemTable(m *model.Model) *table {
	e := m.Encoder
	t := &table{of: features.Item, noun: "item", ids: listed(e.Items)}
	answers := func(item features.ID) float32 { return float32(e.ItemAnswers[item]) }
	if e.Items.Trained == 0 {
		answers = func(features.ID) float32 { return 0 }
	}
	questions, p := make([]features.Question, len(t.ids)), make([]float32, len(t.ids))
	for item := range features.ID(len(questions)) {
		questions[item] = e.Question(model.UnknownUser, item, math.NaN())
	}
	m.Predictor.Predict(m.NewUnknownUser(), questions, p)
	t.add(answersColumn, answers)
	t.add(newStudentColumn, func(item features.ID) float32 { return p[item] })
	if e.Easiness != nil {
		t.add(easinessColumn, func(item features.ID) float32 { return e.EasinessOf(item, e.SkillsOf(item)) })
	}
	return t
}

func skillTable(m *model.Model) *table {
	e := m.Encoder
	t := &table{of: features.Skill, noun: "skill", ids: listed(e.Skills)}
	newcomer, items := m.NewUnknownUser(), model.ItemsBySkill(e)
	t.add(newStudentColumn, func(skill features.ID) float32 { return chanceOn(m, newcomer, skill, items[skill]) })
	if e.Easiness != nil {
		t.add(easinessColumn, e.SkillEasiness)
	}
	return t
}

// chanceOn is a newcomer's mean probability of a correct answer to the first few of a skill's items.
func chanceOn(m *model.Model, newcomer *learn.Student, skill features.ID, items []features.ID) (mean float32) {
	const mostItems = 8
	var questions []features.Question
	for _, item := range items[:min(len(items), mostItems)] {
		questions = append(questions, m.Encoder.Question(model.UnknownUser, item, math.NaN()))
	}
	if questions == nil {
		questions = []features.Question{{User: model.UnknownUser, Item: -1, Skills: []features.ID{skill}, Time: math.NaN()}}
	}
	p := make([]float32, len(questions))
	m.Predictor.Predict(newcomer, questions, p)
	for _, value := range p {
		mean += value
	}
	return mean / float32(len(p))
}
