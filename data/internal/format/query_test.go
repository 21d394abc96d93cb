package format

import (
	"context"
	"database/sql"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"mastery/data/internal/filetest"
	"mastery/internal/base/peertest"
	"mastery/internal/store/postgrestest"
)

// newPostgres returns the URL of an empty database, and a connection to it.
func newPostgres(t testing.TB) (string, *pgconn.PgConn) {
	peertest.Program(t, "initdb")
	cluster, err := postgrestest.New("fsync=off", "DateStyle=German", "TimeZone=Asia/Kolkata")
	filetest.Must(t, err)
	t.Cleanup(func() { _ = cluster.Remove() })
	url, err := cluster.NewDatabase()
	filetest.Must(t, err)
	server, err := pgconn.Connect(t.Context(), url)
	filetest.Must(t, err)
	t.Cleanup(func() { _ = server.Close(context.Background()) })
	return url, server
}

// newSQLite returns the path of a database that a program has open.
func newSQLite(t testing.TB, statements string) (string, *sql.DB) {
	path := filepath.Join(t.TempDir(), "a #1?.db")
	db, err := sql.Open("sqlite", "file:"+strings.NewReplacer("#", "%23", "?", "%3f").Replace(path))
	filetest.Must(t, err)
	t.Cleanup(func() { _ = db.Close() })
	_, err = db.Exec(statements)
	filetest.Must(t, err)
	return path, db
}

const (
	answersTable = `CREATE TABLE answers (student text, item bigint, correct boolean, answered_at timestamp);
		INSERT INTO answers VALUES ('Lee; "Ann",
7c', 9007199254740993, true, '1970-01-01 02:00:01.5'), ('bö', 2, false, '1970-01-01 02:01:00'), ('bö', 3, NULL, '1970-01-01 02:02:00');`
	manyRows = `WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 300000)
		SELECT i % 50 AS student, i % 7 AS item, `
)

// checkQueries checks what both kinds of database do with answersTable.
func checkQueries(t *testing.T, path, failsLate string) {
	for query, want := range map[string]string{
		"":                                      "--query",
		"SELECT * FROM missing":                 "missing",
		"DELETE FROM answers":                   "--query failed",
		"DELETE FROM answers RETURNING *":       "--query failed",
		"SELECT 1; COMMIT; DELETE FROM answers": "--query failed",
		"SELECT * FROM answers WHERE item = 0":  "empty",
		manyRows + failsLate + " FROM n":        "--query failed",
		manyRows + "'so-so' AS correct FROM n":  "line 2",
	} {
		_, err := Read(path, Options{Query: query})
		filetest.WantError(t, err, want)
	}
	for _, end := range []string{"", ";\n", " -- all", "; -- all\n"} {
		log := mustReadPath(t, path, Options{Query: "SELECT * FROM answers" + end, TimeZone: "+02:00"})
		wantRows(t, log, []string{"Lee; \"Ann\",\n7c 9007199254740993 1 @1.5", "bö 2 0 @60", "bö 3 ? @120"})
	}
	log := mustReadPath(t, path, Options{Query: manyRows + "i % 2 AS correct FROM n"})
	if log.Len() != 300000 || !strings.Contains(fmt.Sprint(log.Warnings), "add ORDER BY") {
		t.Errorf("%d rows in no order have the warnings %q", log.Len(), log.Warnings)
	}
}

func TestAQueryOfPostgreSQL(t *testing.T) {
	url, server := newPostgres(t)
	filetest.Must(t, server.Exec(t.Context(), answersTable).Close())
	checkQueries(t, url, "(300000 - i) / (300000 - i) AS correct")

	log := mustReadPath(t, url, Options{DurationColumn: "took", Query: `SELECT 1 AS "user", 2 AS item, 1.0 AS correct,
		ARRAY['a b', 'c'] AS skills, timestamptz '1970-01-01 00:01Z' AS created_at, interval '1 day 2.5 s' AS took`})
	wantRows(t, log, []string{"1 2 1 [c|a b] @60"})
	if took := log.Facts.Duration.Values; !slices.Equal(took, []float32{86402.5}) {
		t.Errorf("the durations are %v", took)
	}
}

func TestAQueryOfSQLite(t *testing.T) {
	for _, mode := range []string{"delete", "wal"} {
		path, db := newSQLite(t, "PRAGMA journal_mode = "+mode+"; "+answersTable)
		checkQueries(t, path, "abs(i - 300000 - 9223372036854775807 * (i = 300000) - (i = 300000)) > 9 AS correct")
		filetest.Must(t, db.Close())

		content, err := os.ReadFile(path)
		filetest.Must(t, err)
		options := Options{Query: "SELECT x'0aff' AS user, item, correct, 1710000000.25 AS timestamp FROM answers WHERE item = 2"}
		wantRows(t, mustRead(t, filetest.Gzipped(string(content)), options), []string{"0aff 2 0 @1710000000.25"})
		wantRows(t, mustReadPath(t, path, options), []string{"0aff 2 0 @1710000000.25"})
		if files, _ := os.ReadDir(filepath.Dir(path)); len(files) != 1 {
			t.Errorf("reading has left %v", files)
		}
	}
}

// BenchmarkReadQuery reads the rows of BenchmarkReadCSV from each kind of database.
func BenchmarkReadQuery(b *testing.B) {
	const rows = 1_000_000
	text, err := os.ReadFile(sampleFile(b, rows))
	filetest.Must(b, err)
	const create = `CREATE TABLE answers (user_id bigint, item_id bigint, skill text, correct int, timestamp bigint,
		device text, mode text, session_minutes real)`
	url, server := newPostgres(b)
	filetest.Must(b, server.Exec(b.Context(), create).Close())
	_, err = server.CopyFrom(b.Context(), strings.NewReader(string(text)), "COPY answers FROM STDIN (FORMAT csv, HEADER)")
	filetest.Must(b, err)
	filetest.Must(b, server.Exec(b.Context(), "VACUUM answers").Close())

	path, db := newSQLite(b, create)
	for lines := range slices.Chunk(strings.Fields(string(text))[1:], 10_000) {
		values := strings.NewReplacer(",", "','", "\n", "'),('").Replace(strings.Join(lines, "\n"))
		_, err = db.Exec("INSERT INTO answers VALUES ('" + values + "')")
		filetest.Must(b, err)
	}
	b.Run("the server alone", func(b *testing.B) { // which bounds any reader
		for b.Loop() {
			_, err := server.CopyTo(b.Context(), io.Discard, "COPY answers TO STDOUT (FORMAT csv)")
			filetest.Must(b, err)
		}
		b.ReportMetric(rows*float64(b.N)/b.Elapsed().Seconds(), "rows/s")
	})
	options := sampleSides
	options.Query = "SELECT * FROM answers"
	for name, source := range map[string]string{"postgres": url, "sqlite": path} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				mustReadPath(b, source, options)
			}
			b.ReportMetric(rows*float64(b.N)/b.Elapsed().Seconds(), "rows/s")
		})
	}
}
