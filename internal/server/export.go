package server

import (
	"context"
	"encoding/csv"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"mastery/internal/base/spreadsheet"
	"mastery/internal/features"
	"mastery/internal/store"
)

const (
	pageRows = 2000
	// valueSeparator parts the values in a log's cell of a discrete column.
	valueSeparator = "|"
)

// logWriter turns answers into the rows of a log.
type logWriter struct {
	encoder *features.Encoder
	// details names the columns after the fixed ones, and duration is the one for Details.Duration.
	details  []string
	duration string
	// rawIDs leaves the cells unmarked.
	rawIDs bool
	marks  spreadsheet.Marks
}

var fixedColumns = []string{"user", "item", "correct", "timestamp", "answer_id"}

// newLogWriter has a column for all that the model reads, and for each further name.
func newLogWriter(e *features.Encoder, further []string) *logWriter {
	w := &logWriter{encoder: e, duration: "duration"}
	add := func(names ...string) {
		for _, name := range names {
			if !slices.Contains(w.details, name) && !slices.Contains(fixedColumns, name) {
				w.details = append(w.details, name)
			}
		}
	}
	if e.SkillSource != features.FromItems {
		add("skills")
	}
	for _, column := range e.Discrete {
		add(column.Column)
	}
	if add(e.Continuous...); e.Facts != nil {
		if e.Facts.Durations != nil {
			w.duration = e.Facts.Durations.Column
			add(w.duration)
		}
		for _, column := range e.Facts.After {
			add(column.Values.Column)
		}
	}
	add(further...)
	return w
}

func (w *logWriter) row(cells []string, a *store.Answer) []string {
	correct, details := "0", store.Details{}
	if a.Correct {
		correct = "1"
	}
	if a.Details != nil {
		details = *a.Details
	}
	cells = append(cells, a.Student, a.Item, correct, a.Time.Format(time.RFC3339Nano), a.ID)
	for _, name := range w.details {
		cells = append(cells, w.cell(name, a.Item, &details))
	}
	return cells
}

// marked makes text of the cells that a spreadsheet would run.
func (w *logWriter) marked(cells []string) []string {
	if !w.rawIDs {
		for i, cell := range cells {
			cells[i] = w.marks.Add(cell)
		}
	}
	return cells
}

func (w *logWriter) cell(name, item string, d *store.Details) string {
	switch number, isNumber := d.Continuous[name]; {
	case name == "skills":
		return w.skills(item, d.Skills)
	case isNumber:
		return strconv.FormatFloat(number, 'f', -1, 64)
	case d.Discrete[name] != nil:
		return strings.Join(d.Discrete[name], valueSeparator)
	case (name == w.duration || name == "duration") && d.Duration != 0:
		return strconv.FormatFloat(d.Duration, 'f', -1, 64)
	case name == "grade" && d.Grade != 0:
		return strconv.Itoa(d.Grade)
	case name == "joined" && d.Joined:
		return "1"
	case name == "note" && d.Note != "":
		return d.Note
	}
	return d.After[name]
}

// skills writes the answer's own, or else the item's, as a quoted list: that reads the same under any separator.
func (w *logWriter) skills(item string, own []string) string {
	var quoted []string
	for _, skill := range own {
		quoted = append(quoted, strconv.Quote(skill))
	}
	if e := w.encoder; own == nil && e.SkillSource != features.FromItems {
		for _, skill := range e.SkillsOf(e.Items.ID(item)) {
			quoted = append(quoted, strconv.Quote(e.SkillName(skill)))
		}
	}
	if quoted == nil {
		return ""
	}
	return "[" + strings.Join(quoted, ",") + "]"
}

type exportRequest struct {
	Columns []string `query:"columns" maxItems:"100" doc:"Details that the model does not read yet: skills, duration, grade, note, joined or a column's name"`
	RawIDs  bool     `query:"raw_ids" doc:"Write ids such as =1+1 as they are, with no ' to make them text"`
}

func (s *Server) export(_ context.Context, request *exportRequest) (*huma.StreamResponse, error) {
	if err := checkIDs("query.columns", request.Columns); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), store.Timeout)
	defer cancel()
	revisions, err := s.Store.Revisions(ctx)
	if err != nil {
		return nil, s.unavailable(err)
	}
	current, err := s.models.knowing(revisions.Catalogue)
	if err != nil {
		return nil, s.unavailable(err)
	}
	return &huma.StreamResponse{Body: func(call huma.Context) {
		_, w := humago.Unwrap(call)
		w.Header().Set("Content-Type", "text/csv; charset=utf-8")
		log := newLogWriter(current.encoder(), request.Columns)
		log.rawIDs = request.RawIDs
		if err := s.writeLog(w, log); err != nil {
			s.Log.Error("an export was cut short", "error", err)
			// The status has been sent. Only a broken connection keeps a part from passing for the whole log.
			panic(http.ErrAbortHandler)
		}
		if log.marks.Count > 0 { // the log names no student
			s.Log.Info("an export has a ' before ids that a spreadsheet would run; ?raw_ids=true leaves it out", "cells", log.marks.Count)
		}
	}}, nil
}

func (s *Server) writeLog(w http.ResponseWriter, log *logWriter) error {
	out, cells := csv.NewWriter(w), slices.Concat(fixedColumns, log.details)
	_ = out.Write(log.marked(cells)) // a failure is kept for Error
	err := s.Store.EachStudent(context.Background(), "", func(history []store.Answer) error {
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(writeTimeout))
		for i := range history {
			cells = log.row(cells[:0], &history[i])
			_ = out.Write(log.marked(cells))
		}
		return out.Error()
	})
	out.Flush()
	return err
}
