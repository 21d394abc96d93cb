// Package ednet reads EdNet and Riiid's Kaggle data, which are two exports of one tutor. In both, a file of questions
// holds the skills, and the questions of a bundle are all answered before any is marked.
package ednet

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"regexp"

	"mastery/data/internal/build"
	"mastery/data/internal/header"
	"mastery/data/internal/ids"
	"mastery/data/internal/parse"
	"mastery/data/internal/scores"
	"mastery/data/internal/table"
	"mastery/data/schema"
	"mastery/internal/base/usertext"
)

// The formats of EdNet's KT1 and of Riiid's train.csv.
var (
	Format = build.Format{Name: "ednet", Recognise: build.ByHeader(isKT1), Read: build.AsTable(setUpKT1), Flags: flags}
	Riiid  = build.Format{Name: "riiid", Recognise: build.ByHeader(isRiiid), Read: build.AsTable(setUpRiiid), Flags: flags}
	flags  = []string{"--questions"}
)

func isRiiid(h *header.Header, _ schema.Options) bool { return h.Has("contentid contenttypeid") }

func setUpRiiid(t *build.Table) error {
	c := &t.Columns
	c.Item, c.Outcome = t.First("contentid"), t.First("answeredcorrectly")
	t.Clock.Unit = cmp.Or(t.Clock.Unit, "ms")
	questions, err := useQuestions(t)
	if err != nil {
		return err
	} else if questions == nil && t.First(header.Skills.Tiers[0]+" tags") == header.Absent && t.Options.SkillColumn == "" {
		t.Warn("it has no skills; put questions.csv beside it, or name that file with --questions")
	}
	if tag := t.First("tag"); tag != header.Absent {
		t.Ignored[tag] = true
		t.Role("not skills", t.Names[tag]+", which is that of the lectures")
	}
	t.Supply(build.After, "user_answer", t.First("useranswer"))
	kind, add := t.First("contenttypeid"), bundler(t, t.First("taskcontainerid"))
	t.Rewrite = func(cells [][]byte) error {
		if kind != header.Absent {
			if lecture, _ := scores.Outcome(cells[kind]); lecture == schema.Correct {
				t.Count(1, "dropped: a lecture")
				return nil
			}
		}
		// Small times abound here, so that 56.943 for 56943 would pass for a fraction.
		if c.Time != header.Absent && t.Options.TimeUnit == "" && bytes.IndexByte(cells[c.Time], '.') >= 0 {
			if number, ok := parse.Number(cells[c.Time]); ok && number != math.Trunc(number) {
				return fmt.Errorf("the time %s is not a whole number of milliseconds; "+
					"write it without marks for thousands, or give --time-unit", usertext.Quote(cells[c.Time]))
			}
		}
		return add(cells)
	}
	return nil
}

func isKT1(h *header.Header, _ schema.Options) bool {
	return h.Has("questionid useranswer") && (h.Has("solvingid") || h.Has("bundleid elapsedtime"))
}

var studentFile = regexp.MustCompile(`(?:^|[/\\])(u\d+)\.(?i:csv)(?:\.(?:gz|zst|xz|bz2))?$`)

// IsStudentFile reports whether a file is named as those of KT1 are, for its student.
func IsStudentFile(path string) bool { return studentFile.MatchString(path) }

// setUpKT1 reads KT1, whose files are named for their students and hold answers but no outcomes.
func setUpKT1(t *build.Table) error {
	c := &t.Columns
	c.Item = t.First("questionid")
	if t.Options.UserColumn == "" && t.First(header.Student.Tiers[0]) == header.Absent {
		if name := studentFile.FindStringSubmatch(t.Rows.Name); name != nil {
			t.SoleStudent = name[1]
			t.Role("student", "the file's name")
		} else {
			t.OneStudent()
		}
	}
	questions, err := useQuestions(t)
	if err != nil {
		return err
	}
	t.Supply(build.Duration, "elapsed_time", t.First("elapsedtime"))
	add := bundler(t, t.First("solvingid bundleid"))
	if t.Options.CorrectColumn != "" || t.First(header.Outcome.Tiers[0]) != header.Absent {
		t.Supply(build.After, "user_answer", t.First("useranswer"))
		t.Rewrite = add
		return nil
	}
	c.Outcome = t.First("useranswer")
	if c.Outcome == header.Absent || c.Item == header.Absent {
		return t.Missing("columns question_id and user_answer", "give EdNet's KT1")
	} else if questions == nil {
		return fmt.Errorf("%s has answers but no outcomes; name EdNet's contents zip, or its questions.csv, "+
			"with --questions", t.Rows.Name)
	}
	t.Role("outcome", "user_answer, against "+questions.source)
	t.Supply(build.After, "user_answer", t.Derive("", "")) // its own column becomes the outcome
	t.Rewrite = func(cells [][]byte) error {
		answer, key := cells[c.Outcome], questions.find(cells[c.Item]).answer
		switch {
		case parse.IsMissing(answer):
		case len(key) == 0:
			return fmt.Errorf("%s has no correct_answer for %s; check --questions", questions.source,
				usertext.Quote(cells[c.Item]))
		default:
			cells[c.Outcome] = scores.Cell(bytes.EqualFold(answer, key))
		}
		return add(t.WithDerived(cells, answer))
	}
	return nil
}

