package tutor

import (
	"math"
	"slices"
	"sort"
	"sync"

	"mastery/internal/features"
	"mastery/internal/model"
	"mastery/internal/model/learn"
)

// Items learn live from the answers that the model has not trained on. An item's logit moves by one Newton step,
//
//	Σ(y − p) / (Σp(1 − p) + priorInformation + trainedInformation × its training answers)
//
// where p is the frozen model's. Each student adds one answer to an item's sums: their first since training. It is
// left out of their own questions, since the model already follows their answers.
const priorInformation, trainedInformation = 2, 0.2

// sumUnit makes whole numbers of the sums, which then come out the same in any order and are undone exactly.
const sumUnit = 1 << 24

// Sums are all that some answers tell of one item.
type Sums struct{ Surprise, Information int64 }

// SumsOf returns the sums of one answer, to which the frozen model gave the probability p.
func SumsOf(correct bool, p float32) Sums {
	surprise := -float64(p)
	if correct {
		surprise++
	}
	return Sums{int64(math.Round(surprise * sumUnit)), int64(math.Round(information(float64(p)) * sumUnit))}
}

// Plus returns the sums of both sets of answers.
func (s Sums) Plus(other Sums) Sums {
	return Sums{s.Surprise + other.Surprise, s.Information + other.Information}
}

// Minus undoes Plus.
func (s Sums) Minus(other Sums) Sums {
	return Sums{s.Surprise - other.Surprise, s.Information - other.Information}
}

// Shift returns how far the sums move the logit of an item with that many training answers.
func (s Sums) Shift(trainingAnswers int) float64 {
	known := priorInformation + trainedInformation*float64(trainingAnswers)
	return float64(s.Surprise) / (float64(s.Information) + known*sumUnit)
}

// Shifted moves a probability by some logits.
func Shifted(p float32, shift float64) float32 {
	if shift == 0 {
		return p
	}
	return learn.Probability(logit(p) + shift)
}

// liveItems has what a class's answers have shown of each item. It is safe for concurrent use.
type liveItems struct {
	// isClosed is set where every answer comes before any question that will be asked.
	isClosed bool

	mutex sync.RWMutex
	items map[features.ID]*liveItem
	// told has the items that Tell has said each student teaches. It is nil where students teach by themselves.
	told map[string][]features.ID
}

type liveItem struct {
	total Sums
	// inTime has the evidence in the order of its times, and byStudent the same by who gave it.
	inTime    []evidence
	byStudent map[string]evidence
}

// evidence is one student's answer to an item. Its time is +Inf if it has none.
type evidence struct {
	Sums
	time float64
}

func newLiveItems() *liveItems { return &liveItems{items: map[features.ID]*liveItem{}} }

// WithLiveItems returns a tutor whose students' answers also teach it the items, for all its students.
func (t *Tutor) WithLiveItems() *Tutor { return t.withLive(newLiveItems()) }

func (t *Tutor) withLive(live *liveItems) *Tutor {
	taught := New(t.Model)
	taught.live = live
	return taught
}

// WithModel returns a tutor of the same model with other items, which shares what this one learns live.
func (t *Tutor) WithModel(m *model.Model) *Tutor { return New(m).withLive(t.live) }

// put records a student's answer at a time or NaN. It replaces the one that they had, unless that is earlier.
func (l *liveItems) put(id features.ID, student string, time float64, sums Sums) {
	added := evidence{sums, time}
	if math.IsNaN(time) {
		added.time = math.Inf(1)
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	item := l.item(id)
	if old, has := item.byStudent[student]; !has || old.time >= added.time {
		item.put(student, added)
	}
}

// item returns what an item has learned, which may be nothing yet. The caller holds the lock.
func (l *liveItems) item(id features.ID) *liveItem {
	if l.items[id] == nil {
		l.items[id] = &liveItem{byStudent: map[string]evidence{}}
	}
	return l.items[id]
}

// put replaces a student's evidence.
func (item *liveItem) put(student string, added evidence) {
	if old, has := item.byStudent[student]; has && old == added {
		return
	}
	item.remove(student)
	place := sort.Search(len(item.inTime), func(i int) bool { return item.inTime[i].time > added.time })
	item.inTime = slices.Insert(item.inTime, place, added)
	item.byStudent[student] = added
	item.total = item.total.Plus(added.Sums)
}

func (item *liveItem) remove(student string) {
	old, has := item.byStudent[student]
	if !has {
		return
	}
	place := slices.Index(item.inTime, old)
	item.inTime = slices.Delete(item.inTime, place, place+1)
	item.total = item.total.Minus(old.Sums)
	delete(item.byStudent, student)
}

// sums returns those of the other students' answers strictly before a time. For NaN, it takes them all.
func (l *liveItems) sums(id features.ID, student string, before float64) Sums {
	if l.isClosed {
		before = math.NaN()
	} else {
		l.mutex.RLock()
		defer l.mutex.RUnlock()
	}
	item := l.items[id]
	if item == nil {
		return Sums{}
	}
	sums := item.total
	for i := len(item.inTime) - 1; i >= 0 && item.inTime[i].time >= before; i-- {
		sums = sums.Minus(item.inTime[i].Sums)
	}
	if own := item.byStudent[student]; own.time < before || math.IsNaN(before) {
		sums = sums.Minus(own.Sums)
	}
	return sums
}

// shift returns how far the logit of an item has moved for a student, by a time or NaN.
func (t *Tutor) shift(item features.ID, student string, before float64) float64 {
	return t.live.sums(item, t.liveName(student), before).Shift(trainingAnswers(t.Model.Encoder, item))
}

// trainingAnswers counts the answers from which the model knows an item.
func trainingAnswers(e *features.Encoder, item features.ID) int {
	if e.Items.IsTrained(item) {
		return int(e.ItemAnswers[item])
	}
	return 0
}

// enliven moves the frozen probabilities of questions by what their items have learned before a time or NaN.
func (s *Student) enliven(questions []features.Question, p []float32, before float64) {
	if s.tutor.live == nil {
		return
	}
	for i := range questions {
		p[i] = Shifted(p[i], s.tutor.shift(questions[i].Item, s.Name, before))
	}
}

// teachesItems reports whether the student's answers go to the tutor's live items.
func (s *Student) teachesItems() bool { return s.tutor.live != nil && !s.tutor.live.isClosed }

// teachItems gives the live items those of the answers being learned that count.
func (s *Student) teachItems(answers []features.Answer) {
	if s.taught == nil {
		s.taught = map[features.ID]evidence{}
	}
	for i, answer := range answers {
		if _, isTaught := s.taught[answer.Item]; isTaught || !s.tutor.Model.IsAfterTraining(answer.Time) {
			continue
		}
		sums := SumsOf(answer.Correct, s.expected[i])
		s.taught[answer.Item] = evidence{sums, answer.Time}
		if s.tutor.live.told == nil {
			s.tutor.live.put(answer.Item, s.tutor.liveName(s.Name), answer.Time, sums)
		}
	}
}

// Share lets the tutor's live items, if it has any, learn from the answers that have been observed.
func (s *Student) Share() {
	if s.teachesItems() {
		s.learnFirst(len(s.history.entries))
	}
}
