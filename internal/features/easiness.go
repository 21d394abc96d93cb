package features

// EasinessFolds is the number of folds into which training students are dealt.
const EasinessFolds = 10

// Easiness is the logit of an average student's success: the intercept, plus the mean effect of the question's
// skills, plus its item's. A training student meets item effects that were fitted without their own answers, so
// that a model trusts them no more than it can for a new student.
type Easiness struct {
	Intercept float32   `json:"intercept"`
	Skills    []float32 `json:"skills"`
	// Items has the items' effects, and Answers their numbers of answers: both are (folds + 1, trained items).
	// Row k was fitted without the students of fold k, and the last row on all. A training student's fold is
	// their ID modulo the number of folds. A Served encoder has the last row alone.
	Items   [][]float32 `json:"items"`
	Answers [][]int32   `json:"answers"`
	// FoldSkills, in a small log, has the skills' effects without each fold: (folds, skills). It is not Served.
	FoldSkills [][]float32 `json:"fold_skills,omitempty"`
	// Timed is set where the training log had times. Without them, no measure of time has been learned.
	Timed bool `json:"timed"`
	// Stale is Config.Stale. Where it is set, Timed is not.
	Stale bool `json:"stale"`
}

// forecast is what is expected of a question before anything is known of the student.
type forecast struct {
	// ofSkills is the intercept plus the skills' mean effect, and ofItem the item's effect.
	ofSkills, ofItem float32
	// answers is the number of answers to which ofItem was fitted.
	answers int32
}

func (f forecast) logit() float32 { return f.ofSkills + f.ofItem }

func (e *Encoder) forecast(q *Question) forecast {
	f := forecast{ofSkills: e.Easiness.OfSkills(q.Skills)}
	table := min(e.Fold(q.User), len(e.Easiness.Items)-1)
	if table < len(e.Easiness.FoldSkills) {
		f.ofSkills = e.Easiness.Intercept + meanEffect(e.Easiness.FoldSkills[table], q.Skills)
	}
	if e.Items.IsTrained(q.Item) {
		f.ofItem, f.answers = e.Easiness.Items[table][q.Item], e.Easiness.Answers[table][q.Item]
	} else if score := e.catalogue.entries[q.Item].score; score != nil {
		f.ofItem = e.Content.Intercept + meanEffect(e.Content.Skills, q.Skills) + *score - f.ofSkills
	}
	return f
}

// Forecast returns the logit that is expected of a question before anything is known of the student's answers.
func (e *Encoder) Forecast(q *Question) float32 { return e.forecast(q).logit() }

// EasinessOf returns the logit that an encoder with Easiness forecasts for a new student. The item may be new.
func (e *Encoder) EasinessOf(item ID, skills []ID) float32 {
	return e.Forecast(&Question{User: -1, Item: item, Skills: skills})
}

// SkillEasiness is EasinessOf a typical item of one skill.
func (e *Encoder) SkillEasiness(skill ID) float32 {
	if e.SkillSource == FromItems {
		return e.EasinessOf(skill, nil)
	}
	return e.Easiness.OfSkills([]ID{skill})
}

// Fold returns a student's fold, or EasinessFolds for one who is in none.
func (e *Encoder) Fold(user ID) int {
	if e.Users.IsTrained(user) && len(e.Easiness.Items) != 1 {
		return int(user % EasinessFolds)
	}
	return EasinessFolds
}

// OfSkills returns the intercept plus the mean effect of some skills.
func (e *Easiness) OfSkills(skills []ID) float32 { return e.Intercept + meanEffect(e.Skills, skills) }

func meanEffect(effects []float32, skills []ID) (effect float32) {
	for _, skill := range skills {
		if uint64(skill) < uint64(len(effects)) {
			effect += effects[skill] / float32(len(skills))
		}
	}
	return effect
}
