package features

import (
	"math"
	"slices"

	"mastery/internal/base/fisher"
	"mastery/internal/base/parallel"
)

// Tracker defines mastery of a skill: the chance of success on a typical item of it, in a model whose shape holds it
// to what a teacher expects. A correct answer raises it, a wrong one lowers it, and idle time can only lower it.
//
//	logit = the skill's easiness + Start + the student's shared level + their level on the skill − fade
type Tracker struct {
	Start float64 `json:"start"`
	// A level on a skill moves by Up or Down times the answer's surprise, over √(1 + Settling × earlier answers).
	Up       float64 `json:"up"`
	Down     float64 `json:"down"`
	Settling float64 `json:"settling"`
	// Gain over 1 + the earlier answers is added for a correct answer.
	Gain float64 `json:"gain"`
	// The shared level moves likewise.
	Shared         float64 `json:"shared"`
	SharedSettling float64 `json:"shared_settling"`
	// fade = Forgetting × log(1 + idle days / (exp(LogDays) × (1 + successes after a break)^Spacing)).
	Forgetting float64 `json:"forgetting"`
	LogDays    float64 `json:"log_days"`
	Spacing    float64 `json:"spacing"`
}

// trackerPriors follows the fields of Tracker. Their bounds are what gives it its shape.
var trackerPriors = []fisher.Parameter{
	fisher.Free(0, 1),
	{Centre: 0.5, Spread: 0.5, Least: 0.05, Most: 4}, {Centre: 0.5, Spread: 0.5, Least: 0.05, Most: 4}, {Centre: 0.1, Spread: 0.2, Least: 0, Most: 2},
	{Centre: 0.1, Spread: 0.3, Least: 0, Most: 3},
	{Centre: 0.3, Spread: 0.3, Least: 0, Most: 2}, {Centre: 0.2, Spread: 0.3, Least: 0, Most: 5},
	{Centre: 0.1, Spread: 0.1, Least: 0, Most: 2}, {Centre: 0, Spread: 1, Least: -4, Most: 5}, {Centre: 1, Spread: 0.5, Least: 0, Most: 4},
}

func trackerOf(w []float64) *Tracker {
	return &Tracker{w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9]}
}

// Level is a student's standing on a skill, or on all.
type Level struct {
	Logit   float64
	Answers int32
	// Spaced counts the correct answers that came after a break, and Time is that of the last answer.
	Spaced int32
	Time   float64
}

// idleDays counts from the end of the last answer's session. It is 0 if the moment is NaN.
func (l *Level) idleDays(now float64) float64 {
	if idle := now - l.Time - SessionSeconds; l.Answers > 0 && idle > 0 {
		return idle / day
	}
	return 0
}

func (t *Tracker) faded(l *Level, now float64) float64 {
	idle := l.idleDays(now)
	if idle == 0 {
		return l.Logit
	}
	return l.Logit - t.Forgetting*math.Log1p(idle/math.Exp(t.LogDays+t.Spacing*math.Log1p(float64(l.Spaced))))
}

// learn takes an answer whose item has that easiness, and returns the logit that was expected of it.
func (t *Tracker) learn(shared *Level, skills []*Level, easiness float64, correct bool, now float64) (logit float64) {
	logit = easiness + t.Start + shared.Logit
	for _, l := range skills {
		l.Logit = t.faded(l, now)
		logit += l.Logit / float64(len(skills))
	}
	surprise, rate, gain := -1/(1+math.Exp(-logit)), t.Down, 0.0
	if correct {
		surprise, rate, gain = surprise+1, t.Up, t.Gain
	}
	shared.Logit += t.Shared * surprise / math.Sqrt(1+t.SharedSettling*float64(shared.Answers))
	shared.Answers++
	for _, l := range skills {
		if correct && l.idleDays(now) > 0 {
			l.Spaced++
		}
		l.Logit += rate*surprise/math.Sqrt(1+t.Settling*float64(l.Answers)) + gain/float64(1+l.Answers)
		if l.Answers++; !math.IsNaN(now) {
			l.Time = now
		}
	}
	return logit
}

