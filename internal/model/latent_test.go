package model_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"mastery/data"
	"mastery/internal/base/checkpoint"
	"mastery/internal/base/near"
	"mastery/internal/features"
	"mastery/internal/features/fitting"
	"mastery/internal/features/timeline"
	"mastery/internal/model"
	"mastery/internal/model/learn"
)

var (
	abilityModels = []string{"online-irt", "mirt", "sparfa", "genma"}
	latentModels  = append([]string{"bkt"}, abilityModels...)
)

// knownLog is a simulated log with the true probability of each row.
type knownLog struct {
	data.Log
	truth     []float64
	generator *rand.Rand
}

func newKnownLog(seed uint64) *knownLog {
	return &knownLog{Log: data.Log{Skills: &data.SetColumn{}}, generator: rand.New(rand.NewPCG(seed, 7))}
}

func (l *knownLog) answer(student, item int, p float64, skills ...int) {
	var names []string
	for _, skill := range skills {
		names = append(names, strconv.Itoa(skill))
	}
	l.User.Append(strconv.Itoa(student))
	l.Item.Append(strconv.Itoa(item))
	l.Skills.Append(names...)
	outcome := data.Wrong
	if l.generator.Float64() < p {
		outcome = data.Correct
	}
	l.Outcome, l.truth = append(l.Outcome, outcome), append(l.truth, p)
}

// twoSkillItem has an easiness and a loading on each of two skills. A third of the items have both skills.
type twoSkillItem struct {
	easiness float64
	loadings [2]float64
	skills   []int
}

func twoSkillItems(count int) (items []twoSkillItem) {
	generator := rand.New(rand.NewPCG(3, 3))
	for i := range count {
		item := twoSkillItem{easiness: generator.NormFloat64(), skills: [][]int{{0}, {1}, {0, 1}}[i%3]}
		for _, skill := range item.skills {
			item.loadings[skill] = 0.5 + generator.Float64()
		}
		items = append(items, item)
	}
	return items
}

// abilityLog has each student answer each item, in an order of their own. Drift is the share of their
// abilities' variance that is drawn afresh after an answer.
func abilityLog(items []twoSkillItem, students int, drift float64, seed uint64) *knownLog {
	log := newKnownLog(seed)
	for student := range students {
		abilities := []float64{log.generator.NormFloat64(), log.generator.NormFloat64()}
		for _, i := range log.generator.Perm(len(items)) {
			logit := items[i].easiness + floats.Dot(items[i].loadings[:], abilities)
			log.answer(student, i, 1/(1+math.Exp(-logit)), items[i].skills...)
			for k := range abilities {
				abilities[k] = math.Sqrt(1-drift)*abilities[k] + math.Sqrt(drift)*log.generator.NormFloat64()
			}
		}
	}
	return log
}

// raschItems all draw alike on the first ability, whose deviation is then 1.3.
func raschItems(count int) []twoSkillItem {
	items := twoSkillItems(count)
	for i := range items {
		items[i].loadings = [2]float64{1.3, 0}
	}
	return items
}

func latentProblem(t *testing.T, name string, log *data.Log, change func(*learn.Settings)) (model.Kind, *learn.Problem) {
	t.Helper()
	kind, err := model.Find(name)
	if err != nil {
		t.Fatal(err)
	}
	problem := &learn.Problem{Settings: kind.Defaults, Training: timeline.Whole(log, 0), Threads: 1}
	if change != nil {
		change(&problem.Settings)
	}
	if problem.Features, _, err = fitting.Fit(kind.FeatureConfig(problem.Settings, features.Config{NewStudents: true}), problem.Training, nil); err != nil {
		t.Fatal(err)
	}
	return kind, problem
}

