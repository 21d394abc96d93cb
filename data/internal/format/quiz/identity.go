package quiz

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"mastery/data/internal/build"
	"mastery/data/internal/ids"
	"mastery/data/schema"
)

// An export does not say which quiz it is of, and its file may have any name. So a quiz whose questions are only
// numbered is known by its first attempt, which a later download still has.

// download is one file of a quiz.
type download struct {
	path string
	// questions has the names of all the file's questions, ignored or not.
	questions       string
	numbered, timed bool
	attempts        []attempt
	// blanks has, by question, what settles the answers that have no text or no marks.
	blanks map[string]*blanks
}

// attempt is a row of a download that has a marked answer.
type attempt struct {
	// key has the student, and once the times are read, the minute.
	key string
	// first and end bound its rows in the log.
	first, end int
}

// downloads are those of a log, in the order of Log.Quizzes until identify has joined those of one quiz.
type downloads []*download

// identify gives each numbered question its id, and makes one quiz of the downloads that share an identity.
func (all downloads) identify(b *build.Builder) error {
	log := &b.Log
	var quizzes []schema.Quiz
	var prefixes []string
	var latest downloads // of each quiz
	places := make([]int32, len(all))
	keep := slices.Repeat([]bool{true}, log.Len())
	for i, d := range all {
		d.settleBlanks(b)
		d.dateAttempts(log)
		prefix := d.prefix(b)
		place := slices.Index(prefixes, prefix)
		if !d.numbered { // its questions have ids of their own, and only a shared attempt shows it to be a known quiz
			place = slices.IndexFunc(latest, func(earlier *download) bool {
				return b.Options.Quiz == "" && d.overlaps(earlier) && d.replaces(earlier, log, keep)
			})
		}
		isAutomatic := d.numbered && b.Options.Quiz == ""
		for n := 2; isAutomatic && place >= 0 && !d.replaces(latest[place], log, keep); n++ {
			prefix = fmt.Sprintf("%s (%d): ", strings.TrimSuffix(d.prefix(b), ": "), n)
			place = slices.Index(prefixes, prefix)
		}
		if place < 0 {
			place = len(quizzes)
			quizzes, prefixes, latest = append(quizzes, log.Quizzes[i]), append(prefixes, prefix), append(latest, d)
		}
		maps.Copy(quizzes[place].Idle, log.Quizzes[i].Idle)
		places[i], latest[place] = int32(place), d
	}

	var items ids.Builder
	for row, code := range b.Item.Codes {
		mark := &log.Marks[row]
		mark.Quiz = places[mark.Quiz]
		if err := items.Add([]byte(prefixes[mark.Quiz] + b.Item.Names[code])); err != nil {
			return err
		}
	}
	b.Item, log.Quizzes, log.Hints.ItemOrder = items, quizzes, nil
	for place, quiz := range quizzes {
		var order []string
		for i, question := range quiz.Questions {
			quiz.Questions[i].ID = prefixes[place] + question.Name
			order = append(order, quiz.Questions[i].ID)
		}
		b.OrderItems(order)
	}
	b.Keep(keep, "dropped: an attempt that a later file has too")
	return nil
}

// dateAttempts completes the keys. Seconds are left out, since a spreadsheet that saves the file may drop them.
func (d *download) dateAttempts(log *schema.Log) {
	if log.Time == nil {
		return
	}
	for i, a := range d.attempts {
		d.attempts[i].key += fmt.Sprintf("\n%.0f", math.Floor(log.Time[a.first]/60))
	}
}

// prefix returns what goes before the names of the download's questions.
func (d *download) prefix(b *build.Builder) string {
	switch name := b.Options.Quiz; {
	case !d.numbered, name == schema.NoQuiz, name == schema.QuizByFile && !b.SeveralPaths:
		return ""
	case name == schema.QuizByFile:
		return build.Stem(d.path) + ": "
	case name != "":
		return name + ": "
	}
	log := &b.Log
	timeOf := func(a attempt) float64 {
		if log.Time == nil || math.IsNaN(log.Time[a.first]) {
			return math.Inf(1)
		}
		return log.Time[a.first]
	}
	attempts := slices.SortedFunc(slices.Values(d.attempts), func(x, y attempt) int {
		return cmp.Or(cmp.Compare(timeOf(x), timeOf(y)), cmp.Compare(x.key, y.key))
	})
	day, signs := "quiz", []string{d.questions}
	if len(attempts) > 0 && !math.IsInf(timeOf(attempts[0]), 1) {
		day = time.Unix(int64(timeOf(attempts[0])), 0).UTC().Format(time.DateOnly)
		signs = append(signs, attempts[0].key)
	} else { // without times, only the marks tell one quiz from the next
		for _, a := range attempts {
			signs = append(signs, fmt.Sprint(a.key, earned(log, a)))
		}
	}
	hash := sha256.Sum256([]byte(strings.Join(signs, "\n")))
	return fmt.Sprintf("%s-%x: ", day, hash[:2])
}

func earned(log *schema.Log, a attempt) (marks []float32) {
	for _, mark := range log.Marks[a.first:a.end] {
		marks = append(marks, mark.Earned)
	}
	return marks
}

// overlaps reports whether two downloads have the same questions, and the same student at the same time.
func (d *download) overlaps(other *download) bool {
	if !d.timed || d.questions != other.questions {
		return false
	}
	keys := map[string]bool{}
	for _, a := range d.attempts {
		keys[a.key] = true
	}
	return slices.ContainsFunc(other.attempts, func(a attempt) bool { return keys[a.key] })
}

// replaces reports whether the download is a later one of the same quiz, and if so drops the attempts that it repeats.
// Marking again changes a few questions. Where most have changed, it is another quiz.
func (d *download) replaces(earlier *download, log *schema.Log, keep []bool) bool {
	own := map[string]attempt{}
	for _, a := range d.attempts {
		own[a.key] = a
	}
	var repeated []attempt
	changed, questions := map[int]bool{}, 0
	for _, old := range earlier.attempts {
		again, ok := own[old.key]
		if !ok {
			continue
		}
		repeated = append(repeated, old)
		before, after := earned(log, old), earned(log, again)
		questions = max(questions, len(before))
		for i := range min(len(before), len(after)) {
			if before[i] != after[i] {
				changed[i] = true
			}
		}
	}
	if 2*len(changed) > questions {
		return false
	}
	for _, old := range repeated {
		clear(keep[old.first:old.end])
	}
	return true
}
