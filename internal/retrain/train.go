package retrain

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"mastery/data"
	"mastery/data/schema"
	"mastery/internal/features"
	"mastery/internal/model"
	"mastery/internal/training"
	"mastery/internal/training/split"
)

// A course is young, and is trained afresh, while it has under matureAnswers or over mostNewShare of them are new.
const matureAnswers, mostNewShare = 100_000, 0.1

// shouldContinue reports whether to start from the live model's weights. Those would keep what has been taken back.
func (n *night) shouldContinue() bool {
	isMature := n.log.Len() >= matureAnswers && float64(len(n.fresh)) <= mostNewShare*float64(n.log.Len())
	return isMature && n.live.Kind.Continues() && n.live.ledger != nil && n.changes.Students == 0
}

// train fits a model with the live one's settings to all of a log, as the shelf's draft.
func (n *night) train(ctx context.Context, log *schema.Log, continues bool) (_ *model.Model, afresh bool, err error) {
	was := n.live.identity
	options := training.Options{
		Holdout:   split.Options{Kind: split.None, Fold: split.NoFold, BurnIn: n.live.BurnIn, TrustLog: was.Holdout.TrustLog},
		Reading:   data.Options(n.live.Reading),
		Threads:   n.Threads,
		Memory:    n.Memory,
		Directory: n.shelf.draft(),
		Overwrite: true,
	}
	if options.Reading.TimeColumn == data.None {
		options.Reading.TimeColumn = "" // stored answers have times
	}
	if !n.live.Untrained {
		options.Like = was.Settings
	}
	if continues {
		options.Init = n.shelf.live
	}
	trained, err := training.Fit(ctx, n.logsFor(log), options)
	if err != nil && continues && ctx.Err() == nil {
		n.Say("training starts afresh: " + err.Error())
		return n.train(ctx, log, false)
	}
	if err != nil {
		return nil, false, err
	}
	return trained.Model, trained.Result.Init == nil || trained.Result.Init.Afresh, nil
}

// logsFor returns a log as the live model reads it, with the course's items.
// With nothing to learn from it returns the items alone, which give a model of no answers.
func (n *night) logsFor(whole *schema.Log) training.Logs {
	log, e := new(*whole), n.live.Encoder
	isRead := func(column string) bool { return slices.Contains(e.SideColumns(), column) }
	log.Discrete = slices.DeleteFunc(slices.Clone(log.Discrete), func(c *schema.SetColumn) bool { return !isRead(c.Name) })
	log.Continuous = slices.DeleteFunc(slices.Clone(log.Continuous), func(c *schema.NumberColumn) bool { return !isRead(c.Name) })
	if !e.Days.IsZero() {
		log.Hints.Days = e.Days
	}

	table := &schema.ItemTable{Source: "the course's items", Items: n.catalogue()}
	if !hasBothOutcomes(log) {
		if len(table.Items) == 0 {
			table.Items = []schema.Item{{ID: "placeholder", Active: new(false)}} // a model needs an item
		}
		return training.Logs{ItemTable: table}
	}
	if e.SkillSource == features.FromRows {
		log.Skills = n.moveSkillsToRows(log, table.Items)
	} else {
		completeSkills(log, table.Items, e.SkillSource == features.FromItems)
	}
	return training.Logs{Data: log, ItemTable: table}
}

// catalogue lists the items that the live model knows, those of the course and those of its answers, each once.
func (n *night) catalogue() (items []schema.Item) {
	places := map[string]int{}
	add := func(item schema.Item) {
		if place, isListed := places[item.ID]; isListed {
			items[place] = overlay(items[place], item)
		} else {
			places[item.ID] = len(items)
			items = append(items, item)
		}
	}
	isAnswered := map[string]bool{}
	for row := range n.log.Len() {
		isAnswered[n.log.Item.At(row)] = true
	}
	e := n.live.Encoder
	for _, name := range e.ItemNames() {
		id := e.Items.ID(name)
		item := schema.Item{ID: name, Skills: n.live.skillsOf(name), Position: e.Position(id)}
		if e.IsRetired(id) {
			item.Active = new(false)
		}
		// An item that only an erased student's answers named goes with them.
		isOnlyOfAnswers := e.Items.IsTrained(id) && (e.SkillSource != features.FromQMatrix || item.Skills == nil)
		if !n.mustForget || isAnswered[name] || !isOnlyOfAnswers {
			add(item)
		}
	}
	for _, item := range n.course.Items {
		add(item)
	}
	for _, name := range slices.Sorted(maps.Keys(isAnswered)) {
		add(schema.Item{ID: name})
	}
	return items
}

// overlay returns an item with the fields that a later description gives.
func overlay(item, later schema.Item) schema.Item {
	item.Name, item.Text = cmp.Or(later.Name, item.Name), cmp.Or(later.Text, item.Text)
	item.Position, item.Active = cmp.Or(later.Position, item.Position), cmp.Or(later.Active, item.Active)
	if len(later.Skills) > 0 {
		item.Skills = later.Skills
	}
	if len(later.Embedding) > 0 {
		item.Embedding = later.Embedding
	}
	if len(later.Sides) > 0 {
		item.Sides = later.Sides
	}
	return item
}

// ownSkills names the skills that came with an answer.
func ownSkills(log *schema.Log, row int) []string {
	if log.Skills == nil {
		return nil
	}
	return log.Skills.Names(log.Skills.At(row))
}

// moveSkillsToRows is for a model whose answers name their skills. It returns each answer's own, or its item's if it
// has none or the catalogue states them. It takes the skills off the items that are answered, or training would
// read the items as a q-matrix.
func (n *night) moveSkillsToRows(log *schema.Log, items []schema.Item) *schema.SetColumn {
	usual := map[string][]string{}
	for _, item := range items {
		usual[item.ID] = item.Skills
	}
	isStated := map[string]bool{}
	for _, item := range n.course.Items {
		isStated[item.ID] = isStated[item.ID] || len(item.Skills) > 0
	}
	column, isAnswered := &schema.SetColumn{Name: "skills"}, map[string]bool{}
	for row := range log.Len() {
		id, skills := log.Item.At(row), ownSkills(log, row)
		if len(skills) == 0 || isStated[id] {
			skills = usual[id]
		}
		column.Append(skills...)
		isAnswered[id] = true
	}
	for i := range items {
		if isAnswered[items[i].ID] {
			items[i].Skills = nil
		}
	}
	return column
}

// completeSkills gives an item without skills those that its answers name. Where each item has been its own skill
// and some now have others, the rest stay their own.
func completeSkills(log *schema.Log, items []schema.Item, wereOwnSkills bool) {
	named := map[string][]string{}
	for row := range log.Len() {
		if id := log.Item.At(row); len(named[id]) == 0 {
			named[id] = ownSkills(log, row)
		}
	}
	log.Skills = nil
	hasSkills := func(item schema.Item) bool { return len(item.Skills) > 0 }
	for i, item := range items {
		if !hasSkills(item) {
			items[i].Skills = named[item.ID]
		}
	}
	if !wereOwnSkills || !slices.ContainsFunc(items, hasSkills) {
		return
	}
	for i, item := range items {
		if !hasSkills(item) {
			items[i].Skills = []string{item.ID}
		}
	}
}
