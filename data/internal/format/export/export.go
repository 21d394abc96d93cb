// Package export reads the server's export: a plain table, the name of whose last column says what the others hold.
package export

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"mastery/data/internal/build"
	"mastery/data/internal/header"
	"mastery/data/internal/parse"
	"mastery/data/internal/scores"
	"mastery/data/schema"
	"mastery/internal/base/usertext"
)

// Format also takes a table that has only the export's first five columns, which it reads as any other.
var Format = build.Format{Name: "export", Recognise: build.ByHeader(recognise), Read: build.AsTable(setUp), HomeMade: true}

func recognise(h *header.Header, _ schema.Options) bool {
	return h.Has("user item correct timestamp answerid")
}

// reader reads the rows of one file.
type reader struct {
	*build.Table
	// roles has the names of the columns in each role.
	roles url.Values
	// joined and own are columns, or header.Absent. The server's own is the one that the roles name.
	joined, own int
	// student and moment are the cells of the row before.
	student, moment []byte
}

func setUp(t *build.Table) (err error) {
	r := &reader{Table: t, joined: header.Absent}
	r.own = slices.IndexFunc(t.Names, func(name string) bool { return strings.HasPrefix(name, schema.ExportMark) })
	if r.own >= 0 {
		if r.roles, err = url.ParseQuery(strings.TrimPrefix(t.Names[r.own], schema.ExportMark)); err != nil {
			return fmt.Errorf("%s: the name of the last column has been changed; export it again", t.Rows.Name)
		}
		r.forgetCarried()
		r.takeRoles()
	} else if r.lacksCarried() {
		r.forgetCarried()
	}
	if t.Options.OnExported != nil || r.joined != header.Absent || r.roles.Has("items") {
		t.Rewrite, t.Settle = r.add, keepSkillsToRows
	}
	return nil
}

// lacksCarried reports whether a stored model names a column that the file lacks, and so is of another kind of log.
func (r *reader) lacksCarried() bool {
	o := r.Options.Stored
	if o == nil {
		return false
	}
	named := []string{o.UserColumn, o.ItemColumn, o.SkillColumn, o.CorrectColumn, o.TimeColumn}
	return slices.ContainsFunc(named, func(name string) bool {
		return name != "" && name != parse.None && !r.Has(usertext.Key(name))
	})
}

// forgetCarried drops what a stored model says of the columns and the marks of its own log.
func (r *reader) forgetCarried() {
	o, stored := &r.Options, r.Options.Stored
	if stored == nil {
		return
	}
	for given, carried := range map[*string]string{
		&o.UserColumn: stored.UserColumn, &o.ItemColumn: stored.ItemColumn, &o.SkillColumn: stored.SkillColumn,
		&o.CorrectColumn: stored.CorrectColumn, &o.TimeColumn: stored.TimeColumn,
	} {
		if *given == carried && carried != parse.None {
			*given = ""
		}
	}
	where := r.Grader.Where
	r.Grader = scores.NewGrader(schema.Options{})
	r.Grader.Where = where
}

// takeRoles reads each column in its role, unless the user has given that role to others, or the column another role.
func (r *reader) takeRoles() {
	c, o := &r.Columns, &r.Options
	c.Student, c.Item, c.Outcome, c.Time = r.column("user"), r.column("item"), r.column("correct"), r.column("timestamp")
	if c.Skills = r.column("skills"); c.Skills == header.Absent && o.SkillColumn == "" {
		r.SkillsOf = func([]byte) []byte { return nil } // so that no side column is taken for them
	}
	r.joined = r.column(r.roles.Get("joined"))
	r.Supply(build.Grade, "grade", r.column(r.roles.Get("grade")))
	r.Supply(build.Note, "note", r.column(r.roles.Get("note")))
	if names := r.free("duration"); o.DurationColumn == "" && names != nil {
		o.DurationColumn = names[0]
	}
	if names := r.free("after"); o.After == nil {
		o.After = names[:min(len(names), build.MaxAfter)]
		if len(names) > build.MaxAfter {
			r.Warn("only the first %d of its facts are read; choose others with --after", build.MaxAfter)
		}
	}
	// A stored model names the side columns that it reads.
	if o.Stored == nil && o.Discrete == nil && o.Continuous == nil {
		o.Discrete, o.Continuous, r.Log.Hints.OptionalSides = r.free("discrete"), r.free("continuous"), true
	}
}

// column finds a column by its exact name.
func (r *reader) column(name string) int {
	if column := slices.Index(r.Names, name); name != "" && column >= 0 && !r.Ignored[column] {
		return column
	}
	return header.Absent
}

// free returns the columns of a role that the file still has, and that no option names.
func (r *reader) free(role string) (names []string) {
	for _, name := range r.roles[role] {
		if r.column(name) != header.Absent && !header.IsSide(r.Options, usertext.Key(name)) {
			names = append(names, name)
		}
	}
	return names
}

func (r *reader) add(cells [][]byte) error {
	if take := r.Options.OnExported; take != nil {
		if isTaken, err := take(r.Names, cells); isTaken || err != nil {
			r.Log.Changes = nil // so that a log with no rows left is like one of a header alone
			return err
		}
	}
	if r.roles.Has("items") && len(cells[r.own]) > 0 {
		var own struct{ Items []schema.ServedItem }
		if err := json.Unmarshal(cells[r.own], &own); err != nil {
			return fmt.Errorf("the last cell is not as the server wrote it: %w; export it again", err)
		}
		r.Log.Hints.Catalogue = append(r.Log.Hints.Catalogue, own.Items...)
	}
	if c := r.Columns; r.joined != header.Absent && c.Student != header.Absent && c.Time != header.Absent {
		isJoined := string(cells[r.joined]) == "1" && bytes.Equal(cells[c.Student], r.student)
		if isJoined {
			cells[c.Time] = r.moment
		}
		r.student, r.moment = append(r.student[:0], cells[c.Student]...), append(r.moment[:0], cells[c.Time]...)
		r.Log.Joined = append(r.Log.Joined, make([]bool, r.Log.Len()-len(r.Log.Joined))...)
		r.Log.Joined = append(r.Log.Joined, isJoined)
	}
	return r.Add(cells)
}

// keepSkillsToRows leaves the catalogue's skills to the items that have no answers, so that they make no q-matrix.
func keepSkillsToRows(b *build.Builder) error {
	if b.Log.Joined != nil {
		b.Log.Joined = append(b.Log.Joined, make([]bool, b.Log.Len()-len(b.Log.Joined))...)
	}
	isAnswered := make(map[string]bool, len(b.Item.Names))
	for _, id := range b.Item.Names {
		isAnswered[id] = true
	}
	hasSkills := slices.ContainsFunc(b.Skills.Names, func(cell string) bool { return cell != "" })
	var items []schema.Item
	for _, served := range slices.Backward(b.Log.Hints.Catalogue) {
		item := served.Item
		if isAnswered[item.ID] || !hasSkills {
			item.Skills = nil
		}
		if !isAnswered[item.ID] || item.IsDescribed() || item.IsListed() {
			items = append(items, item)
		}
	}
	slices.SortStableFunc(items, func(a, b schema.Item) int { return strings.Compare(a.ID, b.ID) })
	b.Log.Hints.Items = slices.CompactFunc(items, func(a, b schema.Item) bool { return a.ID == b.ID })
	return nil
}
