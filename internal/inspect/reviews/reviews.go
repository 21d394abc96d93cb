// Package reviews is the protocol of FSRS's public benchmark: which of a learner's reviews are scored, and in which fold.
package reviews

import (
	"cmp"
	"maps"
	"slices"

	"mastery/data/schema"
	"mastery/internal/features/memory"
	"mastery/internal/features/timeline"
)

// Folds is the number of parts that are scored, each by a model of all before it. One more comes first.
const Folds = 5

const (
	// mostReviews is the number of a card's first reviews that count.
	mostReviews = 128
	// Groups of cards are dropped until this share of them, or this many, have gone. Smaller groups than leastGroup always are.
	outlierShare, leastOutliers, leastGroup = 0.05, 20, 6
	// A first interval is too long past these days.
	longestInterval, longestAfterEasy = 100, 365
)

// Fold is a stretch of a learner's reviews.
type Fold struct {
	// Before has all earlier rows of the log, and Rows those of the stretch, both in order. Scored is some of Rows.
	Before, Rows, Scored []int32
	// Rate is the success rate of the reviews before it that the protocol would score.
	Rate float32
}

// card is what the protocol needs of one card.
type card struct {
	first    memory.Grade
	interval float64
	reviews  int
	lastTime float64
}

// Cut returns the folds of each learner who has enough reviews. The log must have times.
func Cut(log *schema.Log) (learners [][Folds]Fold) {
	for rows := range timeline.New(log).Students() {
		rows = slices.DeleteFunc(slices.Clone(rows), func(row int32) bool { return log.Outcome[row] == schema.Unanswered })
		places := scoredPlaces(log, rows)
		size := len(places) / (Folds + 1)
		if size == 0 {
			continue
		}
		var folds [Folds]Fold
		for i := range folds {
			earlier := places[:len(places)-(Folds-i)*size]
			own := places[len(earlier):][:size]
			folds[i] = Fold{Before: rows[:own[0]], Rows: rows[own[0] : own[size-1]+1]}
			for _, place := range earlier {
				folds[i].Rate += float32(log.Outcome[rows[place]]) / float32(len(earlier))
			}
			for _, place := range own {
				folds[i].Scored = append(folds[i].Scored, rows[place])
			}
		}
		learners = append(learners, folds)
	}
	return learners
}

// scoredPlaces returns the places among a learner's rows of the reviews that came a day or more after the card's last.
func scoredPlaces(log *schema.Log, rows []int32) (places []int) {
	cards := map[int32]*card{}
	calendar, _ := log.DaysOf(rows)
	for place, row := range rows {
		c, now := cards[log.Item.Codes[row]], calendar.Local(log.Time[row])
		if c == nil {
			c = &card{first: memory.GradeAt(log, row), lastTime: now}
			cards[log.Item.Codes[row]] = c
		}
		if days := memory.DaysBetween(c.lastTime, now); days > 0 && c.reviews < mostReviews {
			c.interval, places = cmp.Or(c.interval, days), append(places, place)
		}
		c.reviews, c.lastTime = c.reviews+1, now
	}
	outliers := findOutliers(cards)
	return slices.DeleteFunc(places, func(place int) bool {
		c := cards[log.Item.Codes[rows[place]]]
		return outliers[c.first][c.interval]
	})
}

// findOutliers marks, for each first grade, the first intervals that are too rare or too long.
func findOutliers(cards map[int32]*card) (outliers [memory.Easy + 1]map[float64]bool) {
	for grade := memory.Again; grade <= memory.Easy; grade++ {
		sizes, total := map[float64]int{}, 0
		for _, c := range cards {
			if c.first == grade && c.interval > 0 {
				sizes[c.interval]++
				total++
			}
		}
		longest, dropped := float64(longestInterval), 0
		if outliers[grade] = map[float64]bool{}; grade == memory.Easy {
			longest = longestAfterEasy
		}
		rarestFirst := func(a, b float64) int { return cmp.Or(cmp.Compare(sizes[a], sizes[b]), cmp.Compare(b, a)) }
		for _, interval := range slices.SortedFunc(maps.Keys(sizes), rarestFirst) {
			size := sizes[interval]
			if float64(dropped+size) < max(outlierShare*float64(total), leastOutliers) || size < leastGroup || interval > longest {
				outliers[grade][interval], dropped = true, dropped+size
			}
		}
	}
	return outliers
}
