package export_test

import (
	"encoding/csv"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"mastery/data"
	"mastery/internal/base/peertest"
	"mastery/internal/base/spreadsheet"
	"mastery/internal/features"
	"mastery/internal/model"
	"mastery/internal/training"
)

// readTable returns each column's numbers by id, as the cells have it.
func readTable(t *testing.T, path ...string) map[string]map[string]float64 {
	t.Helper()
	records := must(csv.NewReader(strings.NewReader(string(must(os.ReadFile(filepath.Join(path...)))))).ReadAll())
	columns := map[string]map[string]float64{}
	for i, column := range records[0][1:] {
		columns[column] = map[string]float64{}
		for _, record := range records[1:] {
			columns[column][record[0]] = must(strconv.ParseFloat(record[i+1], 64))
		}
	}
	return columns
}

func TestEveryModelsTablesAndWeightsOpenInPython(t *testing.T) {
	variants := defaultVariants()
	for _, name := range []string{model.Default, "mirt", "genma", "bkt"} {
		variants = append(variants, variant{name: name + "-no-skills", model: name, course: course{without: "skill"}},
			variant{name: name + "-qmatrix", model: name, course: course{qmatrix: true}})
	}
	var runs []string
	for _, v := range variants {
		m, run := v.train(t)
		write(t, m, "npz", run)
		notes := strings.Join(write(t, m, "csv", run).Notes, "\n")
		if empty := len(readTable(t, run, "students.csv")) == 0; empty == m.Encoder.Has(features.User) ||
			empty != strings.Contains(notes, "no parameters for students") {
			t.Errorf("%s: the students' table is empty: %t; the notes are %q", v.name, empty, notes)
		}
		runs = append(runs, run)
	}
	peertest.Python(t, `
import csv, re, sys, numpy, safetensors.numpy
for run in sys.argv[1:]:
    archive = numpy.load(run + "/model.npz", allow_pickle=False)
    for noun, key in ("item", "item"), ("skill", "skill"), ("student", "user"):
        header, *rows = csv.reader(open(f"{run}/{noun}s.csv", encoding="utf-8"))
        ids, values = archive[noun + "_ids"].tolist(), archive[noun + "_values"]
        assert header == [key, *archive[noun + "_columns"]] and len(set(header)) == len(header), (run, header)
        assert [re.sub("^'(?='* *[-=+@])", "", row[0]) for row in rows] == ids, run
        assert values.shape == (len(rows), len(header) - 1) and numpy.isfinite(values).all(), run
        assert numpy.array([row[1:] for row in rows], "f").tolist() == values.tolist(), run
        assert not any(row[0][0] in "=-" and row[0] != "-2" for row in rows), run
    assert {"=1+1", "-2", 'é, "漢" 😀', "007"} < set(archive["item_ids"]), run
    weights = safetensors.numpy.load_file(run + "/model.safetensors")
    assert weights.pop("encoder.json").tobytes().startswith(b"{") and weights, run
    assert {"weights." + name for name in weights} == {name for name in archive if name.startswith("weights.")}, run
    for name, tensor in weights.items():
        numpy.testing.assert_array_equal(archive["weights." + name], tensor, strict=True)
    if "features" in weights and "weight" in archive["item_columns"]:
        own = archive["feature_fields"] == "item"
        assert archive["feature_names"][own].tolist() == archive["item_ids"].tolist(), run
        assert weights["features"][own, -1].tolist() == archive["item_values"][:, -1].tolist(), run
`, runs...)
}

func TestFiguresStandUnderTheirOwnIDs(t *testing.T) {
	for _, c := range [][2]string{{"irt", "weight"}, {"irt", "p_new_student"}, {"online-irt", "easiness"}, {model.Default, "easiness"}} {
		m, run := variant{model: c[0]}.train(t)
		write(t, m, "csv", run)
		column := readTable(t, run, "items.csv")[c[1]]
		var difficulties, figures []float64
		for item := range trainedItems {
			difficulties, figures = append(difficulties, float64(item)), append(figures, column[spreadsheet.Mark(name("i", item))])
		}
		if r := stat.Correlation(difficulties, figures, nil); !(r < -0.8) {
			t.Errorf("%v has a correlation of %.2f with the items' true difficulty", c, r)
		}
	}
}

func TestIRTIsTheFormulaOnItsTables(t *testing.T) {
	m, run := variant{model: "irt"}.train(t)
	write(t, m, "csv", run)
	items := readTable(t, run, "items.csv")
	var intercepts []float64
	for id, p := range items["p_new_student"] {
		intercepts = append(intercepts, math.Log(p/(1-p))-items["weight"][id])
	}
	if len(intercepts) != trainedItems || slices.Max(intercepts)-slices.Min(intercepts) > 1e-4 {
		t.Errorf("a new student's logit should be an item's weight plus one intercept, and they differ by %v", intercepts)
	}
}

func TestACourseWithNoAnswersListsItsItems(t *testing.T) {
	items := must(data.ReadItemTable(writeCSV(t, [][]string{
		{"item", "skill", "difficulty"}, {"a", "sums", "easy"}, {"b", "sums", "medium"}, {"c", "area", "hard"},
	})))
	m, out := must(training.Fit(t.Context(), training.Logs{ItemTable: items}, training.Options{})).Model, t.TempDir()
	write(t, m, "csv", out)
	p := readTable(t, out, "items.csv")["p_new_student"]
	if len(p) != 3 || p["a"] <= p["b"] || p["b"] <= p["c"] {
		t.Errorf("the items' chances are %v, want them to fall from a to c", p)
	}
	if skills := readTable(t, out, "skills.csv")["p_new_student"]; len(skills) != 2 {
		t.Errorf("the skills' chances are %v, want two", skills)
	}
}
