// Package ledger records what a model and its forerunners did with each answer, so that a run which continues the
// model is never scored on what it has learned.
//
// An answer is known by its student, its item, and the number of that student's earlier answers to the item. That
// survives a change in the log's order, its format or its clock. Ids are kept as hashes. Of a student's outcomes there is
// only a checksum, with a bit for every four answers.
package ledger

import (
	"errors"
	"fmt"
	"hash/fnv"
	"maps"
	"math/bits"
	"slices"

	"mastery/data/schema"
	"mastery/internal/base/checkpoint"
	"mastery/internal/features/timeline"
)

const fileKind = "mastery ledger"

// Ledger lists answers student by student, each student's in order.
type Ledger struct {
	Description
	// The answers of students[i] are entries[starts[i]:starts[i+1]].
	students, starts []int64
	entries          []int32
	// marks follows students. It is nil in a ledger that was stored without.
	marks []mark
	// spellings are those of Spell.
	spellings map[schema.IDKind][]string
}

// Description says whose ledger it is.
type Description struct {
	// Model is the fingerprint of the model.
	Model string `json:"model"`
	// Learned counts the answers of that model's own log that it was trained on.
	Learned int `json:"learned"`
}

// An entry is the hash of an item, with the number of a part in its lowest bits.
const partMask = 3

func entryOf(item int32, part timeline.Part) int32 { return item | int32(bits.Len8(uint8(part))) }

func partOf(entry int32) timeline.Part { return 1 << (entry & partMask) >> 1 }

func hash(id string) int64 {
	h := fnv.New64a()
	_, _ = h.Write([]byte(id))
	return int64(h.Sum64())
}

func itemHash(id string) int32 {
	h := hash(id)
	return int32(h^h>>32) &^ partMask
}

func itemHashes(log *schema.Log) []int32 {
	hashes := make([]int32, log.Item.IDs.Len())
	for code, id := range log.Item.IDs.Names() {
		hashes[code] = itemHash(id)
	}
	return hashes
}

// New records the part that each answer of a log played. It adds the answers of an earlier ledger, which may be nil,
// that the log no longer has: the weights remember those too.
func New(log *schema.Log, order timeline.Timeline, part func(row int32) timeline.Part, earlier *Ledger) *Ledger {
	students := log.User.IDs.Len()
	log = earlier.respell(log)
	if log.User.IDs.Len() != students {
		order = timeline.New(log)
	}
	l, items, m := &Ledger{starts: []int64{0}, entries: make([]int32, 0, log.Len())}, itemHashes(log), earlier.matcher()
	endStudent := func(student int64, own mark) {
		l.marks = append(l.marks, own.sealed())
		l.entries = m.appendUnmatched(l.entries)
		l.students, l.starts = append(l.students, student), append(l.starts, int64(len(l.entries)))
	}
	for history := range order.Students() {
		if len(history) == 0 {
			continue
		}
		student := hash(log.User.At(int(history[0])))
		m.open(student)
		var own mark
		for _, row := range history {
			if item, part := items[log.Item.Codes[row]], part(row); log.Outcome[row] != schema.Unanswered {
				m.match(item)
				l.entries = append(l.entries, entryOf(item, part))
				if part == timeline.Training {
					l.Learned++
				}
				if hasShaped(part) {
					own.add(log, row, item)
				}
			}
		}
		endStudent(student, own)
	}
	for _, student := range slices.Sorted(maps.Keys(m.unopened)) {
		m.open(student)
		endStudent(student, mark{})
	}
	return l
}

// Parts returns the part that each row of a log played, which is 0 for a new one.
func (l *Ledger) Parts(log *schema.Log) []timeline.Part {
	log = l.respell(log)
	parts, items, m := make([]timeline.Part, log.Len()), itemHashes(log), l.matcher()
	for history := range timeline.New(log).Students() {
		if len(history) == 0 {
			continue
		}
		m.open(hash(log.User.At(int(history[0]))))
		for _, row := range history {
			if log.Outcome[row] != schema.Unanswered {
				parts[row] = m.match(items[log.Item.Codes[row]])
			}
		}
	}
	return parts
}

// Save writes the file that Load reads.
func (l *Ledger) Save(path string) error {
	tensors := checkpoint.Tensors{}
	checkpoint.Share(tensors, "students", l.students)
	checkpoint.Share(tensors, "starts", l.starts)
	checkpoint.Share(tensors, "answers", l.entries)
	checkpoint.Share(tensors, "marks", checkpoint.Bytes(l.marks))
	return checkpoint.Write(path, fileKind, l.Description, tensors)
}

// Load returns an error that wraps fs.ErrNotExist if there is no file.
func Load(path string) (*Ledger, error) {
	l, errs := &Ledger{}, make([]error, 3)
	tensors, err := checkpoint.Read(path, fileKind, &l.Description)
	if err != nil {
		return nil, err
	}
	l.students, errs[0] = checkpoint.Get[int64](tensors, "students")
	l.starts, errs[1] = checkpoint.View[int64](tensors, "starts", len(l.students)+1)
	l.entries, errs[2] = checkpoint.Get[int32](tensors, "answers")
	if _, ok := tensors["marks"]; ok {
		l.marks = make([]mark, len(l.students))
		errs = append(errs, checkpoint.Fill(tensors, "marks", checkpoint.Bytes(l.marks)))
	}
	if errors.Join(errs...) != nil || l.starts[0] != 0 || !slices.IsSorted(l.starts) || l.starts[len(l.students)] != int64(len(l.entries)) {
		return nil, fmt.Errorf("%s is not as train wrote it; restore it from a copy", path)
	}
	return l, nil
}
