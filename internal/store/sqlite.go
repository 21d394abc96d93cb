package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/pressly/goose/v3"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

const sqliteReaders, sqliteCheckers = 4, 2

// maxVacuumed is the size of the largest file that an erasure rewrites, since all writes wait for that.
const maxVacuumed = 32 << 20

type sqliteEngine struct {
	*Store
	*appender
}

func (s *Store) openSQLite(ctx context.Context, path string) error {
	if scheme, _, isURL := strings.Cut(path, "://"); isURL {
		return fmt.Errorf("a database at %s:// is not known; give a file's path, or postgres://USER@HOST/NAME", scheme)
	}
	if err := s.connectSQLite(ctx, path); err != nil {
		return fmt.Errorf("opening the database %s: %w", path, err)
	}
	return nil
}

// create makes the file, for its owner's eyes alone, and returns its real path.
func create(path string) (string, error) {
	// A file that is there is not opened, since closing it would drop the locks that SQLite holds on it in this process.
	if file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		_ = file.Close()
	} else if !os.IsExist(err) {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// Claim keeps other servers from the course of an SQLite file until Close: their caches would go stale.
func (s *Store) Claim() error {
	if s.shared {
		return nil
	}
	lock := s.serverLock()
	if locked, err := lock.TryLock(); err != nil {
		return err
	} else if !locked {
		return fmt.Errorf("another server is using %s; stop that one, give this one another --course, "+
			"or let both share PostgreSQL", s.path)
	}
	s.closers = append(s.closers, lock.Unlock)
	return nil
}

// IsClaimed reports whether a server has claimed the course.
func (s *Store) IsClaimed() bool {
	if s.shared {
		return false
	}
	lock := s.serverLock()
	locked, err := lock.TryLock()
	_ = lock.Unlock()
	return err == nil && !locked
}

func (s *Store) serverLock() *flock.Flock {
	if s.course == "" {
		return flock.New(s.path + ".lock")
	}
	return flock.New(s.path + ".course-" + s.course + ".lock")
}

func (s *Store) connectSQLite(ctx context.Context, path string) (err error) {
	if s.path, err = create(path); err != nil {
		return err
	}
	// Processes that start together make the tables in turn.
	turn := flock.New(s.path + ".schema.lock")
	if err := turn.Lock(); err != nil {
		return err
	}
	defer func() { _ = turn.Unlock() }()
	source := fmt.Sprintf("file:%s?_pragma=busy_timeout(%d)", url.PathEscape(s.path), Timeout.Milliseconds())
	const durable = "&_pragma=journal_mode(wal)&_pragma=synchronous(full)&_pragma=fullfsync(on)&_pragma=secure_delete(on)&_txlock=immediate"
	if s.writing, err = sql.Open("sqlite", source+durable); err != nil {
		return err
	}
	s.closers = append(s.closers, s.writing.Close)
	s.writing.SetMaxOpenConns(2) // one is the appender's
	if err := s.migrate(ctx, goose.DialectSQLite3, "sqlite"); err != nil {
		return err
	}
	for pool, connections := range map[**sql.DB]int{&s.reading: sqliteReaders, &s.checking: sqliteCheckers} {
		db, err := sql.Open("sqlite", source+"&_pragma=query_only(on)")
		if err != nil {
			return err
		}
		*pool = s.pool(db, connections)
	}

	appender, err := s.newAppender(ctx)
	s.engine = &sqliteEngine{s, appender}
	return err
}

func (e *sqliteEngine) load(_ context.Context, tx *sql.Tx, answers []Answer) error {
	insert, err := tx.Prepare(insertNumbered)
	if err != nil {
		return err
	}
	return e.insertAll(insert, answers)
}

// stage fills a temporary table, from which SQLite then copies far faster than it takes rows from Go. The table belongs
// to the one connection that the appender leaves.
func (e *sqliteEngine) stage(ctx context.Context, answers []Answer) (func(*sql.Tx) error, error) {
	const columns = insertedColumns + ", serial"
	// A transaction that is declared read-only does not lock the file, and may still write to temporary tables.
	tx, err := e.writing.BeginTx(ctx, &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return nil, err
	}
	defer func() { _ = tx.Rollback() }()
	if _, err := tx.Exec("DROP TABLE IF EXISTS temp.staged; CREATE TABLE temp.staged (" + columns + ")"); err != nil {
		return nil, err
	}
	insert, err := tx.Prepare("INSERT INTO temp.staged VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)")
	if err != nil {
		return nil, err
	}
	if err := e.insertAll(insert, answers); err != nil {
		return nil, err
	}
	return func(tx *sql.Tx) error {
		_, err := tx.Exec("INSERT INTO answers (" + columns + ") SELECT * FROM temp.staged")
		return err
	}, tx.Commit()
}

// insertAll numbers each student's answers after the Serial that the first of them has.
func (e *sqliteEngine) insertAll(insert *sql.Stmt, answers []Answer) error {
	now := time.Now().UnixMicro()
	var serial int64
	for i := range answers {
		if i == 0 || answers[i].Student != answers[i-1].Student {
			serial = max(answers[i].Serial, now)
		}
		serial++
		if _, err := insert.Exec(append(answers[i].columns(e.course), serial)...); err != nil {
			return err
		}
	}
	return nil
}

func (*sqliteEngine) isTaken(err error) bool {
	failure, ok := errors.AsType[*sqlite.Error](err)
	return ok && failure.Code() == sqlite3.SQLITE_CONSTRAINT_UNIQUE
}

// exclude has nothing to do, since a transaction locks the whole file.
func (*sqliteEngine) exclude(context.Context, *sql.Tx, string) error { return nil }

// scrub removes what secure_delete leaves: copies of rows in the unused middle of a page from which they once moved,
// and the old pages in the write-ahead log. The first needs the file to be rewritten, so a large one keeps them.
func (e *sqliteEngine) scrub(ctx context.Context) error {
	if err := e.pauseAnswers(ctx); err != nil {
		return err
	}
	defer e.resumeAnswers()
	var size int64
	const query = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
	if err := e.writing.QueryRowContext(ctx, query).Scan(&size); err != nil {
		return err
	}
	if size <= maxVacuumed {
		if _, err := e.writing.ExecContext(ctx, "VACUUM"); err != nil {
			return err
		}
	}
	_, err := e.writing.ExecContext(ctx, "PRAGMA wal_checkpoint(TRUNCATE)")
	return err
}

func (*sqliteEngine) members(parameter string) string {
	return "SELECT value FROM json_each(" + parameter + ")"
}
