package features_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"mastery/data"
	"mastery/internal/base/peertest"
	"mastery/internal/features"
	"mastery/internal/features/fitting"
	"mastery/internal/features/measure"
	"mastery/internal/features/timeline"
)

// The exported Python has never seen this kind, its measures or the changed summary.
func TestAMeasureWrittenOnlyInGoIsComputedByTheExportedPython(t *testing.T) {
	const novel features.Kind = "novel"
	features.AddKind(t, novel, []*measure.Set{
		measure.NewSet(measure.MeanOverSkills, "", []measure.Measure{
			{Name: "rate", Formula: "6 * (wins + 1) / (attempts + 2)", Knots: 7},
			{Name: "rust", Formula: "where(max(streak, 0), log_seconds_since / 9, fast - slow)", Timed: true},
		}),
		measure.NewSet(measure.LeastOverSkills, "", []measure.Measure{{Name: "least_practice", Formula: "log1p(attempts) + item_effect"}}),
	})
	original := measure.Summaries
	measure.Summaries[0].Formula = "0.9 * sum + correct - p"
	measure.SummaryProgram = measure.CompileSummaries()
	t.Cleanup(func() {
		measure.Summaries = original
		measure.SummaryProgram = measure.CompileSummaries()
	})

	log := data.Sample(400, 1)
	view := timeline.Whole(log, 0)
	e := mustFit(t, features.Config{Set: "surprise"}, view)
	e.Fields, e.Discrete, e.Continuous = []features.Field{{Kind: novel}, {Kind: features.Surprises}}, nil, nil
	e.LayOut()
	encoded := e.Bind(log).Encode(view)
	var rows [][]any
	for i, row := range encoded.Rows {
		rows = append(rows, []any{
			log.User.At(int(row)), log.Item.At(int(row)), log.Skills.Names(log.Skills.At(int(row))), log.Time[row],
			log.Outcome[row], encoded.Inputs[0].Row(i),
		})
	}
	directory := t.TempDir()
	for name, content := range map[string]any{"recipe": e.Recipe(), "vocabularies": e.Vocabularies(), "rows": rows} {
		text, _ := json.Marshal(content)
		if err := os.WriteFile(filepath.Join(directory, name+".json"), text, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	modules, _ := filepath.Abs("../inspect/export/python")
	peertest.Python(t, `
import json, pathlib, sys
sys.dont_write_bytecode = True
sys.path.insert(0, sys.argv[1])
from encoder import Encoder, Question, Student
directory = pathlib.Path(sys.argv[2])
encoder, students, seen = Encoder(directory), {}, set()
for user, item, skills, time, correct, entries in json.loads((directory / "rows.json").read_text()):
    student, question = students.setdefault(user, Student(user, [])), Question(item, skills, time)
    got, want = dict(encoder.encode(student, question)), {entry["ID"]: entry["Value"] for entry in entries}
    assert all(abs(got.get(i, 0) - want.get(i, 0)) < 1e-4 for i in got | want), (got, want)
    encoder.observe(student, [(question, correct == 1)])
    seen |= got.keys()
assert seen >= set(range(1, 9)), seen
`, modules, directory)
}

func TestEveryKindFitsInTheRoomReservedForIt(t *testing.T) {
	log := data.Sample(2000, 1)
	view := timeline.Whole(log, 0)
	for _, set := range append(fitting.Sets(), "uiswfa") {
		rows := mustFit(t, features.Config{Set: set, Recurrent: true, Clusters: true}, view).Bind(log)
		var reserved features.Encoded
		features.Reserve(rows, &reserved, view)
		for i, input := range rows.Encode(view).Inputs {
			if room := cap(reserved.Inputs[i].Entries); len(input.Entries) > room {
				t.Errorf("input %d of %s has %d entries, and room for %d", i, set, len(input.Entries), room)
			}
		}
	}
}

func TestEncodeIntoLeavesNothingOfTheOldRows(t *testing.T) {
	log := data.Sample(3000, 1)
	view := timeline.Whole(log, 0)
	var reused features.Encoded
	for _, recurrent := range []bool{true, false, true} {
		rows := mustFit(t, features.Config{Set: "surprise", Recurrent: recurrent}, view).Bind(log)
		for _, shard := range append(view.Shards(3), view) {
			rows.EncodeInto(&reused, shard)
			if !reflect.DeepEqual(&reused, rows.Encode(shard)) {
				t.Fatal("a reused buffer gives other rows than a new one")
			}
		}
	}
}
