package features

import (
	"math"

	"mastery/internal/features/measure"
)

// slowerLimit bounds how much slower or faster than usual an answer counts, in deviations.
const slowerLimit = 3

// Facts gives a meaning to what is known of an answer beside its outcome.
type Facts struct {
	Durations *Durations     `json:"durations,omitempty"`
	After     []*AfterColumn `json:"after,omitempty"`
}

// Durations says how long answers usually take, as logarithms, so that their unit does not matter.
type Durations struct {
	Column    string  `json:"column"`
	Mean      float64 `json:"mean"`
	Deviation float64 `json:"deviation"`
	// Items has each trained item's departure from the mean.
	Items []float32 `json:"items"`
}

// slower is the deviations by which an answer took longer than is usual for its item, or 0 if that is unknown.
func (d *Durations) slower(item ID, duration float32) float32 {
	if d == nil || !(duration > 0) {
		return 0
	}
	excess := math.Log(float64(duration)) - d.Mean
	if uint64(item) < uint64(len(d.Items)) {
		excess -= float64(d.Items[item])
	}
	return measure.Clamp(float32(excess/d.Deviation), -slowerLimit, slowerLimit)
}

// AfterColumn is a column such as the option chosen. The trained values have features in the recurrent input.
type AfterColumn struct {
	Values    *Vocabulary `json:"values"`
	Responses []Response  `json:"responses"`

	places map[ResponseKey]int
}

// ResponseKey is one way of answering an item.
type ResponseKey struct {
	Item    ID   `json:"item"`
	Value   ID   `json:"value"`
	Correct bool `json:"correct"`
}

// Response says how much abler those who answered an item in one way were than others with that outcome, in logits.
type Response struct {
	ResponseKey
	Effect float32 `json:"effect"`
	// WithoutFold has the effect as fitted without each fold of students. A Served encoder has none.
	WithoutFold *[EasinessFolds]float32 `json:"without_fold,omitempty"`
}

// Index prepares a column, whose Responses are complete, for looking them up.
func (c *AfterColumn) Index() {
	c.Values.index()
	c.places = make(map[ResponseKey]int, len(c.Responses))
	for place, response := range c.Responses {
		c.places[response.ResponseKey] = place
	}
}

// response sums the effects of an answer's values.
func (e *Encoder) response(answer *Answer) (sum float32) {
	for i, value := range answer.After {
		column := e.Facts.After[i]
		place, known := column.places[ResponseKey{answer.Item, value, answer.Correct}]
		if !known {
			continue
		}
		response, fold := &column.Responses[place], e.Fold(answer.User)
		if response.WithoutFold != nil && fold < EasinessFolds {
			sum += response.WithoutFold[fold]
		} else {
			sum += response.Effect
		}
	}
	return sum
}
