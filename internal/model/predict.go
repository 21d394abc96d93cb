package model

import (
	"iter"

	"mastery/internal/base/parallel"
	"mastery/internal/features"
	"mastery/internal/features/timeline"
	"mastery/internal/model/forest"
	"mastery/internal/model/learn"
)

// ShardRows is about the most rows that a thread holds encoded for prediction.
const ShardRows = 100_000

// Start makes s a student who has given no answer, and keeps its memory.
func (m *Model) Start(s *learn.Student, user features.ID) {
	m.startUntracked(s, user)
	if m.ignoresOutcomes && m.Encoder.Users.IsTrained(user) {
		s.Total.Level.Logit = m.abilityOf(s, user)
	}
}

func (m *Model) startUntracked(s *learn.Student, user features.ID) {
	s.Reset()
	s.State = m.Predictor.Start(s.State[:0], user)
}

// Observe adds answers that were given at once to a student's history.
func (m *Model) Observe(s *learn.Student, answers []features.Answer) {
	if m.Encoder.Tracker != nil && !m.Untrained { // whose predictor does this itself
		m.Encoder.Track(&s.Student, answers)
	}
	m.observeUntracked(s, answers)
}

// observeUntracked does all of Observe that predictions need.
func (m *Model) observeUntracked(s *learn.Student, answers []features.Answer) {
	if len(answers) > 0 {
		if recorder, ok := m.Predictor.(learn.Recorder); ok {
			recorder.Record(s, answers)
		}
		m.Encoder.Observe(&s.Student, answers)
		m.Predictor.Observe(s, answers)
	}
}

// Follow yields each group of a view with its student as they were before it. Both are valid until the next.
// The student serves for predictions, and has no mastery.
func (m *Model) Follow(logEncoder *features.LogEncoder, view *timeline.View) iter.Seq2[*learn.Student, *features.Group] {
	return func(yield func(*learn.Student, *features.Group) bool) {
		var student learn.Student
		for group := range logEncoder.Groups(view) {
			if group.First {
				m.startUntracked(&student, group.Turns[0].User)
			}
			if !yield(&student, group) {
				return
			}
			m.observeUntracked(&student, group.Observed)
		}
	}
}

// PredictView sets p[row] for each row that the view asks. The threads do not change the result.
func (m *Model) PredictView(view *timeline.View, threads int, p []float32) {
	logEncoder := m.Encoder.Bind(view.Log())
	inShards(view, threads, func(shard *timeline.View) { m.predictShard(logEncoder, shard, p) })
}

// PredictWith is PredictView for trees on the model's features, without the model's own predictor.
func (m *Model) PredictWith(trees *forest.Forest, view *timeline.View, threads int, p []float32) {
	logEncoder := m.Encoder.Bind(view.Log())
	inShards(view, threads, func(shard *timeline.View) { trees.BlendEncoded(logEncoder.Encode(shard), p) })
}

// inShards parts a view by student, and works on that many parts at once.
func inShards(view *timeline.View, threads int, work func(*timeline.View)) {
	shards := view.Shards(threads * (1 + view.Len()/ShardRows))
	parallel.For(threads, len(shards), func(_, i int) { work(shards[i]) })
}

func (m *Model) predictShard(logEncoder *features.LogEncoder, view *timeline.View, p []float32) {
	if batcher, ok := m.Predictor.(learn.Batcher); ok {
		batcher.PredictEncoded(logEncoder.Encode(view), p)
		return
	}
	question := make([]features.Question, 1)
	for student, group := range m.Follow(logEncoder, view) {
		for _, turn := range group.Turns {
			if turn.Asked {
				question[0] = turn.Question
				m.Predictor.Predict(student, question, p[turn.Row:][:1])
			}
		}
	}
}
