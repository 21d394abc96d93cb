package format

import (
	"database/sql"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"mastery/data/internal/filetest"
)

const (
	ankiTables = `PRAGMA journal_mode = wal;
		CREATE TABLE revlog (id integer PRIMARY KEY, cid, usn, ease, ivl, lastIvl, factor, time, type);
		CREATE TABLE cards (id integer PRIMARY KEY, nid, did, odid);
		CREATE TABLE col (decks);
		INSERT INTO cards VALUES (5, 50, 2, 0), (6, 50, 3, 2);`
	// Card 6 is on loan to a filtered deck, and card 7 was deleted.
	ankiReviews = `INSERT INTO revlog VALUES (1700000000000, 5, 0, 1, 0, 0, 0, 900, 0), (1700000001000, 6, 0, 3, 0, 0, 0, 900, 3),
		(1700000002000, 6, 0, 3, 9, 1, 2500, 900, 3), (1700000003000, 5, 0, 0, 9, 1, 2500, 0, 5), (1700000004000, 7, 0, 2, 1, 1, 2500, 900, 1);`
	ankiOldDecks = `INSERT INTO col VALUES ('{"2": {"name": "French::Verbs, irregular"}, "3": {"name": "Cram"}}');`
	// The collation is Anki's own, so the schema is given it afterwards.
	ankiNewDecks = `INSERT INTO col VALUES ('');
		CREATE TABLE decks (id integer PRIMARY KEY, name text COLLATE nocase, kind blob);
		CREATE UNIQUE INDEX idx_decks_name ON decks (name);
		INSERT INTO decks VALUES (2, 'French' || char(31) || 'Verbs, irregular', ''), (3, 'Cram', '');
		PRAGMA writable_schema = on;
		UPDATE sqlite_schema SET sql = replace(sql, 'nocase', 'unicase');`
)

// database returns the bytes of an SQLite file.
func database(t *testing.T, statements string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "database")
	db, err := sql.Open("sqlite", path)
	filetest.Must(t, err)
	_, err = db.ExecContext(t.Context(), "PRAGMA synchronous = off;"+statements)
	filetest.Must(t, err)
	filetest.Must(t, db.Close())
	content, err := os.ReadFile(path)
	filetest.Must(t, err)
	return string(content)
}

func TestAnkiCollectionsAndPackages(t *testing.T) {
	old, latest := database(t, ankiTables+ankiReviews+ankiOldDecks), database(t, ankiTables+ankiReviews+ankiNewDecks)
	dummy := database(t, ankiTables+ankiOldDecks)
	encoder, err := zstd.NewWriter(nil)
	filetest.Must(t, err)
	packed := string(encoder.EncodeAll([]byte(latest), nil))
	for name, content := range map[string]string{
		"old schema": old, "new schema": latest,
		"oldest package": filetest.Zipped("collection.anki2", old, "media", "{}", "0", "\x89PNG"),
		"older package":  filetest.Zipped("collection.anki2", dummy, "collection.anki21", old, "media", "{}"),
		"package": filetest.Zipped("meta", "\x08\x03", "collection.anki21b", packed, "collection.anki2", dummy,
			"media", ""),
	} {
		t.Run(name, func(t *testing.T) {
			path, spools := filetest.Saved(t, content, nil), t.TempDir()
			t.Setenv("TMPDIR", spools)
			log := mustReadPath(t, path, Options{Discrete: []string{"note_id"}})
			wantRows(t, log, []string{"1 5 0 [French::Verbs, irregular] @1700000000 note_id=50",
				"1 6 1 [French::Verbs, irregular] @1700000002 note_id=50", "1 7 1 [] @1700000004 note_id="})
			beside, _ := os.ReadDir(filepath.Dir(path))
			if left, _ := os.ReadDir(spools); len(left) > 0 || len(beside) > 1 {
				t.Errorf("reading left %v and %v", left, beside)
			}
		})
	}
	for message, c := range map[string]struct {
		content string
		beside  filetest.Files
	}{
		"with scheduling information": {content: filetest.Zipped("collection.anki2", dummy)},
		"close the program":           {old, filetest.Files{"log.csv-wal": "changes"}},
		"damaged or cut short":        {content: old[:len(old)/2]},
		"only Anki's are read":        {content: database(t, "CREATE TABLE t (a); CREATE VIEW revlog AS SELECT * FROM t")},
	} {
		_, err := Read(filetest.Saved(t, c.content, c.beside), Options{})
		filetest.WantError(t, err, "log.csv", message)
	}
}

