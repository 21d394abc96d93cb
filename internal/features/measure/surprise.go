package measure

import "slices"

// A surprise is an outcome less the chance that Easiness gives an average student. This file says all that the
// features make of surprises, as formulas. An export carries them in its recipe, and its Python follows that.
//
// A stored model has its weights by place, so these lists must stay as they are. More measures make a new field.

// Summary is a number that is kept up to date as answers come. It starts at 0.
type Summary struct {
	Name    string  `json:"name"`
	Formula formula `json:"formula"`
}

// Summaries are what a student's state keeps of a tally's answers. Each formula gives the value after one more answer,
// from the values before it. A saved student has them by place, so new ones go at the end.
var Summaries = [...]Summary{
	{Name: "sum", Formula: "sum + (correct - p)"},
	{Name: "variance", Formula: "variance + p * (1 - p)"}, // that of sum, for an average student
	{Name: "last", Formula: "correct - p"},
	{Name: "second_last", Formula: "last"},
	{Name: "third_last", Formula: "second_last"},
	// Moving averages with the weights 0.2063 and 0.0561 have half-lives of 3 and 12 answers.
	{Name: "fast", Formula: "fast + 0.2063 * (correct - p - fast)"},
	{Name: "slow", Formula: "slow + 0.0561 * (correct - p - slow)"},
	{Name: "logit", Formula: "where(is_first, forecast, logit + 0.2063 * (forecast - logit))"},
	// The latest wins in a row, or minus the fails.
	{Name: "streak", Formula: "where(correct, max(streak, 0) + 1, min(streak, 0) - 1)"},
	{Name: "took", Formula: "log_seconds_taken"},
	// 3 is about 20 seconds. Past 6, about 7 minutes, the student has taken a break.
	{Name: "pace", Formula: "pace + 0.0561 * (min(log_seconds_taken, 6) - 3 - pace)"},

	// The rest stay 0 unless the encoder has facts or cards.
	{Name: "last_slower", Formula: "slower"},
	{Name: "mean_slower", Formula: "mean_slower + 0.1 * (slower - mean_slower)"},
	{Name: "slow_wins", Formula: "slow_wins + 0.1 * (correct * slower - slow_wins)"},
	{Name: "last_response", Formula: "response"},
	{Name: "responses", Formula: "responses + response"},
	{Name: "last_grade", Formula: "grade"},
	{Name: "mean_grade", Formula: "where(is_first, grade, mean_grade + 0.2063 * (grade - mean_grade))"},
	// A review's lead is its outcome less its card's recall.
	{Name: "last_lead", Formula: "where(is_review, correct - recall, last_lead)"},
	{Name: "fast_lead", Formula: "fast_lead + is_review * 0.15 * (correct - recall - fast_lead)"},
	{Name: "slow_lead", Formula: "slow_lead + is_review * 0.02 * (correct - recall - slow_lead)"},
	{Name: "today", Formula: "where(days_since, 0, today) + min(grade, 1)"},
	{Name: "today_lead", Formula: "where(days_since, 0, today_lead) + min(grade, 1) * (correct - recall)"},
}

// ability is one Newton step away from the average student.
const ability formula = "sum / (variance + 1)"

// tallyMeasures describe the answers of a tally. The factors bring each to a spread of about 1, or to its knots.
var tallyMeasures = []Measure{
	{Name: "attempts", Formula: "1.5 * log1p(attempts)", Knots: 12},
	{Name: "wins", Formula: "log1p(wins) / 3"},
	{Name: "fails", Formula: "log1p(attempts - wins) / 3"},
	{Name: "ability", Formula: ability},
	{Name: "last", Formula: "last", Recent: true},
	{Name: "second_last", Formula: "second_last", Recent: true},
	{Name: "third_last", Formula: "third_last", Recent: true},
	{Name: "fast", Formula: "3 * fast", Recent: true},
	{Name: "slow", Formula: "5 * slow"},
	{Name: "harder", Formula: "(logit - forecast) / 2", Recent: true},
	{Name: "streak", Formula: "streak + 4", Knots: 9, Recent: true},
	{Name: "answers_since", Formula: "1.5 * log1p(answers_since)", Knots: 12, Recent: true},
	{Name: "time_since", Formula: "log_seconds_since", Knots: 17, Timed: true},
	{Name: "took", Formula: "took", Knots: 9, Timed: true},
	{Name: "pace", Formula: "pace", Timed: true},
}

