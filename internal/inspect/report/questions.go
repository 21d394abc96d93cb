package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat/distuv"

	"mastery/internal/base/usertext"
)

const (
	// A student or a question needs attention with a share under passShare.
	passShare = 0.5
	// fewestToTeach is the answers that a question needs to be taught again, in a class that is large enough.
	fewestToTeach = 5
	// A quiz's list has at least leastListed of its hardest questions, and at most mostListed.
	leastListed, mostListed = 3, 12
)

// teaching is the part of the page on what the class found hard, by counts alone.
type teaching struct {
	// Quizzes has the latest first.
	Quizzes []hardQuestions
	All     *table
}

type hardQuestions struct {
	Title, Note string
	Questions   []hardQuestion
}

type hardQuestion struct {
	Name, Right string
	Share       float64
	// IsSuspect is set where the fault may be in the key.
	IsSuspect bool
}

func newTeaching(b *markBook, labels *labeller, wrongKeys map[string]bool) *teaching {
	t := &teaching{All: &table{Filter: "Find questions", Columns: columns("Question", "Quiz", "#Right", "#Share")}}
	for _, z := range slices.Backward(b.quizzes) {
		title := ""
		if len(b.quizzes) > 1 {
			title = z.name
		}
		ranked := slices.DeleteFunc(slices.Clone(z.questions), func(q *question) bool { return q.answered() == 0 })
		slices.SortStableFunc(ranked, func(x, y *question) int { return cmp.Compare(x.share(), y.share()) })
		for _, q := range z.questions {
			t.All.add(labels.question(q), title, q.outOf(q.answered()), percent(q.share()))
		}
		fewest := min(fewestToTeach, (len(z.results)+1)/2)
		ranked = slices.DeleteFunc(ranked, func(q *question) bool { return q.answered() < fewest })
		list := z.hardest(ranked, labels, wrongKeys)
		list.Title = title
		t.Quizzes = append(t.Quizzes, list)
	}
	t.All.dropBlankColumns()
	return t
}

// hardest lists the first of some questions, which are ranked from the hardest, and says what to make of them.
func (z *quiz) hardest(ranked []*question, labels *labeller, wrongKeys map[string]bool) (list hardQuestions) {
	failed := len(slices.DeleteFunc(slices.Clone(ranked), func(q *question) bool { return q.share() >= passShare }))
	listed := min(max(failed, leastListed), mostListed, len(ranked))
	switch {
	case len(ranked) == 0:
		list.Note = "No question has enough answers to judge."
	case z.wrong == 0:
		list.Note, listed = "Every answer given was right.", 0
	case failed == 0:
		list.Note = "On every question the class scored half or more, so none needs teaching again. These went least well."
	default:
		list.Note = fmt.Sprintf("The class scored under half on %s.", usertext.Count(failed, "question"))
		if failed != listed {
			list.Note += fmt.Sprintf(" These are the hardest %d.", listed)
		}
	}
	if listed > 0 && len(ranked) > listed && !differ(ranked) {
		list.Note += " They are hardly told apart from the rest: luck alone could give differences of this size."
	}
	for _, q := range ranked[:listed] {
		list.Questions = append(list.Questions, hardQuestion{labels.question(q), q.outOf(q.answered()), q.share(), wrongKeys[q.id]})
	}
	var skipped []string
	for _, q := range z.questions {
		if z.name != "" && q.blank > q.answered() {
			skipped = append(skipped, fmt.Sprintf("%s (%s blank)", labels.question(q), count(q.blank)))
		}
	}
	if skipped != nil {
		list.Note += " Most left these blank: " + firstOf(skipped, mostListed, ", ") + "."
	}
	return list
}

// differ reports whether the questions' rates of success differ beyond noise, by a chi-squared test at 1%.
func differ(questions []*question) bool {
	var all tally
	for _, q := range questions {
		all.add(q.tally)
	}
	if all.right == 0 || all.wrong == 0 {
		return false
	}
	rate, statistic := float64(all.right)/float64(all.answered()), 0.0
	for _, q := range questions {
		expected := rate * float64(q.answered())
		statistic += (float64(q.right) - expected) * (float64(q.right) - expected) / (expected * (1 - rate))
	}
	return distuv.ChiSquared{K: float64(len(questions) - 1)}.Survival(statistic) < 0.01
}

// weakQuizzes returns those in which a student scored under passShare, the latest first.
func (b *markBook) weakQuizzes(student int32) (weak []*quiz) {
	for _, z := range slices.Backward(b.quizzes) {
		if z.hasSat(student) && z.results[student].share() < passShare {
			weak = append(weak, z)
		}
	}
	return weak
}

// missed returns the questions that a student never got right, those that went best in the class first.
func (r *result) missed() []*question {
	isListed := map[*question]bool{}
	for _, q := range r.rightOn {
		isListed[q] = true
	}
	var missed []*question
	for _, q := range slices.Concat(r.wrongOn, r.blankOn) {
		if !isListed[q] {
			isListed[q], missed = true, append(missed, q)
		}
	}
	slices.SortStableFunc(missed, func(x, y *question) int { return cmp.Compare(y.share(), x.share()) })
	return missed
}

// missedCell names what a student missed in their weak quizzes.
func (b *markBook) missedCell(student int32, labels *labeller) string {
	var short, whole []string
	for _, z := range b.weakQuizzes(student) {
		r, start := z.results[student], ""
		if len(b.quizzes) > 1 {
			start = fmt.Sprintf("%s (%s): ", clip(z.name, shortName), r.outOf(r.asked()))
		}
		names := labels.questions(r.missed())
		whole = append(whole, start+strings.Join(names, ", "))
		for i, name := range names {
			names[i] = clip(name, shortName)
		}
		short = append(short, start+firstOf(names, namedSkills, ", "))
	}
	return cell{Text: firstOf(short, namedSkills, "\n"), Whole: strings.Join(whole, "\n")}.pack()
}

// goOver advises the question of a student's weak quizzes that they missed and most of the class did not, if any is so.
func (b *markBook) goOver(student int32, labels *labeller, wrongKeys map[string]bool) string {
	for _, z := range b.weakQuizzes(student) {
		for _, q := range z.results[student].missed() {
			if q.right <= q.wrong || wrongKeys[q.id] {
				continue
			}
			name := clip(labels.question(q), shortName)
			if len(b.quizzes) > 1 {
				name += " of " + clip(z.name, shortName)
			}
			return fmt.Sprintf("Go over %s, which %s of %s got right", name, count(q.right), count(q.answered()))
		}
	}
	return ""
}

// lines says how a student did in each quiz, question by question if that is wanted.
func (b *markBook) lines(student int32, labels *labeller, byQuestion bool) (lines [][2]string) {
	for _, z := range b.quizzes {
		r := z.results[student]
		if r == nil && !b.isSeries {
			continue
		}
		text := z.resultText(student)
		if r != nil && byQuestion {
			for _, kind := range []struct {
				name      string
				questions []*question
			}{{"Wrong", r.wrongOn}, {"Blank", r.blankOn}, {"Right", r.rightOn}} {
				if kind.questions != nil {
					text += "\n" + kind.name + ": " + firstOf(labels.questions(kind.questions), heatRows, ", ")
				}
			}
		}
		lines = append(lines, [2]string{cmp.Or(z.name, "Right"), text})
	}
	return lines
}
