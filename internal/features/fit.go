package features

import (
	"fmt"
	"slices"

	"mastery/data/schema"
	"mastery/internal/base/parallel"
	"mastery/internal/features/timeline"
)

// fitter builds an encoder from training rows alone.
type fitter struct {
	*Encoder
	config    Config
	training  *timeline.View
	log       *schema.Log
	notes     []string
	rareItems int
	// rows reads the log as questions, once the vocabularies are known.
	rows *LogEncoder
	// shards cuts training by student into tasks for the threads.
	shards []*timeline.View
}

// shardRows keeps a thread's buffers in its cache.
const shardRows = 4096

func newFitter(e *Encoder, config Config, training *timeline.View) *fitter {
	log := training.Log()
	config.Threads = max(config.Threads, 1)
	return &fitter{Encoder: e, config: config, training: training, log: log, shards: training.Shards(log.Len()/shardRows + 1)}
}

func (f *fitter) note(format string, args ...any) {
	f.notes = append(f.notes, fmt.Sprintf(format, args...))
}

// Fit learns vocabularies and statistics from the rows that training asks. The q-matrix may be nil.
// The notes tell the user where the log could not give what the config names.
func Fit(config Config, training *timeline.View, qmatrix *schema.QMatrix) (encoder *Encoder, notes []string, err error) {
	f := newFitter(&Encoder{RawCounts: config.RawCounts, OwnCards: config.Cards}, config, training)
	if err := f.fitCatalogue(qmatrix); err != nil {
		return nil, nil, err
	}
	f.chooseFields()
	f.fitUsers()
	f.layOut()
	f.rows = f.Bind(f.log)
	if f.needs&needsEasiness != 0 {
		abilities := f.fitEasiness()
		if config.Set == masterySet {
			f.fitFacts(abilities)
			f.fitMemory()
		}
		f.Content = f.fitContent(config.Items)
	}
	if err := f.fitNewItems(); err != nil {
		return nil, nil, err
	}
	f.fitScalings()
	f.NoGap = config.NoGap // only now, since a scaling is fitted to the true times
	if config.Tracker && f.Easiness != nil {
		f.Tracker = f.fitTracker()
	}
	if config.Clusters {
		f.Centres = f.fitCentres()
	}
	if config.Recurrent {
		f.Previous = Skill
		if f.Has(Item) && !f.Has(Skill, Wins, Fails, Attempts) {
			f.Previous = Item
		}
	}
	if f.HistoryWindow = config.Window; f.HistoryWindow > 0 {
		f.Previous = Skill
	}
	if config.Blind {
		f.Fields, f.Discrete, f.Continuous = nil, nil, nil
	}
	f.layOut()
	return f.Encoder, f.notes, nil
}

func (f *fitter) fitNewItems() error {
	items := f.config.Items
	if len(items) > 0 && !slices.ContainsFunc(items, func(item schema.Item) bool { return f.Items.IsTrained(f.Items.ID(item.ID)) }) {
		f.note("warning: the item table has none of the items of %s, such as %q; check that it spells them as the log does", f.log.Source, f.Items.Names[0])
	}
	if f.Content == nil && slices.ContainsFunc(items, schema.Item.IsDescribed) {
		f.note("warning: of the item table, only ids and skills are used. Learning from the rest needs the default model, "+
			"and %d described items with %d students each", leastItems, leastStudents)
	}
	added, _, err := f.describe(items)
	f.NewItems = added
	f.addItems(added)
	return err
}

// used reports, for each code from 0 up to count, whether a training row has it.
func (f *fitter) used(codes []int32, count int) []bool {
	used := make([]bool, count)
	for row := range f.training.Asked() {
		used[codes[row]] = true
	}
	return used
}

func (f *fitter) setVocabulary(column *schema.SetColumn) *Vocabulary {
	used := make([]bool, column.IDs.Len())
	for set, isUsed := range f.used(column.Codes, len(column.Sets)) {
		for _, code := range column.Sets[set] {
			used[code] = used[code] || isUsed
		}
	}
	return newVocabulary(column.IDs.Names(), used, false)
}

func (f *fitter) fitUsers() {
	if !slices.ContainsFunc(f.Fields, func(field Field) bool { return kinds[field.Kind].needs&needsUsers != 0 }) {
		f.Users = newVocabulary(nil, nil, false)
		return
	}
	used := f.used(f.log.User.Codes, f.log.User.IDs.Len())
	f.Users = newVocabulary(f.log.User.IDs.Names(), used, false)
	f.Recognise(f.training)
}

// Recognise tells an encoder the rows that it was fitted to. In a log without ids, it knows its students only so.
func (e *Encoder) Recognise(training *timeline.View) {
	log := training.Log()
	if !log.Anonymous || e.Users.Trained == 0 {
		return
	}
	e.anonymous = anonymousUsers{log, make([]bool, log.User.IDs.Len())}
	for row := range training.Asked() {
		e.anonymous.trained[log.User.Codes[row]] = true
	}
}

