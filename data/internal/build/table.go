package build

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"mastery/data/internal/dates"
	"mastery/data/internal/header"
	"mastery/data/internal/ids"
	"mastery/data/internal/parse"
	"mastery/data/internal/scores"
	"mastery/data/schema"
	"mastery/internal/base/usertext"
)

// Table reads a table with a row for each answer. A format of that kind is a function that
// sets some of its columns and hooks; the rest are found by their usual names.
type Table struct {
	*Builder
	*header.Header

	// Columns has the index of each role's column, or header.Absent.
	Columns struct{ Student, Item, Skills, Outcome, Time, Fold int }
	// wave is the column that orders answers which have no times, or header.Absent.
	wave  int
	sides SideColumns
	facts []factColumn

	// joinsHour is set if times come from two columns.
	joinsHour bool
	// SoleStudent is the id of the student if the table has no column for it.
	SoleStudent string
	// Rewrite, if set, gets each row and calls Add for each answer that it makes of it.
	Rewrite func(cells [][]byte) error
	share   func() float64
	// LastSource is the last column that Rewrite needs.
	LastSource int
	// widened is the latest row with its derived columns.
	widened [][]byte
	// grade, if set, works out a row's outcome from more than its one cell.
	grade func(cells [][]byte) (schema.Outcome, error)
	// isKeyed is set where the column of outcomes holds the options chosen, and hasKeyRows where a student is the key.
	isKeyed, hasKeyRows bool
	// SkillsOf gives the skills of an item, where the table has no column for them.
	SkillsOf func(item []byte) []byte
}

// readTable reads the rows under a header, after setUp has said what is special about them.
func (b *Builder) readTable(h *header.Header, setUp func(*Table) error) error {
	t := &Table{Builder: b, Header: h, share: h.Rows.Share, wave: header.Absent}
	t.Columns.Student, t.Columns.Item, t.Columns.Skills = header.Absent, header.Absent, header.Absent
	t.Columns.Outcome, t.Columns.Time, t.Columns.Fold = header.Absent, header.Absent, header.Absent
	if err := setUp(t); err != nil {
		return err
	}
	if err := t.findColumns(); err != nil {
		return err
	}
	if t.Columns.Fold == header.Absent && b.Options.Folds {
		t.Columns.Fold = t.First("fold foldid kfold cvfold")
	}
	if t.Columns.Fold != header.Absent {
		t.Role("fold", t.Names[t.Columns.Fold])
	}
	var err error
	t.sides, err = b.FindSides(t.Header, t.Columns.Outcome)
	if err != nil {
		return err
	}
	if err := t.findFacts(); err != nil {
		return err
	}
	if t.Columns.Time == header.Absent && b.Log.Format == plainName {
		t.wave = b.FindWave(t.Header, []int{t.Columns.Student, t.Columns.Item, t.Columns.Skills})
	}
	if b.format.HomeMade {
		t.warnLookalikes()
	}
	visit := t.Add
	if t.Rewrite != nil {
		visit = t.Rewrite
	}
	names := t.findNames(len(h.Names))
	t.noteUnused(names)
	if names == nil && t.takesBulk() && !b.noBulk {
		h.NewBulk = t.newBulk
	}
	return b.EachRow(h, t.lastNeeded(len(h.Names)), notingNames(names, visit))
}

// EachRow visits the rows under a header as Header.Each does, and counts those that are no data.
func (b *Builder) EachRow(h *header.Header, needed int, visit func(cells [][]byte) error) error {
	err := h.Each(needed, visit)
	for _, passed := range h.Passes() {
		b.Count(passed.Rows, passed.Reason)
	}
	return err
}

