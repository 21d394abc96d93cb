package tutor

import (
	"cmp"
	"fmt"
)

// DefaultConfidence is that of an ability's interval, unless another is given.
const DefaultConfidence = 0.95

// Stop says when an adaptive test is over: as soon as either of its rules holds. The zero value never stops.
type Stop struct {
	// Precision is half the width of the widest interval that will do.
	Precision float64
	// CutScore is an ability that the interval must lie above or below. The interval is then wide enough that a student
	// gets the wrong verdict with a chance of at most 1 − Confidence, though it is tried after every answer.
	CutScore float64
	// Confidence is the interval's, or 0 for DefaultConfidence.
	Confidence float64
}

// The verdicts of an Assessment.
const (
	Undecided = "undecided"
	Measured  = "measured"
	Pass      = "pass"
	Fail      = "fail"
)

// Assessment is what a student's answers show of their ability: the mean chance of success on the test's items.
type Assessment struct {
	Ability, Low, High float64
	// Answers counts the answers that it rests on.
	Answers         int
	Verdict, Reason string
}

// IsSet reports whether there is a rule.
func (s Stop) IsSet() bool { return s.Precision != 0 || s.CutScore != 0 }

// Validate returns an error if a number is out of range.
func (s Stop) Validate() error {
	switch {
	case !isShare(s.Precision) || s.Precision >= 0.5:
		return fmt.Errorf("the precision is %v, and must be under 0.5, such as 0.1 for 10 points either way", s.Precision)
	case !isShare(s.CutScore) || s.CutScore == 1:
		return fmt.Errorf("the cut score is %v, and must be a probability such as 0.7", s.CutScore)
	case s.Confidence != 0 && !(s.Confidence >= 0.5 && s.Confidence < 1):
		return fmt.Errorf("the confidence is %v, and must be from 0.5 to under 1, such as 0.9", s.Confidence)
	}
	return nil
}

func (s Stop) confidence() float64 { return cmp.Or(s.Confidence, DefaultConfidence) }

// judge gives no verdict before an answer, however sure the prior may be.
func (s Stop) judge(a Assessment) Assessment {
	verdict, outcome := Undecided, "the test goes on"
	switch {
	case a.Answers == 0:
	case s.CutScore != 0 && a.Low >= s.CutScore:
		verdict, outcome = Pass, fmt.Sprintf("the test is over, above the cut score of %.4g%%", 100*s.CutScore)
	case s.CutScore != 0 && a.High < s.CutScore:
		verdict, outcome = Fail, fmt.Sprintf("the test is over, below the cut score of %.4g%%", 100*s.CutScore)
	case s.Precision != 0 && a.High-a.Low <= 2*s.Precision:
		verdict, outcome = Measured, fmt.Sprintf("the test is over, within the precision of %.4g points", 100*s.Precision)
	}
	a.Verdict = verdict
	a.Reason = fmt.Sprintf("%s: after %d answers the ability is %s, and from %s to %s with %.4g%% confidence",
		outcome, a.Answers, percent(a.Ability), percent(a.Low), percent(a.High), 100*s.confidence())
	return a
}
