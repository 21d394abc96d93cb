package features

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"mastery/data/schema"
	"mastery/internal/base/usertext"
)

// Content predicts a new item's easiness from its description and skills: a ridge regression on the trained items.
type Content struct {
	Intercept float32 `json:"intercept"`
	// Skills has a weight for each trained skill. An item takes their mean.
	Skills []float32 `json:"skills"`
	// Terms has the weights of words, of side values and of the embedding's axes, by the keys that TermsOf gives.
	Terms map[string]float32 `json:"terms"`
	// Numbers has the scaling of each term that is a number, and Width the length of an embedding.
	Numbers map[string]*Scaling `json:"numbers"`
	Width   int                 `json:"width"`
}

// The keys of terms. Words share one unit of variance, and so do an embedding's axes.
const wordTerm, sideTerm, axisTerm, lengthTerm = "word ", "side ", "axis ", "length"

// Term is one part of an item's description, such as a word, with its value.
type Term struct {
	Key   string
	Value float64
}

// NumbersOf returns the parts of a description that may be numbers.
func NumbersOf(item *schema.Item) (numbers []Term) {
	if item.Text != "" {
		numbers = append(numbers, Term{lengthTerm, math.Log1p(float64(len(item.Text)))})
	}
	for _, column := range slices.Sorted(maps.Keys(item.Sides)) {
		value, err := strconv.ParseFloat(item.Sides[column], 32)
		if err == nil && !math.IsNaN(value) && !math.IsInf(value, 0) {
			numbers = append(numbers, Term{sideTerm + usertext.Key(column), value})
		}
	}
	for axis, value := range item.Embedding {
		numbers = append(numbers, Term{axisTerm + strconv.Itoa(axis), float64(value)})
	}
	return numbers
}

// TermsOf returns a description as a sparse row.
func (c *Content) TermsOf(item *schema.Item) (terms []Term) {
	for _, number := range NumbersOf(item) {
		if scaling := c.Numbers[number.Key]; scaling != nil {
			number.Value = float64(scaling.Apply(number.Value))
			if strings.HasPrefix(number.Key, axisTerm) {
				number.Value /= math.Sqrt(float64(c.Width))
			} else {
				number.Value /= 2
			}
			terms = append(terms, number)
		}
	}
	for _, column := range slices.Sorted(maps.Keys(item.Sides)) {
		terms = append(terms, Term{sideTerm + usertext.Key(column) + "=" + item.Sides[column], 1})
	}
	words := wordsOf(item.Name + " " + item.Text)
	for _, word := range words {
		terms = append(terms, Term{wordTerm + word, 1 / math.Sqrt(float64(len(words)))})
	}
	return terms
}

// wordsOf returns the distinct words of a text. In a script without spaces, each sign is one.
func wordsOf(text string) []string {
	var spaced strings.Builder
	for _, c := range strings.ToLower(text) {
		spaced.WriteRune(c)
		if unicode.Is(unicode.Han, c) {
			spaced.WriteByte(' ')
		}
	}
	separates := func(c rune) bool { return !unicode.In(c, unicode.Letter, unicode.Number, unicode.Mark) }
	words := strings.FieldsFunc(spaced.String(), separates)
	slices.Sort(words)
	return slices.Compact(words)
}

// score returns nil for an item without a description.
func (c *Content) score(item *schema.Item) (*float32, error) {
	if item.Embedding != nil && c.Width != 0 && len(item.Embedding) != c.Width {
		return nil, fmt.Errorf("the item %s has an embedding of %d numbers, and those of training had %d; make them all in one way",
			usertext.Quote(item.ID), len(item.Embedding), c.Width)
	}
	if !item.IsDescribed() {
		return nil, nil
	}
	var score float32
	for _, term := range c.TermsOf(item) {
		score += c.Terms[term.Key] * float32(term.Value)
	}
	if math.IsNaN(float64(score)) {
		return nil, fmt.Errorf("the embedding of the item %s holds NaN; mend it, or leave it out", usertext.Quote(item.ID))
	}
	return &score, nil
}
