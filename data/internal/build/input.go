package build

import (
	"fmt"
	"maps"
	"slices"

	"mastery/data/internal/header"
	"mastery/data/internal/table"
	"mastery/data/schema"
)

// Format is one way in which a log may be laid out.
type Format struct {
	// Name is the value of Options.Format and Log.Format.
	Name      string
	Recognise func(*Input) bool
	// Read adds the answers of one file to the log.
	Read   func(*Builder, *Input) error
	Layout Layout
	// Flags lists the flags that act on this format and not on most others, such as --kc.
	Flags []string
	// HomeMade is set if it is up to the file's author how outcomes are written and columns are named.
	HomeMade bool
	// Fixed is set if no option changes what the outcomes and the times mean.
	Fixed bool
	// Latin1 is set if the format is published in that encoding, so that the names beside its ids need no --encoding.
	Latin1 bool
}

// Layout says where a format has its answers, and so which flags can name its columns.
type Layout int

// The layouts.
const (
	Long       Layout = iota // under a header, with a column for each role
	Wide                     // under a header, with a column for each item
	Headerless               // in lines with no header
)

// Input is a file that is opened only as far as a format asks: as lines, as rows, or as rows under a header.
type Input struct {
	*table.File
	Options schema.Options
	// Err says why OpenRows or OpenHeader returned nil.
	Err error

	rows   *table.Rows
	header *header.Header
}

// OpenRows returns the file's rows, or nil if it has none.
func (in *Input) OpenRows() *table.Rows {
	if in.rows == nil && in.Err == nil {
		in.rows, in.Err = in.Rows(header.KnownColumn(in.Options))
	}
	return in.rows
}

// OpenHeader returns the file's header, or nil if it has none. The rows then start below it.
func (in *Input) OpenHeader() *header.Header {
	if in.header == nil && in.OpenRows() != nil && in.Err == nil {
		in.header, in.Err = header.Read(in.OpenRows(), in.Options.IgnoreColumns)
	}
	return in.header
}

// place returns the file and the line of the row being read.
func (in *Input) place() (file string, line int) {
	if in.rows == nil {
		return in.Name, 0
	}
	return in.Name, in.rows.Line()
}

// ByHeader makes a Format.Recognise of a test of the header.
func ByHeader(recognise func(*header.Header, schema.Options) bool) func(*Input) bool {
	return func(in *Input) bool { return in.OpenHeader() != nil && recognise(in.OpenHeader(), in.Options) }
}

// UnderHeader makes a Format.Read of a function that reads the rows under a header.
func UnderHeader(read func(*Builder, *header.Header) error) func(*Builder, *Input) error {
	return func(b *Builder, in *Input) error {
		h := in.OpenHeader()
		if h == nil {
			return in.Err
		}
		b.Count(h.Titles, "dropped: above the header")
		err := read(b, h)
		if doubt := rowNameDoubts[h.Rows.RowNames]; doubt != "" && err != nil {
			return fmt.Errorf("%w. Note that %s", err, doubt)
		} else if doubt != "" {
			b.Warn("%s", doubt)
		}
		return err
	}
}

var rowNameDoubts = map[table.RowNames]string{
	table.RowNamesTaken: "its header is one name short, so the first column is taken for the names of rows, " +
		"as R writes them; if it is not, name every column",
	table.RowNamesPossible: "its last column has no name, and the first counts the rows; " +
		"if R wrote it so, move the header one cell to the right",
}

// AsTable makes a Format.Read that reads a row for each answer, after setUp has said what is special about the rows.
func AsTable(setUp func(*Table) error) func(*Builder, *Input) error {
	return UnderHeader(func(b *Builder, h *header.Header) error { return b.readTable(h, setUp) })
}

const plainName = "table"

// PlainTable is the format of any table with a row for each answer, whose columns are found by their names alone.
var PlainTable = Format{
	Name: plainName, HomeMade: true,
	Recognise: func(*Input) bool { return true }, Read: AsTable((*Table).findMarking),
}

// ReadFile adds the answers of a file to the log. All the files of a log must have one format and the same columns.
func (b *Builder) ReadFile(in *Input, format Format) error {
	if b.Log.Len() == 0 {
		b.firstFile, b.format, b.Log.Format = in.Name, format, format.Name
	} else if format.Name != b.Log.Format {
		return fmt.Errorf("%s has the format %s and %s has %s; give files of one format",
			b.firstFile, b.Log.Format, in.Name, format.Name)
	}
	b.files++
	b.Clock.Where, b.Grader.Where = in.place, in.place
	if !format.HomeMade {
		b.Grader.Correct, b.Grader.NoResponse = nil, nil
	}
	if format.Latin1 {
		in.AllowLatin1()
	}
	b.usage.record(in)
	if err := format.Read(b, in); err != nil {
		return err
	}
	if b.Options.Quizzes {
		b.markAsQuiz(in.Name)
	}
	return b.checkAlike(in.Name)
}

// checkAlike returns an error if the last file has a column that those before it lack, or lacks one of theirs.
func (b *Builder) checkAlike(name string) error {
	lengths := map[string]int{
		"items": len(b.Item.Codes), "skills": len(b.Skills.Codes), "times": len(b.Clock.Times),
		"an order": len(b.Log.Rank), "folds": len(b.Log.Fold), "labels from a key": len(b.Log.Withheld),
	}
	for _, what := range slices.Sorted(maps.Keys(lengths)) {
		if lengths[what] != 0 && lengths[what] != b.Log.Len() {
			return fmt.Errorf("only one of %s and %s has %s; give files with the same columns, "+
				"or hide the odd one with --ignore-columns", b.firstFile, name, what)
		}
	}
	return nil
}