// Fields has the sets of each kind of field that holds measures, in the order of their features.
var Fields = struct{ Cards, Responses, Speeds, Surprises []*Set }{cardSets, responseSets, speedSets, surpriseSets}

var surpriseSets = []*Set{
	NewSet(OfQuestion, "", []Measure{
		{Name: "skill_easiness", Formula: "skill_forecast - intercept"},
		{Name: "item_easiness", Formula: "item_effect"},
		{Name: "item_answers", Formula: "log1p(item_answers)", Knots: 7},
		{Name: "skills", Formula: "log1p(skills)"},
	}),
	NewSet(LeastOverSkills, "", []Measure{{Name: "weakest_skill", Formula: ability}}),
	NewSet(Overall, "overall_", tallyMeasures),
	NewSet(MeanOverSkills, "skill_", tallyMeasures),
	NewSet(OnItem, "item_", tallyMeasures),
}

// Answer are what the recurrent input says of an answer, beside its skills and outcome.
var Answer = NewSet(OfAnswer, "", []Measure{
	{Name: "surprise", Formula: "2 * (correct - p)"},
	{Name: "easiness", Formula: "forecast - intercept"},
	{Name: "took", Formula: "log_seconds_taken", Knots: 17, Timed: true},
})

// Facts follow Answer where the encoder has facts or cards.
var Facts = NewSet(OfAnswer, "", []Measure{
	{Name: "slower_win", Formula: "correct * slower"},
	{Name: "slower_fail", Formula: "(1 - correct) * slower"},
	{Name: "response", Formula: "4 * response"},
	{Name: "grade", Formula: "grade", Knots: 5},
	{Name: "lead", Formula: "2 * is_review * (correct - recall)"},
})

// ofTallies takes the same measures of all answers, of the question's skills, and of its item.
func ofTallies(measures ...Measure) []*Set {
	return []*Set{
		NewSet(Overall, "overall_", measures),
		NewSet(MeanOverSkills, "skill_", measures),
		NewSet(OnItem, "item_", measures),
	}
}

var speedSets = ofTallies(
	Measure{Name: "last_slower", Formula: "last_slower"},
	Measure{Name: "last_slower_win", Formula: "where(max(streak, 0), last_slower, 0)"},
	Measure{Name: "mean_slower", Formula: "2 * mean_slower"},
	Measure{Name: "slow_wins", Formula: "3 * slow_wins"},
)

var responseSets = ofTallies(
	Measure{Name: "last_response", Formula: "4 * last_response"},
	Measure{Name: "responses", Formula: "4 * responses / (variance + 1)"},
)

var reviewMeasures = []Measure{
	{Name: "last_grade", Formula: "last_grade - 1", Knots: 4},
	{Name: "mean_grade", Formula: "mean_grade - 2.5"},
	{Name: "last_lead", Formula: "2 * is_review * last_lead"},
	{Name: "fast_lead", Formula: "4 * is_review * fast_lead"},
	{Name: "slow_lead", Formula: "10 * is_review * slow_lead"},
	{Name: "today", Formula: "1.5 * log1p(where(days_since, 0, today))", Knots: 9},
	{Name: "today_lead", Formula: "4 * where(days_since, 0, today_lead) / (today + 3)"},
	{Name: "idle", Formula: "1.5 * log1p(days_since)", Knots: 9},
}

var cardSets = append(ofTallies(reviewMeasures...),
	NewSet(OnNote, "note_", slices.Concat(reviewMeasures, []Measure{
		{Name: "last_slower", Formula: "last_slower"},
		{Name: "answers_since", Formula: "1.5 * log1p(answers_since)", Knots: 12},
		{Name: "success", Formula: "(2 * wins - attempts) / (attempts + 2)"},
	})),
	NewSet(OfQuestion, "", []Measure{
		{Name: "is_review", Formula: "is_review"},
		{Name: "review_recall", Formula: "is_review * recall_logit"},
		{Name: "other_recall", Formula: "(1 - is_review) * recall_logit"},
		{Name: "stability", Formula: "log1p(4 * stability)", Knots: 9},
		{Name: "difficulty", Formula: "difficulty / 2", Knots: 6},
		{Name: "days", Formula: "1.5 * log1p(days)", Knots: 10},
	}))
