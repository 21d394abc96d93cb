package memory

import (
	"math"
	"math/rand/v2"
	"testing"

	"mastery/internal/base/near"
)

// The figures are those of fsrs-rs, the scheduler in Anki, with its default parameters.
func TestReviewsFollowTheMakersScheduler(t *testing.T) {
	var card Card
	var time float64
	for i, step := range []struct {
		days                  float64
		grade                 Grade
		stability, difficulty float64
	}{
		{0, Good, 2.306500, 2.118104},
		{0, Good, 2.306500, 2.111214},
		{2, Good, 10.97106, 2.104331},
		{9, Hard, 29.32905, 4.743716},
		{0, Again, 8.337338, 8.257523},
		{0, Easy, 13.10738, 7.660496},
		{20, Again, 1.634838, 9.216249},
		{1, Easy, 3.506579, 8.939585},
		{30, Good, 13.48100, 8.925874},
		{0, Hard, 13.48100, 9.272173},
	} {
		time += step.days * Day
		card = Defaults.Review(card, step.grade, time)
		if !near.Equal(card.Stability/step.stability, 1, 1e-4) || !near.Equal(card.Difficulty, step.difficulty, 1e-4) {
			t.Fatalf("review %d gives %+v, want %+v", i, card, step)
		}
	}
	if recall := Defaults.Recall(7, Defaults.Interval(7, 0.8)); !near.Equal(recall, 0.8, 1e-12) || !near.Equal(Defaults.Recall(7, 7), 0.9, 1e-12) {
		t.Errorf("recall is %v after the interval for 0.8, and %v after the stability", recall, Defaults.Recall(7, 7))
	}
}

// logitAfter is the plain twin of tangent.
func logitAfter(w Parameters, reviews []Review, days float64) float64 {
	var card Card
	for _, review := range reviews {
		card = w.Review(card, review.Grade, review.Time)
	}
	recall := w.Recall(card.Stability, days)
	return math.Log(recall / (1 - recall))
}

func TestTheTangentMatchesFiniteDifferences(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		w := Defaults
		for i := range w {
			w[i] *= 0.5 + random.Float64()
		}
		card, reviews := newTangent(&w), []Review{{0, Grade(1 + random.IntN(4))}}
		card.start(reviews[0].Grade)
		for range random.IntN(9) {
			days, grade := []float64{0, 0, 1, 4, 30}[random.IntN(5)], Grade(1+random.IntN(4))
			if reviews = append(reviews, Review{reviews[len(reviews)-1].Time + days*Day, grade}); days > 0 {
				card.wait(days)
			}
			card.review(grade, days > 0)
		}
		if card.wait(5); !near.Equal(math.Log(card.recall/(1-card.recall)), logitAfter(w, reviews, 5), 1e-8) {
			t.Fatalf("%v gives the recall %v", reviews, card.recall)
		}
		for i := range w {
			up, down := w, w
			up[i], down[i] = w[i]+1e-6, w[i]-1e-6
			if want := (logitAfter(up, reviews, 5) - logitAfter(down, reviews, 5)) / 2e-6; !near.Equal(card.ofLogit[i], want, 1e-4*(1+math.Abs(want))) {
				t.Fatalf("after %v the slope by w%d is %v, want %v", reviews, i, card.ofLogit[i], want)
			}
		}
	}
}

func TestAFitRecoversALearnerWhoForgetsFast(t *testing.T) {
	truth, random := Defaults, rand.New(rand.NewPCG(3, 4))
	truth[2], truth[8], truth[20] = 0.6, 1.2, 0.4
	var histories Histories
	for range 4000 {
		card, reviews := truth.Review(Card{}, Good, 0), []Review{{0, Good}}
		for range 5 {
			days := float64(1 + random.IntN(10))
			card = truth.Review(card, GradeOf(0, random.Float64() < truth.Recall(card.Stability, days)), card.Time+days*Day)
			reviews = append(reviews, Review{card.Time, card.Grade})
		}
		histories.Add(reviews)
	}
	m, history := histories.Model(histories.NewFit(2).Run(Steps)), []Review{{0, Good}, {3 * Day, Good}}
	for _, days := range []float64{1, 9} {
		want := logitAfter(truth, history, days)
		if got := logitAfter(m.Parameters, history, days); !near.Equal(got, want, 0.15) || near.Equal(logitAfter(Defaults, history, days), want, 0.5) {
			t.Errorf("after %v days the logit is %v, want %v", days, got, want)
		}
	}
	if m.Rates[0] < 0.99 {
		t.Errorf("first reviews, which all succeed, have the rate %v", m.Rates[0])
	}
}