func TestAnkiDataSet(t *testing.T) {
	type review struct {
		Card   int64 `parquet:"card_id"`
		Day    int64 `parquet:"day_offset"`
		Rating int64 `parquet:"rating"`
	}
	type card struct {
		Card int64 `parquet:"card_id"`
		Note int64 `parquet:"note_id"`
		Deck int64 `parquet:"deck_id"`
	}
	reviews := parquetOf(t, review{0, 0, 1}, review{0, 1, 4})
	folder := filetest.Files{
		"revlogs/user_id=1/data.parquet": reviews, "cards/user_id=1/data.parquet": parquetOf(t, card{0, 0, 3}),
		"revlogs/user_id=2/data.parquet": reviews, "cards/user_id=2/data.parquet": parquetOf(t, card{0, 0, 4}),
		"revlogs/user_id=3/data.parquet": reviews,
		"one/revlogs.parquet":            reviews, "one/cards.parquet": parquetOf(t, card{0, 0, 3}),
		"bare/revlogs.parquet": reviews,
	}.Save(t)
	first := []string{"1 0 0 [3] @0", "1 0 1 [3] @86400"}
	for path, want := range map[string][]string{
		"revlogs": append(first, "2 2:0 0 [2:4] @0", "2 2:0 1 [2:4] @86400", "3 3:0 0 [] @0", "3 3:0 1 [] @86400"),
		"one":     first, "one/revlogs.parquet": first, "bare": {"1 0 0 @0", "1 0 1 @86400"},
	} {
		log := mustReadPath(t, filepath.Join(folder, path), Options{})
		wantRows(t, log, want)
		if warned := strings.Contains(strings.Join(log.Warnings, ""), "no decks"); warned == strings.HasPrefix(path, "one") {
			t.Errorf("%s has the warnings %q", path, log.Warnings)
		}
	}
}

func TestAnkiDaysAreTheCollectionsUnlessTheUserNamesOthers(t *testing.T) {
	const (
		config = `CREATE TABLE config (KEY text PRIMARY KEY, val blob);
			INSERT INTO config VALUES ('schedVer', CAST('2' AS blob)), ('localOffset', CAST('480' AS blob));`
		old = `ALTER TABLE col ADD conf; ALTER TABLE col ADD crt; UPDATE col SET crt = 1600052400, conf = `
	)
	for _, c := range []struct {
		settings string
		options  Options
		want     string
	}{
		{config, Options{}, "04:00 at UTC-08:00"},
		{config + `INSERT INTO config VALUES ('rollover', '0');`, Options{}, "00:00 at UTC-08:00"},
		{config, Options{DayStarts: "0"}, "00:00 at UTC-08:00"},
		{config, Options{TimeZone: "Asia/Kolkata"}, "04:00 at UTC+05:30"},
		{old + `'{"schedVer": 2, "rollover": 6, "localOffset": -60}';`, Options{}, "06:00 at UTC+01:00"},
		{old + `'{}';`, Options{}, "03:00 at UTC+00:00"}, // the first scheduler, and a collection made at 03:00 UTC
	} {
		log := mustRead(t, database(t, ankiTables+ankiReviews+ankiOldDecks+c.settings), c.options)
		if got := log.Hints.Days.Describe(log.Time[0]); got != c.want || log.Warnings != nil {
			t.Errorf("%s with %+v gives %s and %q, want %s", c.settings, c.options, got, log.Warnings, c.want)
		}
	}
	wantRefusal(t, "cid,id,ease\n1,1,3\n", Options{DayStarts: "24"}, "--day-starts")
}

func TestAnkiCardsStartAgainOrRetire(t *testing.T) {
	const reset, dueDateSet, step, review = "0, 0, 4", "0, 2500, 4", "3, 0, 0", "3, 2500, 1"
	statements := ankiTables + ankiOldDecks + `ALTER TABLE cards ADD queue; DELETE FROM cards;
		INSERT INTO cards (id, did, queue) VALUES (1, 2, 2), (2, 2, 0), (3, 2, 2), (4, 2, -1), (5, 2, -2);`
	for card, entries := range [][]string{
		1: {step, review, reset, step, step, review},
		2: {step, review, reset},
		3: {step, reset, review},
		4: {step, dueDateSet, review},
		5: {step, review, step}, // older versions of Anki logged no reset
		6: {step},
	} {
		for i, entry := range entries {
			statements += fmt.Sprintf("INSERT INTO revlog (id, cid, ease, factor, type) VALUES (17000000%d%d000, %d, %s);",
				card, i, card, entry)
		}
	}
	log := mustRead(t, database(t, statements), Options{SkillColumn: "none"})
	wantRows(t, log, []string{
		"1 1 1 @1700000013", "1 1 1 @1700000014", "1 1 1 @1700000015", "1 3 1 @1700000032",
		"1 4 1 @1700000040", "1 4 1 @1700000042", "1 5 1 @1700000052", "1 6 1 @1700000060",
	})
	if hints := log.Hints; !maps.Equal(hints.Inactive, map[string]bool{"4": true, "6": true}) ||
		!maps.Equal(hints.Unlearned, map[string]bool{"2": true, "3": true}) {
		t.Errorf("%v are inactive, and %v have no learning step", hints.Inactive, hints.Unlearned)
	}
	// A table need not be in order, and its learners may share ids.
	table := "user,id,cid,ease,factor,type\na,3000,1,3,0,0\na,2000,1,0,0,4\na,1000,1,3,0,0\nb,1000,1,3,0,0\n"
	wantRows(t, mustRead(t, table, Options{}), []string{"a 1 1 @3000", "b 1 1 @1000"})
}
