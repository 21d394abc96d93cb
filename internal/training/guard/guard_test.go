package guard

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"mastery/data"
	"mastery/internal/base/near"
	"mastery/internal/base/usertext"
)

const sampleRows = 10_000

// said returns all that the guards say of a log: their findings, doubts and refusal.
func said(log *data.Log, testRows int) []string {
	g, err := Apply(log, Options{TestRows: testRows})
	lines := append(Lines(g.Findings, false), g.Doubts...)
	if err != nil {
		lines = append(lines, err.Error())
	}
	return lines
}

func wantWarning(t *testing.T, warnings []string, parts ...string) {
	t.Helper()
	if (len(warnings) == 0) != (len(parts) == 0) {
		t.Fatalf("the guards say %q, want %q", warnings, parts)
	}
	for _, part := range parts {
		if !strings.Contains(warnings[0], part) {
			t.Errorf("%q is not in: %s", part, warnings[0])
		}
	}
}

func guarded(t *testing.T, log *data.Log, options Options) *Guarded {
	t.Helper()
	g, err := Apply(log, options)
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func TestSideColumns(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, c := range []struct {
		name  string
		value func(row int, outcome data.Outcome) float64
		cause string
	}{
		{"noise", func(int, data.Outcome) float64 { return random.Float64() }, ""},
		{"row", func(row int, _ data.Outcome) float64 { return float64(row) }, ""},
		{"grade", func(_ int, o data.Outcome) float64 { return math.Round(float64(o) + random.NormFloat64()) }, ""},
		{"Hint Count", func(int, data.Outcome) float64 { return 0 }, "is known only after the answer"},
		{"tries", func(_ int, o data.Outcome) float64 { return float64((1 - int(o)) * random.IntN(20)) }, "nearly determines"},
		{"solved_at", func(_ int, o data.Outcome) float64 { return []float64{math.NaN(), 1}[o] }, "nearly determines"},
	} {
		for _, flag := range []string{"--discrete", "--continuous"} {
			t.Run(c.name+flag, func(t *testing.T) {
				log := data.Sample(sampleRows, 1)
				sets, numbers := &data.SetColumn{Name: c.name}, &data.NumberColumn{Name: c.name}
				for row, outcome := range log.Outcome {
					value := c.value(row, outcome)
					sets.Append(strconv.FormatFloat(value, 'g', -1, 64))
					numbers.Values = append(numbers.Values, float32(value))
				}
				if flag == "--discrete" {
					log.Discrete = append(log.Discrete, sets)
				} else {
					log.Continuous = append(log.Continuous, numbers)
				}
				if c.cause == "" {
					wantWarning(t, said(log, 0))
				} else {
					wantWarning(t, said(log, 0), c.name, c.cause, "--after")
					got := guarded(t, log, Options{}).Log
					if got.Facts.Find(c.name) == nil || len(got.Discrete)+len(got.Continuous) != len(log.Discrete)+len(log.Continuous)-1 {
						t.Error("the column is not among the facts alone")
					}
				}
			})
		}
	}
}

// copiedForEachSkill gives an answer a row for each of its skills. Without items, the skill is all that is known.
func copiedForEachSkill(log *data.Log, items bool) *data.Log {
	copied := &data.Log{Skills: &data.SetColumn{}}
	for row, outcome := range log.Outcome {
		for _, code := range log.Skills.At(row) {
			skill := log.Skills.IDs.Names()[code]
			copied.User.Append(log.User.At(row))
			copied.Skills.Append(skill)
			copied.Outcome = append(copied.Outcome, outcome)
			if items {
				copied.Item.Append(log.Item.At(row))
			} else {
				copied.Item.Append(skill)
			}
		}
	}
	return copied
}

func TestAnswersCopiedForEachSkill(t *testing.T) {
	log := data.Sample(sampleRows, 1)
	copied := copiedForEachSkill(log, true)
	wantWarning(t, said(copied, 0), "once for each skill")
	g := guarded(t, copied, Options{})
	left, wrong := g.Log.Select(g.Counted()), 0
	for row := range min(left.Len(), 300) { // an item that a student meets twice in a row may lose a try
		if len(left.Skills.At(row)) != len(log.Skills.At(row)) || left.Outcome[row] != log.Outcome[row] {
			wrong++
		}
	}
	if wrong > 0 || !near.Equal(float64(left.Len()), sampleRows, sampleRows/100) || copied.Copy != nil {
		t.Errorf("%d answers are left, and %d of the first are not as they were", left.Len(), wrong)
	}

	// In a file of skills alone, copies show as a skill that always follows another with its outcome.
	paired := &data.SetColumn{}
	for _, item := range log.Item.Codes {
		if skill := strconv.Itoa(int(item % 20)); item%20 < 3 {
			paired.Append(skill, "with "+skill)
		} else {
			paired.Append(skill)
		}
	}
	log.Skills = paired
	wantWarning(t, said(copiedForEachSkill(log, false), 0), "once for each skill")
}

func TestTestRowsThatOccurInTraining(t *testing.T) {
	for name, strip := range map[string]func(*data.Log){
		"with times":    func(*data.Log) {},
		"without times": func(l *data.Log) { l.Time = nil },
		"anonymous":     func(l *data.Log) { l.Time, l.Anonymous = nil, true },
	} {
		t.Run(name, func(t *testing.T) {
			warnings := func(testSeed uint64) []string {
				training, test := data.Sample(sampleRows, 1), data.Sample(sampleRows/5, testSeed)
				strip(training)
				strip(test)
				all, err := data.Concat(training, test)
				if err != nil {
					t.Fatal(err)
				}
				g := guarded(t, all, Options{TestRows: test.Len()})
				if counted := g.Counted(); len(counted) < all.Len() && counted[len(counted)-1] == sampleRows-1 {
					return []string{usertext.Count(all.Len()-len(counted), "answer")}
				}
				return said(all, test.Len())
			}
			wantWarning(t, warnings(1), "2,000 answers")
			wantWarning(t, warnings(2))
		})
	}
}

func TestSideColumnsThatTellOnlyTogether(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	warnings := func(values func(log *data.Log, row int) (a, b float32)) []string {
		log, a, b := data.Sample(sampleRows, 1), &data.NumberColumn{Name: "a"}, &data.NumberColumn{Name: "b"}
		for row := range log.Len() {
			x, y := values(log, row)
			a.Values, b.Values = append(a.Values, x), append(b.Values, y)
		}
		log.Continuous = append(log.Continuous, a, b)
		return said(log, 0)
	}
	draw := func(n int) float32 { return float32(1 + random.IntN(n)) }
	wantWarning(t, warnings(func(log *data.Log, row int) (seen, correct float32) {
		seen = draw(300)
		return seen, seen - 1 + float32(log.Outcome[row])
	}), `together with "b"`)
	wantWarning(t, warnings(func(log *data.Log, row int) (most, marks float32) {
		most = float32(math.Exp(3 * random.NormFloat64()))
		return most, most * (0.3 + 0.2*random.Float32() + 0.2*float32(log.Outcome[row]))
	}), `together with "b"`)
	wantWarning(t, warnings(func(log *data.Log, row int) (option, noise float32) {
		return float32((int(log.Item.Codes[row]) + int(log.Outcome[row])) % 2), draw(9)
	}), `"a"`, "together with the item")

	var wins float32
	wantWarning(t, warnings(func(log *data.Log, row int) (winsWithThis, noise float32) {
		wins += float32(log.Outcome[row])
		return wins, draw(9)
	}), `"a"`, "change from the row before")
	wantWarning(t, warnings(func(log *data.Log, row int) (earlierWins, earlierAttempts float32) {
		wins += float32(log.Outcome[row])
		return wins - float32(log.Outcome[row]), float32(row)
	}))
}

func TestNamesOfDurations(t *testing.T) {
	for _, name := range strings.Fields("duration_ms Duration(sec) RT rt_ms latency timeTaken time_spent_s response_time_seconds " +
		"elapsed_bin seconds_to_answer time_on_task usetimes answer_time_ms rt_s seconds taken_millis time_ms total_time " +
		"problem_time response_speed") {
		if !isNamedDuration(name) {
			t.Errorf("%s is not taken for a duration", name)
		}
	}
	for _, name := range strings.Fields("prior_question_elapsed_time elapsed_days lag_bin session_minutes mean_duration " +
		"time_limit part start_time hour times timestamp_ms review_time tests_taken") {
		if isNamedDuration(name) {
			t.Errorf("%s is taken for a duration", name)
		}
	}
}

func TestRowsThatAreCopiedOrSorted(t *testing.T) {
	all := spread(nil, sampleRows, sampleRows)
	byOutcome := func(log *data.Log, sign int) []int32 {
		return slices.SortedStableFunc(slices.Values(all), func(a, b int32) int { return sign * int(log.Outcome[a]-log.Outcome[b]) })
	}
	for _, c := range []struct {
		name                   string
		rows                   func(*data.Log) []int32
		withTimes, withoutTime string
	}{
		{"as it is", func(*data.Log) []int32 { return all }, "", ""},
		{"each row twice", func(*data.Log) []int32 { return slices.Sorted(slices.Values(slices.Concat(all, all))) },
			"10,000 answers are duplicates", "10,000 answers are duplicates"},
		{"joined to itself", func(*data.Log) []int32 { return slices.Concat(all, all) }, "10,000 answers are duplicates", "10,000 answers are a stretch"},
		{"joined to its latest answers", func(log *data.Log) []int32 {
			middle := slices.Sorted(slices.Values(log.Time))[sampleRows/2]
			return slices.Concat(all, slices.DeleteFunc(slices.Clone(all), func(row int32) bool { return log.Time[row] < middle }))
		}, "5,000 answers are duplicates", "joined to itself"},
		{"wrong answers first", func(log *data.Log) []int32 { return byOutcome(log, 1) }, "", "sorted by outcome"},
		{"right answers first", func(log *data.Log) []int32 { return byOutcome(log, -1) }, "", "sorted by outcome"},
	} {
		t.Run(c.name, func(t *testing.T) {
			log := data.Sample(sampleRows, 1)
			log = log.Select(c.rows(log))
			for _, want := range []string{c.withTimes, c.withoutTime} {
				got := said(log, 0)
				if (want == "") != (len(got) == 0) || !strings.Contains(strings.Join(got, "\n"), want) {
					t.Errorf("with times %v, the warnings are %q, want %q", log.Time != nil, got, want)
				}
				log.Time = nil
			}
		})
	}
}

func TestASecondSittingIsNoCopy(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	log := exam(200, 60, func(student, item int) bool { return random.Float64() < logistic(float64(student%5-item%30%4)) })
	for row := range log.Item.Codes {
		log.Item.Codes[row] %= 30
	}
	wantWarning(t, said(log, 0))
}

func TestTheAuditHoldsAboutFourBytesARow(t *testing.T) {
	allocated := func(rows int) int {
		log := data.Sample(rows, 1)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		findTwins(log)
		runtime.ReadMemStats(&after)
		return int(after.TotalAlloc - before.TotalAlloc)
	}
	if small, large := allocated(50_000), allocated(150_000); large-small > 6*100_000 {
		t.Errorf("50,000 rows take %d bytes, and 150,000 take %d", small, large)
	}
}

// practice makes a log without times, of 300 students. next gives a student's next item and outcome, or no item at the end.
func practice(next func(random *rand.Rand, ability float64, earlier []data.Outcome) (item string, correct bool)) *data.Log {
	log, random := &data.Log{Skills: &data.SetColumn{}}, rand.New(rand.NewPCG(1, 1))
	for student := range 300 {
		first, ability := log.Len(), random.NormFloat64()
		for {
			item, correct := next(random, ability, log.Outcome[first:])
			if item == "" {
				break
			}
			log.User.Append(strconv.Itoa(student))
			log.Item.Append(item)
			log.Skills.Append("of " + item)
			log.Outcome = append(log.Outcome, map[bool]data.Outcome{true: data.Correct}[correct])
		}
	}
	return log
}

// twoParts is a test of 12 questions, of which the last six go as the one lag before did, but for a share of slips.
func twoParts(slips float64, lag int) *data.Log {
	return practice(func(random *rand.Rand, _ float64, earlier []data.Outcome) (string, bool) {
		n := len(earlier)
		switch {
		case n == 12:
			return "", false
		case lag == 1 && n%2 == 1 || lag == 6 && n >= 6:
			return fmt.Sprint("q", n), earlier[n-lag] == data.Correct != (random.Float64() < slips)
		}
		return fmt.Sprint("q", n), random.Float64() < 0.5
	})
}

func TestHonestLogsLoseNoRow(t *testing.T) {
	type draw = func(*rand.Rand, float64, []data.Outcome) (string, bool)
	wins := func(outcomes []data.Outcome) int {
		return len(outcomes) - len(slices.DeleteFunc(slices.Clone(outcomes), func(o data.Outcome) bool { return o == data.Correct }))
	}
	until := func(ends func([]data.Outcome) bool, item func(*rand.Rand, int) int, chance func(float64, []data.Outcome) float64) draw {
		return func(random *rand.Rand, ability float64, earlier []data.Outcome) (string, bool) {
			if ends(earlier) {
				return "", false
			}
			return fmt.Sprint("q", item(random, len(earlier))), random.Float64() < chance(ability, earlier)
		}
	}
	after := func(n int) func([]data.Outcome) bool { return func(o []data.Outcome) bool { return len(o) == n } }
	anyItem := func(random *rand.Rand, _ int) int { return random.IntN(200) }
	inTurn := func(_ *rand.Rand, n int) int { return n }
	allOrNone := func(_ float64, o []data.Outcome) float64 { return 0.03 + float64(wins(o)) }
	for name, log := range map[string]*data.Log{
		"ends at the first mistake": practice(until(func(o []data.Outcome) bool { return wins(o) < len(o) }, anyItem,
			func(float64, []data.Outcome) float64 { return 0.9 })),
		"ends after three successes": practice(until(func(o []data.Outcome) bool { return wins(o) == 3 }, anyItem, allOrNone)),
		"a drill of one card":        practice(until(after(40), func(*rand.Rand, int) int { return 0 }, allOrNone)),
		"an easy test":               practice(until(after(40), inTurn, func(a float64, _ []data.Outcome) float64 { return logistic(4 + a) })),
		"a test that grows harder": practice(until(after(20), inTurn,
			func(a float64, o []data.Outcome) float64 { return logistic(9 * (10 + 4*a - float64(len(o)))) })),
		"part (b) nearly always goes as (a)": twoParts(0.02, 1),
		"and does so later":                  twoParts(0.02, 6),
	} {
		if g, err := Apply(log, Options{}); err != nil || len(g.Findings) > 0 {
			t.Errorf("%s: the guards find %v, %v", name, g.Findings, err)
		} else if strings.Contains(name, "(b)") && g.Doubts == nil {
			t.Errorf("%s: the guards do not say what they saw", name)
		}
	}
}

func TestARowsOwnOutcomeDoesNotDecideThatItIsACopy(t *testing.T) {
	for _, lag := range []int{1, 6} {
		log := twoParts(0, lag)
		g := guarded(t, log, Options{})
		if len(g.Counted()) != log.Len()/2 {
			t.Errorf("at the lag %d, %d of %d rows count", lag, len(g.Counted()), log.Len())
		}
		// With the copies that a model knows of, even one student's are found.
		one := log.Select(spread(nil, 12, 12))
		one.Outcome[11] = 1 - one.Outcome[11]
		if got := guarded(t, one, Options{OnlyCopies: true, KnownCopies: g.Copies}); !slices.Equal(got.Log.Copy, g.Log.Copy[:12]) {
			t.Errorf("at the lag %d, one student's copies are %v", lag, got.Log.Copy)
		}
		log.Outcome[11] = 1 - log.Outcome[11]
		if changed := guarded(t, log, Options{}); !slices.Equal(changed.Log.Copy, g.Log.Copy) {
			t.Errorf("at the lag %d, changing an outcome changes which rows are copies", lag)
		}
	}
}

func TestADiscreteDurationIsMoved(t *testing.T) {
	log := data.Sample(500, 1)
	log.Discrete[0].Name = "elapsed_bin"
	wantWarning(t, said(log, 0), "elapsed_bin", "--after")
}
