// Package kahoot reads the reports of Kahoot's games.
package kahoot

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mastery/data/internal/build"
	"mastery/data/internal/format/quiz"
	"mastery/data/internal/header"
	"mastery/data/internal/parse"
	"mastery/data/internal/table"
	"mastery/internal/base/usertext"
)

// Format is that of a report's sheet of raw data, which has a row for each question and player.
var Format = quiz.NewFormat("kahoot", recognise, describe)

const (
	playerKeys = "player players playeridentifier nickname"
	statusKeys = "correctincorrect answerstatus"
)

var (
	// questionNumber is as in "3 Quiz". Newer reports have only the number.
	questionNumber = regexp.MustCompile(`^\d+`)
	testsNothing   = regexp.MustCompile(`(?i)poll|survey|cloud|open.ended|brainstorm|slide$|scale|drop pin`)
	shares         = map[string]float64{"correct": 1, "partiallycorrect": 0.5, "almostcorrect": 0.5, "incorrect": 0, "wrong": 0}
)

func recognise(h *header.Header) bool {
	return h.Has("questionnumber question") && h.First(playerKeys) != header.Absent && h.First(statusKeys) != header.Absent
}

// question holds the rows of one question, by player.
type question struct {
	text string
	rows map[string][][]byte
	// isTest is set if it has a right answer, as a poll does not.
	isTest bool
}

// describe reads the whole game, and leaves a row for each player, from which the questions find theirs.
func describe(t *build.Table) (quiz.Quiz, error) {
	label, text, player := t.First("questionnumber"), t.First("question"), t.First(playerKeys)
	if !recognise(t.Header) {
		return quiz.Quiz{}, t.Missing("raw data of a Kahoot report", "check --sheet and --format")
	}
	asked, players := map[int]*question{}, map[string]bool{}
	var attempts []table.Row
	err := t.EachRow(t.Header, t.First(statusKeys), func(cells [][]byte) error {
		number, err := strconv.Atoi(string(questionNumber.Find(cells[label])))
		if err != nil {
			return fmt.Errorf("%s is no question's number; mend or remove the row", usertext.Quote(cells[label]))
		}
		if asked[number] == nil {
			asked[number] = &question{text: strings.Join(strings.Fields(string(cells[text])), " "), rows: map[string][][]byte{}}
		}
		q, name := asked[number], string(cells[player])
		if q.rows[name] != nil {
			return fmt.Errorf("%s answers question %d again; give each game as a file of its own", usertext.Quote(name), number)
		}
		for _, cell := range cells {
			q.rows[name] = append(q.rows[name], bytes.Clone(cell))
		}
		points, _ := parse.Number(t.Cell(cells, "scorepoints"))
		hasKey := !t.Has("correctanswers") || !parse.IsMissing(t.Cell(cells, "correctanswers"))
		q.isTest = q.isTest || (hasKey || points > 0) && !testsNothing.Match(cells[label])
		if !players[name] {
			players[name], attempts = true, append(attempts, table.NewRow(t.Rows.Line(), cells))
		}
		return nil
	})
	t.Rows.Sample = attempts
	t.Supply(build.Duration, "answer time", t.First("answertimeseconds"))
	return quizOf(t, asked, player), err
}

// quizOf names the questions by their texts. If those do not tell them apart, they go by their numbers.
func quizOf(t *build.Table, asked map[int]*question, player int) quiz.Quiz {
	game, texts := quiz.Quiz{Students: []int{player}}, map[string]bool{"": true}
	for _, number := range slices.Sorted(maps.Keys(asked)) {
		q := asked[number]
		if !q.isTest {
			t.Count(len(q.rows), "dropped: a poll, or another question with no right answer")
			continue
		}
		read := func(cells [][]byte) (quiz.Mark, error) { return markOf(t.Header, q.rows[string(cells[player])]) }
		game.Questions = append(game.Questions, quiz.Question{Name: fmt.Sprint("Q. ", number), Text: q.text, Last: -1, Mark: read})
		game.Numbered, texts[q.text] = game.Numbered || texts[q.text], true
	}
	if !game.Numbered {
		for i, q := range game.Questions {
			game.Questions[i].Name, game.Questions[i].Text = q.Text, ""
		}
		game.Numbered = quiz.HaveBareTitles(game.Questions)
	}
	return game
}

// markOf reads a player's row for a question. Kahoot calls it incorrect if the time ran out.
func markOf(h *header.Header, row [][]byte) (quiz.Mark, error) {
	if row == nil {
		return quiz.Mark{}, nil // the player joined later
	}
	status := usertext.Key(string(h.Cell(row, statusKeys)))
	share, isMarked := shares[status]
	if !isMarked && !slices.Contains([]string{"", "noanswer", "unanswered", "timeout"}, status) {
		return quiz.Mark{}, fmt.Errorf("%s is neither Correct nor Incorrect; download the report in English",
			usertext.Quote(h.Cell(row, statusKeys)))
	}
	// An answer that is a picture has no text either, but comes in time.
	took, _ := parse.Number(h.Cell(row, "answertimeseconds"))
	allowed, _ := parse.Number(h.Cell(row, "timeallottedtoanswerseconds"))
	isInTime := took > 0 && took < cmp.Or(allowed, took+1)
	answer := h.Cell(row, "answer")
	isBlank := h.Has("answer") && (len(answer) == 0 || parse.IsAnyOf(answer, "-", "no answer")) && !isInTime
	return quiz.Mark{Earned: share, Possible: 1, Skipped: !isMarked || isBlank && share == 0, Row: row}, nil
}
