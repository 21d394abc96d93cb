package features

import (
	"fmt"
	"math"

	"mastery/data/schema"
	"mastery/internal/features/measure"
	"mastery/internal/features/memory"
	"mastery/internal/features/timeline"
)

// Memory is a model of each item as a card.
type Memory struct {
	memory.Model
	// Graded is set where the log had grades, as a flashcard program's has.
	Graded bool `json:"graded"`
}

// NoteID returns the id of a note, which is 0 for none. Notes have no weights, and so no vocabulary.
func NoteID(name string) ID {
	if name == "" {
		return 0
	}
	return HashID(name)
}

// LocalCard returns an item's card as package memory takes it, with its time in the learner's days.
func (e *Encoder) LocalCard(item *Tally) memory.Card {
	card := item.Card
	card.Time = e.Days.Local(card.Time)
	return card
}

// Review updates the cards of answers that the student's clock has already taken.
func (e *Encoder) Review(s *Student, w *memory.Parameters, answers []Answer) {
	now := e.Days.Local(s.LastTime)
	for _, answer := range answers {
		item := s.Items.open(answer.Item)
		item.Card = w.Review(e.LocalCard(item), memory.GradeOf(answer.Grade, answer.Correct), now)
		item.Card.Time = s.LastTime // like all of a student's times, so that it goes back with their clock
	}
}

// Histories returns the reviews of each student's each item that the views observe.
func (b *LogEncoder) Histories(views ...*timeline.View) *memory.Histories {
	histories := &memory.Histories{}
	var cards [][]memory.Review
	places := map[ID]int{}
	endStudent := func() {
		for _, reviews := range cards {
			histories.Add(reviews)
		}
		clear(places)
		cards = cards[:0]
	}
	for _, view := range views {
		for group := range b.Groups(view) {
			if group.First {
				endStudent()
			}
			for _, answer := range group.Observed {
				place, met := places[answer.Item]
				if !met {
					place, places[answer.Item], cards = len(cards), len(cards), append(cards, nil)
				}
				review := memory.Review{
					Time: b.encoder.Days.Local(answer.Time), Grade: memory.GradeOf(answer.Grade, answer.Correct),
				}
				cards[place] = append(cards[place], review)
			}
		}
	}
	endStudent()
	return histories
}

// daysBetween counts the learner's days that begin between two times.
func daysBetween(days *schema.Days, from, to float64) float32 {
	return float32(memory.DaysBetween(days.Local(from), days.Local(to)))
}

// otherDays warns if a log says that its days begin at another moment than those that a model of cards counts.
func (b *LogEncoder) otherDays() []string {
	e, stated := b.encoder, &b.log.Hints.Days
	if !e.OwnCards && e.Memory == nil || stated.IsZero() || len(b.log.Time) == 0 {
		return nil
	}
	last := b.log.Time[len(b.log.Time)-1]
	if math.Mod(math.Round(stated.Local(last)-e.Days.Local(last)), memory.Day) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("the model's days begin at %s, and those of %s at %s; train on it to count its own",
		e.Days.Describe(last), b.log.Source, stated.Describe(last))}
}

// loadCard puts a card, as it stands at a moment, in the registers.
func (e *Encoder) loadCard(r *measure.Registers, card memory.Card, now float64) {
	now = e.Days.Local(now)
	chance, days := min(max(e.Memory.Chance(card, now), 1e-4), 1-1e-4), 0.0
	if card.Grade != 0 {
		days = memory.DaysBetween(card.Time, now)
	}
	r[measure.Recall], r[measure.RecallLogit] = float32(chance), float32(math.Log(chance/(1-chance)))
	r[measure.Stability], r[measure.Difficulty] = float32(card.Stability), float32(card.Difficulty)
	r[measure.Days], r[measure.IsReview] = float32(days), truth(days > 0)
}
