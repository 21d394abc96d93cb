package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"mastery/internal/base/peertest"
	"mastery/internal/store/postgrestest"
)

func TestCommandsReadADatabaseAndKeepNoPassword(t *testing.T) {
	peertest.Program(t, "initdb")
	cluster := checked(postgrestest.New("fsync=off"))
	t.Cleanup(func() { _ = cluster.Remove() })
	open := checked(cluster.NewDatabase())
	server := checked(pgconn.Connect(t.Context(), open))
	change := func(statement string) { checked(server.Exec(t.Context(), statement).ReadAll()) }
	change(`CREATE TABLE answers AS SELECT i % 40 AS student, i % 13 AS item, i % 13 % 3 AS skill,
		md5(i::text) < '9' AS correct, timestamptz '2024-03-01' + i * interval '1 hour' AS answered_at
		FROM generate_series(1, 900) AS i`)
	const password = "sesame"
	url := strings.Replace(open, "mastery@", "mastery:"+password+"@", 1)
	folder := t.TempDir()
	t.Chdir(folder)
	t.Setenv("PGPASSWORD", "")
	sweep := filepath.Join(t.TempDir(), "grid.toml")
	checked(0, os.WriteFile(sweep, []byte("[[log]]\ndata = '"+url+"'\nquery = 'TABLE answers'\n[[grid]]\nmodel = 'irt'\n"), 0o600))

	var printed strings.Builder
	call := func(code int, line, want string) {
		t.Helper()
		args := strings.Fields(line)
		for i, arg := range args {
			args[i] = strings.NewReplacer("URL", url, "OPEN", open, "~", " ").Replace(arg)
		}
		from := printed.Len()
		got := run(args, &printed, &printed)
		if said := printed.String()[from:]; got != code || !strings.Contains(said, want) || strings.Contains(said, password) {
			t.Errorf("mastery %s exits with %d, want %d and %q: %s", line, got, code, want, said)
		}
	}
	const train = "train --model irt --out run --data URL --query "
	call(0, train+"TABLE~answers", "900 answers")
	call(0, train+"SELECT~*~FROM~answers --resume", "finished already")
	call(0, "summary OPEN&password="+password+" URL --query TABLE~answers --json", "postgres://mastery@/postgres")
	for _, command := range []string{
		"predict run --data URL", "eval run --data URL --trust-log", "recommend run --history URL", "trace run --data URL",
		"report run --log URL --out log.html", "report run --data URL --out data.html",
		"report URL --query TABLE~answers --out alone.html", "irt --data URL --query TABLE~answers",
		"split --data URL --query TABLE~answers --out parts", "encode --skills --data URL --query TABLE~answers --out matrix",
	} {
		call(0, command, "")
	}
	if strings.Contains(printed.String(), "not at hand") {
		t.Error("the report did not know the run's own rows")
	}
	call(0, "report run --out unasked.html", "give it with --log")
	call(0, "sweep "+sweep+" --slurm --dry-run --out swept", "--query=TABLE answers")
	if os.Getenv("PGPASSWORD") != password {
		t.Error("the runs of the sweep would have no password")
	}

	change("UPDATE answers SET correct = NOT correct WHERE student = 3")
	call(1, train+"TABLE~answers --resume", "the data of --data differs")
	call(1, train+"TABLE~missing --overwrite", `"missing" does not exist`)
	call(1, "summary URL&dbname=missing --query TABLE~answers", "cannot be reached")
	call(2, "train URL", "belongs to no flag")
	for _, odd := range []string{"a@" + password, "1/" + password, "a~" + password, "a#" + password} {
		call(2, "irt "+strings.Replace(url, password, odd, 1), "the form is")
	}
	call(1, "summary "+strings.Replace(url, password, "a@"+password, 1)+" --query TABLE~answers", "percent-encoded")

	checked(0, filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.Contains(path+string(checked(os.ReadFile(path))), password) {
			t.Errorf("%s has the password", path)
		}
		return err
	}))
}
