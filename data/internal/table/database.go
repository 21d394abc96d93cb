package table

import (
	"context"
	"database/sql"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
	"modernc.org/sqlite/vfs"
)

// database is an SQLite file, open for reading.
type database struct {
	connection *sql.Conn
	tables     map[string]bool
	cursors    []*sql.Rows
}

func (w *walker) sqlite(file File, in stream) error {
	if w.options.Query != "" {
		return w.sqliteQuery(file, in)
	}
	if journal, err := os.Stat(file.Name + "-wal"); err == nil && journal.Size() > 0 {
		return fmt.Errorf("%s has its latest changes in %s; close the program that has it open, or open and close it there, "+
			"or read it with --query",
			file.Name, journal.Name())
	}
	// SQLite reads through a file system of one file, since a spool has no name. It then writes nothing, and takes no lock.
	system, files, err := vfs.New(soleFile{io.NewSectionReader(in.at, 0, in.size)})
	if err != nil {
		return err
	}
	defer func() { _ = files.Close() }()
	pool, err := sql.Open("sqlite", "file:"+soleName+"?immutable=1&mode=ro&vfs="+system)
	if err != nil {
		return readError(file.Name, err)
	}
	defer func() { _ = pool.Close() }()
	file.database = &database{tables: map[string]bool{}}
	defer file.database.close()
	if err := file.database.open(pool); err != nil {
		return readError(file.Name, err)
	}
	file.storage = asDatabase
	file.share = func() float64 { return 0 }
	file.open = func(func(string) bool) (records, error) {
		return nil, fmt.Errorf("%s is an SQLite database, of which only Anki's are read without a query; add one such as %s",
			file.Name, exampleQuery)
	}
	return w.visit(&file)
}

func (d *database) open(pool *sql.DB) (err error) {
	if d.connection, err = pool.Conn(context.Background()); err != nil {
		return err
	}
	if _, err := sqlite.Limit(d.connection, sqlite3.SQLITE_LIMIT_LENGTH, maxLine); err != nil {
		return err
	}
	// Views and virtual tables have no pages, and could go on for ever.
	names, err := d.connection.QueryContext(context.Background(),
		"SELECT name FROM sqlite_schema WHERE type = 'table' AND rootpage > 0")
	if err != nil {
		return err
	}
	defer func() { _ = names.Close() }()
	for names.Next() {
		var name string
		if err := names.Scan(&name); err != nil {
			return err
		}
		d.tables[name] = true
	}
	return names.Err()
}

func (d *database) close() {
	for _, cursor := range d.cursors {
		_ = cursor.Close()
	}
	if d.connection != nil {
		_ = d.connection.Close()
	}
}

// HasTable reports whether the file is a database with a table of that name.
func (f *File) HasTable(name string) bool { return f.database != nil && f.database.tables[name] }

// HasColumn reports whether the file is a database whose table has a column. The names must not come from a user.
func (f *File) HasColumn(table, column string) bool {
	if !f.HasTable(table) {
		return false
	}
	query := "SELECT " + column + " FROM " + table + " NOT INDEXED LIMIT 0"
	_, err := f.database.connection.ExecContext(context.Background(), query)
	return err == nil
}

// Select makes Rows read some columns of a table that the database has, under their names as a header.
// The names go into SQL as they are, so must not come from a user.
func (f *File) Select(table string, columns ...string) {
	f.open = func(func(string) bool) (records, error) {
		// An index may need a collation that only the database's own program has.
		query := "SELECT " + strings.Join(columns, ", ") + " FROM " + table + " NOT INDEXED"
		cursor, err := f.database.connection.QueryContext(context.Background(), query)
		if err != nil {
			return nil, readError(f.Name, err)
		}
		f.database.cursors = append(f.database.cursors, cursor)
		t := &tableRecords{name: f.Name, cursor: cursor, cells: make([][]byte, len(columns))}
		for i, column := range columns {
			t.cells[i] = []byte(column)
			t.targets = append(t.targets, (*sql.RawBytes)(&t.cells[i]))
		}
		return t, nil
	}
}

// tableRecords gives a header, then the rows of a query.
type tableRecords struct {
	name    string
	cursor  *sql.Rows
	number  int
	cells   [][]byte
	targets []any
	row     [][]byte
}

func (t *tableRecords) line() int { return t.number }

func (t *tableRecords) next() ([][]byte, error) {
	if t.number++; t.number > 1 {
		if !t.cursor.Next() {
			if err := t.cursor.Err(); err != nil {
				return nil, readError(t.name, err)
			}
			return nil, io.EOF
		}
		if err := t.cursor.Scan(t.targets...); err != nil {
			return nil, readError(t.name, err)
		}
	}
	t.row = append(t.row[:0], t.cells...) // the caller may replace cells
	return t.row, nil
}

const soleName = "database"

// soleFile is a file system, its only file and that file's description.
type soleFile struct{ *io.SectionReader }

func (s soleFile) Open(name string) (fs.File, error) {
	if name != soleName {
		return nil, fs.ErrNotExist
	}
	return soleFile{io.NewSectionReader(s.Outer())}, nil
}

func (s soleFile) Stat() (fs.FileInfo, error) { return s, nil }
func (soleFile) Close() error                 { return nil }
func (soleFile) Name() string                 { return soleName }
func (soleFile) Mode() fs.FileMode            { return 0o400 }
func (soleFile) ModTime() time.Time           { return time.Time{} }
func (soleFile) IsDir() bool                  { return false }
func (soleFile) Sys() any                     { return nil }
