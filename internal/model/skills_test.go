package model

import (
	"testing"

	"mastery/internal/base/near"
	"mastery/internal/features"
)

func TestTheSamplesOfADeckAreNotItsMostReviewedCards(t *testing.T) {
	const cards = 1000
	e := &features.Encoder{Skills: &features.Vocabulary{Names: []string{"deck"}}, Items: &features.Vocabulary{Trained: cards}}
	for card := range int32(cards) {
		e.ItemSkills, e.ItemAnswers = append(e.ItemSkills, []features.ID{0}), append(e.ItemAnswers, card)
	}
	var mean float64
	for _, card := range sampleDecks(e)[0] {
		mean += float64(e.ItemAnswers[card]) / cardsPerDeck
	}
	if !near.Equal(mean, (cards-1)/2.0, 1) {
		t.Errorf("the samples have %v reviews on average, and the deck %v", mean, (cards-1)/2.0)
	}
}
