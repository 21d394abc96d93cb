package build

import (
	"bytes"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"mastery/data/internal/header"
	"mastery/data/internal/parse"
	"mastery/data/schema"
)

// longestName is in bytes. A longer cell is a text, and no name.
const longestName = 2000

// nameBuilder collects the names that stand beside the ids of one role, by the cell of the id.
type nameBuilder struct {
	byCell map[string]string
	// disputed marks the cells that came with two names.
	disputed map[string]bool
}

// nameColumn is where a table has the names of a role's ids. Those of several columns are joined.
type nameColumn struct {
	*nameBuilder
	id    int
	parts []int
}

// findNames returns the columns that name the students, skills and items. It looks only at the first width columns,
// which are the file's own.
func (t *Table) findNames(width int) (found []nameColumn) {
	add := func(names *nameBuilder, id int, parts ...int) bool {
		for _, column := range append(parts, id) {
			if column == header.Absent || column >= width {
				return false
			}
		}
		if parts[0] == id {
			return false
		}
		if names.byCell == nil {
			names.byCell, names.disputed = map[string]string{}, map[string]bool{}
		}
		found = append(found, nameColumn{names, id, parts})
		return true
	}
	c := &t.Columns
	if !add(&t.studentNames, c.Student, t.First("studentname learnername fullname")) {
		add(&t.studentNames, c.Student, t.First("firstname givenname"), t.First("lastname surname familyname"))
	}
	add(&t.skillNames, c.Skills, t.First("skillname skillnames kcname conceptname topicname skill"))
	if t.format.HomeMade { // in an export, such a column may name only a part of the item
		add(&t.itemNames, c.Item, t.First("itemname problemname questionname exercisename itemtitle questiontitle"))
	}
	return found
}

// notingNames returns a visit that first takes the names from its row.
func notingNames(columns []nameColumn, visit func(cells [][]byte) error) func(cells [][]byte) error {
	if columns == nil {
		return visit
	}
	var name []byte
	return func(cells [][]byte) error {
		for _, c := range columns {
			name = name[:0]
			for _, part := range c.parts {
				name = append(append(name, cells[part]...), ' ')
			}
			c.add(cells[c.id], bytes.TrimSpace(name))
		}
		return visit(cells)
	}
}

// NameStudent records the name that some columns of a row give a student, and returns it.
func (b *Builder) NameStudent(id []byte, cells [][]byte, columns []int) string {
	name := string(JoinCells(nil, cells, " ", columns...))
	b.studentNames.note(string(id), name)
	return name
}

// NameColumns returns the columns that together hold a student's name, if the header has the usual words for them.
func NameColumns(h *header.Header) []int {
	first, last := h.First("firstname givenname"), h.First("lastname surname familyname")
	if first != header.Absent && last != header.Absent {
		return []int{first, last}
	}
	return h.FirstFilled("studentname learnername fullname name yourname")
}

// note gives an id a name, in place of any earlier one.
func (b *nameBuilder) note(id, name string) {
	if b.byCell == nil {
		b.byCell, b.disputed = map[string]string{}, map[string]bool{}
	}
	if name != "" && len(name) <= longestName {
		b.byCell[id] = name
	}
}

func (b *nameBuilder) add(cell, name []byte) {
	switch known, ok := b.byCell[string(cell)]; {
	case known == string(name) || parse.IsMissing(name) || len(name) > longestName:
	case ok:
		b.disputed[string(cell)] = true
	default:
		b.byCell[string(cell)] = string(name)
	}
}

// finish returns the names of the ids in use. split parts a cell of several ids, and their names likewise.
func (b *nameBuilder) finish(inUse *schema.Vocabulary, split func(cell string) []string) map[string]string {
	if 2*len(b.disputed) >= len(b.byCell) {
		return nil // the column is about something else
	}
	byID, disputed := map[string]string{}, map[string]bool{}
	for cell, name := range b.byCell {
		cellIDs, names := split(cell), []string{name}
		if len(cellIDs) > 1 {
			names = split(name)
		}
		for i, id := range cellIDs {
			if len(names) == len(cellIDs) {
				disputed[id] = disputed[id] || b.disputed[cell] || byID[id] != "" && byID[id] != names[i]
				byID[id] = names[i]
			}
		}
	}
	names := map[string]string{}
	for _, id := range inUse.Names() {
		if key, _ := parse.CutPoint(id); byID[key] != "" && byID[key] != id && !disputed[key] {
			names[id] = fromLatin1(byID[key])
		}
	}
	return names
}

// fromLatin1 decodes a name that is not UTF-8, which only a Format.Latin1 lets pass.
func fromLatin1(name string) string {
	if !utf8.ValidString(name) {
		name, _ = charmap.Windows1252.NewDecoder().String(name) // every byte means something there
	}
	return name
}
