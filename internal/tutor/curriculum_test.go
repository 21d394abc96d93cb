package tutor

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"mastery/internal/base/random"
	"mastery/internal/features"
	"mastery/internal/model/learn"
)

// leaves checks what a curriculum leaves, under every policy and baseline.
func (l lesson) leaves(t *testing.T, curriculum Curriculum, want string) {
	t.Helper()
	if err := l.Follow(curriculum); err != nil {
		t.Fatal(err)
	}
	for _, p := range slices.Concat(policies, Baselines()) {
		if got := string(slices.Sorted(slices.Values([]rune(l.order(p.Name, Request{}))))); got != want {
			t.Errorf("under %s, %+v leaves %q, want %q", p.Name, curriculum, got, want)
		}
	}
	if reason := l.gate(l.student, Request{}).whyNone(l.items, l.names); (reason == "") != (want != "") {
		t.Errorf("%+v leaves %q, for the reason %q", curriculum, want, reason)
	}
}

func TestSkillsAndCooldown(t *testing.T) {
	l := newLesson(t, fixed(0.5, 0.5, 0.5, 0.5, 0.5))
	l.leaves(t, Curriculum{Skills: []string{"A", "C"}}, "acd")
	for _, item := range "abac" {
		l.answer(string(item), "1")
	}
	for cooldown, want := range []string{"abcde", "abde", "bde", "de", "de", "de"} {
		l.leaves(t, Curriculum{Cooldown: cooldown}, want)
	}
	l.leaves(t, Curriculum{Skills: []string{"C"}, Cooldown: 1}, "")
	if got := l.gate(l.student, Request{}).whyNone(l.items, l.names); got != "no item is left: 4 outside the skills asked for; 1 within the cooldown of 1 answers" {
		t.Errorf("the reason is %q", got)
	}
}

func TestPrerequisitesNeedMasteryAndEvidence(t *testing.T) {
	// Mastery of every skill is 0.8. A failure takes half the chance of success off its logit: 0.728, and then 0.651.
	l := newLesson(t, fixed(0.5, 0.5, 0.5, 0.5, 0.5))
	l.model.Encoder.Tracker = &features.Tracker{Start: math.Log(4), Down: 0.5, Baseline: &features.Baseline{}}
	chain := Curriculum{Prerequisites: map[string][]string{"B": {"A"}, "C": {"B"}}}
	l.answer("b", "111")
	l.answer("a", "11")
	l.leaves(t, chain, "ae")
	l.answer("a", "1")
	l.leaves(t, chain, "abcde")
	l.answer("a", "00")
	l.leaves(t, chain, "ae")
	chain.Skills = []string{"C"}
	l.leaves(t, chain, "")
	if got := l.gate(l.student, Request{}).whyNone(l.items, l.names); !strings.Contains(got, "skill A, which has a mastery of 65.1% where 70% is needed") {
		t.Errorf("the reason is %q", got)
	}
	chain.Mastered = 0.55
	l.leaves(t, chain, "c")
}

func TestExposureIsAShareOfTheClass(t *testing.T) {
	l := newLesson(t, fixed(0.5, 0.5, 0.5, 0.5, 0.5))
	l.Exposure = Exposure{100, map[string]int{"a": 29, "b": 27, "c": 28}}
	l.Exposure.Add([]string{"b", "b", ""})
	for share, want := range map[float64]string{0.3: "abcde", 0.29: "bcde", 0.289: "de", 0.001: "de"} {
		l.leaves(t, Curriculum{MaxExposure: share}, want)
	}
}

func TestAScheduleKeepsToTheCurriculum(t *testing.T) {
	l := newLesson(t, fixed(0.1, 0.1, 0.1, 0.1, 0.1))
	for _, item := range "cadb" {
		l.answer(string(item), "0")
	}
	l.leaves(t, Curriculum{Skills: []string{"A", "B"}, Cooldown: 2}, "a")
	reviews := l.Due(l.student, 0, 0.5)
	if len(reviews) != 2 || reviews[0].Item+reviews[0].Reason != "a" || reviews[1].Item != "" || !strings.Contains(reviews[1].Reason, "2 within the cooldown") {
		t.Errorf("the reviews are %+v", reviews)
	}
}