// trackedTime is the moment as the tracker sees it: NaN where the model or the student knows no times.
func (e *Encoder) trackedTime(s *Student, time float64) float64 {
	if !e.Easiness.Timed || e.NoGap || !s.Timed && s.Total.Attempts > 0 {
		return math.NaN()
	}
	return e.Now(s, time)
}

// Track adds answers to a student's levels. It comes before Observe, and needs a Tracker.
func (e *Encoder) Track(s *Student, answers []Answer) {
	for _, answer := range answers {
		for _, skill := range answer.Skills {
			s.Skills.open(skill) // which may move the others
		}
		skills := make([]*Level, 0, 16)
		for _, skill := range answer.Skills {
			skills = append(skills, &s.Skills.open(skill).Level)
		}
		e.Tracker.learn(&s.Total.Level, skills, float64(e.forecast(answer.Question).logit()), answer.Correct, e.trackedTime(s, answer.Time))
	}
}

// Mastery returns a student's mastery of a skill, known or not, at a time or NaN. It needs a Tracker.
func (e *Encoder) Mastery(s *Student, skill ID, time float64) float32 {
	level := e.Tracker.faded(&s.Skills.Of(skill).Level, e.trackedTime(s, time))
	return sigmoid(e.SkillEasiness(skill) + float32(e.Tracker.Start+s.Total.Level.Logit+level))
}

const (
	trackerRows, trackerSteps = 20_000, 8
	// trackerNudge is the step of the finite differences that give the tracker's slopes.
	trackerNudge = 1e-5
)

// trackedAnswer is an answer of the sample. Its student's levels and its skills' are places in a table of Level.
type trackedAnswer struct {
	shared         int
	skills         []int
	easiness, time float64
	correct        bool
}

func (f *fitter) trackedAnswers() (answers []trackedAnswer, levels int) {
	var student Student
	var shared int
	places := map[ID]int{}
	for _, view := range f.training.Sample(trackerRows) {
		for group := range f.rows.Groups(view) {
			if group.First {
				student.Reset()
				clear(places)
				shared, levels = levels, levels+1
			}
			for _, a := range group.Observed {
				answer := trackedAnswer{shared, nil, float64(f.forecast(a.Question).logit()), f.trackedTime(&student, a.Time), a.Correct}
				for _, skill := range a.Skills {
					if _, met := places[skill]; !met {
						places[skill], levels = levels, levels+1
					}
					answer.skills = append(answer.skills, places[skill])
				}
				if answers = append(answers, answer); len(answers) == 2*trackerRows {
					return answers, levels
				}
				f.advanceClock(&student, a.Time)
			}
		}
	}
	return answers, levels
}

func (f *fitter) fitTracker() *Tracker {
	answers, levels := f.trackedAnswers()
	// logits[i] is from the parameters with the i-th nudged, and the last from them as they are.
	logits, slopes := make([][]float64, len(trackerPriors)+1), make([]float64, len(trackerPriors))
	return trackerOf(fisher.New(trackerPriors, func(w []float64, sums *fisher.Sums) {
		parallel.For(f.config.Threads, len(logits), func(_, i int) {
			nudged := append(slices.Clone(w), 0)
			nudged[i] += trackerNudge
			logits[i] = trackerOf(nudged).follow(logits[i][:0], answers, make([]Level, levels))
		})
		for row, logit := range logits[len(w)] {
			for i := range slopes {
				slopes[i] = (logits[i][row] - logit) / trackerNudge
			}
			sums.Add(1/(1+math.Exp(-logit)), answers[row].correct, 1, slopes)
		}
	}).Run(trackerSteps))
}

func (t *Tracker) follow(logits []float64, answers []trackedAnswer, levels []Level) []float64 {
	var skills []*Level
	for _, answer := range answers {
		skills = skills[:0]
		for _, place := range answer.skills {
			skills = append(skills, &levels[place])
		}
		logits = append(logits, t.learn(&levels[answer.shared], skills, answer.easiness, answer.correct, answer.time))
	}
	return logits
}