// fitCatalogue lists the items and skills, and gives each item its skills.
func (f *fitter) fitCatalogue(qmatrix *schema.QMatrix) error {
	f.listItems()
	switch {
	case qmatrix != nil:
		f.SkillSource = FromQMatrix
		return f.adoptQMatrix(qmatrix)
	case f.log.Skills != nil:
		if f.Skills = f.setVocabulary(f.log.Skills); f.Skills.Trained > 0 {
			f.SkillSource = FromRows
			f.chooseCommonestSets()
			return nil
		}
	}
	f.SkillSource, f.Skills = FromItems, f.Items
	for item := range ID(f.Items.Trained) {
		f.ItemSkills = append(f.ItemSkills, []ID{item})
	}
	return nil
}

// In the sets of surprises, an item with fewer training answers than commonAnswers has its Easiness but no feature of
// its own. Such features add no accuracy, and would be most of the model.
const commonAnswers = 20

func (f *fitter) listItems() {
	names, answers := f.log.Item.IDs.Names(), make([]int32, f.log.Item.IDs.Len())
	for row := range f.training.Asked() {
		answers[f.log.Item.Codes[row]]++
	}
	var common, rare []int
	var students []int8
	if f.config.Set == masterySet {
		students = f.studentsOfItems()
	}
	for code, count := range answers {
		switch {
		case count == 0:
		case f.config.Set == surpriseSet && count < commonAnswers, students != nil && (count < commonAnswers || students[code] < leastStudents):
			rare = append(rare, code)
		default:
			common = append(common, code)
		}
	}
	f.Items, f.rareItems = &Vocabulary{Trained: len(common) + len(rare)}, len(rare)
	for _, code := range append(common, rare...) {
		f.Items.Names, f.ItemAnswers = append(f.Items.Names, names[code]), append(f.ItemAnswers, answers[code])
	}
	f.Items.index()
}

// chooseCommonestSets gives each item the set of skills that it has most often. Of equals it takes the first to get there.
func (f *fitter) chooseCommonestSets() {
	items, sets := f.Items.lookUp(f.log.Item.IDs.Names()), f.Skills.lookUpSets(f.log.Skills)
	// An item's leading set is counted outside the map, since most items never have another.
	type leader struct{ set, count int32 }
	leaders, others := make([]leader, len(items)), map[[2]int32]int32{}
	f.ItemSkills = make([][]ID, f.Items.Trained)
	for row := range f.training.Asked() {
		item, set := f.log.Item.Codes[row], f.log.Skills.Codes[row]
		switch leading, pair := &leaders[item], [2]int32{item, set}; {
		case len(sets[set]) == 0:
		case leading.count == 0 || leading.set == set:
			*leading = leader{set, leading.count + 1}
		default:
			if others[pair]++; others[pair] > leading.count {
				others[[2]int32{item, leading.set}] = leading.count
				*leading = leader{set, others[pair]}
			}
		}
	}
	for item, leading := range leaders {
		if leading.count > 0 {
			f.ItemSkills[items[item]] = sets[leading.set]
		}
	}
}

func (f *fitter) fitScalings() {
	var fields []*placedField
	for _, field := range f.placed {
		if field.rules.number != nil {
			fields = append(fields, field)
		}
	}
	if len(fields) == 0 {
		return
	}
	fitters := make([]scalingFitter, len(fields))
	buffers := make([][]scalingSample, f.config.Threads) // each is (rows, fields)
	parallel.Ordered(f.config.Threads, len(f.shards), func(thread, shard int) {
		buffers[thread] = f.appendScalingSamples(buffers[thread][:0], fields, f.shards[shard])
	}, func(thread, _ int) {
		for row := range slices.Chunk(buffers[thread], len(fields)) {
			for i, sample := range row {
				fitters[i].add(sample)
			}
		}
	})
	for i, field := range fields {
		field.Scaling = fitters[i].scaling()
	}
}

// appendScalingSamples follows only the students' clocks, which are all that a scaled field reads of a history.
func (f *fitter) appendScalingSamples(samples []scalingSample, fields []*placedField, view *timeline.View) []scalingSample {
	var student Student
	for group := range f.rows.Groups(view) {
		if group.First {
			student.Reset()
		}
		for i := range group.Turns {
			q := &group.Turns[i].Question
			for _, field := range fields {
				value := field.rules.number(asking{field, &student, q})
				samples = append(samples, scalingSample{value, signedLog(value)})
			}
		}
		for _, answer := range group.Observed {
			f.advanceClock(&student, answer.Time)
		}
	}
	return samples
}