func TestBadCurricula(t *testing.T) {
	l := newLesson(t, fixed())
	for want, curriculum := range map[string]Curriculum{
		`: "A" requires "A";`:              {Prerequisites: map[string][]string{"A": {"A"}}},
		`: "B" requires "C" requires "B";`: {Prerequisites: map[string][]string{"A": {"B"}, "B": {"C"}, "C": {"B"}}},
		`"X" is not known`:                 {Prerequisites: map[string][]string{"A": {"X"}}},
		`"Y" is not known`:                 {Prerequisites: map[string][]string{"Y": nil}},
		`"" is not known`:                  {Skills: []string{"A", ""}},
		"exposure is NaN":                  {MaxExposure: math.NaN()},
	} {
		if err := l.Follow(curriculum); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want %s", err, want)
		}
	}
	// Two ways to one skill are no cycle.
	if err := l.Follow(Curriculum{Prerequisites: map[string][]string{"A": {"B", "C"}, "B": {"C"}}}); err != nil || l.Unreachable() != nil {
		t.Errorf("the error is %v, and %v are out of reach", err, l.Unreachable())
	}
	l.model.Encoder.ItemSkills[2] = []features.ID{0, 2}
	if got := l.Unreachable(); !slices.Equal(got, []string{"B", "C"}) {
		t.Errorf("where C comes only with A, %v are out of reach", got)
	}
}

// rasch is the exact Bayesian predictor, by quadrature, for equally hard items and levels with that standard deviation.
func rasch(easiness, spread float64) formula {
	return func(s *learn.Student, _ *features.Question) float64 {
		var right, all float64
		for z := -5.0; z <= 5; z += 0.25 {
			p := 1 / (1 + math.Exp(-easiness-spread*z))
			weight := math.Exp(-z*z/2) * math.Pow(p, float64(s.Total.Wins)) * math.Pow(1-p, float64(s.Total.Attempts-s.Total.Wins))
			right, all = right+weight*p, all+weight
		}
		return right / all
	}
}

func TestIntervalsHoldTheTrueAbilityWhenATestStops(t *testing.T) {
	const easiness, spread, students, longest = 0.5, 2, 400, 150
	l := newLesson(t, rasch(easiness, spread))
	x, err := l.Examiner()
	if err != nil {
		t.Fatal(err)
	}
	checkNear(t, "the spread", x.spread, spread, 0.1)
	draws, stop, covered := random.Stream(1, "test", 0), Stop{Precision: 0.15, Confidence: 0.8}, 0.0
	for range students {
		truth, s := 1/(1+math.Exp(-easiness-spread*draws.NormFloat64())), New(l.model).NewStudent("")
		a := x.Assess(s, Request{Stop: stop})
		for ; a.Verdict == Undecided && a.Answers < longest; a = x.Assess(s, Request{Stop: stop}) {
			s.ByItem[l.model.Encoder.Items.ID(fmt.Sprint(a.Answers))] = Record{}.with(draws.Float64() < truth)
		}
		if a.Verdict != Measured || a.High-a.Low > 0.3 {
			t.Fatalf("a test ends with %+v", a)
		}
		if a.Low <= truth && truth <= a.High {
			covered += 1.0 / students
		}
	}
	checkNear(t, "the coverage", covered, 0.8, 0.05)
}

func TestMasteryIsTestedOnTheSkillsOwnItems(t *testing.T) {
	l := newLesson(t, rasch(0, 3))
	l.answer("a", "0001")
	l.answer("d", "1")
	l.answer("c", "0")
	for skill, want := range map[string]string{"A": "2 pass", "C": "1 undecided"} {
		if err := l.Follow(Curriculum{Skills: []string{skill}}); err != nil {
			t.Fatal(err)
		}
		x, _ := l.Examiner()
		if a := x.Assess(l.student, Request{Stop: Stop{CutScore: 0.3, Confidence: 0.8}}); fmt.Sprint(a.Answers, " ", a.Verdict) != want {
			t.Errorf("%s is assessed as %+v, want %s", skill, a, want)
		}
	}
}
