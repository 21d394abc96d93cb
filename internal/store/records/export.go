package records

import (
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"mastery/data/schema"
	"mastery/internal/base/spreadsheet"
	"mastery/internal/features"
	"mastery/internal/store"
)

// ValueSeparator parts the values in a log's cell of a discrete column.
const ValueSeparator = "|"

var (
	fixedColumns = []string{"user", "item", "correct", "timestamp", "answer_id"}
	errNewColumn = errors.New("an answer that came during the export needs a column of its own")
)

// ownCell is an export's last cell, which has what an import needs beside the other cells.
type ownCell struct {
	Stamped bool `json:"stamped,omitempty"`
	// Skills are those that were posted, if the column of skills has others.
	Skills []string `json:"skills,omitzero"`
	// Items are a share of the stored catalogue, which is dealt over the first rows.
	Items []exportedItem `json:"items,omitempty"`
}

type exportedItem struct {
	ID string `json:"id"`
	store.Description
	IsPut bool `json:"put,omitempty"`
}

// Export writes a course as a CSV log, which Import takes back whole and training reads with no flag.
type Export struct {
	// RawIDs leaves the cells unmarked, and Marks counts those that were not.
	RawIDs bool
	Marks  spreadsheet.Marks

	from      *store.Store
	catalogue *Catalogue
	header    []string
	// places has the place of each column in a row. That of the skills is 0 if there are none.
	places map[column]int
	skills int
	// items are those still to be written, up to itemsPerRow at a time.
	items       []exportedItem
	itemsPerRow int
}

// NewExport reads the course once, to find its columns. It adds a blank one for each further name that none has.
func NewExport(ctx context.Context, from *store.Store, e *features.Encoder, further []string) (*Export, error) {
	catalogue, err := ReadCatalogue(ctx, from, e)
	if err != nil {
		return nil, err
	}
	x := &Export{from: from, catalogue: catalogue, header: slices.Clone(fixedColumns), places: map[column]int{}}
	for _, c := range catalogue.modelColumns() {
		x.places[c] = 0
	}
	var rows, skilled int
	err = from.EachStudent(ctx, func(history []store.Answer) error {
		for i := range history {
			rows, skilled = rows+1, skilled+min(len(catalogue.skillsOf(&history[i])), 1)
			for c := range catalogue.valuesOf(&history[i]) {
				x.places[c] = 0
			}
		}
		return nil
	})
	if e.SkillSource != features.FromItems || catalogue.hasSkills(skilled, rows) || slices.Contains(further, "skills") {
		x.skills, x.header = len(x.header), append(x.header, "skills")
	}
	for _, id := range slices.Sorted(maps.Keys(catalogue.stored)) {
		item := catalogue.stored[id]
		x.items = append(x.items, exportedItem{id, store.Description(item.Item), item.IsPut})
	}
	x.itemsPerRow = 1 + len(x.items)/max(rows, 1)
	x.nameColumns(further)
	return x, err
}

// nameColumns ends the header. A column whose name another has is written as role:name.
func (x *Export) nameColumns(further []string) {
	columns, roles := slices.Collect(maps.Keys(x.places)), url.Values{}
	x.catalogue.sort(columns)
	for _, c := range columns {
		name, prefix := c.name, c.role.String()+":"
		isReserved := name == "skills" || strings.HasPrefix(name, prefix) || strings.HasPrefix(name, schema.ExportMark)
		if isReserved || slices.Contains(x.header, name) {
			name = prefix + name
		}
		roles.Add(c.role.String(), name)
		x.places[c], x.header = len(x.header), append(x.header, name)
	}
	for _, name := range further {
		if !slices.Contains(x.header, name) {
			x.header = append(x.header, name)
		}
	}
	if len(x.items) > 0 {
		roles.Set("items", strconv.Itoa(len(x.items)))
	}
	x.header = append(x.header, schema.ExportMark+roles.Encode())
}

// Write reads the course again, and writes its answers. After an error, what has been written is not the whole.
func (x *Export) Write(ctx context.Context, to io.Writer) error {
	out, cells := csv.NewWriter(to), slices.Clone(x.header)
	_ = out.Write(x.marked(cells)) // a failure is kept for Error
	err := x.from.EachStudent(ctx, func(history []store.Answer) error {
		for i := range history {
			history[i].Spelling = history[0].Spelled() // in an export, two spellings are two students
			if err := x.fill(cells, &history[i]); err != nil {
				return err
			}
			_ = out.Write(x.marked(cells))
		}
		return out.Error()
	})
	out.Flush()
	return errors.Join(err, out.Error())
}

// fill sets the cells of an answer's row.
func (x *Export) fill(cells []string, a *store.Answer) error {
	clear(cells)
	copy(cells, []string{a.Spelled(), a.Item, "0", a.Time.Format(time.RFC3339Nano), a.ID})
	if a.Correct {
		cells[2] = "1"
	}
	for c, value := range x.catalogue.valuesOf(a) {
		place, isKnown := x.places[c]
		switch {
		case !isKnown:
			return errNewColumn
		case c.role.isNumber():
			cells[place] = strconv.FormatFloat(value.number, 'f', -1, 64)
		default:
			cells[place] = strings.Join(value.ids, ValueSeparator)
		}
	}
	var posted, shown []string
	if a.Details != nil {
		posted = a.Details.Skills
	}
	if x.skills != 0 {
		shown = x.catalogue.skillsOf(a)
		cells[x.skills] = quotedList(shown)
	}
	own := ownCell{Stamped: a.Stamped}
	if !slices.Equal(posted, shown) {
		own.Skills = append([]string{}, posted...)
	}
	share := min(x.itemsPerRow, len(x.items))
	own.Items, x.items = x.items[:share], x.items[share:]
	if own.Stamped || own.Skills != nil || share > 0 {
		text, _ := json.Marshal(own) // it was read from JSON
		cells[len(cells)-1] = string(text)
	}
	return nil
}

// quotedList writes skills so that they read the same under any separator, and as JSON.
func quotedList(skills []string) string {
	if len(skills) == 0 {
		return ""
	}
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	quoted := make([]string, len(skills))
	for i, skill := range skills {
		if quoted[i] = skill; strings.ContainsAny(skill, `\"`) {
			quoted[i] = escape.Replace(skill)
		}
	}
	return `["` + strings.Join(quoted, `","`) + `"]`
}

// marked makes text of the cells that a spreadsheet would run.
func (x *Export) marked(cells []string) []string {
	if !x.RawIDs {
		for i, cell := range cells {
			cells[i] = x.Marks.Add(cell)
		}
	}
	return cells
}
