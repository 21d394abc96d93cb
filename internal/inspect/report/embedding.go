package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"mastery/internal/base/usertext"
	"mastery/internal/features"
	"mastery/internal/model/learn"
)

const (
	shownComponents, componentEnds = 3, 5
	// A map names every dot if it has at most allNamed, and otherwise the outermost.
	allNamed = 30
)

// embeddingMap is the part of the page on the vectors that a model gives to items, or else to skills.
type embeddingMap struct {
	Chart      *chart
	Components []component
	// Dots lists the dots, for a reader who cannot point at them.
	Dots *table
}

type component struct {
	Title, Caption string
	Ends           []ranking
}

// embeddingOf returns a row for each subject, or nil if the model has no embedding of two or more axes for them.
func embeddingOf(tables []learn.Table, of features.Kind, subjects []subject) *mat.Dense {
	for _, t := range tables {
		var axes []int
		for i, name := range t.Columns {
			if strings.HasPrefix(name, learn.EmbeddingPrefix) {
				axes = append(axes, i)
			}
		}
		if t.Of != of || len(axes) < 2 || len(subjects) < 3 {
			continue
		}
		vectors := mat.NewDense(len(subjects), len(axes), nil)
		for row, s := range subjects {
			if first := int(s.id) * len(t.Columns); first < len(t.Values) {
				for column, axis := range axes {
					vectors.Set(row, column, float64(t.Values[first+axis]))
				}
			}
		}
		return vectors
	}
	return nil
}

// principalComponents returns each row's place on the main components, and their shares of the variance.
func principalComponents(vectors *mat.Dense) (places [][]float64, shares []float64) {
	var analysis stat.PC
	if !analysis.PrincipalComponents(vectors, nil) {
		return nil, nil
	}
	var directions, projected mat.Dense
	analysis.VectorsTo(&directions)
	projected.Mul(vectors, &directions)
	variances := analysis.VarsTo(nil)
	for i, variance := range variances[:min(len(variances), shownComponents)] {
		if share := variance / floats.Sum(variances); share > 1e-9 {
			place := mat.Col(nil, i, &projected)
			floats.AddConst(-stat.Mean(place, nil), place)
			places, shares = append(places, place), append(shares, share)
		}
	}
	return places, shares
}

func newEmbeddingMap(tables []learn.Table, of features.Kind, all []subject, limit int) *embeddingMap {
	subjects := mostTrained(all, limit)
	vectors := embeddingOf(tables, of, subjects)
	if vectors == nil {
		return nil
	}
	places, shares := principalComponents(vectors)
	if len(places) < 2 {
		return nil
	}
	m := &embeddingMap{}
	for i, place := range places {
		m.Components = append(m.Components, newComponent(i+1, subjects, place, shares[i]))
	}
	m.Dots = &table{Filter: "Find dots", Columns: columns(string(of), "#Component 1", "#Component 2", "#Chance for a newcomer")}
	dots := series{Style: "map", Dots: true}
	for i, s := range subjects {
		m.Dots.add(s.cells[0], fmt.Sprintf("%+.3f", places[0][i]), fmt.Sprintf("%+.3f", places[1][i]), percent(s.Chance))
		dots.Points = append(dots.Points, point{X: places[0][i], Y: places[1][i], Colour: shade(s.Chance), Tip: s.String()})
	}
	outermost := []int{floats.MinIdx(places[0]), floats.MaxIdx(places[0]), floats.MinIdx(places[1]), floats.MaxIdx(places[1])}
	for i, s := range subjects {
		if slices.Contains(outermost, i) {
			dots.Points[i].Label = clip(withoutID(s.Name), 24)
		} else if len(subjects) <= allNamed {
			dots.Points[i].Label = clip(withoutID(s.cells[0]), 14)
		}
	}
	scope := fmt.Sprintf("Each dot is one of the %s", usertext.Count(len(subjects), string(of)))
	if len(subjects) < len(all) {
		scope += " with the most answers"
	}
	around := func(label string, place []float64) axis {
		low, high := floats.Min(place), floats.Max(place)
		return numberAxis(label, low-(high-low)/16, high+(high-low)/16, 0.001)
	}
	m.Chart = &chart{
		Title: fmt.Sprintf("Map of the %ss", of), Class: "large", Series: []series{dots},
		Caption: scope + ". The model treats those that lie close together alike. Orange is hard for a newcomer and blue is easy. Point at a dot for its name, or open the list below.",
		X:       around("component 1", places[0]), Y: around("component 2", places[1]),
	}
	return m
}

// newComponent first turns a component, whose sign is arbitrary, so that its high end is the easier.
func newComponent(number int, subjects []subject, place []float64, share float64) component {
	chances, placeOf := make([]float64, len(subjects)), map[features.ID]*float64{}
	for i, s := range subjects {
		chances[i], placeOf[s.id] = s.Chance, &place[i]
	}
	link := stat.Correlation(place, chances, nil)
	if link < 0 {
		floats.Scale(-1, place)
	}
	c := component{Title: fmt.Sprintf("Component %d", number), Caption: percent(share) + " of the variation."}
	if strength := math.Abs(link); strength >= 0.5 {
		c.Caption += fmt.Sprintf(" It largely follows difficulty (correlation %.2f).", strength)
	} else if !math.IsNaN(link) {
		c.Caption += fmt.Sprintf(" It is mostly something other than difficulty (correlation %.2f).", strength)
	}
	sorted := slices.Clone(subjects)
	slices.SortStableFunc(sorted, func(a, b subject) int { return cmp.Compare(*placeOf[a.id], *placeOf[b.id]) })
	low, high := ends(sorted, componentEnds)
	c.Ends = []ranking{{"Low end", low}, {"High end", high}}
	return c
}
