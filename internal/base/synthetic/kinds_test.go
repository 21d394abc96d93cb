package synthetic

import (
	"math"
	"math/rand/v2"
	"testing"

	"mastery/internal/base/near"
)

// plainStudent has the level 0 in three skills, of which the second requires the first, and learns at a rate of 0.2.
func plainStudent(kind Kind) *Student {
	course := &Course{Kind: kind, Requires: [][]int{nil, {0}, nil}}
	fresh := memory{halfLife: firstHalfLife}
	return &Student{course: course, learningRate: 0.2, skills: []memory{fresh, fresh, fresh}}
}

// gainFrom sums what one answer adds to all the skills.
func gainFrom(s *Student, item Item, draws *rand.Rand) (gain float64, correct bool) {
	for _, m := range s.skills {
		gain -= m.gain
	}
	correct = s.Answer(item, 0, draws)
	for _, m := range s.skills {
		gain += m.gain
	}
	return gain, correct
}

func TestOnlyFullGainsMoreFromMoreSkills(t *testing.T) {
	for kind, want := range map[Kind]float64{Full: 2, Shared: 1, Prerequisites: 1, Forgetting: 1} {
		one, _ := gainFrom(plainStudent(kind), Item{Skills: []int{0}}, rand.New(rand.NewPCG(1, 0)))
		two, _ := gainFrom(plainStudent(kind), Item{Skills: []int{0, 2}}, rand.New(rand.NewPCG(1, 0)))
		if !near.Equal(two/one, want, 1e-9) {
			t.Errorf("%v gains %v from one skill, and %v from two", kind, one, two)
		}
	}
}

func TestAPrerequisiteOpensASkill(t *testing.T) {
	draws, dependent := rand.New(rand.NewPCG(1, 0)), Item{Skills: []int{1}}
	unready, ready := plainStudent(Prerequisites), plainStudent(Prerequisites)
	for range 20 {
		ready.Answer(Item{Skills: []int{0}}, 0, draws)
	}
	harder := ready.Probability(dependent, 0) - unready.Probability(dependent, 0)
	less, _ := gainFrom(unready, dependent, draws)
	if more, _ := gainFrom(ready, dependent, draws); more < 5*less || harder < 0.2 {
		t.Errorf("the gain goes from %v to %v, and the chance of success rises by %v", less, more, harder)
	}
}

func TestForgettingFadesAndLearnsMoreFromSuccess(t *testing.T) {
	draws := rand.New(rand.NewPCG(1, 0))
	for range 10 {
		s := plainStudent(Forgetting)
		gain, correct := gainFrom(s, Item{Skills: []int{0}}, draws)
		if want := map[bool]float64{true: 0.5, false: 0.25}[correct]; gain != want || s.level([]int{0}, 3*day) != want/2 {
			t.Errorf("the gain is %v, and %v after a half-life, want %v", gain, s.level([]int{0}, 3*day), want)
		}
	}
	s := plainStudent(Shared)
	if gain, _ := gainFrom(s, Item{Skills: []int{0}}, draws); s.level([]int{0}, 300*day) != gain {
		t.Error("a Shared student forgets")
	}
}

func TestAllOrNoneLearnsInOneStepAtAConstantRate(t *testing.T) {
	const students = 20_000
	draws, course, item := rand.New(rand.NewPCG(1, 0)), &Course{Kind: AllOrNone, BySkill: make([][]int, 1)}, Item{Skills: []int{0}}
	var unknown [4]float64 // after each number of answers
	for range students {
		s := course.NewStudent(draws)
		s.ability, s.learningRate = 0, 0.2
		for answers := range unknown {
			if level := s.level(item.Skills, 0); math.Abs(level) != maxGain/2 {
				t.Fatalf("the level is %v", level)
			} else if level < 0 {
				unknown[answers]++
			}
			s.Answer(item, 0, draws)
		}
	}
	for answers := range 3 {
		if stays := unknown[answers+1] / unknown[answers]; !near.Equal(stays, math.Exp(-0.2), 0.012) {
			t.Errorf("a share of %v still lack the skill after answer %d", stays, answers+1)
		}
	}
}
