package data_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mastery/data"
	"mastery/data/internal/filetest"
	"mastery/internal/base/spreadsheet"
)

// oddIDs draws distinct ids that are rich in marks and in the signs that start a formula.
func oddIDs(characters string) []string {
	generator := rand.New(rand.NewPCG(1, 2))
	ids := []string{"+H9QWAV4", "'s", "=1+1", "'=1+1", "''=1+1", "-1", "'-1"}
	for i := range 300 {
		id := ""
		for range 1 + generator.IntN(4) {
			id += string(characters[generator.IntN(len(characters))])
		}
		ids = append(ids, fmt.Sprint(id, "x", i))
	}
	return ids
}

func writeMarked(t *testing.T, header string, rows [][]string) string {
	var text strings.Builder
	_, err := spreadsheet.Table{Columns: spreadsheet.Texts(strings.Fields(header)...), Rows: slices.Values(rows)}.WriteCSV(&text)
	filetest.Must(t, err)
	path := filepath.Join(t.TempDir(), "marked.csv")
	filetest.Must(t, os.WriteFile(path, []byte(text.String()), 0o600))
	return path
}

// The log is long enough to be read in blocks too, which go another way where they have quotes.
func TestMarkedIDsAreReadBack(t *testing.T) {
	for _, characters := range []string{"''=+-@1", `''=+-@1",`} {
		ids := oddIDs(characters)
		var rows [][]string
		for row := range 30_000 {
			rows = append(rows, []string{ids[row%len(ids)], ids[row/7%len(ids)], ids[row/11%len(ids)], fmt.Sprint(row % 2)})
		}
		log, err := data.Read(writeMarked(t, "user item skill correct", rows), data.Options{SkillSeparator: data.None})
		filetest.Must(t, err)
		for row, want := range rows {
			got := append([]string{log.User.At(row), log.Item.At(row)}, log.Skills.Names(log.Skills.At(row))...)
			if !slices.Equal(got, want[:3]) {
				t.Fatalf("row %d is read as %q, want %q", row, got, want)
			}
		}
	}
}

func TestTheFilesOfACourseAreUnmarked(t *testing.T) {
	ids := oddIDs("''=+-@1")
	var singles, pairs [][]string
	for i, id := range ids {
		singles, pairs = append(singles, []string{id}), append(pairs, []string{id, ids[(i+1)%len(ids)]})
	}
	list, err := data.ReadItems(writeMarked(t, "item", singles), data.Options{}, func(string) bool { return false })
	filetest.Must(t, err)
	table, err := data.ReadItemTable(writeMarked(t, "item skills", pairs))
	filetest.Must(t, err)
	q, err := data.ReadQMatrix(writeMarked(t, "item skills", pairs))
	filetest.Must(t, err)
	requires, err := data.ReadPrerequisites(writeMarked(t, "skill requires", pairs), nil)
	filetest.Must(t, err)
	for i, pair := range pairs {
		item := table.Items[max(slices.IndexFunc(table.Items, func(item data.Item) bool { return item.ID == pair[0] }), 0)]
		row := max(slices.Index(q.Items.Names(), pair[0]), 0)
		for name, got := range map[string][]string{
			"list":          {list[i], pair[1]},
			"item table":    append([]string{item.ID}, item.Skills...),
			"q-matrix":      append([]string{q.Items.Names()[row]}, q.Skills.Names(q.Skills.At(row))...),
			"prerequisites": append([]string{pair[0]}, requires[pair[0]]...),
		} {
			if !slices.Equal(got, pair) {
				t.Fatalf("the %s has %q, want %q", name, got, pair)
			}
		}
	}
}

func TestAnotherProgramsApostrophesStay(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log.csv")
	filetest.Must(t, os.WriteFile(path, []byte("user,item,correct\n't Hooft,'s,1\n'007,s,0\n007,''s,1\n"), 0o600))
	log, err := data.Read(path, data.Options{})
	filetest.Must(t, err)
	got := slices.Concat(log.User.IDs.Names(), log.Item.IDs.Names())
	if want := []string{"007", "'007", "'t Hooft", "s", "'s", "''s"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