// findColumns gives each role the column that the user names, or else the format's, or else the usual one.
func (t *Table) findColumns() error {
	o, c := t.Options, &t.Columns
	for _, role := range []struct {
		column *int
		usual  header.Usual
		given  string
	}{
		{&c.Student, header.Student, o.UserColumn},
		{&c.Item, header.Item, o.ItemColumn},
		{&c.Skills, header.Skills, o.SkillColumn},
		{&c.Outcome, header.Outcome, o.CorrectColumn},
		{&c.Time, header.Time, o.TimeColumn},
	} {
		var err error
		switch {
		case role.given != "":
			*role.column, err = t.Find(role.usual, role.given)
		case *role.column != header.Absent, role.column == &c.Skills && t.SkillsOf != nil:
		case role.column == &c.Outcome:
			*role.column, err = t.findOutcome()
		case role.column == &c.Time:
			*role.column, err = t.findTime()
		case role.column == &c.Student:
			*role.column, err = t.findStudent()
		default:
			*role.column, err = t.Find(role.usual, "")
		}
		if err != nil {
			return err
		}
		if role.column == &c.Time && c.Time != header.Absent {
			t.joinDateAndHour()
		}
		if *role.column != header.Absent {
			t.Role(role.usual.Role, t.Names[*role.column])
		}
	}
	switch {
	case c.Student == header.Absent && t.SoleStudent == "" && o.UserColumn != parse.None:
		isLike := func(column int) bool { return t.LooksLikeIDs(column, header.StudentWords) }
		return t.missingRoleBut(header.Student, isLike)
	case c.Item == header.Absent && c.Skills == header.Absent:
		return t.missingItem()
	case c.Outcome == header.Absent && !o.OutcomeOptional:
		return t.missingRoleBut(header.Outcome, func(column int) bool {
			return t.HasWord(column, header.MarkWords) && t.Sampled(column, scores.IsOutcome)
		})
	case c.Outcome != header.Absent && slices.Contains([]int{c.Student, c.Item, c.Skills, c.Time}, c.Outcome):
		return fmt.Errorf("%s: the column %s is the outcome, and cannot have another role; check the --*-column flags",
			t.Rows.Name, usertext.Quote(t.Names[c.Outcome]))
	}
	if c.Student == header.Absent && t.SoleStudent == "" {
		t.OneStudent()
	}
	if c.Time != header.Absent && strings.HasSuffix(t.Keys[c.Time], "ms") {
		t.Clock.Unit = cmp.Or(t.Clock.Unit, "ms")
	}
	t.Clock.DateNamed = c.Time != header.Absent && strings.Contains(t.Keys[c.Time], "date")
	return nil
}

// OneStudent makes the table that of one student, who is the same in every such file.
func (t *Table) OneStudent() {
	t.SoleStudent = "1"
	t.Role("student", "one, called 1")
}

// findOutcome returns the column of outcomes. A vaguer name, such as "score", is a rival to "correct" only if it holds
// outcomes too. Beside "correct", an "answer" of T and F is the option chosen.
func (t *Table) findOutcome() (int, error) {
	candidates, vague := t.All(header.Outcome.Tiers[0]), t.All(header.Outcome.Tiers[1])
	isMarked := len(candidates) > 0
	for _, column := range vague {
		holdsOutcomes := t.Sampled(column, scores.IsOutcome) && !t.Sampled(column, parse.IsMissing)
		isChoice := isMarked && t.HasWord(column, "answer response") && !t.Sampled(column, isBitOrBlank)
		if holdsOutcomes && !isChoice && !header.IsSide(t.Options, t.Keys[column]) {
			candidates = append(candidates, column)
		}
	}
	if len(candidates) == 0 {
		return t.Find(header.Outcome, "")
	}
	return t.One(header.Outcome, candidates)
}

func isBitOrBlank(cell []byte) bool { return parse.IsMissing(cell) || scores.IsBit(cell) }

// findTime returns the column of times. One called "time" is left alone if it is a side column.
func (t *Table) findTime() (int, error) {
	column, err := t.Find(header.Time, "")
	if err != nil || column == header.Absent || t.Keys[column] == "time" && header.IsSide(t.Options, "time") {
		return header.Absent, err
	}
	if t.Keys[column] == "time" && t.Holds(column, isNamedWave) {
		return header.Absent, nil
	}
	t.vagueTime = strings.HasPrefix(t.Keys[column], "time") && !strings.HasPrefix(t.Keys[column], "timestamp")
	return column, nil
}

