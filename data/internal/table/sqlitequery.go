package table

import (
	"bufio"
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"unsafe"

	"modernc.org/libc"
	sqlite3 "modernc.org/sqlite/lib"
	"modernc.org/sqlite/vfs"
)

// sqliteQuery visits the rows that Options.Query gives in an SQLite file.
func (w *walker) sqliteQuery(file File, in stream) error {
	address, err := filepath.Abs(file.Name)
	if err != nil {
		return err
	}
	if !mayBeInUse(address, in) {
		system, files, err := vfs.New(soleFile{io.NewSectionReader(in.at, 0, in.size)})
		if err != nil {
			return err
		}
		defer func() { _ = files.Close() }()
		address = "file:" + soleName + "?immutable=1&vfs=" + system
	}
	return w.visitQuery(file, func(_ context.Context, out *bufio.Writer) error {
		s := sqliteSession{tls: libc.NewTLS()}
		defer s.close()
		if err := s.prepare(address, w.options.Query); err != nil {
			return err
		}
		return s.writeCSV(out)
	})
}

// mayBeInUse reports whether a database must be read by its path, to take part in its locks and to see its -wal file.
// One in that mode with no such file is closed, and opening it so would leave files beside it.
func mayBeInUse(path string, in stream) bool {
	const versionAt, walVersion = 18, 2
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || in.depth > 0 {
		return false
	}
	var version [1]byte
	_, _ = in.at.ReadAt(version[:], versionAt)
	resolved, _ := filepath.EvalSymlinks(path)
	_, err := os.Stat(resolved + "-wal")
	return version[0] != walVersion || err == nil
}

// sqliteSession runs one statement, which is one transaction. It calls SQLite itself, since database/sql allocates for
// every cell, and the driver gives a zone to the times that have none.
type sqliteSession struct {
	tls                 *libc.TLS
	database, statement uintptr
}

func (s *sqliteSession) close() {
	sqlite3.Xsqlite3_finalize(s.tls, s.statement)
	sqlite3.Xsqlite3_close_v2(s.tls, s.database)
	s.tls.Close()
}

func (s *sqliteSession) failure() error {
	return errors.New(libc.GoString(sqlite3.Xsqlite3_errmsg(s.tls, s.database)))
}

func (s *sqliteSession) prepare(address, query string) error {
	const pointerSize, patience = 8, 30_000 // in milliseconds, for a writer's lock
	texts, err := libc.CString(address + "\x00" + query)
	if err != nil {
		return err
	}
	defer libc.Xfree(s.tls, texts)
	results := s.tls.Alloc(2 * pointerSize)
	defer s.tls.Free(2 * pointerSize)
	result := func(i int) uintptr {
		return *(*uintptr)(unsafe.Pointer(&libc.GoBytes(results, 2*pointerSize)[i*pointerSize]))
	}

	const flags = sqlite3.SQLITE_OPEN_READONLY | sqlite3.SQLITE_OPEN_URI | sqlite3.SQLITE_OPEN_NOMUTEX
	code := sqlite3.Xsqlite3_open_v2(s.tls, texts, results, flags, 0)
	if s.database = result(0); code != sqlite3.SQLITE_OK {
		return s.failure()
	}
	sqlite3.Xsqlite3_busy_timeout(s.tls, s.database, patience)
	sqlite3.Xsqlite3_limit(s.tls, s.database, sqlite3.SQLITE_LIMIT_LENGTH, maxLine)
	code = sqlite3.Xsqlite3_prepare_v2(s.tls, s.database, texts+uintptr(len(address)+1), -1, results, results+pointerSize)
	switch s.statement = result(0); {
	case code != sqlite3.SQLITE_OK:
		return s.failure()
	case endOfQuery.ReplaceAllString(";"+libc.GoString(result(1)), "") != "":
		return errors.New("it has several statements")
	case sqlite3.Xsqlite3_stmt_readonly(s.tls, s.statement) == 0:
		return errors.New("it would write to the database")
	case sqlite3.Xsqlite3_column_count(s.tls, s.statement) == 0:
		return errNoColumns
	}
	return nil
}

func (s *sqliteSession) writeCSV(out *bufio.Writer) error {
	columns := sqlite3.Xsqlite3_column_count(s.tls, s.statement)
	var line []byte
	for column := range columns {
		name := libc.GoString(sqlite3.Xsqlite3_column_name(s.tls, s.statement, column))
		line = append(appendQuoted(line, []byte(name)), ',')
	}
	for {
		line[len(line)-1] = '\n'
		if _, err := out.Write(line); err != nil {
			return err
		}
		if code := sqlite3.Xsqlite3_step(s.tls, s.statement); code == sqlite3.SQLITE_DONE {
			return nil
		} else if code != sqlite3.SQLITE_ROW {
			return s.failure()
		}
		line = line[:0]
		for column := range columns {
			line = append(s.appendCell(line, sqlite3.Xsqlite3_column_value(s.tls, s.statement, column)), ',')
		}
	}
}

func (s *sqliteSession) appendCell(line []byte, value uintptr) []byte {
	switch sqlite3.Xsqlite3_value_type(s.tls, value) {
	case sqlite3.SQLITE_INTEGER:
		return strconv.AppendInt(line, sqlite3.Xsqlite3_value_int64(s.tls, value), 10)
	case sqlite3.SQLITE_FLOAT:
		return strconv.AppendFloat(line, sqlite3.Xsqlite3_value_double(s.tls, value), 'f', -1, 64)
	case sqlite3.SQLITE_TEXT:
		text := sqlite3.Xsqlite3_value_text(s.tls, value)
		return appendQuoted(line, libc.GoBytes(text, int(sqlite3.Xsqlite3_value_bytes(s.tls, value))))
	case sqlite3.SQLITE_BLOB:
		blob := sqlite3.Xsqlite3_value_blob(s.tls, value)
		return hex.AppendEncode(line, libc.GoBytes(blob, int(sqlite3.Xsqlite3_value_bytes(s.tls, value))))
	}
	return line
}

// appendQuoted appends a cell of CSV, in quotes if it needs them.
func appendQuoted(line, cell []byte) []byte {
	if !bytes.ContainsAny(cell, ",\"\r\n") {
		return append(line, cell...)
	}
	return append(append(append(line, '"'), bytes.ReplaceAll(cell, []byte(`"`), []byte(`""`))...), '"')
}
