package audit

import (
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"mastery/data"
	"mastery/internal/base/near"
)

const sampleRows = 10_000

func wantWarning(t *testing.T, warnings []string, parts ...string) {
	t.Helper()
	if len(warnings) != min(len(parts), 1) {
		t.Fatalf("the warnings are %q, want %q", warnings, parts)
	}
	for _, part := range parts {
		if !strings.Contains(warnings[0], part) {
			t.Errorf("the warning lacks %q: %s", part, warnings[0])
		}
	}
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
					wantWarning(t, Warnings(log, nil, nil))
				} else {
					wantWarning(t, Warnings(log, nil, nil), c.name, c.cause, flag)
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
	wantWarning(t, Warnings(copied, nil, nil), "once for each skill")
	if got, want := someHistories(copied, rowSet(copied, nil)).copiedShare(), 1-float64(log.Len())/float64(copied.Len()); !near.Equal(got, want, 0.02) {
		t.Errorf("the share of copies is put at %.3f, and is %.3f", got, want)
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
	wantWarning(t, Warnings(copiedForEachSkill(log, false), nil, nil), "once for each skill")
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
				rows := spread(nil, all.Len(), all.Len())
				// Without ids, a student who is in both files is also a twin.
				return slices.DeleteFunc(Warnings(all, rows[:sampleRows], rows[sampleRows:]), func(warning string) bool {
					return all.Anonymous && testSeed == 1 && strings.Contains(warning, "twins")
				})
			}
			wantWarning(t, warnings(1), "100% of the test rows also occur in training")
			wantWarning(t, warnings(2))
		})
	}
}

func TestSummary(t *testing.T) {
	log := &data.Log{
		Source: "log.csv", Format: "table", Skills: &data.SetColumn{},
		Outcome: []data.Outcome{data.Correct, data.Correct, data.Wrong, data.Correct, data.Unanswered},
		Time:    []float64{1704067200, 1704067201, 1704067202, 1704067203, 1704240000}, Fold: []int8{2, 2, 2, 0, -1},
		Roles: []data.Role{{Name: "student", Column: "who\x1b[2J"}}, Changes: []data.Change{{Rows: 1200, Reason: "dropped: padding"}},
	}
	for row, user := range []string{"a", "a", "a", "b", "b"} {
		log.User.Append(user)
		log.Item.Append(strconv.Itoa(row % 3))
		log.Skills.Append("add", user)
	}
	got := Summarise(log)
	want := Summary{
		File: "log.csv", Format: "table", Roles: log.Roles, Answers: 4, Unanswered: 1, Users: 2, Items: 3, Skills: 3,
		SuccessRate: 0.75, History: Lengths{Min: 1, Median: 2, Mean: 2, Max: 3}, Time: &Span{1704067200, 1704240000},
		Folds: []int{0, 2}, Changes: log.Changes, Warnings: []string{},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	var long strings.Builder
	if err := got.Print(&long); err != nil {
		t.Fatal(err)
	}
	for text, parts := range map[string][]string{
		long.String(): {"2.0 days, from 2024-01-01 00:00:00", "1 to 3 answers a student", "1,200 rows dropped: padding", `\x1b`},
		Short(log):    {"4 answers, 2 students, 3 items, 3 skills, 75.0% correct, 1 unanswered", "1,200 rows dropped", `\x1b`},
	} {
		for _, part := range parts {
			if !strings.Contains(text, part) {
				t.Errorf("%q is not in\n%s", part, text)
			}
		}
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
		return Warnings(log, nil, nil)
	}
	draw := func(n int) float32 { return float32(1 + random.IntN(n)) }
	wantWarning(t, warnings(func(log *data.Log, row int) (seen, correct float32) {
		seen = draw(300)
		return seen, seen - 1 + float32(log.Outcome[row])
	}), `"a" and "b" together`)
	wantWarning(t, warnings(func(log *data.Log, row int) (most, marks float32) {
		most = float32(math.Exp(3 * random.NormFloat64()))
		return most, most * (0.3 + 0.2*random.Float32() + 0.2*float32(log.Outcome[row]))
	}), `"a" and "b" together`)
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
			"50% of the rows are duplicates", "rows are duplicates"},
		{"joined to itself", func(*data.Log) []int32 { return slices.Concat(all, all) }, "50% of the rows are duplicates", "joined to itself"},
		{"joined to its latest answers", func(log *data.Log) []int32 {
			middle := slices.Sorted(slices.Values(log.Time))[sampleRows/2]
			return slices.Concat(all, slices.DeleteFunc(slices.Clone(all), func(row int32) bool { return log.Time[row] < middle }))
		}, "33% of the rows are duplicates", "joined to itself"},
		{"wrong answers first", func(log *data.Log) []int32 { return byOutcome(log, 1) }, "", "sorted by outcome"},
		{"right answers first", func(log *data.Log) []int32 { return byOutcome(log, -1) }, "", "sorted by outcome"},
	} {
		t.Run(c.name, func(t *testing.T) {
			log := data.Sample(sampleRows, 1)
			log = log.Select(c.rows(log))
			for _, want := range []string{c.withTimes, c.withoutTime} {
				got := Warnings(log, nil, nil)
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
	wantWarning(t, Warnings(log, nil, nil))
}

func TestTheAuditHoldsAboutFourBytesARow(t *testing.T) {
	allocated := func(rows int) int {
		log := data.Sample(rows, 1)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		Short(log)
		twinWarnings(log)
		runtime.ReadMemStats(&after)
		return int(after.TotalAlloc - before.TotalAlloc)
	}
	if small, large := allocated(50_000), allocated(150_000); large-small > 6*100_000 {
		t.Errorf("50,000 rows take %d bytes, and 150,000 take %d", small, large)
	}
}
