// Package slam reads Duolingo's data for the SLAM task of 2018, with a line for each token of an exercise.
package slam

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"mastery/data/internal/build"
	"mastery/data/internal/ids"
	"mastery/data/internal/parse"
	"mastery/data/internal/scores"
	"mastery/data/internal/table"
	"mastery/data/schema"
	"mastery/internal/base/usertext"
)

// Format is that of the task's training and test files.
var Format = build.Format{Name: "slam", Recognise: recognise, Read: read, Layout: build.Headerless, Fixed: true}

// The side columns of Duolingo's SLAM. A token's cells are these, in this order.
var (
	discreteNames = []string{
		"part_of_speech", "dependency_label", "exercise_index", "countries", "client", "session", "format",
	}
	continuousNames = []string{"time", "days"}
	cellNames       = slices.Concat(discreteNames, continuousNames, []string{"user"})
)

// Places in cellNames.
const (
	partOfSpeechCell = 0
	dependencyCell   = 1
	exerciseCell     = 2
	timeCell         = 7
	daysCell         = 8
	studentCell      = 9
)

// recognise looks for the line that opens an exercise among the first few.
func recognise(file *build.Input) bool {
	if file.Lines() == nil {
		return false
	}
	lines := file.Lines().Preview()
	for range 20 {
		line, err := lines.Next()
		if err != nil {
			break
		}
		if isExercise(bytes.TrimSpace(line)) && bytes.Contains(line, []byte("days:")) {
			return true
		}
	}
	return false
}

func isExercise(line []byte) bool {
	comment, ok := bytes.CutPrefix(line, []byte("#"))
	return ok && bytes.HasPrefix(bytes.TrimSpace(comment), []byte("user:"))
}

type reader struct {
	*build.Builder
	sides build.SideColumns
	// cells holds the exercise's fields, and then those of each of its tokens in turn.
	cells    [][]byte
	exercise []byte
	open     bool // whether an exercise is being read
	joined   bool // whether it has had a token

	firstRow int
	labelled bool // as the first token is
	keyName  string
	labels   map[string]schema.Outcome // from the key file
	fields   [][]byte
}

func read(b *build.Builder, file *build.Input) (err error) {
	lines := file.Lines()
	if lines == nil {
		return fmt.Errorf("%s is not text, as SLAM is; check --format", file.Name)
	}
	s := &reader{Builder: b, firstRow: b.Log.Len(), cells: make([][]byte, len(cellNames))}
	b.Log.Hints.Features = "last" // most of the signal is in the side columns
	b.Log.Hints.Caveats = map[string]string{"time": "the side column time is how long each answer itself took. " +
		"SLAM gives it as an input, and published figures use it, but no live system knows it; " +
		"--continuous days leaves it out"}
	b.Role("student", "user")
	b.Role("item", "token, in lower case")
	b.Role("time", "days")
	b.Clock.Unit = "days"
	if err := s.chooseSides(); err != nil {
		return fmt.Errorf("%s: %w", file.Name, err)
	}
	return lines.Each(func(line []byte) error {
		switch {
		case isExercise(line):
			return s.readExercise(line)
		case line[0] == '#':
			return nil
		}
		return s.readToken(line)
	})
}

// chooseSides starts the side columns that the user names, or all of a kind if none is named.
func (s *reader) chooseSides() error {
	discrete, discreteErr := chooseColumns(s.Options.Discrete, discreteNames, "--discrete")
	continuous, continuousErr := chooseColumns(s.Options.Continuous, continuousNames, "--continuous")
	for _, name := range discrete {
		s.sides.Discrete = append(s.sides.Discrete, slices.Index(cellNames, name))
	}
	for _, name := range continuous {
		s.sides.Continuous = append(s.sides.Continuous, slices.Index(cellNames, name))
	}
	s.StartSides(discrete, continuous)
	return cmp.Or(discreteErr, continuousErr)
}

// chooseColumns returns those of all the columns that are wanted, in SLAM's own spelling and order.
func chooseColumns(wanted, all []string, flag string) ([]string, error) {
	lacks := func(names []string, name string) bool {
		return !slices.ContainsFunc(names, func(other string) bool { return usertext.Key(other) == usertext.Key(name) })
	}
	for _, name := range wanted {
		if lacks(all, name) {
			return nil, fmt.Errorf("SLAM has no column %s for %s; choose from %s",
				usertext.Quote(name), flag, strings.Join(all, ", "))
		}
	}
	isUnwanted := func(name string) bool { return len(wanted) > 0 && lacks(wanted, name) }
	return slices.DeleteFunc(slices.Clone(all), isUnwanted), nil
}

