package report

import (
	"fmt"
	"math"

	"mastery/internal/base/usertext"
	"mastery/internal/inspect/breakdown"
	"mastery/internal/model/metrics"
)

// A card is a headline figure with its meaning.
type card struct{ Name, Value, Aside, Meaning string }

// baseline scores the best probability that is the same for all answers.
func baseline(answers []metrics.Answer) (accuracy, logLoss float64) {
	var all metrics.Tally
	for _, a := range answers {
		all.Add(a.P, a.Correct)
	}
	rate := all.Observed()
	for _, share := range []float64{rate, 1 - rate} {
		if share > 0 {
			logLoss -= share * math.Log(share)
		}
	}
	return max(rate, 1-rate), logLoss
}

func cards(answers []metrics.Answer, result *breakdown.Result) []card {
	accuracy, logLoss := baseline(answers)
	auc := card{Name: "AUC", Value: absent, Meaning: result.Undefined + "."}
	if result.AUC != nil {
		auc.Value = figure(result.AUC)
		auc.Meaning = fmt.Sprintf("Given a correct and a wrong answer, the model had rated the correct one likelier %s of the time. "+
			"A coin would get 50%%.", percent(*result.AUC))
	}
	if result.AUCInterval != nil {
		auc.Aside = "95% interval " + between("%.3f", result.AUCInterval)
	}
	return []card{
		auc,
		{"Accuracy", fmt.Sprintf("%.1f%%", 100**result.Accuracy), fmt.Sprintf("baseline %.1f%%", 100*accuracy),
			"How often the outcome that the model thought likelier came true. The baseline always guesses the commoner outcome."},
		{"Calibration error", fmt.Sprintf("%.1f", 100**result.CalibrationError), "percentage points",
			"The typical gap between the chance that the model states and how often students then succeed. Lower is better."},
		{"Log loss", figure(result.LogLoss), fmt.Sprintf("baseline %.3f", logLoss),
			"The model's surprise at what happened. Lower is better. The baseline gives every answer the same chance."},
	}
}

// doubts says so where the scores show that the rest of the page is not to be trusted.
func doubts(answers []metrics.Answer, result *breakdown.Result) []string {
	if _, logLoss := baseline(answers); result.AUC != nil && *result.LogLoss > logLoss {
		return []string{"By log loss, this model did worse on these answers than giving them all the same chance. " +
			"Do not take its chances at face value; more answers or a simpler model may help."}
	}
	return nil
}

func groupTable(result *breakdown.Result) *table {
	t := &table{Name: "Scores by group", Columns: columns("Group", "#Answers", "#Students", "#AUC", "#95% interval", "#Accuracy", "#Log loss", "#RMSE", "#Calibration error")}
	for _, g := range result.Groups() {
		t.add(g.Name, count(g.Rows), count(g.Students), figure(g.AUC), between("%.3f", g.AUCInterval),
			figure(g.Accuracy), figure(g.LogLoss), figure(g.RMSE), figure(g.CalibrationError))
	}
	return t
}

func qualityCharts(answers []metrics.Answer, result *breakdown.Result) []*chart {
	charts := []*chart{calibrationChart(answers)}
	if result.AUC != nil {
		charts = append(charts, rocChart(answers))
	}
	return append(charts, coldStartChart(result))
}

func calibrationChart(answers []metrics.Answer) *chart {
	dots := series{Name: "observed, with its margin", Style: observed, Dots: true}
	for _, tenth := range metrics.Calibrate(answers) {
		if tenth.Answers > 0 {
			dots.Points = append(dots.Points, observedPoint(tenth.Predicted(), tenth))
		}
	}
	return &chart{
		Title: "Does 70% mean 70%? (calibration)",
		Caption: "Answers are grouped by the chance that the model gave them. Dots on the dashed line mean that the chances " +
			"can be taken at face value; dots under it, that the model was too hopeful.",
		X: percentAxis("predicted chance of a correct answer", 0, 1), Y: percentAxis("answered correctly", 0, 1),
		Series: []series{guideLine("perfect", 0, 0, 1, 1), dots},
	}
}

func observedPoint(x float64, t metrics.Tally) point {
	return point{X: x, Y: t.Observed(), Bar: new([2]float64(t.Wilson())),
		Tip: fmt.Sprintf("%s: %s correct, %s predicted", usertext.Count(t.Answers, "answer"), percent(t.Observed()), percent(t.Predicted()))}
}

func rocChart(answers []metrics.Answer) *chart {
	curve := series{Name: "this model", Style: predicted, Line: true}
	wrong, correct := metrics.ROC(answers, 0.01)
	for i := range wrong {
		curve.add(wrong[i], correct[i])
	}
	return &chart{
		Title: "Can it tell right from wrong? (ROC)",
		Caption: "Each point is a cut-off above which an answer is expected to be correct. The nearer the curve comes to the " +
			"top left corner, the better. The area under it is the AUC.",
		X: percentAxis("wrong answers above the cut-off", 0, 1), Y: percentAxis("correct answers above the cut-off", 0, 1),
		Series: []series{guideLine("a coin", 0, 0, 1, 1), curve},
	}
}

func coldStartChart(result *breakdown.Result) *chart {
	auc := series{Name: "AUC, with 95% interval", Style: predicted, Line: true, Dots: true}
	accuracy := series{Name: "accuracy", Style: nthStyle(2), Line: true, Dots: true}
	var names []string
	for _, band := range result.ByHistory {
		if band.Students < min(metrics.FewestStudents, result.Students/2) {
			continue
		}
		i := len(names)
		names = append(names, fmt.Sprintf("%d+", band.From))
		if band.From == 0 {
			names[i] = "0"
		}
		tip := fmt.Sprintf("after %s answers: AUC %s, accuracy %s, on %s", band.Name(), figure(band.AUC), figure(band.Accuracy), usertext.Count(band.Rows, "answer"))
		accuracy.Points = append(accuracy.Points, point{X: float64(i), Y: *band.Accuracy, Tip: tip})
		if band.AUC != nil {
			auc.Points = append(auc.Points, point{X: float64(i), Y: *band.AUC, Bar: (*[2]float64)(band.AUCInterval), Tip: tip})
		}
	}
	c := &chart{
		Title: "Does history help? (cold start)",
		Caption: "On the left are students of whom the model had seen little. A rise to the right shows what their history adds. " +
			"Fewer students reach the right, so it is less certain.",
		X: namedAxis("answers that the student had given", names...), Series: []series{accuracy, auc},
	}
	low, high := heights(c.Series)
	c.Y = numberAxis("higher is better", low, high, 0.01)
	return c
}
