package format

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"mastery/internal/base/usertext"
)

// tableReader reads a table with a row for each answer. A format of that kind is a function that
// sets some of its columns and hooks; the rest are found by their usual names.
type tableReader struct {
	*builder
	*header

	// columns has the index of each role's column, or absent.
	columns struct{ user, item, skills, outcome, time, fold int }
	sides   sideColumns
	facts   []factColumn

	// joinsHour is set if times come from two columns.
	joinsHour bool
	// soleUser is the id of the student if the table has no column for it.
	soleUser string
	// rewrite, if set, gets each row and calls add for each answer that it makes of it.
	rewrite func(cells [][]byte) error
	share   func() float64
	// lastSource is the last column that rewrite needs, and widened is a row with its derived columns.
	lastSource int
	widened    [][]byte
	// skillsOf gives the skills of an item, where the table has no column for them.
	skillsOf func(item []byte) []byte
}

// readTable reads the rows under a header, after setUp has said what is special about them.
func (b *builder) readTable(h *header, setUp func(*tableReader) error) error {
	t := &tableReader{builder: b, header: h, share: h.rows.Share}
	t.columns.user, t.columns.item, t.columns.skills = absent, absent, absent
	t.columns.outcome, t.columns.time, t.columns.fold = absent, absent, absent
	if err := setUp(t); err != nil {
		return err
	}
	if err := t.findColumns(); err != nil {
		return err
	}
	if t.columns.fold == absent && b.options.Folds {
		t.columns.fold = t.first("fold foldid kfold cvfold")
	}
	if t.columns.fold != absent {
		t.role("fold", t.names[t.columns.fold])
	}
	var err error
	if t.sides, err = b.findSides(t.header, t.columns.outcome); err != nil {
		return err
	}
	if err := t.findFacts(); err != nil {
		return err
	}
	if isHomeMade(b.log.Format) {
		t.warnLookalikes()
	}
	visit := t.add
	if t.rewrite != nil {
		visit = t.rewrite
	}
	names := t.findNames(len(h.names))
	if names == nil && t.takesBulk() && !b.noBulk {
		h.newBulk = t.newBulk
	}
	return b.eachRow(h, t.lastNeeded(len(h.names)), notingNames(names, visit))
}

// eachRow is header.each that counts what it drops.
func (b *builder) eachRow(h *header, needed int, visit func(cells [][]byte) error) error {
	repeats, err := h.each(needed, visit)
	b.count(repeats, "dropped: the header again")
	return err
}

// findColumns gives each role the column that the user names, or else the format's, or else the usual one.
func (t *tableReader) findColumns() error {
	o, c := t.options, &t.columns
	for _, role := range []struct {
		column *int
		usual  usualNames
		given  string
	}{
		{&c.user, userNames, o.UserColumn},
		{&c.item, itemNames, o.ItemColumn},
		{&c.skills, skillNames, o.SkillColumn},
		{&c.outcome, outcomeNames, o.CorrectColumn},
		{&c.time, timeNames, o.TimeColumn},
	} {
		var err error
		switch {
		case role.given != "":
			*role.column, err = t.find(role.usual, role.given)
		case *role.column != absent, role.column == &c.skills && t.skillsOf != nil:
		case role.column == &c.outcome:
			*role.column, err = t.findOutcome()
		case role.column == &c.time:
			*role.column, err = t.findTime()
		default:
			*role.column, err = t.find(role.usual, "")
		}
		if err != nil {
			return err
		}
		if role.column == &c.time && c.time != absent {
			t.joinDateAndHour()
		}
		if *role.column != absent {
			t.role(role.usual.role, t.names[*role.column])
		}
	}
	switch {
	case c.user == absent && t.soleUser == "" && o.UserColumn != None:
		return t.missingRoleBut(userNames, func(column int) bool { return t.looksLikeIDs(column, userWords) })
	case c.item == absent && c.skills == absent:
		return t.missingItem()
	case c.outcome == absent && !o.OutcomeOptional:
		return t.missingRoleBut(outcomeNames, func(column int) bool {
			return t.hasWord(column, markWords) && t.sampled(column, isOutcome)
		})
	case c.outcome != absent && slices.Contains([]int{c.user, c.item, c.skills, c.time}, c.outcome):
		return fmt.Errorf("%s: the column %s is the outcome, and cannot have another role; check the --*-column flags",
			t.rows.Name, usertext.Quote(t.names[c.outcome]))
	}
	if c.user == absent && t.soleUser == "" {
		t.oneStudent()
	}
	if c.time != absent && strings.HasSuffix(t.keys[c.time], "ms") {
		t.clock.unit = cmp.Or(t.clock.unit, "ms")
	}
	t.clock.dateNamed = c.time != absent && strings.Contains(t.keys[c.time], "date")
	return nil
}

// oneStudent makes the table that of one student, who is the same in every such file.
func (t *tableReader) oneStudent() {
	t.soleUser = "1"
	t.role("student", "one, called 1")
}

// findOutcome takes a vaguer name, such as "score", for a rival only if it holds outcomes too.
func (t *tableReader) findOutcome() (int, error) {
	candidates, vague := t.all(outcomeNames.tiers[0]), t.all(outcomeNames.tiers[1])
	for _, column := range vague {
		if t.sampled(column, isOutcome) && !t.sampled(column, isMissing) && !t.options.isSide(t.keys[column]) {
			candidates = append(candidates, column)
		}
	}
	if len(candidates) == 0 {
		return t.find(outcomeNames, "")
	}
	return t.one(outcomeNames, candidates)
}