func (s *reader) readExercise(line []byte) error {
	s.exercise = append(s.exercise[:0], line[1:]...)
	s.open, s.joined = true, false
	clear(s.cells)
	for field := range bytes.FieldsSeq(s.exercise) {
		name, value, _ := bytes.Cut(field, []byte(":"))
		if cell := slices.Index(cellNames, string(name)); cell >= 0 {
			s.cells[cell] = value
		}
	}
	if len(s.cells[studentCell]) == 0 {
		return ids.ErrNoStudent
	}
	if days, ok := parse.Number(s.cells[daysCell]); !ok || math.Abs(days) > 1e9 {
		return fmt.Errorf("days:%s is not a number of days; mend the line", usertext.Quote(s.cells[daysCell]))
	}
	if seconds, ok := parse.Number(s.cells[timeCell]); ok && seconds < 0 {
		s.cells[timeCell] = nil
	} else if !ok && !parse.IsMissing(s.cells[timeCell]) {
		return fmt.Errorf("time:%s is not a number of seconds or null; mend the line", usertext.Quote(s.cells[timeCell]))
	}
	return nil
}

// readToken reads id, token, part of speech, morphology, dependency label, head and perhaps label.
func (s *reader) readToken(line []byte) error {
	s.fields = s.fields[:0]
	for field := range bytes.FieldsFuncSeq(line, func(r rune) bool { return r == ' ' || r == '\t' }) {
		s.fields = append(s.fields, field)
		if len(s.fields) > 7 {
			break
		}
	}
	fields := s.fields
	switch {
	case !s.open:
		return errors.New(`a token comes before any "# user:" line; mend the file, or check --format`)
	case len(fields) < 6 || len(fields) > 7 || len(fields[0]) != 12:
		return errors.New("a token needs an id of 12 characters, the token, its part of speech, morphology, " +
			"dependency label and head, and in training its label; mend the line")
	}
	outcome, err := s.outcome(fields)
	if err != nil {
		return err
	}
	s.cells[partOfSpeechCell], s.cells[dependencyCell], s.cells[exerciseCell] = fields[2], fields[4], fields[0][8:10]
	err = errors.Join(table.CheckText(fields[1]), s.AddStudent(s.cells[studentCell]), s.AddItem(bytes.ToLower(fields[1])),
		s.Clock.Add(s.cells[daysCell]), s.AddSides(s.sides, s.cells))
	if err != nil {
		return err
	}
	s.Log.Joined, s.joined = append(s.Log.Joined, s.joined), true
	if s.labels != nil {
		s.Log.Withheld = append(s.Log.Withheld, true)
	}
	return s.AddOutcome(outcome, func() float64 { return 0 })
}

func (s *reader) outcome(fields [][]byte) (schema.Outcome, error) {
	labelled := len(fields) == 7
	if s.Log.Len() == s.firstRow {
		s.labelled = labelled
		if labelled {
			s.Role("outcome", "label, where 1 is a mistake")
		} else if err := s.readKey(); err != nil {
			return 0, err
		}
	}
	switch {
	case labelled:
		if !s.labelled {
			return 0, errors.New("this token has a label and the first has none; keep training and test in separate files")
		}
		return parseMistake(fields[6])
	case s.labelled && !s.Options.OutcomeOptional:
		return 0, errors.New("this token has no label and the first has one; keep training and test in separate files")
	case s.labels == nil:
		return schema.Unanswered, nil
	}
	outcome, ok := s.labels[string(fields[0])]
	if !ok {
		return 0, fmt.Errorf("%s has no label for %s; put the key of this file beside it", s.keyName,
			usertext.Quote(fields[0]))
	}
	return outcome, nil
}

func parseMistake(label []byte) (schema.Outcome, error) {
	mistake, ok := parse.Whole(label)
	if !ok || mistake != 0 && mistake != 1 {
		return 0, fmt.Errorf("the label %s is not an outcome; write 1 for a mistake and 0 otherwise", usertext.Quote(label))
	}
	return scores.Of(mistake == 0), nil
}

// readKey loads the labels from the key file beside the log.
func (s *reader) readKey() error {
	stem := strings.TrimSuffix(strings.TrimSuffix(s.Path, ".gz"), ".zip")
	s.keyName = table.FirstFile(stem+".key", stem+".key.gz", stem+".key.zip", s.Path+".key")
	if s.keyName == "" {
		if s.Options.OutcomeOptional {
			return nil
		}
		return fmt.Errorf("the tokens have no labels; put their key beside the file, as %s.key", stem)
	}
	s.Role("outcome", s.keyName+", where 1 is a mistake")
	s.labels = map[string]schema.Outcome{}
	return table.Read(s.keyName, table.Options{Encoding: s.Options.Encoding}, func(file *table.File) error {
		if file.Lines() == nil {
			return fmt.Errorf("%s is not a text file; give it as Duolingo does", file.Name)
		}
		return file.Lines().Each(func(line []byte) error {
			end := bytes.IndexAny(line, " \t")
			if end < 0 {
				return errors.New("a line of a key needs an id and a label; mend it")
			}
			outcome, err := parseMistake(bytes.TrimSpace(line[end:]))
			if earlier, ok := s.labels[string(line[:end])]; ok && err == nil && earlier != outcome {
				return fmt.Errorf("%s has two different labels; remove one", usertext.Quote(line[:end]))
			}
			s.labels[string(line[:end])] = outcome
			return err
		})
	})
}
