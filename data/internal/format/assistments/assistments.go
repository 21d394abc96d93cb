// Package assistments reads the exports of the ASSISTments tutor.
package assistments

import (
	"fmt"

	"mastery/data/internal/build"
	"mastery/data/internal/header"
	"mastery/data/internal/parse"
	"mastery/data/internal/scores"
	"mastery/data/schema"
	"mastery/internal/base/usertext"
)

// Format is that of the exports of 2009, 2012, 2015 and 2017.
var Format = build.Format{
	Name: "assistments", Recognise: build.ByHeader(recognise), Read: build.AsTable(setUp),
	Flags: []string{"--drop-scaffolding"}, HomeMade: true, Latin1: true,
}

// orderColumn returns the column that numbers the answers, in the export of 2009, 2012 or 2015.
func orderColumn(h *header.Header) int {
	switch {
	case h.Has("orderid"):
		return h.First("orderid")
	case h.Has("problemlogid userid problemid") && h.First("assistmentid assignmentid original") != header.Absent:
		return h.First("problemlogid")
	case h.Has("logid userid sequenceid") && h.First(header.Item.Tiers[0]) == header.Absent:
		return h.First("logid")
	}
	return header.Absent
}

// is2017 recognises the export with a row for each action.
func is2017(h *header.Header) bool {
	return h.Has("problemid starttime") && h.First("itestid studentid") != header.Absent &&
		h.First("itestid actionnum actionid assistmentid") != header.Absent
}

func recognise(h *header.Header, _ schema.Options) bool {
	return orderColumn(h) != header.Absent || is2017(h)
}

// setUp reads the ASSISTments exports.
func setUp(t *build.Table) error {
	order, original := orderColumn(t.Header), t.First("original")
	var add func(cells [][]byte) error
	switch {
	case order != header.Absent:
		add = mergeByOrder(t, order)
	case is2017(t.Header):
		add = addActions(t)
	default:
		return t.Missing("column order_id, problem_log_id or log_id", "check --format")
	}
	if order != header.Absent && t.Keys[order] == "logid" && t.Options.ItemColumn == "" {
		// A sequence is a set of problems that practise one skill, and the export tells no more.
		t.Columns.Item = t.First("sequenceid")
		if t.First(header.Skills.Tiers[0]+" "+header.Skills.Tiers[1]) == header.Absent {
			t.Columns.Skills = t.Columns.Item
		}
	}
	if t.Options.DropScaffolding && original == header.Absent && !t.Options.OutcomeOptional {
		return t.Missing(`column "original" to mark scaffolding`, "leave out --drop-scaffolding")
	}
	t.Supply(build.Duration, "ms_first_response", t.First("msfirstresponse"))
	t.Supply(build.Duration, "timeTaken", t.First("timetaken"))
	for _, name := range []string{"hint_count", "attempt_count", "first_action"} {
		t.Supply(build.After, name, t.First(usertext.Key(name)))
	}
	o := t.Options
	hasPartialCredit := !t.Has("orderid") && o.PassMark == 0 && o.CorrectColumn == "" && o.CorrectValues == nil
	warn := t.WarnOnce()
	t.Rewrite = func(cells [][]byte) error {
		if t.Options.DropScaffolding && original != header.Absent {
			if main, ok := scores.Outcome(cells[original]); !ok {
				return fmt.Errorf("original is %s, not 1 or 0; mend the row", usertext.Quote(cells[original]))
			} else if main == schema.Wrong {
				t.Count(1, "dropped: scaffolding (--drop-scaffolding)")
				return nil
			}
		}
		if outcome := t.Columns.Outcome; hasPartialCredit && outcome != header.Absent && len(cells[outcome]) > 1 {
			if score, ok := parse.Number(cells[outcome]); ok && score > 0 && score < 1 {
				warn("partial credit, as on line %d, counts as wrong; "+
					"give the lowest score that is correct with --pass-mark", t.Rows.Line())
				cells[outcome] = scores.Cell(false)
			}
		}
		return add(cells)
	}
	return nil
}

// addActions returns an add for the export of 2017. Every action counts, as in the papers that use it.
func addActions(t *build.Table) func(cells [][]byte) error {
	t.Columns.Student, t.Columns.Time = t.First("studentid itestid"), t.First("starttime")
	t.Log.Hints.AfterAnswer = []string{"hint", "endtime", "frishelprequest", "ln"}
	repeats := &build.RepeatWatch{Advice: "it has a row for each action, so hints and later attempts count as answers, " +
		"as on line %d; to score first attempts alone, remove the others"}
	return func(cells [][]byte) error {
		repeats.See(t, cells)
		return t.Add(cells)
	}
}

// mergeByOrder returns an add that makes one answer of the rows with the same number, one for each of its skills.
func mergeByOrder(t *build.Table, order int) func(cells [][]byte) error {
	t.Role("order", t.Names[order])
	t.MergesSkills()
	name := map[string]string{"orderid": "order_id", "problemlogid": "problem_log_id", "logid": "log_id"}[t.Keys[order]]
	reason := "merged: another skill of an earlier row's " + name
	type answer struct {
		user int32
		rank int64
	}
	rows := map[answer]int32{}
	return func(cells [][]byte) (err error) {
		rank, ok := parse.Whole(cells[order])
		if !ok {
			return fmt.Errorf("the %s %s is not a whole number; mend the row, or use --format table",
				name, usertext.Quote(cells[order]))
		}
		this := answer{rank: rank}
		if t.Columns.Student != header.Absent {
			this.user, err = t.Student.Code(cells[t.Columns.Student])
			if err != nil {
				return err
			}
		}
		t.JoinNumberedSkills(cells)
		if row, seen := rows[this]; seen {
			return t.Merge(int(row), cells, reason)
		}
		rows[this] = int32(t.Log.Len())
		t.Log.Rank = append(t.Log.Rank, this.rank)
		return t.Add(cells)
	}
}
