package features

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"mastery/data/schema"
	"mastery/internal/base/usertext"
)

// Authored reads the difficulties that an author gave the items, for a model that has no answers to go by.
type Authored struct {
	// Mean and Deviation are those of the numbers in the course's table. Without a Deviation, numbers tell nothing.
	Mean      float64 `json:"mean"`
	Deviation float64 `json:"deviation"`
	// Skills has the mean score of each skill's items.
	Skills []float32 `json:"skills"`
}

// An author's judgement is worth logitsPerDeviation, which is about half of how much real items differ.
const logitsPerDeviation, mostDeviations = 0.6, 3

// difficultyWords gives each word, by its key, in standard deviations.
var difficultyWords = map[string]float64{
	"veryeasy": -2, "trivial": -2, "easiest": -2, "verylow": -2,
	"easy": -1, "e": -1, "low": -1, "simple": -1, "basic": -1, "beginner": -1,
	"medium": 0, "m": 0, "med": 0, "moderate": 0, "average": 0, "normal": 0, "intermediate": 0,
	"hard": 1, "h": 1, "high": 1, "difficult": 1, "challenging": 1, "advanced": 1,
	"veryhard": 2, "verydifficult": 2, "hardest": 2, "veryhigh": 2, "expert": 2,
}

// labelledNumber matches such as "Level 3", "40%" and "3 - hard".
var labelledNumber = regexp.MustCompile(`^(?i:level|lvl|l)? ?(\d+(?:\.\d+)?)(?: ?%|[ .:(-]+\pL[\pL )]*)?$`)

// ParseDifficulty reads a number, or else a word as standard deviations from an average item.
func ParseDifficulty(cell string) (value float64, isWord, ok bool) {
	if stars := strings.Count(cell, "★") + strings.Count(cell, "*"); stars > 0 && strings.Trim(cell, "★☆* ") == "" {
		return float64(stars), false, true
	}
	if parts := labelledNumber.FindStringSubmatch(cell); parts != nil {
		cell = parts[1]
	}
	if number, err := strconv.ParseFloat(cell, 32); err == nil {
		return number, false, !math.IsNaN(number) && !math.IsInf(number, 0)
	}
	value, ok = difficultyWords[usertext.Key(cell)]
	return value, true, ok
}

// score returns the logits by which an item is easier than an average one, or nil if it has no difficulty.
func (a *Authored) score(item *schema.Item) (*float32, error) {
	cell := item.Difficulty()
	if cell == "" {
		return nil, nil
	}
	deviations, isWord, ok := ParseDifficulty(cell)
	switch {
	case !ok:
		return nil, fmt.Errorf("the item %s has the difficulty %s; write a number, or easy, medium or hard, or leave it blank",
			usertext.Quote(item.ID), usertext.Quote(cell))
	case isWord:
	case a.Deviation == 0:
		deviations = 0
	default:
		deviations = min(max((deviations-a.Mean)/a.Deviation, -mostDeviations), mostDeviations)
	}
	return new(float32(-logitsPerDeviation * deviations)), nil
}

// AverageSkills sets Authored.Skills, once the encoder has adopted the course's items.
func (e *Encoder) AverageSkills() {
	sums, counts := make([]float32, len(e.Skills.Names)), make([]float32, len(e.Skills.Names))
	for item, skills := range e.ItemSkills {
		for _, skill := range skills {
			sums[skill] += e.authoredEasiness(ID(item))
			counts[skill]++
		}
	}
	for skill := range sums {
		sums[skill] /= counts[skill]
	}
	e.Authored.Skills = sums
}

// authoredSkillEasiness is authoredEasiness for a typical item of a skill.
func (e *Encoder) authoredSkillEasiness(skill ID) float32 {
	if e.Authored == nil || e.SkillSource == FromItems {
		return e.authoredEasiness(skill)
	}
	return meanEffect(e.Authored.Skills, []ID{skill})
}

// authoredEasiness is the score of an item's difficulty, in an encoder that has Authored.
func (e *Encoder) authoredEasiness(item ID) float32 {
	if e.Authored == nil || e.catalogue.entries[item].score == nil {
		return 0
	}
	return *e.catalogue.entries[item].score
}
