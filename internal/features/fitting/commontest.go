package fitting

import (
	"cmp"
	"slices"

	"mastery/internal/features"
)

// winMargin is the least easiness that one more correct answer gives, so that rounding cannot undo the order.
const winMargin = 1e-4

// ranked is a run of items of one test that share an easiness.
type ranked struct {
	items []features.ID
	sum   float32
}

func (r ranked) easiness() float32 { return r.sum / float32(len(r.items)) }

// orderCommonItems sees that, of two items that the same students answered, the better answered is not the harder.
// Their skills or their places in the test may have said otherwise.
func (f *fitter) orderCommonItems(rows []pooledRow) {
	takers, wins := make([]uint64, f.Items.Trained), make([]float32, f.Items.Trained)
	for _, row := range rows {
		takers[row.item[0]] = takers[row.item[0]]*1_000_003 + uint64(row.user[0]) + 1 // rows come student by student
		wins[row.item[0]] += row.outcome
	}
	tests := map[uint64][]features.ID{}
	for item, hash := range takers {
		tests[hash] = append(tests[hash], features.ID(item))
	}
	easinessOf := func(item features.ID) float32 { return f.EasinessOf(item, f.SkillsOf(item)) }
	for _, test := range tests {
		slices.SortFunc(test, func(a, b features.ID) int {
			return cmp.Or(cmp.Compare(wins[a], wins[b]), cmp.Compare(easinessOf(a), easinessOf(b)), cmp.Compare(a, b))
		})
		for _, run := range isotonic(test, easinessOf) {
			for _, item := range run.items {
				lead := winMargin * (wins[item] - wins[test[0]])
				f.Easiness.Items[folds][item] += run.easiness() + lead - easinessOf(item)
			}
		}
	}
}

// isotonic pools adjacent items until their easiness never falls.
func isotonic(items []features.ID, easinessOf func(features.ID) float32) (runs []ranked) {
	for i, item := range items {
		run := ranked{items[i : i+1], easinessOf(item)}
		for len(runs) > 0 && runs[len(runs)-1].easiness() > run.easiness() {
			before := runs[len(runs)-1]
			run = ranked{before.items[:len(before.items)+len(run.items)], before.sum + run.sum}
			runs = runs[:len(runs)-1]
		}
		runs = append(runs, run)
	}
	return runs
}
