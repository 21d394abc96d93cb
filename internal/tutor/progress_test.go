package tutor

import (
	"math"
	"slices"
	"strconv"
	"testing"

	"mastery/internal/features"
	"mastery/internal/model/learn"
)

// To ask for every item predicts every item, so the start of that order is what a short list must be.
func TestProgressChoosesAsIfItHadPredictedEveryItem(t *testing.T) {
	const items, top = 4000, 3
	names := make([]string, items)
	for i := range names {
		names[i] = strconv.Itoa(i)
	}
	for _, c := range []struct {
		inZone          uint64
		mostPredictions int
	}{{items / 4, items / 50}, {items / 10, items / 20}, {2, 2 * items}, {0, 2 * items}} {
		places, predictions := map[features.ID]uint64{}, 0
		l := newLesson(t, formula(func(_ *learn.Student, q *features.Question) float64 {
			if predictions++; places[q.Item] < c.inZone {
				return 0.6
			}
			return 0.8 + 0.1*math.Sin(float64(places[q.Item]))
		}))
		l.Offer(names)
		for place, item := range l.items {
			places[item] = uint64(place)
		}
		for i := 0; i < items; i += 7 {
			l.answer(names[i], "01")
		}
		progress, _ := FindPolicy("progress")
		const seeds = 10
		spent := 0
		for seed := range uint64(seeds) {
			want := l.choose(l.student, Request{Policy: progress, Top: items, Seed: seed})[:top]
			predictions = 0
			if got := l.choose(l.student, Request{Policy: progress, Top: top, Seed: seed}); !slices.Equal(got, want) {
				t.Errorf("with %d items in the zone it chooses %v, want %v", c.inZone, got, want)
			}
			spent += predictions
		}
		if spent > seeds*c.mostPredictions {
			t.Errorf("with %d items in the zone it makes %d predictions a choice", c.inZone, spent/seeds)
		}
	}
}
