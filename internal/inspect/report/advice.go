package report

import (
	"cmp"
	"maps"
	"slices"

	"mastery/internal/features"
	"mastery/internal/model"
	"mastery/internal/tutor"
)

// The next item is the one nearest targetChance, among at most mostCandidates of a skill's most answered.
const targetChance, mostCandidates = 0.7, 100

// An item fits a student whose chance on it lies between these.
const leastChance, mostChance = 0.5, 0.9

// triedSkills bounds the search for an item that fits.
const triedSkills = 5

// An adviser chooses what to give a student next.
type adviser struct {
	chooser *tutor.Chooser
	request tutor.Request
	items   *features.Vocabulary
	// bySkill has the items that may be given, the most answered first.
	bySkill map[features.ID][]features.ID
}

// newAdviser never gives a retired item, nor one of those withheld.
func newAdviser(m *model.Model, withheld map[string]bool, moment float64) *adviser {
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
	isUnfit := func(item features.ID) bool { return withheld[e.Items.Names[item]] || e.IsRetired(item) }
	for _, item := range slices.DeleteFunc(items, isUnfit) {
		for _, skill := range e.SkillsOf(item) {
			a.bySkill[skill] = append(a.bySkill[skill], item)
		}
	}
	return a
}

// withheld returns the items that nobody is to be given: those with a wrong key, and the log's suspended cards.
func (r *Run) withheld(wrongKeys map[string]bool) map[string]bool {
	items := map[string]bool{}
	maps.Copy(items, wrongKeys)
	maps.Copy(items, r.log.Hints.Inactive)
	return items
}

// next returns an item that fits, of the student's weakest skill that has one. If they need help, it is on such a skill.
func (a *adviser) next(s *student) (choice tutor.Choice, skill features.ID, ok bool) {
	skills := s.needs()
	if skills == nil {
		skills = s.skills
	}
	for _, own := range skills[:min(len(skills), triedSkills)] {
		for _, excluded := range []map[features.ID]bool{s.answered, nil} {
			offer := a.candidates(own.skill, excluded)
			if offer == nil {
				continue
			}
			a.chooser.Offer(offer)
			advice, _ := a.chooser.Advise(s.state, a.request) // only a test can fail
			if choice = advice.Choices[0]; choice.P >= leastChance && choice.P <= mostChance {
				return choice, own.skill, true
			}
		}
	}
	return choice, 0, false
}

// advise says what to give a student next, or returns nothing if no item fits.
func (a *adviser) advise(s *student, labels *labeller) string {
	choice, skill, ok := a.next(s)
	if !ok {
		return ""
	}
	text := clip(titled("Item", labels.item(choice.Item)), 2*shortName)
	if s.answered[a.items.ID(choice.Item)] {
		text += " again"
	}
	if !labels.itemsAreSkills() {
		text += ", to practise " + clip(withoutID(labels.skillTitle(skill)), shortName)
	}
	return text + " (chance " + percent(float64(choice.P)) + ")"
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
