package simulate

import (
	"math"

	"mastery/internal/tutor"
)

// Ending is how a policy's replayed tests ended, where a curriculum or a stopping rule can end them early.
type Ending struct {
	Policy    string   `json:"policy"`
	Questions Estimate `json:"questions"`
	// Stopped is the share of the tests that the rule ended. Error and Covered set the ability and its interval against
	// the score on the whole test, and Agreed a verdict of pass or fail. Each is nil where there was none to judge.
	Stopped *Estimate `json:"stopped,omitempty"`
	Error   *Estimate `json:"error,omitempty"`
	Covered *Estimate `json:"covered,omitempty"`
	Agreed  *Estimate `json:"agreed,omitempty"`
	Idle    Idle      `json:"idle"`
}

// sitting gathers the tests under one policy.
type sitting struct {
	policy   tutor.Policy
	exposure tutor.Exposure
	idle     Idle
	// Each of these has a value for each test that it applies to.
	questions, stopped, errors, covered, agreed []float64
}

func indicator(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

// judge takes the assessment with which a test ended, and the student's score on all its items.
func (s *sitting) judge(a tutor.Assessment, score, cutScore float64) {
	s.stopped = append(s.stopped, indicator(a.Verdict != tutor.Undecided))
	s.errors = append(s.errors, math.Abs(a.Ability-score))
	s.covered = append(s.covered, indicator(a.Low <= score && score <= a.High))
	if a.Verdict == tutor.Pass || a.Verdict == tutor.Fail {
		s.agreed = append(s.agreed, indicator(a.Verdict == tutor.Pass == (score >= cutScore)))
	}
}

func (s *sitting) ending() Ending {
	ifAny := func(values []float64) *Estimate {
		if values == nil {
			return nil
		}
		return new(estimate(values))
	}
	return Ending{s.policy.Name, estimate(s.questions), ifAny(s.stopped), ifAny(s.errors), ifAny(s.covered), ifAny(s.agreed), s.idle}
}