func fitLatent(t *testing.T, name string, log *data.Log, change func(*learn.Settings)) *model.Model {
	t.Helper()
	kind, problem := latentProblem(t, name, log, change)
	learner, err := kind.Learn(problem)
	if err != nil {
		t.Fatal(err)
	}
	for epoch, converged := 0, false; epoch < problem.Epochs && !converged; {
		progress, err := learner.Advance()
		if err != nil {
			t.Fatal(err)
		}
		if converged = progress.Converged; progress.EpochEnded {
			epoch++
		}
	}
	weights, err := learner.Weights()
	if err != nil {
		t.Fatal(err)
	}
	m, err := model.New(model.Description{Settings: problem.Settings}, problem.Features, weights)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func twoFactors(s *learn.Settings) { s.Dim = 2 }

func storedValues(t *testing.T, m *model.Model, name string) []float64 {
	t.Helper()
	values, err := checkpoint.Get[float64](m.Weights, name)
	if err != nil {
		t.Fatal(err)
	}
	return values
}

// firstTable returns the model's first table, with its rows in the order of the simulated ids.
func firstTable(m *model.Model, ids *features.Vocabulary) *mat.Dense {
	table := m.Predictor.Tables()[0]
	width := len(table.Columns)
	rows := mat.NewDense(ids.Trained, width, nil)
	for i, value := range table.Values {
		id, _ := strconv.Atoi(ids.Names[i/width])
		rows.Set(id, i%width, float64(value))
	}
	return rows
}

func rootMeanSquare(a, b []float64) float64 {
	return floats.Distance(a, b, 2) / math.Sqrt(float64(len(a)))
}

func TestOnlineIRTRecoversEasinessAndSpread(t *testing.T) {
	items := raschItems(30)
	m := fitLatent(t, "online-irt", &abilityLog(items, 1500, 0, 1).Log, nil)
	var want []float64
	for _, item := range items {
		want = append(want, item.easiness)
	}
	if miss := rootMeanSquare(mat.Col(nil, 0, firstTable(m, m.Encoder.Items)), want); miss > 0.1 {
		t.Errorf("easiness is off by %.3f", miss)
	}
	if deviation := math.Sqrt(storedValues(t, m, "ability.covariance")[0]); !near.Equal(deviation, 1.3, 0.08) {
		t.Errorf("the abilities' deviation is %.3f, want 1.3", deviation)
	}
}

func TestDriftIsRecovered(t *testing.T) {
	for _, drift := range []float64{0, 0.01} {
		m := fitLatent(t, "online-irt", &abilityLog(raschItems(150), 200, drift, 1).Log, nil)
		if got := storedValues(t, m, "ability.drift")[0]; !near.Equal(got, drift, 0.0005) {
			t.Errorf("the drift is %v, want %v", got, drift)
		}
	}
}

// Loadings are known only up to a rotation, so what is compared is the covariance of each two items' logits.
func TestMultidimensionalModelsRecoverTheItems(t *testing.T) {
	items := twoSkillItems(30)
	log := abilityLog(items, 1500, 0, 1)
	var easiness, want []float64
	for _, item := range items {
		easiness = append(easiness, item.easiness)
		for _, other := range items {
			want = append(want, floats.Dot(item.loadings[:], other.loadings[:]))
		}
	}
	for _, name := range abilityModels[1:] {
		m := fitLatent(t, name, &log.Log, twoFactors)
		table := firstTable(m, m.Encoder.Items)
		loadings := table.Slice(0, len(items), 1, 3)
		var got mat.Dense
		got.Product(loadings, mat.NewDense(2, 2, storedValues(t, m, "ability.covariance")), loadings.T())
		missed, covariances := rootMeanSquare(mat.Col(nil, 0, table), easiness), got.RawMatrix().Data
		miss, correlation := rootMeanSquare(covariances, want), stat.Correlation(covariances, want, nil)
		t.Logf("%s: easiness is off by %.3f and covariances by %.3f, with correlation %.3f", name, missed, miss, correlation)
		if missed > 0.1 || miss > 0.2 || correlation < 0.97 {
			t.Errorf("%s did not find the items", name)
		}
	}
}

func TestConstraintsHoldExactly(t *testing.T) {
	items := twoSkillItems(30)
	log := &abilityLog(items, 300, 0, 1).Log
	zeros := func(l1 float64) (count int) {
		m := fitLatent(t, "sparfa", log, func(s *learn.Settings) { s.Dim, s.L1 = 3, l1 })
		for i, weight := range storedValues(t, m, "item.weights") {
			if i%4 > 0 && weight < 0 {
				t.Errorf("sparfa has the loading %v", weight)
			} else if weight == 0 {
				count++
			}
		}
		return count
	}
	if few, many := zeros(0), zeros(0.02); many < 2*few || many < 20 {
		t.Errorf("sparfa has %d zeros without --l1 and %d with it", few, many)
	}
	m := fitLatent(t, "genma", log, nil)
	table := firstTable(m, m.Encoder.Items)
	for i, item := range items {
		for axis, skill := range m.Encoder.Skills.Names {
			number, _ := strconv.Atoi(skill)
			if loading := table.At(i, 1+axis); (loading != 0) != slices.Contains(item.skills, number) {
				t.Errorf("genma gives an item of the skills %v the loading %v on %s", item.skills, loading, skill)
			}
		}
	}
}

func TestIntervalsCoverTheTrueProbability(t *testing.T) {
	for _, c := range []struct {
		name  string
		items []twoSkillItem
		drift float64
	}{
		{"online-irt", raschItems(40), 0},
		{"online-irt", raschItems(100), 0.01},
		{"mirt", twoSkillItems(40), 0},
		{"sparfa", twoSkillItems(40), 0},
		{"genma", twoSkillItems(40), 0},
	} {
		m := fitLatent(t, c.name, &abilityLog(c.items, 500, c.drift, 1).Log, twoFactors)
		fresh := abilityLog(c.items, 500, c.drift, 2)
		for _, level := range []float64{0.5, 0.9} {
			columns, err := m.PredictIntervals(timeline.Whole(&fresh.Log, 0), 2, level)
			if err != nil {
				t.Fatal(err)
			}
			covered := 0.0
			for row, truth := range fresh.truth {
				p, low, high := columns[0].Values[row], columns[1].Values[row], columns[2].Values[row]
				if low > p || p > high {
					t.Fatalf("%s: %v is outside its interval, %v to %v", c.name, p, low, high)
				}
				if float64(low) <= truth && truth <= float64(high) {
					covered += 1 / float64(len(fresh.truth))
				}
			}
			t.Logf("%s, drift %v: the %v interval covers %.3f", c.name, c.drift, level, covered)
			if !near.Equal(covered, level, 0.02+3*c.drift) {
				t.Errorf("%s: the %v interval covers %.3f", c.name, level, covered)
			}
		}
	}
}

func TestAModelWithoutIntervalsNamesThoseWithThem(t *testing.T) {
	log := &abilityLog(raschItems(6), 10, 0, 1).Log
	_, err := fitLatent(t, "bkt", log, nil).PredictIntervals(timeline.Whole(log, 0), 1, 0.9)
	for _, name := range append([]string{"bayesian-fm"}, abilityModels...) {
		if err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("the error %v does not name %s", err, name)
		}
	}
}

