package compare

import (
	"mastery/data"
	"mastery/internal/base/spelling"
)

// try is a student's answer to an item, after a number of earlier ones.
type try struct {
	student, item string
	earlier       int
}

// tries numbers each student's answers to each item, in the order in which it is given them.
type tries map[[2]string]int

func (t tries) next(student, item string) try {
	student, item = spelling.Key(student), spelling.Key(item)
	key := [2]string{student, item}
	t[key]++
	return try{student, item, t[key] - 1}
}

// unscoredTries returns the answers of a run's predictions that have no place in its score.
func unscoredTries(log *data.Log, places []int32) map[try]bool {
	unscored, counted := map[try]bool{}, tries{}
	for row, outcome := range log.Outcome {
		if outcome == data.Unanswered {
			continue
		}
		if answer := counted.next(log.User.At(row), log.Item.At(row)); places[row] < 0 {
			unscored[answer] = true
		}
	}
	return unscored
}

// applyGuards leaves the answers that a run's guards did not score out of each set that has all of the run's rows.
func applyGuards(sets []*Set) {
	for _, run := range sets {
		for _, s := range sets {
			if len(run.discounted) > 0 && len(s.Answers) == len(run.Answers)+len(run.discounted) {
				s.leaveOut(run.discounted)
			}
		}
	}
}

func (s *Set) leaveOut(answers map[try]bool) {
	kept, counted := 0, tries{}
	for i, answer := range s.Answers {
		if answers[counted.next(s.Students[answer.Student], s.Items[s.Item[i]])] {
			continue
		}
		s.Answers[kept], s.Item[kept] = answer, s.Item[i]
		if s.rows != nil {
			s.rows[kept] = s.rows[i]
		}
		kept++
	}
	s.Answers, s.Item = s.Answers[:kept], s.Item[:kept]
}
