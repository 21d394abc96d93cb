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

type sqliteEngine struct {
	*Store
	previous *sql.Stmt
	// inserts has a statement for each value of write.onConflict.
	inserts map[string]*sql.Stmt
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

// claim makes the file, for its owner's eyes alone, and keeps other servers from it: their caches would go stale.
func (s *Store) claim(path string) (string, error) {
	// A file that is there is not opened, since closing it would drop the locks that SQLite holds on it in this process.
	if file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		_ = file.Close()
	} else if !os.IsExist(err) {
		return "", err
	}
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return "", err
	}
	lock := flock.New(path + ".lock")
	if locked, err := lock.TryLock(); err != nil {
		return "", err
	} else if !locked {
		return "", errors.New("another server is using it; stop that one, or let both share PostgreSQL")
	}
	s.closers = append(s.closers, lock.Unlock)
	return path, nil
}

func (s *Store) connectSQLite(ctx context.Context, path string) (err error) {
	if path, err = s.claim(path); err != nil {
		return err
	}
	source := fmt.Sprintf("file:%s?_pragma=busy_timeout(%d)", url.PathEscape(path), Timeout.Milliseconds())
	const durable = "&_pragma=journal_mode(wal)&_pragma=synchronous(full)&_pragma=fullfsync(on)&_pragma=secure_delete(on)&_txlock=immediate"
	if s.writing, err = sql.Open("sqlite", source+durable); err != nil {
		return err
	}
	s.closers = append(s.closers, s.writing.Close)
	s.writing.SetMaxOpenConns(1)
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

	e := &sqliteEngine{Store: s, inserts: map[string]*sql.Stmt{}}
	for _, clause := range []string{"", skipTaken} {
		query := "INSERT INTO answers (" + insertedColumns + ", serial) VALUES (?, ?, ?, ?, ?, ?, ?, ?)" + clause
		if e.inserts[clause], err = s.writing.PrepareContext(ctx, query); err != nil {
			return err
		}
	}
	s.engine = e
	e.previous, err = s.writing.PrepareContext(ctx, "SELECT "+lastSerial)
	return err
}

// insert gives its statements no context: the driver would start a goroutine for each, and none waits once the
// transaction has begun.
func (e *sqliteEngine) insert(ctx context.Context, group []*write) error {
	return e.change(ctx, func(tx *sql.Tx) error {
		previous := tx.Stmt(e.previous)
		for _, w := range group {
			if err := previous.QueryRow(w.Stored[0].Student).Scan(&w.Previous); err != nil {
				return err
			}
			// The clock keeps an erased student's serials from being used again.
			first, insert := max(w.Previous+1, time.Now().UnixMicro()), tx.Stmt(e.inserts[w.onConflict()])
			for i := range w.Stored {
				w.Stored[i].Serial = first + int64(i)
				result, err := insert.Exec(append(w.Stored[i].columns(), w.Stored[i].Serial)...)
				if err != nil {
					return err
				}
				inserted, _ := result.RowsAffected()
				w.taken = inserted == 0
			}
		}
		return nil
	})
}

func (*sqliteEngine) isTaken(err error) bool {
	failure, ok := errors.AsType[*sqlite.Error](err)
	return ok && failure.Code() == sqlite3.SQLITE_CONSTRAINT_UNIQUE
}

// exclude has nothing to do, since a transaction locks the whole file.
func (*sqliteEngine) exclude(context.Context, *sql.Tx, string) error { return nil }

// scrub empties the write-ahead log, which still has the pages that secure_delete has overwritten.
func (e *sqliteEngine) scrub(ctx context.Context) error {
	_, err := e.writing.ExecContext(ctx, "PRAGMA wal_checkpoint(TRUNCATE)")
	return err
}

func (*sqliteEngine) members(parameter string) string {
	return "SELECT value FROM json_each(" + parameter + ")"
}
