package format

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"mastery/data/internal/table"
)

// finish settles what depends on whole columns, and returns the log.
func (b *builder) finish() (*Log, error) {
	if err := b.finishColumns(); errors.As(err, new(placedError)) {
		return nil, err
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", b.log.Source, err)
	}
	b.warnUnused()
	b.log.Settled = b.settled()
	log := b.log // a copy lets the builder's tables go
	return &log, nil
}

func (b *builder) finishColumns() (err error) {
	log := &b.log
	if log.Len() == 0 {
		if len(log.Changes) > 0 {
			return fmt.Errorf("no answers are left (%s); give a file with answers", log.Changes[len(log.Changes)-1].Reason)
		}
		return table.ErrHeaderOnly
	}
	if err := b.checkOutcomes(); err != nil {
		return err
	}
	if log.Unscored != nil {
		log.Unscored = append(log.Unscored, make([]bool, log.Len()-len(log.Unscored))...)
	}
	for _, fact := range b.facts {
		fact.padTo(log.Len())
	}
	var reading string
	if log.Time, reading, err = b.clock.finish(); err != nil {
		return err
	}
	if b.explainRole("time", reading); b.options.TimeColumn == None {
		log.Time = nil
	}
	if log.Time != nil {
		for _, warning := range b.clock.warnings {
			b.warn("%s", warning)
		}
	}
	b.settleSeparator()
	if b.options.DropNoSkill && (b.skills.codes != nil || !b.options.OutcomeOptional) {
		if err := b.dropNoSkill(); err != nil {
			return err
		}
	}
	for role, ids := range map[string]*idBuilder{"student": &b.user, "item": &b.item} {
		if ids.cutPoints() {
			b.explainRole(role, "3.0 is read as 3")
		}
	}
	log.User = b.user.column()
	b.fillTimes()
	b.doubtOrder()
	if b.skills.codes != nil {
		if log.Skills, err = b.skills.setColumn("skills", b.splitSkills); err != nil {
			return err
		}
		b.doubtSpaces(log.Skills.IDs.Names())
	}
	if b.item.codes == nil {
		b.itemsFromSkills()
	}
	log.Item = b.item.column()
	if log.Skills != nil && log.Skills.IDs.Len() == 0 {
		log.Skills = nil
	}
	for _, side := range b.discrete {
		column, err := side.setColumn(side.name, splitValues)
		if err != nil {
			return err
		}
		log.Discrete = append(log.Discrete, column)
	}
	b.finishNames()
	return b.finishFacts()
}

func (b *builder) splitSkills(cell string) []string { return splitSkills(cell, b.separator) }

// itemsFromSkills makes an item of each set of skills.
func (b *builder) itemsFromSkills() {
	skills := b.log.Skills
	b.item = idBuilder{codes: slices.Clone(skills.Codes)}
	for _, set := range skills.Sets {
		b.item.names = append(b.item.names, strings.Join(skills.Names(set), skillJoiner))
	}
}

func (b *builder) dropNoSkill() error {
	hasSkill := make([]bool, len(b.skills.names))
	for code, cell := range b.skills.names {
		hasSkill[code] = len(b.splitSkills(cell)) > 0
	}
	keep := make([]bool, len(b.skills.codes))
	for row, code := range b.skills.codes {
		keep[row] = hasSkill[code]
	}
	if !slices.Contains(keep, true) {
		return errors.New("no answer has a skill; name their column with --skill-column, or leave out --drop-no-skill")
	}
	log := &b.log
	for row := 1; row < len(log.Joined); row++ {
		if !keep[row-1] && !log.Joined[row-1] {
			log.Joined[row] = false // it now opens its group
		}
	}
	for _, ids := range []*idBuilder{&b.user, &b.item, &b.skills} {
		filter(&ids.codes, keep)
	}
	for _, side := range b.discrete {
		filter(&side.codes, keep)
	}
	for _, side := range log.Continuous {
		filter(&side.Values, keep)
	}
	for _, fact := range b.facts {
		filter(&fact.numbers, keep)
		filter(&fact.ids.codes, keep)
	}
	filter(&log.Outcome, keep)
	filter(&log.Time, keep)
	filter(&log.Rank, keep)
	filter(&log.Joined, keep)
	filter(&log.Fold, keep)
	filter(&log.Unscored, keep)
	b.count(len(keep)-log.Len(), "dropped: no skill (--drop-no-skill)")
	return nil
}

func filter[T any](column *[]T, keep []bool) {
	kept := (*column)[:0]
	for row, value := range *column {
		if keep[row] {
			kept = append(kept, value)
		}
	}
	*column = kept
}

// fillTimes gives a row with no time that of the student's row before it, or else of the one after,
// which keeps its place in the file. A question with no time takes the student's latest.
func (b *builder) fillTimes() {
	log := &b.log
	if !slices.ContainsFunc(log.Time, math.IsNaN) {
		return
	}
	students := make([]struct {
		seen             bool
		previous, latest float64
	}, log.User.IDs.Len())
	for row, t := range log.Time {
		if student := &students[log.User.Codes[row]]; !student.seen && !math.IsNaN(t) {
			student.seen, student.previous, student.latest = true, t, t
		} else if t > student.latest {
			student.latest = t
		}
	}
	filled := 0
	for row, t := range log.Time {
		student := &students[log.User.Codes[row]]
		if !student.seen {
			if log.Undated == nil {
				log.Undated = make([]bool, log.Len())
			}
			log.Undated[row] = true
		}
		switch {
		case !math.IsNaN(t):
			student.previous = t
		case log.Joined != nil && log.Joined[row]:
			log.Time[row] = log.Time[row-1]
		case log.Outcome[row] == Unanswered:
			log.Time[row] = student.latest
		default:
			log.Time[row] = student.previous
			filled++
		}
	}
	if filled > 0 {
		b.warn("%d answers have no time, and take that of the student's row before them; "+
			"fill them in, or keep the file's order with --time-column none", filled)
	}
}

// doubtOrder warns if a student's answers are reordered by times that may not tell their order: times of
// day with no date, or a column called just "time", which may be how long the answers took.
func (b *builder) doubtOrder() {
	log := &b.log
	hours := b.clock.kind == hourTimes
	if log.Time == nil || !hours && (!b.vagueTime || b.clock.kind == dateTimes || slices.Max(log.Time) > 1e8) {
		return
	}
	latest := slices.Repeat([]float64{math.Inf(-1)}, log.User.IDs.Len())
	for row, student := range log.User.Codes {
		switch {
		case log.Time[row] >= latest[student]:
			latest[student] = log.Time[row]
			continue
		case hours:
			b.warn("its times of day have no date, and reorder students' answers; if they span several days, " +
				"or are how long the answers took, use --time-column none")
		default:
			b.warn("the column \"time\" reorders students' answers, but may be how long they took; " +
				"if so use --time-column none, and if not, --time-column time")
		}
		return
	}
}