// joinDateAndHour reads times from two columns, where the one chosen has only the date or only the time of day.
func (t *Table) joinDateAndHour() {
	chosen := t.Columns.Time
	date, hour := chosen, t.First("time timeofday hour "+strings.Replace(t.Keys[chosen], "date", "time", 1))
	if _, isNumber := parse.Number([]byte(t.FirstCell(chosen))); isNumber && hour == header.Absent {
		return
	}
	if t.KindOfTimes(chosen) == dates.Hours {
		date, hour = header.Absent, chosen
		var days []int
		for column, key := range t.Keys {
			if !t.Ignored[column] && !strings.Contains(key, "birth") && key != "dob" && t.HoldsDays(column) {
				days = append(days, column)
			}
		}
		if len(days) == 1 {
			date = days[0]
		}
	} else if t.Options.TimeColumn != "" {
		return
	}
	if date == header.Absent || hour == header.Absent || !t.HoldsDays(date) || t.KindOfTimes(hour) != dates.Hours {
		return
	}
	t.Role("time", t.Names[date]+" + "+t.Names[hour])
	t.joinsHour = true
	next := t.Rewrite
	if next == nil {
		next = t.Add
	}
	var joined []byte
	t.Rewrite = func(cells [][]byte) error {
		joined = append(joined[:0], dates.WithoutMidnight(cells[date])...)
		if !parse.IsMissing(joined) && !parse.IsMissing(cells[hour]) {
			joined = append(append(joined, ' '), cells[hour]...)
		}
		cells[chosen] = joined
		return next(cells)
	}
}

// Add appends the answer that a row holds.
func (t *Table) Add(cells [][]byte) error {
	c := &t.Columns
	outcome, err := t.outcome(cells)
	if err != nil {
		return err
	}
	if c.Student == header.Absent {
		err = t.AddStudent([]byte(t.SoleStudent))
	} else {
		err = t.AddStudent(cells[c.Student])
	}
	if err == nil && c.Item != header.Absent {
		err = t.AddItem(cells[c.Item])
	}
	if err == nil && c.Skills != header.Absent {
		err = t.addSkills(cells[c.Skills])
	} else if err == nil && t.SkillsOf != nil {
		err = t.Skills.Add(t.SkillsOf(cells[c.Item]))
	}
	if err == nil && c.Time != header.Absent {
		err = t.Clock.Add(cells[c.Time])
	}
	if err == nil && c.Fold != header.Absent {
		err = t.addFold(cells[c.Fold])
	}
	if err == nil && t.wave != header.Absent {
		err = t.AddWave(cells[t.wave])
	}
	if err == nil {
		err = t.AddSides(t.sides, cells)
	}
	if err == nil {
		err = t.addFacts(cells)
	}
	if err == nil {
		err = t.AddOutcome(outcome, t.share)
	}
	return err
}

func (t *Table) outcome(cells [][]byte) (schema.Outcome, error) {
	if t.Columns.Outcome == header.Absent {
		return schema.Unanswered, nil
	}
	if t.grade != nil {
		return t.grade(cells)
	}
	return t.Grader.Grade(cells[t.Columns.Outcome])
}

func (t *Table) addSkills(cell []byte) error {
	if t.Columns.Item == header.Absent && parse.IsMissing(cell) && !t.Options.DropNoSkill {
		return errors.New("the row has no item and no skill; name a column with --item-column, or use --drop-no-skill")
	}
	return t.Skills.Add(cell)
}

// AddStudent appends the student of a row.
func (b *Builder) AddStudent(cell []byte) error {
	if len(cell) == 0 {
		return ids.ErrNoStudent
	}
	return b.Student.Add(cell)
}

// AddItem appends the item of a row.
func (b *Builder) AddItem(cell []byte) error {
	if len(cell) == 0 {
		return ids.ErrNoItem
	}
	return b.Item.Add(cell)
}

func (b *Builder) addFold(cell []byte) error {
	fold, ok := parse.Whole(cell)
	if !ok || fold < -1 || fold > math.MaxInt8 {
		return fmt.Errorf("the fold %s is not -1 or a number from 0 to 127; mend the row", usertext.Quote(cell))
	}
	b.Log.Fold = append(b.Log.Fold, int8(fold))
	return nil
}
