package fitting

import (
	"slices"

	"mastery/data/schema"
	"mastery/internal/base/parallel"
	"mastery/internal/features"
	"mastery/internal/features/measure"
	"mastery/internal/features/timeline"
)

const (
	raschRounds = 12
	foldRounds  = 5
	// These are the precisions of the normal priors on the intercept, and on each student's, skill's and item's effect.
	interceptPrecision, effectPrecision = 1e-3, 2
)

// newton gathers the gradient and the curvature of the likelihood for one effect.
type newton struct{ gradient, curvature float64 }

// add counts an answer in whose logit the effect has the factor x.
func (n *newton) add(x, outcome, p float32) {
	n.gradient += float64(x * (outcome - p))
	n.curvature += float64(x * p * (1 - p))
}

// step moves the effect toward its most probable value, by at most 1, and starts the sums again.
func (n *newton) step(effect *float32, precision float64) {
	change := (n.gradient - precision*float64(*effect)) / (n.curvature + precision)
	*effect += float32(min(max(change, -1), 1))
	*n = newton{}
}

func stepAll(sums []newton, effects []float32) {
	for id := range effects {
		sums[id].step(&effects[id], effectPrecision)
	}
}

// raschFitter fits Easiness as a Rasch model, with Newton steps on one kind of effect at a time.
//
// It holds nothing for each row of the log. In a pass, each thread gathers a shard and computes its probabilities,
// which is most of the work. The shards are then summed in their order, so the bits do not depend on the threads.
type raschFitter struct {
	*fitter
	abilities, items []float32
	// ofSkills has the intercept plus the skills' mean effect, for each of the LogEncoder's SkillSets.
	ofSkills []float32
	buffers  []raschShard // one for each thread
}

// raschShard is the training rows of some students, one student after another.
type raschShard struct {
	rows []raschRow
	// foldP is each row's p under each fold's item effects: (rows, folds).
	foldP [][folds]float32
}

type raschRow struct {
	user, item, skillSet int32
	outcome, p           float32
}

// fitEasiness sets Easiness, and for a small log Filter too. It returns the students' abilities.
func (f *fitter) fitEasiness() []float32 {
	f.Easiness = &features.Easiness{Timed: f.log.Time != nil && !f.config.Stale, Stale: f.config.Stale}
	if f.config.Small {
		abilities, itemSpread := f.fitPooledEasiness()
		f.fitFilter(itemSpread)
		return abilities
	}
	r := f.fitRasch()
	easiness := f.Easiness
	easiness.Items, easiness.Answers = r.fitFolds()
	easiness.Items, easiness.Answers = append(easiness.Items, r.items), append(easiness.Answers, f.ItemAnswers)
	f.hideThinItems()
	return r.abilities
}

// WithEasinessOf returns a copy of an encoder with Easiness, in which every student meets effects that are fitted to
// the answers that a view asks, and to no others. Those must be among the rows that the encoder was fitted to.
func WithEasinessOf(e *features.Encoder, view *timeline.View, threads int) *features.Encoder {
	f := newFitter(new(*e), features.Config{Threads: threads}, view)
	f.Easiness = &features.Easiness{Timed: e.Easiness.Timed, Stale: e.Easiness.Stale}
	f.LayOut()
	f.rows = f.Bind(f.log)
	answers := make([]int32, f.Items.Trained)
	for row := range view.Asked() {
		answers[f.rows.Item(row)]++
	}
	f.Easiness.Items = slices.Repeat([][]float32{f.fitRasch().items}, folds+1)
	f.Easiness.Answers = slices.Repeat([][]int32{answers}, folds+1)
	return f.Encoder
}

// fitRasch sets the intercept and the skills' effects of Easiness, and leaves the items' in its result.
func (f *fitter) fitRasch() *raschFitter {
	if f.SkillSource != features.FromItems {
		f.Easiness.Skills = make([]float32, f.Skills.Trained)
	}
	r := &raschFitter{
		fitter: f, abilities: make([]float32, f.Users.Trained), items: make([]float32, f.Items.Trained),
		ofSkills: make([]float32, len(f.rows.SkillSets())), buffers: make([]raschShard, f.config.Threads),
	}
	for range raschRounds {
		r.stepIntercept()
		if f.Easiness.Skills != nil {
			r.stepSkills()
		}
		r.stepAbilitiesAndItems()
	}
	return r
}

// pass calls prepare on the shards from several threads, and then merge on one shard after another.
func (r *raschFitter) pass(prepare, merge func(*raschShard)) {
	parallel.Ordered(r.config.Threads, len(r.shards), func(thread, shard int) {
		b, log, rows := r.rows, r.log, r.buffers[thread].rows[:0]
		for row := range r.shards[shard].Asked() {
			rows = append(rows, raschRow{
				user: int32(b.User(row)), item: int32(b.Item(row)),
				skillSet: b.SkillSet(row), outcome: float32(log.Outcome[row] - schema.Wrong),
			})
		}
		r.buffers[thread].rows = rows
		prepare(&r.buffers[thread])
	}, func(thread, _ int) { merge(&r.buffers[thread]) })
}

// withoutItem is all of a row's logit but the item's effect.
func (r *raschFitter) withoutItem(row *raschRow) float32 {
	return r.ofSkills[row.skillSet] + r.abilities[row.user]
}

