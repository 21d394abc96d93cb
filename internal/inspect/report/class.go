package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"mastery/internal/base/usertext"
	"mastery/internal/features"
	"mastery/internal/features/timeline"
)

const (
	// A student needs help on a skill whose mastery is under helpBelow, after at least fewestForHelp answers.
	helpBelow, fewestForHelp = 0.6, 3
	// A student's row names at most namedSkills, and a skill's row at most namedStudents.
	namedSkills, namedStudents = 4, 40
	// The grid has at most gridSkills and gridCells, in blocks that fit a sheet of paper.
	gridSkills, gridCells, blockSkills = 150, 30_000, 10
)

// class is the teacher's part of the page.
type class struct {
	Scope, GridNote string
	Needs, Skills   *table
	Grid            []gridBlock
	// Details are for the students who have a part of their own.
	Details []*studentPart
	// ids are those of all the students shown, and hasNames is set if any has a name too.
	ids      []string
	hasNames bool
}

// gridBlock is the mastery of some skills, by the students who have met any of them.
type gridBlock struct {
	Title  string
	Skills []string
	Rows   []gridRow
}

type gridRow struct {
	Student string
	// Cells has a nil for a skill that the student has not met.
	Cells []*gridCell
}

type gridCell struct {
	Mastery float64
	Answers int
}

// IsThin reports whether too few answers stand behind the figure to colour it.
func (c *gridCell) IsThin() bool { return c.Answers < fewestForHelp }

// classSkill is one skill across the class.
type classSkill struct {
	id                features.ID
	students, answers int
	masterySum        float64
	needy             []needyStudent
}

type needyStudent struct {
	label   string
	mastery float64
}

// needsHelp goes by the figure as it is shown, so that no 60% is listed as under 60%.
func (s standing) needsHelp() bool {
	return s.Answers >= fewestForHelp && math.Round(100*s.mastery) < 100*helpBelow
}

func (s *student) needs() (needs []standing) {
	for _, skill := range s.skills {
		if skill.needsHelp() {
			needs = append(needs, skill)
		}
	}
	return needs
}

// shortfall sums how far a student is under helpBelow, on the skills where they need help.
func (s *student) shortfall() (sum float64) {
	for _, skill := range s.needs() {
		sum += helpBelow - skill.mastery
	}
	return sum
}

func newClass(r *Run, labels *labeller, wrongKeys map[string]bool) *class {
	moment := r.moment()
	students := followStudents(r, labels, moment)
	c := &class{Scope: classScope(r, len(students), moment)}
	for _, code := range r.examples() {
		s := students[slices.IndexFunc(students, func(s *student) bool { return s.code == code })]
		c.Details = append(c.Details, newStudentPart(r, labels, s, moment))
	}
	for _, s := range students {
		c.ids, c.hasNames = append(c.ids, s.state.Name), c.hasNames || r.Names.Students[s.state.Name] != ""
	}
	slices.SortStableFunc(students, func(a, b *student) int { return cmp.Compare(b.shortfall(), a.shortfall()) })
	skills := classSkills(students)
	c.Needs, c.Skills = needsTable(students, labels, newAdviser(r.Model, wrongKeys, moment)), classSkillTable(skills, labels)
	if most := min(gridSkills, gridCells/len(students)); len(skills) > most {
		c.GridNote = fmt.Sprintf("These are the %d of %s that the most students have met.", most, usertext.Count(len(skills), "skill"))
		skills = skills[:most]
	}
	for block := range slices.Chunk(skills, blockSkills) {
		first := len(c.Grid)*blockSkills + 1
		c.Grid = append(c.Grid, newGridBlock(fmt.Sprintf("Skills %d to %d", first, first+len(block)-1), block, students, labels))
	}
	return c
}

func classScope(r *Run, students int, moment float64) string {
	source := cmp.Or(r.classSource, r.source)
	scope := fmt.Sprintf("The %s of %s", usertext.Count(students, "student"), source)
	if r.chosen != nil {
		scope = fmt.Sprintf("The %s named with --student", usertext.Count(students, "student"))
	} else if students < len(r.students) {
		scope = fmt.Sprintf("%s of the %s of %s (those who answered last)", count(students), usertext.Count(len(r.students), "student"), source)
	}
	switch {
	case math.IsNaN(moment) || r.log.Time == nil:
		scope += ", as they stand after their last answers."
	case timeline.IsDate(moment):
		scope += ", as they stand on " + date(moment) + "."
	case math.IsNaN(r.Moment):
		scope += ", as they stand at the time of the log's last answer."
	default:
		scope += ", as they stand at the time given with --at."
	}
	if r.log.Time != nil && r.Model.Encoder.TracksTime() {
		scope += " The time since they last practised a skill counts too."
	}
	if r.heldOut && r.chosen == nil && r.classSource == "" {
		scope += " For your own class, give its answers with --data."
	}
	return scope
}

