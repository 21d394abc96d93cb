package records

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"mastery/data/schema"
	"mastery/internal/base/usertext"
	"mastery/internal/store"
)

// Exported collects what an Export has written, to the last digit. Its Take serves as schema.Options.OnExported.
type Exported struct {
	Answers []store.Answer
	Items   []store.Item
	// IDs has the column answer_id of a table that lacks the server's own column, and so is left to the log's reader.
	IDs []string

	header []string
	places map[column]int
}

// Take reads one row.
func (x *Exported) Take(header []string, cells [][]byte) (isTaken bool, err error) {
	cell := func(name string) string {
		if place := slices.Index(header, name); place >= 0 {
			return string(cells[place])
		}
		return ""
	}
	own := slices.IndexFunc(header, func(name string) bool { return strings.HasPrefix(name, schema.ExportMark) })
	if own < 0 {
		id := slices.IndexFunc(header, func(name string) bool { return usertext.Key(name) == "answerid" })
		x.IDs = append(x.IDs, string(cells[id]))
		return false, nil
	}
	if !slices.Equal(header, x.header) {
		x.findColumns(header, own)
	}
	a := store.Answer{Student: cell("user"), ID: cell("answer_id"), Item: cell("item"), Details: &store.Details{}}
	var correctErr, timeErr error
	if a.Correct, correctErr = strconv.ParseBool(strings.TrimSuffix(cell("correct"), ".0")); correctErr != nil {
		correctErr = errors.New(usertext.Quote(cell("correct")) + " is neither 1 nor 0")
	}
	a.Time, timeErr = time.Parse(time.RFC3339Nano, strings.Replace(cell("timestamp"), " ", "T", 1))
	err = cmp.Or(correctErr, timeErr, x.readOwn(&a, cell("skills"), cells[own]))
	for c, place := range x.places {
		if len(cells[place]) > 0 {
			err = cmp.Or(err, c.set(a.Details, string(cells[place])))
		}
	}
	if err != nil {
		return true, fmt.Errorf("the row is not as the server wrote it: %w; mend it, or export again", err)
	}
	x.Answers = append(x.Answers, a)
	return true, nil
}

// findColumns is the reverse of Export.nameColumns.
func (x *Exported) findColumns(header []string, own int) {
	roles, _ := url.ParseQuery(strings.TrimPrefix(header[own], schema.ExportMark)) // the log's reader has checked it
	x.header, x.places = header, map[column]int{}
	for r := discrete; r <= joined; r++ {
		for _, name := range roles[r.String()] {
			if place := slices.Index(header, name); place >= 0 {
				x.places[column{r, strings.TrimPrefix(name, r.String()+":")}] = place
			}
		}
	}
}

// readOwn takes the cell of skills, and the server's own.
func (x *Exported) readOwn(a *store.Answer, skills string, text []byte) error {
	var own ownCell
	if len(text) > 0 {
		if err := json.Unmarshal(text, &own); err != nil {
			return err
		}
	}
	for _, item := range own.Items {
		item.Description.ID = item.ID
		x.Items = append(x.Items, store.Item{Item: schema.Item(item.Description), IsPut: item.IsPut})
	}
	a.Stamped, a.Details.Skills = own.Stamped, own.Skills
	if own.Skills == nil && skills != "" {
		return json.Unmarshal([]byte(skills), &a.Details.Skills)
	}
	return nil
}

// set is the reverse of Catalogue.valuesOf, for a cell that is not blank.
func (c column) set(d *store.Details, cell string) error {
	number, err := strconv.ParseFloat(cell, 64)
	if c.role.isNumber() && (err != nil || math.IsNaN(number)) {
		return errors.New(usertext.Quote(cell) + " is no number")
	}
	switch c.role {
	case discrete:
		put(&d.Discrete, c.name, strings.Split(cell, ValueSeparator))
	case continuous:
		put(&d.Continuous, c.name, number)
	case duration:
		d.Duration = number
	case grade:
		d.Grade = int(number)
	case note:
		d.Note = cell
	case after:
		put(&d.After, c.name, cell)
	case joined:
		d.Joined = number != 0
	}
	return nil
}

// put sets a key of a map that may be nil.
func put[T any](values *map[string]T, key string, value T) {
	if *values == nil {
		*values = map[string]T{}
	}
	(*values)[key] = value
}
