package report

import (
	"fmt"

	"mastery/data"
	"mastery/internal/base/usertext"
	"mastery/internal/features"
	"mastery/internal/inspect/itemcheck"
)

// clearGap is the difference between two shares that a reason may point to.
const clearGap = 0.05

// suspects is the part of the page on odd items.
type suspects struct {
	Table *table
	// wrongKeys has the ids of the items that no student should be given.
	wrongKeys map[string]bool
}

func newSuspects(r *Run, labels *labeller) *suspects {
	skillsOf := map[int32][]features.ID{}
	groupOf := func(row int32) string { return r.log.Item.At(int(row)) }
	if r.Model != nil {
		logEncoder := r.Model.Encoder.Bind(r.log)
		groupOf = func(row int32) string {
			var q features.Question
			logEncoder.Question(&q, row)
			skillsOf[r.log.Item.Codes[row]] = q.Skills
			return fmt.Sprint(q.Skills)
		}
	}
	result := itemcheck.Check(r.log, groupOf)
	t := &table{
		Title: "Items that behave oddly", Filter: "Find odd items", Caption: suspectsCaption(result, r.log),
		Columns: columns("Item", "What is odd", "Likely right option", "Skills", "#Students", "#Expected correct", "#Were correct", "#Weaker half", "#Stronger half"),
	}
	s := &suspects{Table: t, wrongKeys: map[string]bool{}}
	for _, f := range result.Findings {
		id, option := r.log.Item.IDs.Names()[f.Item], ""
		if f.Likely != nil {
			option = fmt.Sprintf("%s, chosen by %s", clip(f.Likely.Name, longestName), usertext.Count(f.Likely.Students, "student"))
		}
		s.wrongKeys[id] = f.WrongKey
		t.add(labels.item(id), oddity(f), option, labels.skills(skillsOf[f.Item]), count(f.All.Answers),
			percent(f.All.Predicted()), percent(f.All.Observed()), percent(f.Weaker.Observed()), percent(f.Stronger.Observed()))
	}
	t.dropBlankColumns()
	return s
}

func oddity(f itemcheck.Finding) string {
	isReversed, isHard := f.Stronger.Observed() < f.Weaker.Observed()-clearGap, f.All.Observed() < f.All.Predicted()/2
	switch {
	case !f.WrongKey:
		return "Almost nobody gets it right. It may not have been taught yet."
	case isReversed && isHard:
		return "The key may be wrong: stronger students do worse on it, and far fewer get it right than on similar items."
	case isReversed:
		return "The key may be wrong: stronger students do worse on it."
	case isHard:
		return "The key may be wrong: far fewer get it right than on similar items."
	}
	return "The key may be wrong: stronger students do not do better on it, as they should."
}

func suspectsCaption(result itemcheck.Result, log *data.Log) string {
	if result.Judged == 0 {
		return fmt.Sprintf("No item was answered by %d students, so none can be judged.", itemcheck.FewestStudents)
	}
	scope := fmt.Sprintf("Of %s, %s had at least %d students and were judged, on %s.",
		usertext.Count(log.Item.IDs.Len(), "item"), count(result.Judged), itemcheck.FewestStudents, usertext.Count(result.Answers, "first answer"))
	if result.Findings == nil {
		return scope + " None of them looks as if its key were wrong."
	}
	scope += " Read these again, from the top: the cause may be a wrong key, misleading wording or a trap. \"Expected\" is what the same " +
		"students would get on a typical item like it. The weaker and the stronger half are told apart by their answers to other items."
	if result.OptionColumn == "" && log.Hints.ItemOrder == nil {
		scope += " If the log has the option that each student chose, name its column with --after, and the likely right one is shown."
	}
	return scope
}
