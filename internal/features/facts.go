package features

import (
	"cmp"
	"iter"
	"maps"
	"math"
	"slices"

	"mastery/data/schema"
)

const (
	// factRows is the sample to which the meaning of facts is fitted.
	factRows = 2_000_000
	// leastGivers is the number of students from which a response, or an item's usual duration, is kept. Fewer would
	// say little, and the model file would tell what those few did.
	leastGivers = 5
	// ownFeatures is the number of a column's commonest values that the recurrent input names.
	ownFeatures = 128
	// responsePrior is the number of average students whom a response is taken to have had beside its own.
	responsePrior = 5
	slowerLimit   = 3
)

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
	return clamp(float32(excess/d.Deviation), -slowerLimit, slowerLimit)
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
	WithoutFold *[easinessFolds]float32 `json:"without_fold,omitempty"`
}

func (c *AfterColumn) index() {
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
		if response, fold := &column.Responses[place], e.fold(answer.User); response.WithoutFold != nil && fold < easinessFolds {
			sum += response.WithoutFold[fold]
		} else {
			sum += response.Effect
		}
	}
	return sum
}

// crowd sums a number over some answers, which come student by student.
type crowd struct {
	sum, answers float64
	students     int
	lastUser     ID
}

func (c *crowd) add(user ID, value float64) {
	if c.students == 0 || c.lastUser != user {
		c.students, c.lastUser = c.students+1, user
	}
	c.sum, c.answers = c.sum+value, c.answers+1
}

// sampleRow is a training answer in the encoder's ids.
type sampleRow struct {
	row        int32
	user, item ID
	correct    bool
}

func (f *fitter) sampleRows() iter.Seq[sampleRow] {
	return func(yield func(sampleRow) bool) {
		for _, view := range f.training.Sample(factRows) {
			for row := range view.Asked() {
				user, item := f.rows.users[f.log.User.Codes[row]], f.rows.items[f.log.Item.Codes[row]]
				if !yield(sampleRow{row, user, item, f.log.Outcome[row] == schema.Correct}) {
					return
				}
			}
		}
	}
}

// fitFacts takes each training student's ability.
func (f *fitter) fitFacts(abilities []float32) {
	if f.config.Stale {
		return
	}
	facts := &Facts{Durations: f.fitDurations()}
	for _, column := range f.log.Facts.After {
		if fitted := f.fitAfter(column, abilities); len(fitted.Values.Names) > 0 {
			facts.After = append(facts.After, fitted)
		} else {
			f.note("no value of the column %s recurs enough to learn from", column.Name)
		}
	}
	if facts.Durations != nil {
		f.add(Speeds)
	}
	if facts.After != nil {
		f.add(Responses)
	}
	if facts.Durations != nil || facts.After != nil {
		f.Facts = facts
	}
}

func (f *fitter) fitDurations() *Durations {
	column := f.log.Facts.Duration
	if column == nil {
		return nil
	}
	var all moments
	items := make([]crowd, f.Items.Trained)
	for r := range f.sampleRows() {
		if duration := float64(column.Values[r.row]); duration > 0 && !math.IsInf(duration, 0) {
			all.add(math.Log(duration))
			items[r.item].add(r.user, math.Log(duration))
		}
	}
	if all.squares == 0 {
		f.note("the durations in the column %s are unknown or all alike, so they tell nothing", column.Name)
		return nil
	}
	d := &Durations{column.Name, all.mean, math.Sqrt(all.squares / all.n), make([]float32, len(items))}
	for item, c := range items {
		if c.students >= leastGivers {
			d.Items[item] = float32((c.sum - c.answers*all.mean) / (c.answers + 1))
		}
	}
	return d
}

// givers sums the abilities of some students, in all and in each fold. The place after the last fold stays empty.
type givers struct {
	all   crowd
	folds [easinessFolds + 1]struct{ sum, answers float32 }
}

func (g *givers) add(user ID, fold int, ability float32) {
	g.all.add(user, float64(ability))
	g.folds[fold].sum += ability
	g.folds[fold].answers++
}

// lead is how much abler these are than their peers, without one fold of either. Were the fold left among the peers,
// the lead would fall with its students' abilities, and so tell of their later answers.
func (g *givers) lead(peers *givers, without int) float32 {
	rest := func(g *givers) (sum, answers float32) {
		return float32(g.all.sum) - g.folds[without].sum, float32(g.all.answers) - g.folds[without].answers
	}
	sum, answers := rest(g)
	peerSum, peerAnswers := rest(peers)
	return (sum - answers*peerSum/max(peerAnswers, 1)) / (answers + responsePrior)
}

func (f *fitter) fitAfter(column *schema.SetColumn, abilities []float32) *AfterColumn {
	fitted := &AfterColumn{Values: f.commonValues(column)}
	sets := fitted.Values.lookUpSets(column)
	// A response's peers are all who gave its item its outcome.
	peers, responses := map[ResponseKey]*givers{}, map[ResponseKey]*givers{}
	for r := range f.sampleRows() {
		opened(peers, ResponseKey{Item: r.item, Correct: r.correct}).add(r.user, f.fold(r.user), abilities[r.user])
		if set := sets[column.Codes[r.row]]; len(set) > 0 && set[0] >= 0 {
			opened(responses, ResponseKey{r.item, set[0], r.correct}).add(r.user, f.fold(r.user), abilities[r.user])
		}
	}
	for _, key := range slices.SortedFunc(maps.Keys(responses), compareResponses) {
		if g, peers := responses[key], peers[ResponseKey{Item: key.Item, Correct: key.Correct}]; g.all.students >= leastGivers {
			response := Response{key, g.lead(peers, easinessFolds), new([easinessFolds]float32)}
			for fold := range response.WithoutFold {
				response.WithoutFold[fold] = g.lead(peers, fold)
			}
			fitted.Responses = append(fitted.Responses, response)
		}
	}
	fitted.index()
	return fitted
}

func compareResponses(a, b ResponseKey) int {
	return cmp.Or(cmp.Compare(a.Item, b.Item), cmp.Compare(a.Value, b.Value), cmp.Compare(truth(a.Correct), truth(b.Correct)))
}

func opened[K comparable, V any](table map[K]*V, key K) *V {
	if table[key] == nil {
		table[key] = new(V)
	}
	return table[key]
}

// commonValues lists the values that several students gave, the commonest first. In a log of few students it lists those given often.
func (f *fitter) commonValues(column *schema.SetColumn) *Vocabulary {
	values := make([]crowd, column.IDs.Len())
	for r := range f.sampleRows() {
		if set := column.At(int(r.row)); len(set) > 0 {
			values[set[0]].add(r.user, 0)
		}
	}
	var codes []int
	for code, c := range values {
		if c.students >= leastGivers || f.Users.Trained < leastGivers && c.answers >= commonAnswers {
			codes = append(codes, code)
		}
	}
	slices.SortStableFunc(codes, func(a, b int) int { return cmp.Compare(values[b].answers, values[a].answers) })
	v := &Vocabulary{Column: column.Name, Trained: min(len(codes), ownFeatures)}
	for _, code := range codes {
		v.Names = append(v.Names, column.IDs.Names()[code])
	}
	v.index()
	return v
}
