// Package datashop reads the exports of DataShop, with a choice among their skill models.
package datashop

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mastery/data/internal/build"
	"mastery/data/internal/header"
	"mastery/data/internal/ids"
	"mastery/data/internal/parse"
	"mastery/data/internal/scores"
	"mastery/data/schema"
	"mastery/internal/base/usertext"
)

// Format is that of the exports by student-step and by transaction, and of the KDD Cup 2010.
var Format = build.Format{
	Name: "datashop", Recognise: build.ByHeader(recognise), Read: build.AsTable(setUp), Flags: []string{"--kc"},
}

// These values of --item-column say whether problems of one name in different parts of a course differ.
const (
	stepPath    = "step_path"
	problemStep = "problem_step"
)

const laterAttempt = "dropped: a later attempt at a step"

func recognise(h *header.Header, _ schema.Options) bool {
	isModel := func(name string) bool { return skillModelOf(name) != "" }
	return h.Has("anonstudentid problemname") && (h.Has("stepname") || slices.ContainsFunc(h.Names, isModel))
}

// reader reads DataShop's exports by student-step and by transaction, and the KDD Cup 2010 files.
type reader struct {
	*build.Table
	problem, step, attempt int
	// clocks are the columns of times, of which the first that is filled counts.
	clocks, skillColumns, hierarchy []int
	joinsStep                       bool
	// derivedFrom are the columns that make up the item, if --item-column names a derived one.
	derivedFrom []int

	origins *origins
	// repeats is set for transactions that do not say which attempt they are.
	repeats *build.RepeatWatch

	stepName, skillList []byte
}

func setUp(t *build.Table) (err error) {
	d := &reader{Table: t, problem: t.First("problemname"), step: t.First("stepname"),
		attempt: t.First("attemptatstep")}
	if d.problem == header.Absent {
		return t.Missing("column Problem Name", "check --format")
	}
	c := &t.Columns
	c.Student, c.Item, c.Outcome = t.First("anonstudentid"), d.problem, t.First("correctfirstattempt firstattempt")
	d.clocks = slices.Concat(t.All("firsttransactiontime"), t.All("stepstarttime"), t.All("stependtime"))
	hasLaterAttempts := false
	if c.Outcome == header.Absent && t.Has("outcome") {
		c.Outcome, t.LastSource = t.First("outcome"), max(d.attempt, 0)
		hasLaterAttempts = d.attempt == header.Absent
		if !hasLaterAttempts && d.clocks == nil {
			d.clocks = t.All("time")
		}
	}
	if t.Options.TimeColumn != "" {
		d.clocks = nil
	} else if len(d.clocks) > 0 {
		c.Time = d.clocks[0]
	}
	if t.Options.SkillColumn == "" {
		d.skillColumns, err = skillModel(t)
		if err != nil {
			return err
		} else if d.skillColumns != nil {
			c.Skills = d.skillColumns[0]
		}
	}
	t.Separator = cmp.Or(t.Separator, ids.SkillJoiner)
	t.Supply(build.Duration, "Duration (sec)", t.First("stepdurationsec durationsec"))
	t.Supply(build.After, "Hints", t.First("hints"))
	t.Supply(build.After, "Incorrects", t.First("incorrects"))
	d.setUpItems()
	d.origins = newOrigins(d, hasLaterAttempts)
	if hasLaterAttempts && !d.origins.findsAttempts {
		d.repeats = &build.RepeatWatch{Advice: "it has no column Attempt At Step or Problem View, so every attempt " +
			"counts, as on line %d; keep one of them to count only the first"}
	}
	t.Rewrite = d.read
	return nil
}

func (d *reader) setUpItems() {
	d.hierarchy = d.All("problemhierarchy")
	if d.hierarchy == nil {
		for column, key := range d.Keys[:d.problem] {
			if strings.HasPrefix(key, "level") && !d.Ignored[column] {
				d.hierarchy = append(d.hierarchy, column)
			}
		}
	}
	switch name := d.Options.ItemColumn; {
	case name == stepPath && !d.Has("steppath"):
		d.derivedFrom = append(slices.Clip(d.hierarchy), d.problem, d.step)
	case name == problemStep && !d.Has("problemstep"):
		d.derivedFrom = []int{d.problem, d.step}
	}
	if d.derivedFrom != nil {
		d.Derive(d.Options.ItemColumn, usertext.Key(d.Options.ItemColumn))
	}
	d.joinsStep = d.Options.ItemColumn == "" && d.step != header.Absent
	if d.joinsStep {
		d.Role("item", d.Names[d.problem]+" / "+d.Names[d.step])
	}
}

func (d *reader) read(cells [][]byte) error {
	if keep, err := d.readOutcome(cells); !keep {
		return err
	}
	d.origins.add(cells)
	c := &d.Columns
	if d.derivedFrom != nil {
		d.stepName = build.JoinCells(d.stepName, cells, " / ", d.derivedFrom...)
		cells = d.WithDerived(cells, d.stepName)
	} else if d.joinsStep && len(cells[d.problem])+len(cells[d.step]) > 0 {
		d.stepName = append(append(append(d.stepName[:0], cells[d.problem]...), " / "...), cells[d.step]...)
		cells[d.problem] = d.stepName
	}
	build.TakeFirstFilled(cells, d.clocks)
	if len(d.skillColumns) > 1 && d.Separator != parse.None {
		d.skillList = build.JoinCells(d.skillList, cells, d.Separator, d.skillColumns...)
		cells[c.Skills] = d.skillList
	}
	d.repeats.See(d.Table, cells)
	return d.Add(cells)
}

// readOutcome puts a tutor's word for the outcome into ours, and says whether the row is a first attempt that has one.
func (d *reader) readOutcome(cells [][]byte) (keep bool, err error) {
	if d.attempt != header.Absent {
		switch attempt, ok := parse.Whole(cells[d.attempt]); {
		case parse.IsMissing(cells[d.attempt]):
			d.Count(1, "dropped: a transaction that is no attempt at a step")
			return false, nil
		case !ok || attempt < 1:
			return false, fmt.Errorf("the Attempt At Step %s is not a number from 1; mend the row",
				usertext.Quote(cells[d.attempt]))
		case attempt > 1:
			d.Count(1, laterAttempt)
			return false, nil
		}
	}
	if d.Columns.Outcome == header.Absent || len(cells[d.Columns.Outcome]) < 2 {
		return true, nil
	}
	outcome := &cells[d.Columns.Outcome]
	switch {
	case parse.IsAnyOf(*outcome, "ok"):
		*outcome = scores.Cell(true)
	case parse.IsAnyOf(*outcome, "hint", "error", "bug", "help", "initial_hint", "hint_level_change"):
		*outcome = scores.Cell(false)
	case parse.IsAnyOf(*outcome, "study", "unknown", "ungraded"):
		d.Count(1, "dropped: the first attempt is study or unknown")
		return false, nil
	}
	return true, nil
}
