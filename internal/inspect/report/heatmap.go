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

// studentPart is one student's results, and their mastery of each skill: now, and as it came about.
type studentPart struct {
	ID, Student, Summary string
	// Lines has their results, each under a name.
	Lines [][2]string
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

// newStudentPart makes a student's panel. Without a picture, it lists their skills.
func newStudentPart(r *Run, labels *labeller, book *markBook, s *student, hasPicture bool) *studentPart {
	p := &studentPart{ID: s.anchor, Student: titled("Student", s.label)}
	p.Lines = book.lines(s.code, labels, isTest(r.log) || s.state == nil)
	if s.state == nil {
		return p
	}
	p.Summary = s.summary()
	if hasPicture {
		p.draw(r, labels, s)
	} else if s.skills != nil {
		p.Lines = append(p.Lines, [2]string{"Mastery", firstOf(skillLines(s.skills, labels, longestID), heatRows, "\n")})
	}
	return p
}

// pictureCells is about the number of cells in a student's picture.
func (s *student) pictureCells() int {
	return min(len(s.skills), heatRows) * (min(s.Answers, heatColumns) + 4)
}

// draw fills the picture of a student's mastery over time.
func (p *studentPart) draw(r *Run, labels *labeller, s *student) {
	for _, own := range s.skills[:min(len(s.skills), heatRows)] {
		p.Rows = append(p.Rows, heatRow{Name: labels.skillTitle(own.skill), Now: own.mastery, Answers: own.Answers, skill: own.skill})
	}
	p.replay(r.Model, historiesOf(r.log, []int32{s.code}, r.moment()), s.Answers)
	if len(s.skills) > heatRows {
		p.All = &table{
			Caption: fmt.Sprintf("The picture has the %d weakest skills. This table has them all.", heatRows),
			Filter:  "Find the student's skills", Columns: columns("Skill", "#Mastery now", "#Answers", "#Were correct"),
		}
		for _, own := range s.skills {
			p.All.add(labels.skillTitle(own.skill), percent(own.mastery), count(own.Answers), percent(own.Observed()))
		}
	}
}

func (s *student) summary() string {
	if s.Answers == 0 {
		return "no answer so far"
	}
	summary := fmt.Sprintf("%s, on %s", usertext.Count(s.Answers, "answer"), usertext.Count(len(s.skills), "skill"))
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
