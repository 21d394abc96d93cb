package quiz

import (
	"regexp"
	"slices"

	"mastery/data/internal/build"
	"mastery/data/internal/scores"
	"mastery/data/schema"
	"mastery/internal/base/usertext"
)

// bareTitle matches a title that any quiz may have, such as Question 3.
var bareTitle = regexp.MustCompile(`^(\pL*\.? ?\d+[a-z]?[.):]?|Question|Untitled [qQ]uestion)$`)

// HaveBareTitles reports whether no question has a title of its own, so that they go by their place.
func HaveBareTitles(questions []Question) bool {
	return !slices.ContainsFunc(questions, func(q Question) bool { return !bareTitle.MatchString(q.Name) })
}

// markByBest marks the log again, with the most that anyone earned for a question as its full marks.
func (r *reader) markByBest(b *build.Builder) {
	log, best := &b.Log, make([]float32, len(b.Item.Names))
	for row, item := range b.Item.Codes {
		best[item] = max(best[item], log.Marks[row].Earned)
	}
	hasPartMarks := make([]bool, len(best))
	for row, item := range b.Item.Codes {
		mark := &log.Marks[row]
		if best[item] == 0 {
			continue
		}
		mark.Possible = best[item]
		if log.Outcome[row] != schema.Unanswered {
			share := scores.Share(float64(mark.Earned), float64(mark.Possible))
			log.Outcome[row] = scores.Of(share >= r.passShare)
			hasPartMarks[item] = hasPartMarks[item] || share > 0 && share < 1
		}
	}
	var unearned, partial []string
	for item, name := range b.Item.Names {
		if best[item] == 0 {
			unearned = append(unearned, name)
		} else if hasPartMarks[item] && r.Options.PassMark == 0 {
			partial = append(partial, name)
		}
	}
	if unearned != nil {
		b.Warn("nobody has marks for %s, so every answer there is wrong; leave out a question that is worth nothing "+
			"with --ignore-columns", usertext.List(unearned))
	}
	if partial != nil {
		b.Warn("for %s, marks below the best that anyone got count as wrong; "+
			"give the share of those that is correct, as in --pass-mark 0.5", usertext.List(partial))
	}
}
