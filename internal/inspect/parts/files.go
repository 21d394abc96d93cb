package parts

import (
	"cmp"
	"io"
	"slices"

	"mastery/internal/base/spreadsheet"
	"mastery/internal/features"
	"mastery/internal/features/fitting"
	"mastery/internal/features/timeline"
)

// File is one file of a layout.
type File struct {
	Name  string
	Write func(io.Writer) (spreadsheet.Marks, error)
}

// Layout is the parts as some program reads them.
type Layout struct {
	Files []File
	// Notes say what a user of the files must know.
	Notes []string
}

// skillSource gives rows the skills that training would, from the log, a q-matrix or an item table.
type skillSource struct {
	encoder  *features.Encoder
	bound    *features.LogEncoder
	unknown  map[features.ID]string
	question features.Question
}

func (p Parts) skills() (_ *skillSource, notes []string, err error) {
	encoder, notes, err := fitting.Fit(features.Config{Set: "is"}, p.Parts.View(timeline.Training, timeline.Training), p.QMatrix)
	if err != nil {
		return nil, nil, err
	}
	return &skillSource{encoder: encoder, bound: encoder.Bind(p.Log), unknown: encoder.UnknownNames(p.Log)}, notes, nil
}

// areItems reports whether the log has no skills, so that each item stands for one.
func (s *skillSource) areItems() bool { return s.encoder.SkillSource == features.FromItems }

// of returns the names of a row's skills, in sorted order.
func (s *skillSource) of(row int32) (names []string) {
	s.bound.Question(&s.question, row)
	for _, skill := range s.question.Skills {
		names = append(names, cmp.Or(s.encoder.SkillName(skill), s.unknown[skill]))
	}
	slices.Sort(names)
	return names
}