func date(seconds float64) string { return time.Unix(int64(seconds), 0).UTC().Format(time.DateOnly) }

func needsTable(students []*student, labels *labeller, adviser *adviser) *table {
	t := &table{
		Title: "Who needs help on what", Filter: "Find students",
		Caption: fmt.Sprintf("The neediest come first. A skill is listed if its mastery is under %s after at least %d answers. The next item is on "+
			"the student's weakest skill, is new to them if possible, and has the chance of success nearest to %s. That chance can be far "+
			"from the mastery, since it also follows the item and the latest run of right or wrong answers.",
			percent(helpBelow), fewestForHelp, percent(targetChance)),
		Columns: columns("Student", "Needs help on", "Give next", "#Chance on it", "#Skills in need", "#Answers", "Last answer"),
	}
	for _, s := range students {
		needs, lines := s.needs(), []string{}
		for _, need := range needs {
			lines = append(lines, fmt.Sprintf("• %s: %s (%s of %s right)", labels.skillTitle(need.skill), percent(need.mastery), count(need.Correct), count(need.Answers)))
		}
		next, chance, last := absent, absent, ""
		if choice, skill, ok := adviser.next(s); ok {
			if next, chance = titled("Item", labels.item(choice.Item)), percent(float64(choice.P)); !labels.itemsAreSkills() {
				next += "\nto practise " + labels.skillTitle(skill)
			}
		}
		if s.Answers > 0 && !math.IsNaN(s.last) && timeline.IsDate(s.last) {
			last = date(s.last)
		}
		t.add(s.label, firstOf(lines, namedSkills, "\n"), next, chance, count(len(needs)), count(s.Answers), last)
	}
	t.dropBlankColumns()
	return t
}

// firstOf joins at most n texts, and counts the rest.
func firstOf(texts []string, n int, separator string) string {
	if len(texts) > n {
		texts = append(texts[:n:n], "and "+count(len(texts)-n)+" more")
	}
	return cmp.Or(strings.Join(texts, separator), absent)
}

// classSkills returns the skills that the most students have met first.
func classSkills(students []*student) (skills []*classSkill) {
	byID := map[features.ID]*classSkill{}
	for _, s := range students {
		for _, own := range s.skills {
			skill := byID[own.skill]
			if skill == nil {
				skill = &classSkill{id: own.skill}
				byID[own.skill], skills = skill, append(skills, skill)
			}
			skill.students, skill.answers, skill.masterySum = skill.students+1, skill.answers+own.Answers, skill.masterySum+own.mastery
			if own.needsHelp() {
				skill.needy = append(skill.needy, needyStudent{s.label, own.mastery})
			}
		}
	}
	slices.SortFunc(skills, func(a, b *classSkill) int {
		return cmp.Or(cmp.Compare(b.students, a.students), cmp.Compare(b.answers, a.answers), cmp.Compare(a.id, b.id))
	})
	return skills
}

func classSkillTable(skills []*classSkill, labels *labeller) *table {
	t := &table{
		Title: "What to teach again", Filter: "Find skills of the class", Caption: "The skills on which the most students need help come first.",
		Columns: columns("Skill", "#Need help", "#Have met it", "#Mean mastery", "#Answers", "Who needs help, weakest first"),
	}
	for _, skill := range slices.SortedStableFunc(slices.Values(skills), func(a, b *classSkill) int { return len(b.needy) - len(a.needy) }) {
		slices.SortStableFunc(skill.needy, func(a, b needyStudent) int { return cmp.Compare(a.mastery, b.mastery) })
		var who []string
		for _, s := range skill.needy {
			who = append(who, s.label)
		}
		t.add(labels.skillTitle(skill.id), count(len(who)), count(skill.students), percent(skill.masterySum/float64(skill.students)),
			count(skill.answers), firstOf(who, namedStudents, "; "))
	}
	return t
}

func newGridBlock(title string, skills []*classSkill, students []*student, labels *labeller) gridBlock {
	block := gridBlock{Title: title}
	for _, skill := range skills {
		block.Skills = append(block.Skills, labels.skillTitle(skill.id))
	}
	for _, s := range students {
		cells, hasMet := make([]*gridCell, len(skills)), false
		for _, own := range s.skills {
			if i := slices.IndexFunc(skills, func(skill *classSkill) bool { return skill.id == own.skill }); i >= 0 {
				cells[i], hasMet = &gridCell{own.mastery, own.Answers}, true
			}
		}
		if hasMet {
			block.Rows = append(block.Rows, gridRow{s.label, cells})
		}
	}
	return block
}