func (r *raschFitter) predict(shard *raschShard) {
	for i := range shard.rows {
		row := &shard.rows[i]
		row.p = measure.Sigmoid(r.withoutItem(row) + r.items[row.item])
	}
}

func (r *raschFitter) updateSkillSets() {
	for set, skills := range r.rows.SkillSets() {
		r.ofSkills[set] = r.Easiness.OfSkills(skills)
	}
}

func (r *raschFitter) stepIntercept() {
	var sum newton
	r.pass(r.predict, func(shard *raschShard) {
		for _, row := range shard.rows {
			sum.add(1, row.outcome, row.p)
		}
	})
	sum.step(&r.Easiness.Intercept, interceptPrecision)
	r.updateSkillSets()
}

func (r *raschFitter) stepSkills() {
	sums := make([]newton, len(r.Easiness.Skills))
	r.pass(r.predict, func(shard *raschShard) {
		for _, row := range shard.rows {
			skills := r.rows.SkillSets()[row.skillSet]
			for _, skill := range skills {
				sums[skill].add(1/float32(len(skills)), row.outcome, row.p)
			}
		}
	})
	stepAll(sums, r.Easiness.Skills)
	r.updateSkillSets()
}

// stepAbilitiesAndItems makes two steps in one pass, since a shard has all the rows of its students.
func (r *raschFitter) stepAbilitiesAndItems() {
	sums := make([]newton, len(r.items))
	r.pass(func(shard *raschShard) {
		r.predict(shard)
		var sum newton
		for i, row := range shard.rows {
			sum.add(1, row.outcome, row.p)
			if i+1 == len(shard.rows) || shard.rows[i+1].user != row.user {
				sum.step(&r.abilities[row.user], effectPrecision)
			}
		}
		r.predict(shard)
	}, func(shard *raschShard) {
		for _, row := range shard.rows {
			sums[row.item].add(1, row.outcome, row.p)
		}
	})
	stepAll(sums, r.items)
}

// fitFolds fits the items again without each fold of students, and returns two tables of (folds, items).
// It starts from zero, which knows nothing of the fold. The folds share each pass over the rows.
func (r *raschFitter) fitFolds() (items [][]float32, answers [][]int32) {
	for range folds {
		items, answers = append(items, make([]float32, len(r.items))), append(answers, slices.Clone(r.ItemAnswers))
	}
	// An item's folds lie side by side, so that a row misses the cache once.
	effects, sums := make([][folds]float32, len(r.items)), make([][folds]newton, len(r.items))
	for round := range foldRounds {
		r.pass(func(shard *raschShard) { r.predictFolds(shard, effects) }, func(shard *raschShard) {
			for i, row := range shard.rows {
				own, itemSums := r.Fold(features.ID(row.user)), &sums[row.item]
				if round == 0 {
					answers[own][row.item]--
				}
				for fold, p := range &shard.foldP[i] {
					if fold != own {
						itemSums[fold].add(1, row.outcome, p)
					}
				}
			}
		})
		for item := range effects {
			stepAll(sums[item][:], effects[item][:])
		}
	}
	for item := range effects {
		for fold, effect := range effects[item] {
			items[fold][item] = effect
		}
	}
	return items, answers
}

func (r *raschFitter) predictFolds(shard *raschShard, effects [][folds]float32) {
	shard.foldP = slices.Grow(shard.foldP[:0], len(shard.rows))[:len(shard.rows)]
	for i := range shard.rows {
		rest, ofItem, p := r.withoutItem(&shard.rows[i]), &effects[shard.rows[i].item], &shard.foldP[i]
		for fold := range p {
			if fold > 0 && ofItem[fold] == ofItem[fold-1] { // as in the first round, and for rare items
				p[fold] = p[fold-1]
			} else {
				p[fold] = measure.Sigmoid(rest + ofItem[fold])
			}
		}
	}
}

// leastStudents is the number of students from which an item has an effect of its own. With fewer, the model file would
// tell their outcomes, and the effect would hold much of a returning student's own answers.
const leastStudents = 3

// studentsOfItems counts, for each of the log's items, the students who answered it in training, up to leastStudents.
func (f *fitter) studentsOfItems() []int8 {
	students, lastUser := make([]int8, f.log.Item.IDs.Len()), make([]int32, f.log.Item.IDs.Len())
	for row := range f.training.Asked() {
		item, user := f.log.Item.Codes[row], f.log.User.Codes[row]
		if students[item] == 0 || students[item] < leastStudents && lastUser[item] != user {
			students[item], lastUser[item] = students[item]+1, user
		}
	}
	return students
}

// hideThinItems leaves the items of too few students with the easiness of their skills.
func (f *fitter) hideThinItems() {
	easiness := f.Easiness
	easiness.Answers[folds] = slices.Clone(easiness.Answers[folds]) // it was ItemAnswers
	for code, students := range f.studentsOfItems() {
		if students > 0 && students < leastStudents {
			item := f.Items.ID(f.log.Item.IDs.Names()[code])
			for table := range easiness.Items {
				easiness.Items[table][item], easiness.Answers[table][item] = 0, 0
			}
		}
	}
}
