package tutor

import (
	"errors"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"mastery/internal/features"
	"mastery/internal/model"
	"mastery/internal/model/learn"
)

const (
	// The posterior is kept at gridPoints levels, which reach gridReach standard deviations each way.
	gridPoints, gridReach = 241, 4.5
	// scaleItems bounds the items over which an ability is averaged, and probeItems those that find the spread.
	scaleItems, probeItems = 200, 16
	// The spread of levels is in logits. It has a floor, since a model that follows no student would call every level known.
	leastSpread, mostSpread = 1.0, 4.0
)

// Examiner measures abilities with a Rasch model that it takes from a model's predictions for a new student. Few models
// know their doubt about a student, and most would mistake an adaptive test's even odds for an average student's.
type Examiner struct {
	chooser  *Chooser
	newcomer *learn.Student
	// spread is the standard deviation of the students' levels.
	spread float64
	// logPrior and abilities follow the grid.
	logPrior, abilities []float64
	// likelihoods keeps the results of logLikelihood.
	likelihoods map[response][]float64
}

type response struct {
	item    features.ID
	correct bool
}

// Examiner returns one for the items now on offer that have the curriculum's skills. It is for one goroutine at a time.
func (c *Chooser) Examiner() (*Examiner, error) {
	if c.examiner != nil {
		return c.examiner, nil
	}
	x := &Examiner{chooser: c, newcomer: c.model.NewUnknownUser(), likelihoods: map[response][]float64{}}
	var questions []features.Question
	for place := range c.inOrder {
		if question := x.question(c.items[place]); c.rules.covers(question.Skills...) {
			questions = append(questions, question)
		}
	}
	if len(questions) == 0 {
		return nil, errors.New("there is no item to measure an ability on; offer some, with the skills asked for")
	}
	x.spread = x.findSpread(evenly(questions, probeItems))
	p := x.predict(x.newcomer, questions)
	slices.Sort(p)
	p = evenly(p, scaleItems)
	x.logPrior, x.abilities = make([]float64, gridPoints), make([]float64, gridPoints)
	for point := range gridPoints {
		x.logPrior[point] = -deviations(point) * deviations(point) / 2
	}
	for _, chance := range p {
		floats.AddScaled(x.abilities, 1/float64(len(p)), curve(chance, x.spread))
	}
	c.examiner = x
	return x, nil
}

// evenly returns the middle value of each of up to n equal parts.
func evenly[T any](values []T, n int) (some []T) {
	n = min(n, len(values))
	for part := range n {
		some = append(some, values[(2*part+1)*len(values)/(2*n)])
	}
	return some
}

// deviations is how far a point of the grid is from the average student.
func deviations(point int) float64 { return gridReach * (2*float64(point)/(gridPoints-1) - 1) }

// curve is the chance of success along the grid, on an item that a share p of all students answer correctly.
// The root undoes the flattening that the average over students causes (MacKay's approximation).
func curve(p float32, spread float64) []float64 {
	easiness, chances := logit(p)*math.Sqrt(1+math.Pi*spread*spread/8), make([]float64, gridPoints)
	for point := range chances {
		chances[point] = float64(learn.Probability(easiness + spread*deviations(point)))
	}
	return chances
}

func (x *Examiner) question(item features.ID) features.Question {
	return x.chooser.model.Encoder.Question(model.UnknownUser, item, math.NaN())
}

func (x *Examiner) predict(s *learn.Student, questions []features.Question) []float32 {
	p := make([]float32, len(questions))
	x.chooser.model.Chances(s, questions, p)
	return p
}

// findSpread returns the spread at which answers to different items go together as much as in the model.
func (x *Examiner) findSpread(probes []features.Question) float64 {
	p, wanted := x.predict(x.newcomer, probes), 0.0
	var imagined learn.Student
	for i := range probes {
		after := func(correct bool) []float32 {
			imagined.CopyFrom(x.newcomer)
			x.chooser.model.Observe(&imagined, []features.Answer{{Question: &probes[i], Correct: correct}})
			return x.predict(&imagined, probes)
		}
		ifRight, ifWrong := after(true), after(false)
		for j := range probes {
			if j != i {
				wanted += information(float64(p[i])) * float64(ifRight[j]-ifWrong[j])
			}
		}
	}
	const halvings = 7
	low, high := leastSpread, mostSpread
	for range halvings {
		if middle := (low + high) / 2; covariance(p, middle) < wanted {
			low = middle
		} else {
			high = middle
		}
	}
	return low
}

