// Package items reads the files that describe a course: lists and tables of items, q-matrices and prerequisites.
package items

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mastery/data/internal/header"
	"mastery/data/internal/parse"
	"mastery/data/internal/table"
	"mastery/data/schema"
	"mastery/internal/base/spreadsheet"
	"mastery/internal/base/usertext"
)

// itemHeaders are the keys of a column of items.
var itemHeaders = strings.Fields("item items itemid question questionid problem problemid exercise exerciseid")

// listReader reads a list of items.
type listReader struct {
	// knows reports whether a name is an item's id, and so no header.
	knows      func(name string) bool
	itemColumn string
	items      []string
	// saysMore is set by a header with further columns, and isListed by one that orders or retires items.
	saysMore, isListed bool
}

// ReadList reads ids from a file with one on each line, or from the column of items in a table, which itemColumn may
// name. known tells ids from headers.
func ReadList(path, itemColumn string, known func(item string) bool) ([]string, error) {
	r := listReader{knows: known, itemColumn: itemColumn}
	return r.read(path)
}

// ReadOffer is ReadList that also returns the file as an item table, if it describes an item that is not known,
// or orders or retires any.
func ReadOffer(path, itemColumn string, known func(item string) bool) ([]string, *schema.ItemTable, error) {
	r := listReader{knows: known, itemColumn: itemColumn}
	items, err := r.read(path)
	describesNew := r.saysMore && slices.ContainsFunc(items, func(item string) bool { return !known(item) })
	if err != nil || !describesNew && !r.isListed {
		return items, nil, err
	}
	described, err := ReadTable(path, itemColumn)
	return items, described, err
}

func (r *listReader) read(path string) ([]string, error) {
	err := table.Read(path, table.Options{}, func(file *table.File) error {
		if lines := file.Lines(); lines != nil && r.isList(lines.Preview()) {
			return lines.Each(r.addLine)
		}
		return r.readTable(file)
	})
	switch {
	case errors.Is(err, table.ErrNotUTF8):
		return nil, fmt.Errorf("%s is not UTF-8 text; save the list of items as UTF-8", path)
	case err == nil && len(r.items) == 0:
		return nil, fmt.Errorf("%s lists no items; give one on each line", path)
	}
	return r.items, err
}

func (r *listReader) isHeader(name string) bool {
	key := usertext.Key(name)
	return !r.knows(name) && key != "" && (slices.Contains(itemHeaders, key) || key == usertext.Key(r.itemColumn))
}

// isList reports whether the first line is that of a plain list. A list is not read as a table, since its ids may hold
// spaces and commas.
func (r *listReader) isList(lines *table.Lines) bool {
	for {
		line, err := lines.Next()
		line = bytes.TrimSpace(line)
		if err != nil || len(line) > 0 && !r.isRemark(string(line)) {
			return !bytes.ContainsAny(line, "\t;,|") || r.knows(unquote(line))
		}
	}
}

// unquote undoes the quotes that a spreadsheet puts around a lone cell, and the mark before it.
func unquote(line []byte) string {
	if bytes.HasPrefix(line, []byte(`"`)) {
		if cells, err := csv.NewReader(bytes.NewReader(line)).Read(); err == nil && len(cells) == 1 {
			return spreadsheet.Unmark(cells[0])
		}
	}
	return spreadsheet.Unmark(string(line))
}

// isRemark recognises a fence, a rule, a count of rows or a row of totals, unless an item is so named.
func (r *listReader) isRemark(line string) bool {
	return !r.knows(line) && (table.RemarkOf(line) != "" || usertext.Key(line) == "total")
}

func (r *listReader) addLine(line []byte) error {
	if item := unquote(line); item != "" && !r.isRemark(item) && (r.items != nil || !r.isHeader(item)) {
		r.items = append(r.items, item)
	}
	return table.CheckText(line)
}

func (r *listReader) readTable(file *table.File) error {
	rows, err := file.Rows(r.isHeader)
	if err != nil {
		return err
	}
	for len(rows.Sample) > 1 && r.isRemark(strings.Join(rows.Sample[0].Cells, "")) {
		rows.Sample = rows.Sample[1:]
	}
	column := slices.IndexFunc(rows.Sample[0].Cells, r.isHeader)
	headless := column < 0
	r.saysMore = !headless && slices.ContainsFunc(rows.Sample[0].Cells, func(name string) bool {
		return !r.isHeader(name) && !header.IsIndexKey(usertext.Key(name))
	})
	r.isListed = !headless && slices.ContainsFunc(rows.Sample[0].Cells, func(name string) bool {
		return isListingKey(usertext.Key(name))
	})
	if headless {
		column = 0
	} else if _, err := rows.Next(); err != nil {
		return err
	}
	return rows.Each(func(cells [][]byte) error {
		switch {
		case r.isRemark(string(cells[0])), r.isRemark(string(bytes.Join(cells, nil))):
			return nil
		case headless && slices.ContainsFunc(cells[1:], parse.IsFilled):
			return errors.New("there are several cells; give one item a line, or a header with the column item")
		case column >= len(cells) || len(cells[column]) == 0:
			return errors.New("the item is blank; name one, or remove the line")
		}
		r.items = append(r.items, string(cells[column]))
		return table.CheckText(cells[column])
	})
}
