package retrain

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"mastery/data/schema"
	"mastery/internal/base/checkpoint"
)

// The files that a retraining adds to a run.
const (
	recordFile = "retrain.json"
	// namesFile has nameOf for each answer. Unlike the ledger, it tells a late answer from a later try at its item.
	namesFile, namesKind = "retrain.safetensors", "mastery retraining"
)

// record says what a run was made from.
type record struct {
	// Digest is a hash of the course's answers and items.
	Digest string `json:"digest"`
	// Erasures is the course's.
	Erasures int64 `json:"erasures"`
}

// readRecord returns the zero record for a run that was made by hand.
func readRecord(run string) (r record) {
	if text, err := os.ReadFile(filepath.Join(directoryOf(run), recordFile)); err == nil {
		_ = json.Unmarshal(text, &r) // a damaged one costs a needless training
	}
	return r
}

// saveRecord marks the draft as a retraining's, and says what it has learned from.
func (n *night) saveRecord(fingerprint string) error {
	names := make([]int64, n.log.Len())
	for row := range names {
		names[row] = int64(nameOf(n.log, int32(row)))
	}
	slices.Sort(names)
	tensors := checkpoint.Tensors{}
	checkpoint.Share(tensors, "names", names)
	return cmp.Or(
		checkpoint.Write(filepath.Join(n.shelf.draft(), namesFile), namesKind, namesHeader{fingerprint}, tensors),
		writeJSON(filepath.Join(n.shelf.draft(), recordFile), record{n.digest(), n.course.Erasures}))
}

// namesHeader has the fingerprint of the model that learned from the answers.
type namesHeader struct {
	Model string `json:"model"`
}

// readNames returns the names of a model's answers in order, or nil if its run has none that can be used.
func readNames(directory, fingerprint string) []int64 {
	var header namesHeader
	tensors, err := checkpoint.Read(filepath.Join(directory, namesFile), namesKind, &header)
	if err != nil || header.Model != fingerprint {
		return nil
	}
	names, _ := checkpoint.Get[int64](tensors, "names")
	return names
}

// named marks the rows of a log that are among some names in order. Each name stands for one row.
func named(log *schema.Log, names []int64) []bool {
	isNamed, used := make([]bool, log.Len()), make([]int32, len(names)+1)
	for row := range isNamed {
		name := int64(nameOf(log, int32(row)))
		first, _ := slices.BinarySearch(names, name)
		if next := first + int(used[first]); next < len(names) && names[next] == name {
			isNamed[row] = true
			used[first]++
		}
	}
	return isNamed
}
