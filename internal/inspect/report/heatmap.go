package report

import (
	"fmt"
	"math"
	"slices"

	"mastery/internal/base/usertext"
	"mastery/internal/features"
	"mastery/internal/features/timeline"
	"mastery/internal/model"
	"mastery/internal/tutor"
)

// A heat map has at most heatRows of the weakest skills, and draws a whole history in heatColumns steps.
const heatRows, heatColumns = 150, 50

// studentPart is one student's mastery of each skill, the weakest first: now, and as it came about.
type studentPart struct {
	Student, Summary string
	// Columns has the number of answers given, on those columns that are labelled.
	Columns []string
	Rows    []heatRow
	// All is set if Rows cannot hold every skill.
	All *table
}

type heatRow struct {
	Name    string
	Now     float64
	Answers int
	Cells   []heatCell
	skill   features.ID
	// right and wrong count the answers since the last column.
	right, wrong int
}

type heatCell struct {
	Mastery float64
	Mark    string
}

func newStudentPart(r *Run, labels *labeller, s *student, moment float64) *studentPart {
	p := &studentPart{Student: titled("Student", s.label), Summary: s.summary()}
	for _, own := range s.skills[:min(len(s.skills), heatRows)] {
		p.Rows = append(p.Rows, heatRow{Name: labels.skillTitle(own.skill), Now: own.mastery, Answers: own.Answers, skill: own.skill})
	}
	p.replay(r.Model, historiesOf(r.log, []int32{s.code}, moment), s.Answers)
	if len(s.skills) > heatRows {
		p.All = &table{
			Caption: fmt.Sprintf("The picture has the %d weakest skills. This table has them all.", heatRows),
			Filter:  "Find the student's skills", Columns: columns("Skill", "#Mastery now", "#Answers", "#Were correct"),
		}
		for _, own := range s.skills {
			p.All.add(labels.skillTitle(own.skill), percent(own.mastery), count(own.Answers), percent(own.Observed()))
		}
	}
	return p
}

func (s *student) summary() string {
	if s.Answers == 0 {
		return "no answer so far"
	}
	summary := fmt.Sprintf("%s, %s correct, on %s", usertext.Count(s.Answers, "answer"), percent(s.Observed()), usertext.Count(len(s.skills), "skill"))
	if days := (s.last - s.first) / day; days >= 1 {
		summary += ", over " + usertext.Count(int(math.Round(days)), "day")
	}
	return summary
}

// replay fills the cells from the view of one student, who gave that many answers.
func (p *studentPart) replay(m *model.Model, view *timeline.View, answers int) {
	var state *tutor.Student
	given, stride := 0, (answers+heatColumns-1)/heatColumns
	addColumn := func(turn features.Turn) {
		label := ""
		if len(p.Columns)%10 == 0 {
			label = count(given)
		}
		p.Columns = append(p.Columns, label)
		for i := range p.Rows {
			p.Rows[i].addCell(state.MasteryOf(p.Rows[i].skill, turn.Time))
		}
	}
	due := stride
	for group := range m.Encoder.Bind(view.Log()).Groups(view) {
		if group.First {
			state = tutor.New(m).StudentOf("", group)
			addColumn(group.Turns[0])
		}
		state.ObserveIDs(group.Observed...)
		for _, answer := range group.Observed {
			p.mark(answer)
		}
		if given += len(group.Observed); len(group.Observed) > 0 && (given >= due || given == answers) {
			addColumn(group.Turns[0])
			due = given + stride
		}
	}
}

func (p *studentPart) mark(answer features.Answer) {
	for i := range p.Rows {
		switch row := &p.Rows[i]; {
		case !slices.Contains(answer.Skills, row.skill):
		case answer.Correct:
			row.right++
		default:
			row.wrong++
		}
	}
}

func (r *heatRow) addCell(mastery float32) {
	cell := heatCell{Mastery: float64(mastery)}
	switch {
	case r.right > 0 && r.wrong > 0:
		cell.Mark = "±"
	case r.right > 0:
		cell.Mark = "✓"
	case r.wrong > 0:
		cell.Mark = "×"
	}
	r.Cells, r.right, r.wrong = append(r.Cells, cell), 0, 0
}
