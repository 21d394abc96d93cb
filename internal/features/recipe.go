package features

import "cmp"

// Recipe tells another program how to make an encoder's rows. docs/export.md describes each key.
type Recipe struct {
	RawCounts bool `json:"raw_counts"`
	NoGap     bool `json:"no_gap"`
	// Session is SessionSeconds.
	Session     float64         `json:"session"`
	Window      int             `json:"window,omitempty"`
	SkillSource SkillSource     `json:"skill_source"`
	Question    []recipeField   `json:"question"`
	Answer      []recipeField   `json:"answer"`
	Centres     [][]float32     `json:"centres,omitempty"`
	Easiness    *Easiness       `json:"easiness,omitempty"`
	Summaries   []recipeSummary `json:"summaries,omitempty"`
	Facts       *Facts          `json:"facts,omitempty"`
	Memory      *Memory         `json:"memory,omitempty"`
	Content     *recipeContent  `json:"content,omitempty"`
}

// recipeContent has Content as far as it is needed for the new items that are known.
type recipeContent struct {
	Intercept float32            `json:"intercept"`
	Skills    []float32          `json:"skills"`
	Scores    map[string]float32 `json:"scores"`
}

// recipeField is a range of an input's features.
type recipeField struct {
	Kind  Kind  `json:"kind"`
	First int32 `json:"first"`
	Size  int32 `json:"size"`
	// Names is absent where the features follow a vocabulary.
	Names   []string    `json:"names,omitempty"`
	Column  string      `json:"column,omitempty"`
	Window  float64     `json:"window,omitempty"`
	Scaling *Scaling    `json:"scaling,omitempty"`
	Sets    []recipeSet `json:"measure_sets,omitempty"`
}

type recipeSet struct {
	Scope    string    `json:"scope"`
	Measures []measure `json:"measures"`
}

type recipeSummary struct {
	Name    string  `json:"name"`
	Formula formula `json:"formula"`
}

// Recipe describes the encoder, but for its Vocabularies.
func (e *Encoder) Recipe() Recipe {
	r := Recipe{
		RawCounts: e.RawCounts, Window: e.HistoryWindow, NoGap: e.NoGap, SkillSource: e.SkillSource, Easiness: e.Easiness,
		Question: e.questionRecipe(), Answer: e.answerRecipe(), Facts: e.Facts, Memory: e.Memory, Session: SessionSeconds,
	}
	if e.Content != nil {
		r.Content = &recipeContent{e.Content.Intercept, e.Content.Skills, map[string]float32{}}
		for _, name := range e.ItemNames()[e.Items.Trained:] {
			if score := e.catalogue.entries[e.Items.ID(name)].score; score != nil {
				r.Content.Scores[name] = *score
			}
		}
	}
	if e.Centres != nil {
		r.Centres = e.Centres.Points
	}
	if e.Easiness != nil {
		for _, s := range summaries {
			r.Summaries = append(r.Summaries, recipeSummary{s.name, s.formula})
		}
	}
	for input, fields := range [][]recipeField{r.Question, r.Answer} {
		for i := range fields {
			starts := e.inputs[input]
			fields[i].First, fields[i].Size = starts[i], starts[i+1]-starts[i]
		}
	}
	return r
}

func (e *Encoder) questionRecipe() []recipeField {
	fields := make([]recipeField, len(e.Fields))
	for i, f := range e.Fields {
		rules := kinds[f.Kind]
		fields[i] = recipeField{Kind: f.Kind, Names: rules.names, Window: f.Window, Scaling: f.Scaling, Sets: rules.measures.recipe()}
		if rules.column != nil {
			fields[i].Column = rules.column(e, f)
		}
	}
	return fields
}

func (e *Encoder) answerRecipe() []recipeField {
	if e.Previous == "" {
		return []recipeField{}
	}
	fields := []recipeField{{Kind: e.Previous + "_outcome"}, {Kind: "outcome", Names: []string{"wrong", "correct"}}}
	if e.Easiness != nil {
		fields = append(fields, recipeField{Kind: "measures", Names: answerMeasures.features, Sets: measureSets{answerMeasures}.recipe()})
	}
	if e.hasFacts() {
		fields = append(fields, recipeField{Kind: "measures", Names: factMeasures.features, Sets: measureSets{factMeasures}.recipe()})
	}
	for _, column := range e.afterColumns() {
		fields = append(fields, recipeField{Kind: "after_outcome", Column: column.Values.Column})
	}
	if e.Centres != nil {
		fields = append(fields, recipeField{Kind: "group"}) // the ability cluster
	}
	return fields
}

func (sets measureSets) recipe() (recipe []recipeSet) {
	for _, set := range sets {
		recipe = append(recipe, recipeSet{scopeNames[set.scope], set.measures})
	}
	return recipe
}

// Vocabularies lists the ids that have weights, in the order of their features.
type Vocabularies struct {
	Users    []string            `json:"users"`
	Items    []string            `json:"items"`
	Skills   []string            `json:"skills"`
	Discrete map[string][]string `json:"discrete"`
	// ItemSkills also has the items and skills that only a q-matrix or an item table knows.
	ItemSkills map[string][]string `json:"item_skills"`
}

// Vocabularies returns the ids that go with the Recipe.
func (e *Encoder) Vocabularies() Vocabularies {
	v := Vocabularies{e.Users.TrainedNames(), e.Items.TrainedNames(), e.Skills.TrainedNames(), map[string][]string{}, map[string][]string{}}
	for _, column := range e.Discrete {
		v.Discrete[column.Column] = column.TrainedNames()
	}
	for _, name := range e.ItemNames() {
		for _, skill := range e.SkillsOf(e.Items.ID(name)) {
			v.ItemSkills[name] = append(v.ItemSkills[name], cmp.Or(e.SkillName(skill), name))
		}
	}
	return v
}
