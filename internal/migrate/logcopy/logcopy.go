// Package logcopy reads the copy of its log that a run of format 2 holds.
package logcopy

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"

	"mastery/data/schema"
	"mastery/internal/base/checkpoint"
)

// FileName is that of the copy in the run's directory.
const FileName = "answers.safetensors"

// Copy is what the file holds.
type Copy struct {
	Names schema.Names
	// Log is nil if it was too large to be copied. A student without test rows has a Pseudonym for an id, and no name.
	Log *schema.Log
	// TestRows are those of the run's predictions, and P follows them.
	TestRows []int32
	P        []float32
}

// Pseudonym returns the id that a copy gives to a student without test rows.
func Pseudonym(student string) string {
	digest := sha256.Sum256([]byte(student))
	return "#" + hex.EncodeToString(digest[:8])
}

// description is all of the file but the columns, which are tensors.
type description struct {
	Names     schema.Names `json:"names"`
	Rows      int          `json:"rows"`
	Anonymous bool         `json:"anonymous"`
	Students  []string     `json:"students"`
	Items     []string     `json:"items"`
	// Sets has the skills, the notes, the discrete columns and those known after the answer. An absent one is nil.
	Sets []*struct {
		Name string    `json:"name"`
		IDs  []string  `json:"ids"`
		Sets [][]int32 `json:"sets"`
	} `json:"sets"`
	// Numbers names the durations, the grades and the continuous columns. An absent one is nil.
	Numbers  []*string `json:"numbers"`
	Discrete int       `json:"discrete"`
}

// Load reads the copy in a run's directory. The error wraps fs.ErrNotExist if there is none.
func Load(directory string) (*Copy, error) {
	path := filepath.Join(directory, FileName)
	tensors, err := checkpoint.Read(path, "mastery answers", &struct{}{})
	if err != nil {
		return nil, err
	}
	c, err := decode(tensors)
	if err != nil {
		return nil, fmt.Errorf("%s is damaged (%w); remove it, and the report does without", path, err)
	}
	return c, nil
}

func decode(tensors checkpoint.Tensors) (c *Copy, err error) {
	var d description
	if err := json.Unmarshal(tensors["answers.json"].Data(), &d); err != nil {
		return nil, err
	}
	c = &Copy{Names: d.Names}
	if d.Rows == 0 {
		return c, nil
	}
	if c.Log, err = d.log(tensors); err != nil {
		return nil, err
	}
	if c.TestRows, err = checkpoint.Get[int32](tensors, "test.rows"); err != nil {
		return nil, err
	}
	c.P, err = checkpoint.Get[float32](tensors, "test.p")
	return c, err
}

// log joins the description's ids with the tensors' rows.
func (d *description) log(t checkpoint.Tensors) (*schema.Log, error) {
	log := &schema.Log{Anonymous: d.Anonymous, Names: d.Names}
	log.User.IDs, log.Item.IDs = schema.VocabularyOf(d.Students), schema.VocabularyOf(d.Items)
	err := errors.Join(
		fill(t, "user", d.Rows, &log.User.Codes), fill(t, "item", d.Rows, &log.Item.Codes),
		fill(t, "outcome", d.Rows, &log.Outcome), fill(t, "withheld", d.Rows, &log.Withheld),
		fill(t, "unscored", d.Rows, &log.Unscored), fill(t, "time", d.Rows, &log.Time),
		fill(t, "rank", d.Rows, &log.Rank), fill(t, "joined", d.Rows, &log.Joined),
	)
	sets := make([]*schema.SetColumn, len(d.Sets))
	for i, column := range d.Sets {
		if column != nil {
			sets[i] = &schema.SetColumn{Name: column.Name, IDs: schema.VocabularyOf(column.IDs), Sets: column.Sets}
			err = errors.Join(err, fill(t, fmt.Sprint("sets.", i), d.Rows, &sets[i].Codes))
		}
	}
	numbers := make([]*schema.NumberColumn, len(d.Numbers))
	for i, name := range d.Numbers {
		if name != nil {
			numbers[i] = &schema.NumberColumn{Name: *name}
			err = errors.Join(err, fill(t, fmt.Sprint("numbers.", i), d.Rows, &numbers[i].Values))
		}
	}
	log.Skills, log.Facts.Note = sets[0], sets[1]
	log.Discrete, log.Facts.After = sets[2:2+d.Discrete], sets[2+d.Discrete:]
	log.Facts.Duration, log.Facts.Grade, log.Continuous = numbers[0], numbers[1], numbers[2:]
	return log, err
}

// fill reads a column from the named tensor, and leaves it nil if there is none.
func fill[T any](tensors checkpoint.Tensors, name string, rows int, column *[]T) error {
	if _, ok := tensors[name]; !ok {
		return nil
	}
	*column = make([]T, rows)
	return checkpoint.Fill(tensors, name, checkpoint.Bytes(*column))
}
