package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"mastery/internal/base/usertext"
	"mastery/internal/features"
	"mastery/internal/model"
	"mastery/internal/model/learn"
	"mastery/internal/model/metrics"
)

const (
	// rankingLength is the number of the hardest, and of the easiest, that are shown apart from the table.
	rankingLength = 8
	// fewestToRank is in training answers. With fewer, an extreme estimate is mostly luck.
	fewestToRank = 10
)

// A subject is an item or a skill.
type subject struct {
	// The entry's Chance is that of a correct answer from a student of whom nothing is known.
	entry
	id features.ID
	// cells start its row of the table.
	cells    [2]string
	training int
	scored   metrics.Tally
}

// difficulty is the part of the page on items, or that on skills.
type difficulty struct {
	Note     string
	Rankings []ranking
	Table    *table
}

// itemSubjects describes each item that training saw, in the order of their ids, and then the others that the model
// or the log has.
func itemSubjects(r *Run, labels *labeller) []subject {
	m, e := r.Model, r.Model.Encoder
	ids := e.ItemNames()
	if r.log != nil {
		ids = slices.Concat(ids, r.log.Item.IDs.Names())
	}
	var items []subject
	var questions []features.Question
	places := make(map[string]int, len(ids))
	for _, name := range ids {
		if _, ok := places[name]; ok {
			continue
		}
		id := e.Items.ID(name)
		s := subject{id: id, cells: [2]string{labels.item(name), labels.skills(e.SkillsOf(id))}}
		if s.Name, s.Detail = titled("Item", s.cells[0]), titled("skill", s.cells[1]); e.Items.IsTrained(id) {
			s.training = int(e.ItemAnswers[id])
		}
		places[name], items, questions = len(items), append(items, s), append(questions, e.Question(model.UnknownUser, id, math.NaN()))
	}
	chances := make([]float32, len(items))
	m.Predictor.Predict(m.NewUnknownUser(), questions, chances)
	for i, p := range chances {
		items[i].Chance = float64(p)
	}
	if r.answers != nil {
		for i, a := range r.answers.Scored {
			items[places[r.answers.Items[r.answers.Item[i]]]].scored.Add(a.P, a.Correct)
		}
	}
	return items
}

// skillSubjects describes each skill by its items, weighted by their answers in training.
func skillSubjects(r *Run, labels *labeller, items []subject) []subject {
	e := r.Model.Encoder
	skills, itemCounts := make([]subject, len(e.Skills.Names)), make([]int, len(e.Skills.Names))
	for _, item := range items {
		for _, skill := range e.SkillsOf(item.id) {
			skills[skill].Chance += item.Chance * float64(item.training)
			skills[skill].training += item.training
			itemCounts[skill]++
		}
	}
	if r.context != nil {
		for _, practice := range r.context.Practice.Skills {
			skills[practice.Skill].scored = practice.Tally
		}
	}
	for i := range skills {
		s := &skills[i]
		s.id = features.ID(i)
		s.entry = entry{labels.skillTitle(s.id), usertext.Count(itemCounts[i], "item"), s.Chance / float64(s.training)}
		s.cells = [2]string{labels.skill(s.id), count(itemCounts[i])}
	}
	return slices.DeleteFunc(skills, func(s subject) bool { return s.training == 0 })
}

func mostTrained(subjects []subject, n int) []subject {
	sorted := slices.Clone(subjects)
	slices.SortStableFunc(sorted, func(a, b subject) int { return cmp.Compare(b.training, a.training) })
	return sorted[:min(n, len(sorted))]
}

// hardestFirst lets the scored answers decide where a model does not tell two subjects apart.
func hardestFirst(a, b subject) int {
	smoothed := func(s subject) float64 { return (float64(s.scored.Correct) + 2*s.Chance) / float64(s.scored.Answers+2) }
	return cmp.Or(cmp.Compare(a.Chance, b.Chance), cmp.Compare(smoothed(a), smoothed(b)), cmp.Compare(a.id, b.id))
}

func newDifficulty(all []subject, noun, detailColumn string, scored bool) *difficulty {
	if len(all) == 0 {
		return nil
	}
	var ranked, thin []subject
	for _, s := range slices.SortedFunc(slices.Values(all), hardestFirst) {
		if s.training >= fewestToRank {
			ranked = append(ranked, s)
		} else {
			thin = append(thin, s)
		}
	}
	subjects := slices.Concat(ranked, thin)
	t := &table{Title: "All " + usertext.Count(len(all), noun), Filter: "Find " + noun + "s", Caption: "Select a heading to sort by it."}
	d := &difficulty{Table: t}
	if len(ranked) < 2 {
		ranked = slices.DeleteFunc(slices.SortedFunc(slices.Values(all), hardestFirst), func(s subject) bool { return s.training == 0 })
		d.Note = fmt.Sprintf("Hardly any %s had %d answers in training, so this ranking is rough.", noun, fewestToRank)
	} else if len(thin) > 0 {
		t.Caption += fmt.Sprintf(" Those with under %d answers in training are too uncertain for the lists above, and come last.", fewestToRank)
	}
	t.Columns = columns(noun, detailColumn, "#Chance for a newcomer", "#Answers in training")
	if scored {
		t.Columns = append(t.Columns, columns("#Answers scored", "#Predicted correct", "#Were correct")...)
		t.Caption += " The last two columns are for the students who really met it, practice included."
	}
	for _, s := range subjects {
		t.add([]string{s.cells[0], s.cells[1], percent(s.Chance), count(s.training),
			count(s.scored.Answers), percent(s.scored.Predicted()), percent(s.scored.Observed())}[:len(t.Columns)]...)
	}
	t.dropBlankColumns()
	hardest, easiest := ends(ranked, rankingLength)
	d.Rankings = []ranking{{"Hardest " + noun + "s", hardest}, {"Easiest " + noun + "s", easiest}}
	return d
}

// ends returns up to n subjects from each end of a list, outermost first, and none from both.
func ends(subjects []subject, n int) (first, last []entry) {
	for i, s := range subjects[:min(n, (len(subjects)+1)/2)] {
		first = append(first, s.entry)
		if other := len(subjects) - 1 - i; other != i {
			last = append(last, subjects[other].entry)
		}
	}
	return first, last
}

// ratesItems reports whether a model can tell apart two items of the same skills.
func ratesItems(m *model.Model, tables []learn.Table) bool {
	return m.Encoder.Has(features.Item) || m.Encoder.SkillSource == features.FromItems ||
		slices.ContainsFunc(tables, func(t learn.Table) bool { return t.Of == features.Item })
}