// chainLog simulates a chain for each row of initial, learn, guess, slip and forget.
func chainLog(chains [][]float64, students int) *knownLog {
	log := newKnownLog(1)
	for student := range students {
		for skill, p := range chains {
			known := log.generator.Float64() < p[0]
			for range 12 {
				if known {
					log.answer(student, skill, 1-p[3], skill)
					known = log.generator.Float64() >= p[4]
				} else {
					log.answer(student, skill, p[2], skill)
					known = log.generator.Float64() < p[1]
				}
			}
		}
	}
	return log
}

func TestBKTRecoversItsChains(t *testing.T) {
	for _, forget := range []float64{0, 0.08} {
		chains := [][]float64{{0.2, 0.15, 0.2, 0.1, forget}, {0.6, 0.3, 0.1, 0.05, forget}, {0.35, 0.06, 0.3, 0.2, forget / 2}}
		log, forgetting := &chainLog(chains, 1500).Log, func(s *learn.Settings) { s.Forgetting = forget > 0 }
		m := fitLatent(t, "bkt", log, forgetting)
		table := firstTable(m, m.Encoder.Skills)
		for skill, want := range chains {
			if got := table.RawRowView(skill); floats.Distance(got, want, math.Inf(1)) > 0.04 || forget == 0 && got[4] != 0 {
				t.Errorf("skill %d has %.3f, want %v", skill, got, want)
			}
		}
	}
}

// awkwardLog has a skill that is always right, one always wrong, one that gets worse, one that alternates,
// one answered once, and an item with no skill.
func awkwardLog() *knownLog {
	log := newKnownLog(1)
	for student := range 30 {
		for turn := range 20 {
			for skill, p := range []int{1, 0, 1 - turn/10, turn % 2} {
				log.answer(student, skill, float64(p), skill)
			}
		}
		log.answer(student, 4, 0.5)
	}
	log.answer(30, 5, 1, 4)
	log.answer(31, 4, 1)
	return log
}

func TestChainsRepeatAndNoneIsDegenerate(t *testing.T) {
	for _, forgetting := range []bool{false, true} {
		fit := func() []float64 {
			return storedValues(t, fitLatent(t, "bkt", &awkwardLog().Log, func(s *learn.Settings) { s.Forgetting = forgetting }), "chains")
		}
		chains := fit()
		if !slices.Equal(chains, fit()) {
			t.Error("the same seed gave other parameters")
		}
		for p := range slices.Chunk(chains, 5) {
			if !(slices.Min(p[:4]) > 0 && p[0] < 1 && p[1]+p[4] < 1 && slices.Max(p[2:]) < 0.5) {
				t.Errorf("a chain has %v", p)
			}
		}
	}
}