// bundler returns an add that joins a student's neighbouring rows of one bundle, at the time of the first.
func bundler(t *build.Table, column int) func(cells [][]byte) error {
	var user, bundle, moment []byte
	return func(cells [][]byte) error {
		c := &t.Columns
		joined := len(bundle) > 0 && bytes.Equal(cells[column], bundle) &&
			(c.Student == header.Absent || bytes.Equal(cells[c.Student], user))
		keep := func(kept *[]byte, column int) {
			if column != header.Absent {
				*kept = append((*kept)[:0], cells[column]...)
			}
		}
		if !joined {
			keep(&user, c.Student)
			keep(&bundle, column)
			keep(&moment, c.Time)
		} else if c.Time != header.Absent {
			cells[c.Time] = moment
		}
		t.Log.Joined = append(t.Log.Joined, joined)
		return t.Add(cells)
	}
}

type questionBank struct {
	source string
	byID   map[string]question
}

type question struct{ answer, tags []byte }

func (q *questionBank) find(id []byte) question {
	found, ok := q.byID[string(id)]
	if !ok {
		whole, _ := parse.CutPoint(string(id))
		found = q.byID[whole]
	}
	return found
}

// findQuestions looks in the log's folder, beside the log and in the folder above, and returns "" if it finds none.
func findQuestions(log string) string {
	folder := filepath.Dir(filepath.Clean(log))
	paths := []string{filepath.Join(log, "questions.csv"), filepath.Join(folder, "questions.csv")}
	for _, folder := range []string{folder, filepath.Join(folder, "..")} {
		for _, name := range []string{
			"contents/questions.csv", "EdNet-Contents/contents/questions.csv", "EdNet-Contents.zip", "contents.zip",
		} {
			paths = append(paths, filepath.Join(folder, name))
		}
	}
	return table.FirstFile(paths...)
}

// useQuestions takes skills from the file of questions and returns it, or nil if there is none. It is read once a log.
func useQuestions(t *build.Table) (*questionBank, error) {
	questions := build.Shared[questionBank](t.Builder)
	if questions.source == "" {
		path := cmp.Or(t.Options.Questions, findQuestions(t.Path))
		if path == "" {
			return nil, nil
		}
		*questions = questionBank{source: path, byID: map[string]question{}}
		options := table.Options{Choose: table.MembersNamed("questions.csv")}
		if err := table.Read(path, options, header.Visit(nil, questions.read)); err != nil {
			return nil, err
		}
	}
	if t.Options.SkillColumn == "" && t.Options.ItemColumn == "" && t.Columns.Item != header.Absent {
		t.Role("skills", "tags of "+questions.source)
		t.SkillsOf = func(item []byte) []byte { return questions.find(item).tags }
	}
	return questions, nil
}

func (q *questionBank) read(h *header.Header) error {
	if !h.Has("questionid correctanswer tags") {
		return h.Missing("columns question_id, correct_answer and tags", "check --questions")
	}
	id, answer, tags := h.First("questionid"), h.First("correctanswer"), h.First("tags")
	err := h.Each(max(id, answer), func(cells [][]byte) error {
		if string(cells[tags]) == "-1" { // a question with no tags
			cells[tags] = nil
		}
		name, _ := parse.CutPoint(string(cells[id]))
		q.byID[name] = question{bytes.Clone(cells[answer]), bytes.Clone(cells[tags])}
		return ids.Check(cells[id], len(q.byID))
	})
	return err
}