func isOutcome(cell []byte) bool {
	_, err := parseOutcome(cell, 0)
	return err == nil
}

// findTime leaves a column "time" alone if it is a side column.
func (t *tableReader) findTime() (int, error) {
	column, err := t.find(timeNames, "")
	if err != nil || column == absent || t.keys[column] == "time" && t.options.isSide("time") {
		return absent, err
	}
	t.vagueTime = strings.HasPrefix(t.keys[column], "time") && !strings.HasPrefix(t.keys[column], "timestamp")
	return column, nil
}

// joinDateAndHour reads times from two columns, where the one chosen has only the date or only the time of day.
func (t *tableReader) joinDateAndHour() {
	chosen := t.columns.time
	date, hour := chosen, t.first("time timeofday hour "+strings.Replace(t.keys[chosen], "date", "time", 1))
	if _, isNumber := parseNumber([]byte(t.firstCell(chosen))); isNumber && hour == absent {
		return
	}
	if t.kindOfTimes(chosen) == hourTimes {
		date, hour = absent, chosen
		var dates []int
		for column, key := range t.keys {
			if !t.ignored[column] && !strings.Contains(key, "birth") && key != "dob" && t.holdsDays(column) {
				dates = append(dates, column)
			}
		}
		if len(dates) == 1 {
			date = dates[0]
		}
	} else if t.options.TimeColumn != "" {
		return
	}
	if date == absent || hour == absent || !t.holdsDays(date) || t.kindOfTimes(hour) != hourTimes {
		return
	}
	t.role("time", t.names[date]+" + "+t.names[hour])
	t.joinsHour = true
	next := t.rewrite
	if next == nil {
		next = t.add
	}
	var joined []byte
	t.rewrite = func(cells [][]byte) error {
		joined = append(joined[:0], withoutMidnight(cells[date])...)
		if !isMissing(joined) && !isMissing(cells[hour]) {
			joined = append(append(joined, ' '), cells[hour]...)
		}
		cells[chosen] = joined
		return next(cells)
	}
}

// holdsDays reports whether a column has dates with no time of day.
func (h *header) holdsDays(column int) bool {
	kind := h.kindOfTimes(column)
	return kind != "" && h.sampled(column, func(cell []byte) bool {
		return isMissing(cell) || kind == dateTimes && !bytes.ContainsRune(withoutMidnight(cell), ':') ||
			len(cell) == 8 && spellYearFirst(string(cell)) != "" && strings.Contains(h.keys[column], "date")
	})
}

// withoutMidnight cuts the time of day that pandas and Parquet give to a date.
func withoutMidnight(cell []byte) []byte {
	return bytes.TrimSuffix(bytes.TrimSuffix(cell, []byte(" 00:00:00")), []byte("T00:00:00Z"))
}

var (
	errNoUser = errors.New("the student is blank; fill it in or remove the row")
	errNoItem = errors.New("the item is blank; fill it in or remove the row")
)

// add appends an answer.
func (t *tableReader) add(cells [][]byte) error {
	c := &t.columns
	outcome, err := t.outcome(cells)
	if err != nil {
		return err
	}
	if c.user == absent {
		err = t.addUser([]byte(t.soleUser))
	} else {
		err = t.addUser(cells[c.user])
	}
	if err == nil && c.item != absent {
		err = t.addItem(cells[c.item])
	}
	if err == nil && c.skills != absent {
		err = t.addSkills(cells[c.skills])
	} else if err == nil && t.skillsOf != nil {
		err = t.skills.add(t.skillsOf(cells[c.item]))
	}
	if err == nil && c.time != absent {
		err = t.clock.add(cells[c.time])
	}
	if err == nil && c.fold != absent {
		err = t.addFold(cells[c.fold])
	}
	if err == nil {
		err = t.addSides(t.sides, cells)
	}
	if err == nil {
		err = t.addFacts(cells)
	}
	if err == nil {
		err = t.addOutcome(outcome, t.share)
	}
	return err
}

func (t *tableReader) outcome(cells [][]byte) (Outcome, error) {
	if t.columns.outcome == absent {
		return Unanswered, nil
	}
	return t.grader.grade(cells[t.columns.outcome])
}

func (t *tableReader) addSkills(cell []byte) error {
	if t.columns.item == absent && isMissing(cell) && !t.options.DropNoSkill {
		return errors.New("the row has no item and no skill; name a column with --item-column, or use --drop-no-skill")
	}
	return t.skills.add(cell)
}

func (b *builder) addUser(cell []byte) error {
	if len(cell) == 0 {
		return errNoUser
	}
	return b.user.add(cell)
}

func (b *builder) addItem(cell []byte) error {
	if len(cell) == 0 {
		return errNoItem
	}
	return b.item.add(cell)
}

func (b *builder) addFold(cell []byte) error {
	fold, ok := parseWhole(cell)
	if !ok || fold < -1 || fold > math.MaxInt8 {
		return fmt.Errorf("the fold %s is not -1 or a number from 0 to 127; mend the row", usertext.Quote(cell))
	}
	b.log.Fold = append(b.log.Fold, int8(fold))
	return nil
}
