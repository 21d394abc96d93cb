package features

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"mastery/data/schema"
)

// Config says what an encoder is to produce.
type Config struct {
	// Set is one of Sets, or letters that each stand for a field.
	Set string
	// RawCounts gives a count as n, and not as log(1 + n).
	RawCounts bool
	// NewStudents says that no training student will be asked again, so a named set leaves out the user field.
	NewStudents bool
	// Recurrent adds a second input, the previous answer. Clusters adds the student's ability cluster to that.
	Recurrent, Clusters bool
	// Window, if set, is the size of the windows in which a network reads a history. It adds Recurrent and the inputs of windows.
	Window int
	// Blind leaves the question's row empty, for a model that reads only the previous answers.
	Blind bool
	// Stale says that questions will come long after the student's last known answer. In training they never do, so
	// the measures of the latest answers would mislead, and are left out.
	Stale bool
	// NoGap hides a question's own time, which is then taken to be that of the previous answer.
	NoGap bool
	// Tracker fits the definition of mastery, if the set has surprises.
	Tracker bool
	// Cards says that the model itself follows items as cards, by their times and grades.
	Cards bool
	// Items are those of an item table.
	Items []schema.Item
	// Seed decides the choices that fitting makes at random.
	Seed uint64
	// Threads is the most that fitting uses, and 0 means 1. The encoder does not depend on it.
	Threads int
}

const (
	letters     = "uiswfa"
	surpriseSet = "surprise"
	// masterySet is surpriseSet with whatever facts and cards the log has, and without students unless it is Stale.
	masterySet = "mastery"
	hour, day  = 3600, 24 * 3600
)

var letterKinds = [len(letters)]Kind{User, Item, Skill, Wins, Fails, Attempts}

var namedSets = map[string]func(f *fitter){
	"first":     (*fitter).addDiscrete,
	"last":      func(f *fitter) { f.addDiscrete(); f.addContinuous() },
	"pfa":       func(f *fitter) { f.addDiscrete(); f.add(Wins, Fails) },
	"das3h":     func(f *fitter) { f.addQuestion(); f.addWindows(hour, day, 7*day, 30*day); f.add(Wins, Attempts) },
	surpriseSet: (*fitter).addSurprises,
	masterySet:  (*fitter).addSurprises,
	"best-lr": func(f *fitter) {
		f.addQuestion()
		f.add(Wins, Attempts, Totals, ItemCounts)
	},
}

// Sets lists the named sets.
func Sets() []string { return slices.Sorted(maps.Keys(namedSets)) }

// ValidateSet returns an error unless set is a name, or letters with none twice.
func ValidateSet(set string) error {
	unique := slices.Compact(slices.Sorted(slices.Values([]byte(set))))
	if namedSets[set] != nil || set != "" && strings.Trim(set, letters) == "" && len(unique) == len(set) {
		return nil
	}
	return fmt.Errorf("--features %q is not known; choose from %s, or letters of %s, each once "+
		"(users, items, skills, wins, fails, attempts)", set, strings.Join(Sets(), ", "), letters)
}

func (f *fitter) chooseFields() {
	if add := namedSets[f.config.Set]; add != nil {
		add(f)
		return
	}
	for i, letter := range letters {
		if strings.ContainsRune(f.config.Set, letter) {
			f.add(letterKinds[i])
		}
	}
}

func (f *fitter) add(fields ...Kind) {
	for _, kind := range fields {
		f.Fields = append(f.Fields, Field{Kind: kind})
	}
}

func (f *fitter) addQuestion() {
	f.Fields = append(f.Fields, Field{Kind: Item, Rare: f.rareItems})
	if f.SkillSource != FromItems {
		f.add(Skill)
	}
}

func (f *fitter) addDiscrete() {
	if !f.config.NewStudents && (f.config.Set != masterySet || f.config.Stale) {
		f.add(User)
	}
	f.addQuestion()
	for i, column := range f.log.Discrete {
		values := f.setVocabulary(column)
		values.Column, f.Discrete = column.Name, append(f.Discrete, values)
		f.Fields = append(f.Fields, Field{Kind: Discrete, Column: i})
	}
}

func (f *fitter) addSurprises() {
	f.addDiscrete()
	if len(f.log.Continuous) > 0 {
		f.addContinuous()
	}
	f.add(Surprises)
	if f.config.Stale {
		f.note("the held-out answers come later and feed no history, so the features leave out what tells of the latest answers")
		if f.Has(User) {
			f.note("they ask for the students instead, whose ids the model file will hold; --stale no avoids that")
		}
	}
}

func (f *fitter) addContinuous() {
	for i, column := range f.log.Continuous {
		f.Continuous = append(f.Continuous, column.Name)
		f.Fields = append(f.Fields, Field{Kind: Continuous, Column: i})
		if caveat := f.log.Hints.Caveats[column.Name]; caveat != "" {
			f.note("%s", caveat)
		}
	}
	switch {
	case len(f.Continuous) > 0:
	case f.log.Time != nil:
		f.add(Days, Gap)
	default:
		f.note("the log has no times and no --continuous columns, so the features last equal first")
	}
}

func (f *fitter) addWindows(windows ...float64) {
	if f.log.Time == nil {
		f.note("the log has no times, so there are no time windows: only the counts over all earlier answers are used")
		return
	}
	for _, window := range windows {
		f.Fields = append(f.Fields, Field{Kind: Wins, Window: window}, Field{Kind: Attempts, Window: window})
	}
}
