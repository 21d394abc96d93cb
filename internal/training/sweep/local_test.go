//go:build unix

package sweep

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"mastery/internal/base/synthetic"
)

// program writes a shell script that stands in for a program, and returns the command that runs it.
func program(t *testing.T, name, script string) []string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	write(t, path, "#!/bin/sh\n"+script+"\n")
	return []string{path}
}

func putOnPath(t *testing.T, name, script string) {
	t.Setenv("PATH", filepath.Dir(program(t, name, script)[0])+":"+os.Getenv("PATH"))
}

func logOf(r run) string {
	text, _ := os.ReadFile(filepath.Join(r.directory, logFile))
	return string(text)
}

func awaitLog(t *testing.T, r run, text string) {
	for deadline := time.Now().Add(time.Minute); !strings.Contains(logOf(r), text); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Errorf("the log never said %q", text)
			return
		}
	}
}

func TestAFailureStopsNothingAndOnlyItIsTriedAgain(t *testing.T) {
	folder := t.TempDir()
	train := filepath.Join(folder, "train")
	if output, err := exec.Command("go", "build", "-o", train, "mastery/cmd/train").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	var log strings.Builder
	if err := synthetic.WriteCSV(&log, 3000, 1); err != nil {
		t.Fatal(err)
	}
	write(t, filepath.Join(folder, "good.csv"), log.String())
	write(t, filepath.Join(folder, "bad.csv"), "")
	s := loadIn(t, folder, `
[[log]]
data = "bad.csv"
[[log]]
data = "good.csv"
folds = 2
[grid]
model = ["deepfm", "dkt"]
hidden = [[4, 2]]
bptt = 10
dim = 2
epochs = 1`)
	for _, want := range []string{"2 of 6 runs failed", "2 of 2 runs failed"} {
		var messages strings.Builder
		err := Local{Train: []string{train}, Jobs: 1, Threads: 1, Messages: &messages}.Run(t.Context(), s)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Fatalf("got %v, want %q, after:\n%s", err, want, &messages)
		}
		expectText(t, messages.String(), "FAILED: train: ")
	}
	expectText(t, asCSV(s.Summarise()), "bad.csv,deepfm,0,false,", "good.csv,deepfm,2,true,", "good.csv,dkt,2,true,")
	if r := s.runs[len(s.runs)-1].result(); r.Settings.BPTT != 10 || r.Holdout.Fold != 1 || r.Threads != 1 {
		t.Errorf("the last run was %+v", r)
	}
}

func TestStoppingLetsRunsSaveAndStartsNoMore(t *testing.T) {
	s := load(t, "[grid]\ndim = [2, 3]")
	train := program(t, "train", "trap 'echo has saved; exit 143' TERM; echo has begun; while :; do sleep 0.05; done")
	ctx, stop := context.WithCancel(t.Context())
	go func() {
		awaitLog(t, s.runs[0], "has begun")
		stop()
	}()
	if err := (Local{Train: train, Jobs: 1, Messages: io.Discard}).Run(ctx, s); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	expectText(t, logOf(s.runs[0]), "has saved")
	if strings.Contains(logOf(s.runs[1]), "has begun") {
		t.Error("a run began after the stop")
	}
}

func TestTheMachineIsSharedOut(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(8))
	t.Setenv("SLURM_CPUS_PER_TASK", "4")
	for _, c := range []struct {
		local   Local
		visible string
		runs    int
		want    []slot
	}{
		{Local{}, "0,1", 9, []slot{{1, ""}, {1, ""}, {1, ""}, {1, ""}}},
		{Local{}, "", 2, []slot{{2, ""}, {2, ""}}},
		{Local{Threads: 3}, "", 9, []slot{{3, ""}}},
		{Local{GPU: "auto"}, "5,GPU-ab,-1,2", 9, []slot{{2, "5"}, {2, "GPU-ab"}}},
		{Local{GPU: "auto", Jobs: 3}, "5,7", 9, []slot{{1, "5"}, {1, "7"}, {1, "5"}}},
		{Local{GPU: "auto"}, "", 1, []slot{{4, ""}}},
	} {
		t.Setenv("CUDA_VISIBLE_DEVICES", c.visible)
		if got := c.local.slots(c.runs); !slices.Equal(got, c.want) {
			t.Errorf("%+v with GPUs %q: got %v, want %v", c.local, c.visible, got, c.want)
		}
	}
}

func TestARunSeesOneOfTheMachinesGPUs(t *testing.T) {
	t.Setenv("CUDA_VISIBLE_DEVICES", "") // so that it is restored
	if err := os.Unsetenv("CUDA_VISIBLE_DEVICES"); err != nil {
		t.Fatal(err)
	}
	putOnPath(t, "nvidia-smi", "echo GPU-a; echo GPU-b")
	s := load(t, "[grid]\nmodel = 'fm'")
	local := Local{Train: program(t, "train", `echo "sees [$CUDA_VISIBLE_DEVICES]"`), GPU: "require", Messages: io.Discard}
	if err := local.Run(t.Context(), s); err != nil {
		t.Fatal(err)
	}
	expectText(t, logOf(s.runs[0]), "--gpu=require", "sees [GPU-a]")
}
