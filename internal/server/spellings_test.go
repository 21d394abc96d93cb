package server

import (
	"database/sql"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"mastery/data"
	"mastery/data/schema"
	"mastery/internal/base/near"
	"mastery/internal/store"
)

// The run and the database there are of a release in which each spelling was an id.
const spellings = "../migrate/testdata/spellings/"

func (r *running) answersOf(student string) int {
	return len(decode[answerList](r.expect(200, "", route("GET", student, "/answers"), nil)).Answers)
}

func TestADatabaseOfSpellingsStillMatches(t *testing.T) {
	path := newSQLite(t)
	must(0, os.WriteFile(path, must(os.ReadFile(spellings+"database.db")), 0o600))
	s := start(t, path, Config{Run: spellings + "mastery"})
	released := decode[map[string][]float32](string(must(os.ReadFile(spellings + "database.predictions.json"))))
	for student, was := range map[string]string{
		"Ann@example.org": "Ann@example.org", "ann@example.org": "ann@example.org",
		"Bob@Example.org": "Bob@Example.org", "BOB@example.org": "Bob@Example.org",
		"Zoe\u0308": "Zoe\u0308", "Zoë": "Zoe\u0308", "pupil15@example.org": "Pupil15@example.org",
	} {
		// That release asked a question with no time at the last answer.
		answers, moment := decode[answerList](s.expect(200, "", route("GET", student, "/answers"), nil)).Answers, ""
		if len(answers) > 0 {
			moment = fmt.Sprintf(`,"time":%q`, *answers[len(answers)-1].Time)
		}
		questions := fmt.Sprintf(`{"questions":[{"item":"Q4"%[1]s},{"item":"Café"%[1]s},{"item":"Listé"%[1]s}]}`, moment)
		got := decode[predictions](s.expect(200, "", route("POST", student, "/predictions"), questions)).P
		if !slices.EqualFunc(got, released[was], func(a, b float32) bool { return near.Equal(a, b, 1e-5) }) {
			t.Errorf("%q has %v, and had %v", student, got, released[was])
		}
	}
	s.expect(200, "\nBob@Example.org,", "GET /v1/answers", nil)
	s.expect(200, `"Bob@Example.org"`, "GET /v1/class", nil)
	s.expect(200, "", "PUT /v1/items/Listé", `{"skills":["Ratio"]}`)
	if items := s.expect(200, "Liste\u0301", "GET /v1/items", nil); strings.Contains(items, "Listé") {
		t.Errorf("an item is listed twice: %s", items)
	}

	s.expect(200, `"erased":12`, route("DELETE", "Ann@example.org", ""), nil)
	s.expect(200, `"erased":12`, route("DELETE", "bob@example.org", ""), nil)
	if left := []int{s.answersOf("Ann@example.org"), s.answersOf("ann@example.org"), s.answersOf("Bob@Example.org")}; !slices.Equal(left, []int{0, 12, 0}) {
		t.Errorf("the answers left are %v", left)
	}
}

func TestEverySpellingOfAStudentIsOne(t *testing.T) {
	onBoth(t, Config{Run: spellings + "mastery"}, func(t *testing.T, a, b *running) {
		earlier := time.Now().Add(-time.Hour).UTC().Format(time.RFC3339)
		body := func(id, item, skill string) string {
			return fmt.Sprintf(`{"answers":[{"id":%q,"item":%q,"skills":[%q],"correct":true,"time":%q}]}`, id, item, skill, earlier)
		}
		a.expect(200, `"stored":1`, route("POST", "Eve@X.org", "/answers"), body("1", "Café", "Area"))
		b.expect(200, `"repeated":1`, route("POST", "eve@x.org", "/answers"), body("1", "Cafe\u0301", "area"))
		b.expect(200, `"stored":1`, route("POST", "EVE@x.org", "/answers"), body("2", "Q4", "Area"))
		a.expect(200, `"stored":1`, route("POST", "aB", "/answers"), body("1", "Q4", "Area"))
		if got := []int{a.answersOf("eve@X.ORG"), a.answersOf("Ab")}; !slices.Equal(got, []int{2, 0}) {
			t.Errorf("they have %v answers", got)
		}
		if export := a.expect(200, "", "GET /v1/answers", nil); strings.Count(export, "\nEve@X.org,") != 2 {
			t.Errorf("the export is\n%s", export)
		}
		a.expect(200, `"erased":2`, route("DELETE", "eVe@x.org", ""), nil)
		b.expect(409, "erased", route("POST", "Eve@X.org", "/answers"), body("1", "Café", "Area"))
	})
}

func TestAnImportKeepsApartWhatItsRunDoes(t *testing.T) {
	for name, database := range map[string]func(*testing.T) string{"SQLite": newSQLite, "PostgreSQL": newPostgres} {
		t.Run(name, func(t *testing.T) {
			into := must(store.Open(t.Context(), database(t), ""))
			defer into.Close()
			apart := data.Options{IsStored: func(schema.IDKind, string) bool { return true }}
			imported := &Import{Log: readLog(t, "user,item,correct\nAnn@x.org,1,1\nann@x.org,1,0\nBob@x.org,1,1\n", apart)}
			for _, want := range []store.Imported{{Stored: 3}, {Repeated: 3}} {
				if got := must(imported.Into(t.Context(), into)); got != want {
					t.Errorf("got %+v, want %+v", got, want)
				}
			}
			if into.StudentID("Ann@x.org") == into.StudentID("ann@x.org") || into.StudentID("Bob@x.org") != into.StudentID("BOB@x.org") {
				t.Error("the wrong students are apart")
			}
		})
	}
}

func TestPostgresOfSchema1KeepsItsSpellings(t *testing.T) {
	database := newPostgres(t)
	old := must(sql.Open("pgx", database))
	defer old.Close()
	must(old.Exec(string(must(os.ReadFile("../store/migrations/postgres/001_answers.sql"))) + `
		CREATE TABLE mastery_schema (id serial, version_id bigint, is_applied boolean, tstamp timestamp DEFAULT now());
		INSERT INTO mastery_schema (version_id, is_applied) VALUES (0, true), (1, true);
		INSERT INTO answers (student, item, correct, time, stamped, details) VALUES
			('Ann@x.org', 'Q4', true, 1.7e15, false, NULL), ('ann@x.org', 'Q4', true, 1.7e15, false, NULL),
			('Bob@x.org', 'Q4', true, 1.7e15, false, NULL), ('Bob@x.org', 'Q5', true, 1.7e15, false, '{"duration":7}')`))
	s := start(t, database, Config{Run: spellings + "mastery"})
	if got := []int{s.answersOf("Ann@x.org"), s.answersOf("ann@x.org"), s.answersOf("BOB@x.org")}; !slices.Equal(got, []int{1, 1, 2}) {
		t.Errorf("they have %v answers", got)
	}
	s.expect(200, `"duration":7`, route("GET", "bob@x.org", "/answers"), nil)
	s.expect(200, "\nBob@x.org,Q5,", "GET /v1/answers", nil)
}