// covariance sums that of the answers to each ordered pair of items, in a Rasch model.
func covariance(p []float32, spread float64) (sum float64) {
	weights, total := make([]float64, gridPoints), make([]float64, gridPoints)
	for point := range weights {
		weights[point] = math.Exp(-deviations(point) * deviations(point) / 2)
	}
	floats.Scale(1/floats.Sum(weights), weights)
	variance := func(values []float64) (variance float64) {
		mean := floats.Dot(weights, values)
		for point, value := range values {
			variance += weights[point] * (value - mean) * (value - mean)
		}
		return variance
	}
	for _, chance := range p {
		chances := curve(chance, spread)
		floats.Add(total, chances)
		sum -= variance(chances)
	}
	return sum + variance(total)
}

// Assess takes the student's latest answer to each item that has the curriculum's skills, on offer or not.
func (x *Examiner) Assess(s *Student, request Request) Assessment {
	s.moveTo(request.Time)
	stop := request.Stop
	var a Assessment
	evidence := make([]float64, gridPoints) // the log likelihood of all the answers
	for _, item := range slices.Sorted(maps.Keys(s.ByItem)) {
		if question := x.question(item); x.chooser.rules.covers(question.Skills...) {
			floats.Add(evidence, x.logLikelihood(question, s.ByItem[item].Wrong&1 == 0))
			a.Answers++
		}
	}
	weights := floats.AddTo(make([]float64, gridPoints), x.logPrior, evidence)
	total := floats.LogSumExp(weights)
	for point := range weights {
		weights[point] = math.Exp(weights[point] - total)
	}
	risk := 1 - stop.confidence()
	a.Ability, a.Low, a.High = floats.Dot(weights, x.abilities), x.quantile(weights, risk/2), x.quantile(weights, 1-risk/2)
	if stop.CutScore == 0 {
		return stop.judge(a)
	}
	wide := a
	wide.Low = min(a.Low, x.ruledOut(evidence, x.abilities, risk, 0))
	wide.High = max(a.High, x.ruledOut(reversed(evidence), reversed(x.abilities), risk, 1))
	wide = stop.judge(wide)
	// Precision is judged on the ordinary interval, since a look at its width favours no ability.
	stop.CutScore = 0
	if a = stop.judge(a); a.Verdict == Measured && wide.Verdict != Pass && wide.Verdict != Fail {
		return a
	}
	return wide
}

// ruledOut returns the ability up to which the answers rule out the levels from the grid's start, or none if they do not.
// The prior is symmetric, so the grid may run either way.
//
// A level is ruled out once the answers are 1/risk times likelier under the levels beyond it, mixed by the prior. For a
// student at that level the ratio is a martingale, so by Ville's inequality the chance that it ever gets so high is at
// most risk, however often it is looked at and however the items are chosen. For one short of the level it is less.
func (x *Examiner) ruledOut(evidence, abilities []float64, risk, none float64) float64 {
	// margins has the log of each level's ratio, less that which is needed. The last level has nothing beyond it.
	margins := make([]float64, gridPoints)
	margins[gridPoints-1] = math.Log(risk)
	best := floats.Max(evidence)
	var likelihoodBeyond, priorBeyond float64
	for point := gridPoints - 1; point > 0; point-- {
		likelihoodBeyond += math.Exp(x.logPrior[point] + evidence[point] - best)
		priorBeyond += math.Exp(x.logPrior[point])
		margins[point-1] = math.Log(risk*likelihoodBeyond/priorBeyond) + best - evidence[point-1]
	}
	kept := slices.IndexFunc(margins, func(margin float64) bool { return margin < 0 })
	if kept == 0 {
		return none
	}
	share := margins[kept-1] / (margins[kept-1] - margins[kept])
	return abilities[kept-1] + share*(abilities[kept]-abilities[kept-1])
}

func reversed(values []float64) []float64 {
	values = slices.Clone(values)
	slices.Reverse(values)
	return values
}

// logLikelihood is the log probability of an outcome along the grid.
func (x *Examiner) logLikelihood(question features.Question, correct bool) []float64 {
	key := response{question.Item, correct}
	if x.likelihoods[key] == nil {
		chances := curve(x.predict(x.newcomer, []features.Question{question})[0], x.spread)
		for point, chance := range chances {
			if !correct {
				chance = 1 - chance
			}
			chances[point] = math.Log(chance)
		}
		x.likelihoods[key] = chances
	}
	return x.likelihoods[key]
}

// quantile spreads each point's weight over its cell of the grid.
func (x *Examiner) quantile(weights []float64, share float64) float64 {
	point := 0
	for ; point < gridPoints-1 && share > weights[point]; point++ {
		share -= weights[point]
	}
	step := (x.abilities[min(point+1, gridPoints-1)] - x.abilities[max(point-1, 0)]) / 2
	return min(max(x.abilities[point]+(min(share/weights[point], 1)-0.5)*step, 0), 1)
}
