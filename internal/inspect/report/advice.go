package report

import (
	"cmp"
	"slices"

	"mastery/internal/features"
	"mastery/internal/model"
	"mastery/internal/tutor"
)

// The next item is the one nearest targetChance, among at most mostCandidates of a skill's most answered.
const targetChance, mostCandidates = 0.7, 100

// An adviser chooses what to give a student next.
type adviser struct {
	chooser *tutor.Chooser
	request tutor.Request
	items   *features.Vocabulary
	// bySkill has the items that may be given, the most answered first.
	bySkill map[features.ID][]features.ID
}

func newAdviser(m *model.Model, wrongKeys map[string]bool, moment float64) *adviser {
	e := m.Encoder
	success, _ := tutor.FindPolicy("success") // it is one of the table's
	a := &adviser{
		chooser: tutor.NewChooser(m), request: tutor.Request{Policy: success, Top: 1, Target: targetChance, Time: moment},
		items: e.Items, bySkill: map[features.ID][]features.ID{},
	}
	items := make([]features.ID, len(e.Items.Names))
	for i := range items {
		items[i] = features.ID(i)
	}
	slices.SortStableFunc(items[:e.Items.Trained], func(x, y features.ID) int { return cmp.Compare(e.ItemAnswers[y], e.ItemAnswers[x]) })
	isUnfit := func(item features.ID) bool { return wrongKeys[e.Items.Names[item]] || e.IsRetired(item) }
	for _, item := range slices.DeleteFunc(items, isUnfit) {
		for _, skill := range e.SkillsOf(item) {
			a.bySkill[skill] = append(a.bySkill[skill], item)
		}
	}
	return a
}

// next returns an item of the student's weakest skill that has any, looking first at those on which they need help.
func (a *adviser) next(s *student) (choice tutor.Choice, skill features.ID, ok bool) {
	for _, own := range slices.Concat(s.needs(), s.skills) {
		offer := a.candidates(own.skill, s.answered)
		if offer == nil {
			offer = a.candidates(own.skill, nil)
		}
		if offer != nil {
			a.chooser.Offer(offer)
			advice, _ := a.chooser.Advise(s.state, a.request) // only a test can fail
			return advice.Choices[0], own.skill, true
		}
	}
	return choice, 0, false
}

func (a *adviser) candidates(skill features.ID, excluded map[features.ID]bool) (ids []string) {
	for _, item := range a.bySkill[skill] {
		if !excluded[item] {
			if ids = append(ids, a.items.Names[item]); len(ids) == mostCandidates {
				break
			}
		}
	}
	return ids
}