func TestBKTGivesACommonCombinationItsOwnChain(t *testing.T) {
	log := newKnownLog(1)
	for student := range 100 {
		log.answer(student, 0, 0.9, 0)
		log.answer(student, 1, 0.9, 1)
		log.answer(student, 2, 0.1, 0, 1)
	}
	log.answer(0, 3, 1, 0, 2)
	m := fitLatent(t, "bkt", &log.Log, nil)
	chains := storedValues(t, m, "chains")
	if len(chains) != 5*5 {
		t.Fatalf("there are %d chains, want three skills', the spare and one combination's", len(chains)/5)
	}
	first := func(chain int) float64 { p := chains[5*chain:]; return p[0]*(1-p[3]) + (1-p[0])*p[2] }
	var s learn.Student
	m.Start(&s, -1)
	got := make([]float32, 2)
	m.Predictor.Predict(&s, []features.Question{{Skills: []features.ID{0, 1}}, {Skills: []features.ID{0, 2}}}, got)
	for i, want := range []float64{(first(0)+first(1))/4 + first(4)/2, (first(0) + first(2)) / 2} {
		if !near.Equal(float64(got[i]), want, 1e-6) {
			t.Errorf("question %d has p = %v, want %v", i, got[i], want)
		}
	}
}

func TestLatentModelsServeAnyQuestionWithoutAllocating(t *testing.T) {
	for _, name := range latentModels {
		m := fitLatent(t, name, &awkwardLog().Log, nil)
		questions := []features.Question{
			{Item: -5, Skills: []features.ID{0}}, {Item: -5, Skills: []features.ID{1}}, {Item: 2, Skills: []features.ID{2}},
			{Item: -5, Skills: []features.ID{-9, 0, 3}}, {Item: -5, Skills: []features.ID{-9}}, {Item: -5},
		}
		var answers []features.Answer
		for i := range questions {
			answers = append(answers, features.Answer{Question: &questions[i], Correct: true})
		}
		var s learn.Student
		m.Start(&s, -1)
		before, after := make([]float32, len(questions)), make([]float32, len(questions))
		m.Predictor.Predict(&s, questions, before)
		if before[0] < before[1]+0.1 {
			t.Errorf("%s gives new items of an easy and a hard skill %v and %v", name, before[0], before[1])
		}
		// The mean is rounded down, which forgives the scratch space that the race detector drops.
		if n := testing.AllocsPerRun(200, func() { m.Predictor.Observe(&s, answers) }) +
			testing.AllocsPerRun(200, func() { m.Predictor.Predict(&s, questions, after) }); n > 0 {
			t.Errorf("%s allocates %v times", name, n)
		}
		for i, p := range after {
			if !(p > 0 && p < 1) {
				t.Errorf("%s gives question %d p = %v", name, i, p)
			}
		}
		if after[3] <= before[3] && name != "sparfa" { // which rightly finds no abilities in this log
			t.Errorf("%s: successes on a new item took it from %v to %v", name, before[3], after[3])
		}
	}
}

// The log is long enough for an epoch to have several parts.
func TestLatentLearnersResumeInsideAnEpoch(t *testing.T) {
	log := newKnownLog(1)
	for student := range 700 {
		for item := range 20 {
			var skills []int
			for skill := range 24 {
				skills = append(skills, (item+skill)%40)
			}
			log.answer(student, item%40, 0.6, skills...)
		}
	}
	for _, name := range []string{"genma", "bkt"} {
		kind, problem := latentProblem(t, name, &log.Log, nil)
		step := func(from checkpoint.Tensors, steps int) (checkpoint.Tensors, learn.Progress) {
			learner, err := kind.Learn(problem)
			if err == nil && from != nil {
				err = learner.Restore(from)
			}
			var progress learn.Progress
			for ; err == nil && steps > 0; steps-- {
				progress, err = learner.Advance()
			}
			if err != nil {
				t.Fatal(err)
			}
			state, err := learner.Save()
			if err != nil {
				t.Fatal(err)
			}
			return state, progress
		}
		half, progress := step(nil, 1)
		resumed, _ := step(half, 1)
		straight, _ := step(nil, 2)
		if progress.EpochEnded {
			t.Errorf("%s ended its epoch at once", name)
		}
		for tensor := range straight {
			if !slices.Equal(straight[tensor].Data(), resumed[tensor].Data()) {
				t.Errorf("%s: %s differs after resuming", name, tensor)
			}
		}
	}
}

func TestOversizedAbilityModelsAreRefused(t *testing.T) {
	log := newKnownLog(1)
	for i := range 513 {
		log.answer(0, i, 0.5, i)
	}
	for name, limit := range map[string]int{"genma": 512, "mirt": 64} {
		kind, problem := latentProblem(t, name, &log.Log, func(s *learn.Settings) { s.Dim = 65 })
		if _, err := kind.Learn(problem); err == nil || !strings.Contains(err.Error(), fmt.Sprint("to ", limit)) {
			t.Errorf("%s: the error %v does not give the limit %d", name, err, limit)
		}
	}
}
