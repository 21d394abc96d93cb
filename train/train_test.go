package train_test

import (
	"bytes"
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"runtime/metrics"
	"strings"
	"testing"

	"mastery/data"
	"mastery/train"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func runtimeSettings() (values []uint64) {
	samples := []metrics.Sample{{Name: "/gc/gogc:percent"}, {Name: "/gc/gomemlimit:bytes"}, {Name: "/sched/gomaxprocs:threads"}}
	metrics.Read(samples)
	for _, sample := range samples {
		values = append(values, sample.Value.Uint64())
	}
	return values
}

func TestFitLeavesNoTraceAndEqualsARunInADirectory(t *testing.T) {
	scratch, out := t.TempDir(), t.TempDir()
	printed := must(os.Create(filepath.Join(t.TempDir(), "printed")))
	defer printed.Close()
	t.Chdir(scratch)
	t.Setenv("TMPDIR", scratch)
	log, before := data.Sample(2000, 1), runtimeSettings()
	options := train.Options{Settings: map[string]any{"dim": 4, "epochs": 2, "members": 2}, Threads: 1, Memory: 1 << 30}

	stdout, stderr := os.Stdout, os.Stderr
	os.Stdout, os.Stderr = printed, printed
	result, err := train.Fit(t.Context(), log, options)
	os.Stdout, os.Stderr = stdout, stderr
	if must(result, err); must(printed.Stat()).Size() > 0 || len(must(os.ReadDir(scratch))) > 0 ||
		!reflect.DeepEqual(before, runtimeSettings()) || !reflect.DeepEqual(log, data.Sample(2000, 1)) {
		t.Error("Fit printed, left a file, or changed the runtime or the log")
	}

	saved := filepath.Join(scratch, "model")
	options.Directory = out
	must(train.Fit(t.Context(), log, options))
	if !bytes.Equal(must(os.ReadFile(must(saved, result.Save(saved)))), must(os.ReadFile(filepath.Join(out, "model.safetensors")))) {
		t.Error("the model differs from that of a run directory")
	}
}

func TestAScoreOnFewStudentsHasItsInterval(t *testing.T) {
	result := must(train.Fit(t.Context(), data.Sample(3000, 1), train.Options{Model: "pfa"}))
	interval, loss := result.TestMargins.LogLoss, result.Test.LogLoss
	if !(interval[0] < loss && loss < interval[1]) {
		t.Errorf("the log loss %v is not inside its interval %v", loss, *interval)
	}
}

func TestTheContextStopsTraining(t *testing.T) {
	ctx, stop := context.WithCancelCause(t.Context())
	cause, epochs := errors.New("enough"), 0
	_, err := train.Fit(ctx, data.Sample(2000, 1), train.Options{Model: "fm", Progress: func(p train.Progress) {
		if p.Valid != nil {
			epochs++
			stop(cause)
		}
	}})
	if !errors.Is(err, cause) || epochs != 1 || strings.Contains(err.Error(), "--resume") {
		t.Errorf("got %v after %d epochs", err, epochs)
	}
}

func TestWrongCallsAreErrors(t *testing.T) {
	type call struct {
		log *data.Log
		train.Options
	}
	for want, spoil := range map[string]func(*call){
		"no log":               func(c *call) { c.log = nil },
		"no answers":           func(c *call) { c.log = &data.Log{} },
		"Item has 499 rows":    func(c *call) { c.log.Item.Codes = c.log.Item.Codes[1:] },
		"User has a value":     func(c *call) { c.log.User.Codes[0] = 1 << 20 },
		"Time has a value":     func(c *call) { c.log.Time[3] = math.NaN() },
		"Outcome has a value":  func(c *call) { c.log.Outcome[3] = 2 },
		`"nope" is not known`:  func(c *call) { c.Model = "nope" },
		"--dims does not":      func(c *call) { c.Settings = map[string]any{"dims": 3} },
		"needs Directory":      func(c *call) { c.Resume = true },
		"give a run directory": func(c *call) { c.Memory = 1 << 20 },
	} {
		c := call{log: data.Sample(500, 1)}
		spoil(&c)
		if _, err := train.Fit(t.Context(), c.log, c.Options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want one with %q", err, want)
		}
	}
}

func TestInitGivesTheSettingsAndKeepsTheirShape(t *testing.T) {
	yesterday, log := t.TempDir(), data.Sample(900, 1)
	settings := map[string]any{"dim": 4, "hidden": []int{3}, "window": 5, "epochs": 1}
	first := must(train.Fit(t.Context(), data.Sample(600, 1), train.Options{Model: "simplekt", Settings: settings, Directory: yesterday, Threads: 1}))
	file := filepath.Join(t.TempDir(), "alone.safetensors")
	must(file, first.Save(file))
	for _, options := range []train.Options{
		{Init: yesterday, Settings: map[string]any{"lr": 0.001}, Threads: 1},
		{Init: file, Holdout: train.Holdout{Split: "none"}, Threads: 1},
	} {
		text := string(must(must(train.Fit(t.Context(), log, options)).MarshalJSON()))
		if !strings.Contains(text, `"model": "simplekt"`) || !strings.Contains(text, `"window": 5`) || !strings.Contains(text, `"new_rows"`) {
			t.Errorf("the result is %s", text)
		}
	}
	for want, options := range map[string]train.Options{
		"--dim was 4, and is now 8":   {Init: yesterday, Settings: map[string]any{"dim": 8}},
		"--model was simplekt":        {Init: yesterday, Model: "pfa"},
		"--out is the same directory": {Init: yesterday, Directory: yesterday, Overwrite: true},
		"cannot be kept out":          {Init: file},
		"there is no model":           {Init: t.TempDir()},
		"and --test does":             {Holdout: train.Holdout{Split: "none"}, Test: log},
		"and --refit=false":           {Holdout: train.Holdout{Split: "none", Refit: new(false)}},
	} {
		if _, err := train.Fit(t.Context(), log, options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want %q", err, want)
		}
	}
}
