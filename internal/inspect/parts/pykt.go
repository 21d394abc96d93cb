package parts

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"mastery/data"
	"mastery/internal/base/spreadsheet"
	"mastery/internal/features/timeline"
	"mastery/internal/model"
	"mastery/internal/training/split"
)

const (
	// pyKT has five folds, cuts histories into windows of 200 answers, and pads them with -1, which is also the test's fold.
	pyKTFolds, pyKTWindow, pyKTPadding = 5, 200, "-1"
	// largestKeptID bounds the embedding tables that kept ids would need.
	largestKeptID = 1_000_000
	// noSkill is the concept of an answer that has none, since pyKT would take -1 for padding. No real skill has a blank name.
	noSkill = ""
)

// sequence is one student's answers in one part.
type sequence struct {
	fold int
	rows []int32
}

type pyKT struct {
	log    *data.Log
	skills *skillSource
	// questions and concepts give each name its index.
	questions, concepts map[string]int
}

// AsPyKT lays the parts out as pyKT's preprocessing does. Fold 0 is validation, and the training students are dealt to the others.
func (p Parts) AsPyKT() (Layout, error) {
	switch {
	case p.Parts.Kind != split.Strong:
		return Layout{}, fmt.Errorf("pyKT's layout holds out whole students, and this split is by %s; use --split strong, or leave out --as", p.Parts.Kind)
	case slices.Contains(p.Log.Joined, true) || slices.Contains(p.Log.Withheld, true) || slices.Contains(p.Log.Unscored, true):
		return Layout{}, errors.New("pyKT's layout cannot mark the answers of this log that were given at once, feed no history or are not scored; leave out --as")
	}
	skills, notes, err := p.skills()
	if err != nil {
		return Layout{}, err
	}
	k, layout := &pyKT{log: p.Log, skills: skills}, Layout{Notes: notes}
	if kept := k.number(); !kept {
		layout.Notes = append(layout.Notes, "pyKT needs numbers, so the items are numbered; keyid2idx.json leads back to the ids that mastery compare needs")
	}
	training, test := p.sequences()
	for i, sequences := range [][]sequence{training, test} {
		name := []string{"train_valid", "test"}[i]
		layout.Files = append(layout.Files,
			File{name + ".csv", k.table(sequences, false, false).WriteCSV},
			File{name + "_sequences.csv", k.table(sequences, true, true).WriteCSV},
			File{name + "_sequences_quelevel.csv", k.table(sequences, true, false).WriteCSV})
	}
	layout.Files = append(layout.Files, File{"keyid2idx.json", func(w io.Writer) (spreadsheet.Formulas, error) {
		return spreadsheet.Formulas{}, json.NewEncoder(w).Encode(map[string]any{"questions": k.questions, "concepts": k.concepts})
	}})
	layout.Notes = append(layout.Notes, fmt.Sprintf("fold 0 is validation; pyKT's num_q is %d and its num_c %d", indexes(k.questions), indexes(k.concepts)))
	return layout, nil
}

func (p Parts) sequences() (training, test []sequence) {
	dealt := 0
	for history := range p.Parts.Students() {
		in := func(part timeline.Part) []int32 {
			var rows []int32
			for _, row := range history {
				if p.partOf(row, false) == part && p.Log.Outcome[row] != data.Unanswered {
					rows = append(rows, row)
				}
			}
			return rows
		}
		if rows := in(timeline.Training); rows != nil {
			training, dealt = append(training, sequence{1 + dealt%(pyKTFolds-1), rows}), dealt+1
		}
		if rows := in(timeline.Validation); rows != nil {
			training = append(training, sequence{0, rows})
		}
		if rows := in(timeline.Test); rows != nil {
			test = append(test, sequence{-1, rows})
		}
	}
	return training, test
}

// number gives the items and skills their indexes, and reports whether the items keep their ids.
func (k *pyKT) number() (kept bool) {
	var skills data.Vocabulary
	isBare := false
	for row := range k.log.Len() {
		names := k.skills.of(int32(row))
		for _, name := range names {
			skills.Add(name)
		}
		isBare = isBare || names == nil
	}
	if k.concepts, _ = indexed(skills.Names()); isBare {
		k.concepts[noSkill] = indexes(k.concepts)
	}
	k.questions, kept = indexed(k.log.Item.IDs.Names())
	return kept
}

// indexed keeps ids that are all small whole numbers, and otherwise numbers them from 0.
func indexed(names []string) (index map[string]int, kept bool) {
	kept = !slices.ContainsFunc(names, func(name string) bool {
		n, err := strconv.Atoi(name)
		return err != nil || n < 0 || n > largestKeptID || strconv.Itoa(n) != name
	})
	index = make(map[string]int, len(names))
	for i, name := range slices.Sorted(slices.Values(names)) {
		if index[name] = i; kept {
			index[name], _ = strconv.Atoi(name)
		}
	}
	return index, kept
}

// indexes returns the rows that a table needs for these indexes.
func indexes(index map[string]int) (rows int) {
	for _, i := range index {
		rows = max(rows, i+1)
	}
	return rows
}

// table has a row for each student, or for each window. With bySkill, an answer has an entry for each of its skills.
func (k *pyKT) table(sequences []sequence, windowed, bySkill bool) spreadsheet.Table {
	lists := []string{"questions", "concepts", "responses"}
	if k.log.Time != nil {
		lists = append(lists, "timestamps")
	}
	if windowed {
		lists = append(lists, "selectmasks")
	}
	if bySkill {
		lists = append(lists, "is_repeat")
	}
	columns := slices.Concat(spreadsheet.Numbers("fold"), spreadsheet.Texts("uid"), spreadsheet.Numbers(lists...))
	return spreadsheet.Table{Columns: columns, Rows: func(yield func([]string) bool) {
		for _, s := range sequences {
			entries := k.entries(s.rows, windowed, bySkill)
			length := len(entries)
			if windowed {
				length = pyKTWindow
			}
			for window := range slices.Chunk(entries, length) {
				cells := []string{strconv.Itoa(s.fold), k.log.User.At(int(s.rows[0]))}
				for list := range lists {
					values := slices.Repeat([]string{pyKTPadding}, length)
					for i, entry := range window {
						values[i] = entry[list]
					}
					cells = append(cells, strings.Join(values, ","))
				}
				if !yield(cells) {
					return
				}
			}
		}
	}}
}

// entries returns a value of each of table's lists for each entry.
func (k *pyKT) entries(rows []int32, windowed, bySkill bool) (entries [][]string) {
	for _, row := range rows {
		concepts := k.skills.of(row)
		if concepts == nil {
			concepts = []string{noSkill}
		}
		for i, name := range concepts {
			concepts[i] = strconv.Itoa(k.concepts[name])
		}
		if !bySkill {
			concepts = []string{strings.Join(concepts, "_")}
		}
		for i, concept := range concepts {
			entry := []string{strconv.Itoa(k.questions[k.log.Item.At(int(row))]), concept, model.OutcomeCell(k.log.Outcome[row])}
			if k.log.Time != nil {
				entry = append(entry, strconv.FormatInt(int64(math.Round(1000*k.log.Time[row])), 10))
			}
			if windowed {
				entry = append(entry, "1")
			}
			if bySkill {
				entry = append(entry, strconv.Itoa(min(i, 1)))
			}
			entries = append(entries, entry)
		}
	}
	return entries
}
