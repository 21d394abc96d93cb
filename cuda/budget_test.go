//go:build gpu && linux && amd64 && cgo

package cuda

import (
	"bytes"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"mastery/data"
	"mastery/internal/base/sparse"
	"mastery/internal/engine/graph"
	"mastery/internal/engine/graphtest"
	"mastery/internal/model"
	"mastery/internal/training"
	"mastery/internal/training/split"
	"mastery/internal/training/trainingtest"
	"mastery/train"
)

func TestABundleOfStepsTakesOneCopyAndOneReplay(t *testing.T) {
	settings := learning()
	settings.Lengths, settings.Batch = []int{2 * 70}, 2
	trial := graphtest.NewTrial(t, smallModel(), settings)
	trial.Use = graph.Averaging
	const bundles, kernelsInStep = 5, 3 // 70 steps, by 16
	var runner graph.Runner
	loading := countsDuring(t, func() { runner = trial.Load(t, openAsShipped(t)) })
	if loading.DeviceAllocations != 1 || loading.PinnedAllocations != 1 || loading.Waits != 1 || loading.Graphs != 0 {
		t.Errorf("loading took %+v", loading)
	}
	for _, first := range []int{1, 0} {
		got := countsDuring(t, func() { trial.Train(t, runner, trial.Steps) })
		// The last launch averages the weights, and the last copy and wait are for the losses. The first call sends the shares.
		want := counts{
			Launches: bundles + 1, Replays: bundles, Kernels: bundles*(1+mostBundleSteps*kernelsInStep) + 1, Graphs: first,
			Copies: bundles + 1 + first, Waits: bundles + 1 + first, BytesUp: got.BytesUp, BytesDown: bytesOf[float64](settings.Batch),
		}
		if got != want {
			t.Errorf("training took %+v, want %+v", got, want)
		}

		got = countsDuring(t, func() { trial.Predict(t, runner) })
		want = counts{
			Replays: bundles, Kernels: bundles * mostBundleSteps, Graphs: first,
			Copies: 2 * bundles, Waits: bundles, BytesUp: got.BytesUp, BytesDown: bytesOf[float32](trial.Set.Len()),
		}
		if got != want {
			t.Errorf("predicting took %+v, want %+v", got, want)
		}
	}
}

// Without a run directory nothing is saved on the way, so the counts do not depend on the clock.
func TestAWholeRunStaysWithinItsBudget(t *testing.T) {
	const rows, members, epochs = 600, 3, 4
	var result *train.Result
	got := countsDuring(t, func() {
		var err error
		result, err = train.Fit(t.Context(), data.Sample(rows, 1), train.Options{
			Device: openAsShipped(t), Threads: 2,
			Holdout:  train.Holdout{Refit: new(false)}, // or so small a log would be cross-validated
			Settings: map[string]any{"members": members, "epochs": epochs, "patience": 0, "dim": 16, "hidden": []int{8}},
		})
		must(t, err)
	})
	var file bytes.Buffer
	must(t, result.Write(&file))
	m, err := model.Decode(&file, "the model")
	must(t, err)
	weights := 0
	for _, tensor := range m.Weights {
		weights += len(tensor.Data()) / members
	}
	// One network chooses the epoch, and is loaded again to be weighed against the trees. Each member is then loaded to
	// train, and again to score.
	const loads, passes = 2 + 2*members, epochs * (1 + members)
	// An encoded row goes up once for each of two fits, and once to be scored. A pass sends only where it is.
	const sets, rowBytes, addressBytes = 5, 500, 50
	const calls, lossBytes = 4 * passes, 8 * 4 * 25 // a pass averages four times, and a step has 4 × 25 rows
	for _, c := range []struct {
		name      string
		got, most int
	}{
		{"graphs", got.Graphs, loads + 1},
		{"pinned buffers", got.PinnedAllocations, loads},
		{"allocations", got.DeviceAllocations, 3*loads + sets},
		{"launches", got.Launches, 2*calls + epochs + 2*members},
		{"replays", got.Replays, calls + epochs + 1 + 2*members},
		{"waits", got.Waits, 2*calls + epochs + 20*loads},
		{"bytes down", got.BytesDown, (1+members)*weights + calls*lossBytes + 4*rows*(epochs+members)},
		{"bytes up", got.BytesUp, (loads+1)*weights + rows*(3*rowBytes+addressBytes*(passes+members))},
	} {
		if c.got == 0 || c.got > c.most {
			t.Errorf("the run took %d %s, and its budget is %d", c.got, c.name, c.most)
		}
	}
}

// watched is the GPU under some name. It counts the runners that train on it at the same time.
type watched struct {
	graph.Device
	name string

	mutex        sync.Mutex
	loaded, most int
}

type watchedRunner struct {
	*runner
	device *watched
}

func (w *watched) Name() string { return w.name }

func (w *watched) Keep(examples *sparse.Examples) (release func() error, err error) {
	if w.name == "cpu" {
		return nil, nil
	}
	return w.Device.(graph.Keeper).Keep(examples)
}

func (w *watched) add(runners int) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.loaded += runners
	w.most = max(w.most, w.loaded)
}

func (w *watched) Load(plan *graph.Plan, capacity graph.Capacity, use graph.Use) (graph.Runner, error) {
	loaded, err := w.Device.Load(plan, capacity, use)
	if err != nil || use == graph.Predicting {
		return loaded, err
	}
	w.add(1)
	return watchedRunner{loaded.(*runner), w}, nil
}

func (r watchedRunner) Close() error {
	r.device.add(-1)
	return r.runner.Close()
}

// A device named cpu keeps no rows and gets its members in turn, and each epoch is scored and its weights fetched before the next starts.
func TestWorkingAtOnceChangesNoBit(t *testing.T) {
	log := writeLog(t, 700)
	for title, c := range map[string]struct {
		name, split    string
		members, folds int
	}{
		"an ensemble": {"mastery", split.Time, 3, 1}, "cross-validated": {"mastery", split.Strong, 3, 4}, "one network": {"fm", "", 1, 1},
	} {
		name, members := c.name, c.members
		t.Run(title, func(t *testing.T) {
			run := func(device string, wantAtOnce int) (*training.Result, []byte) {
				job, err := trainingtest.NewJob(name, 1)
				must(t, err)
				gpu, s := &watched{Device: openAsShipped(t), name: device}, &job.Settings
				job.Data, job.Out, job.Device, job.Threads = log, t.TempDir(), gpu, 2
				job.Split.Kind = c.split
				s.Dim, s.Epochs, s.Patience, s.LR = 8, 12, 2, 0.05
				if members > 1 {
					s.Members, s.Hidden, s.Epochs, s.LR = members, []int{8}, 2, 0.01
				}
				result, _, err := trainingtest.Run(t.Context(), job)
				must(t, err)
				if gpu.most != wantAtOnce {
					t.Errorf("%d networks trained at once on %s, want %d", gpu.most, device, wantAtOnce)
				}
				file, err := os.ReadFile(filepath.Join(job.Out, model.FileName))
				must(t, err)
				return result, file
			}
			want, wantFile := run("cpu", c.folds)
			got, gotFile := run("cuda", max(members, c.folds))
			if got.Epochs != want.Epochs || got.BestEpoch != want.BestEpoch || !bytes.Equal(gotFile, wantFile) {
				t.Errorf("the model is of epoch %d in %d, and differs from that of epoch %d in %d", got.BestEpoch, got.Epochs, want.BestEpoch, want.Epochs)
			}
			if members == 1 && (want.BestEpoch < 2 || want.BestEpoch+2 != want.Epochs) {
				t.Errorf("epoch %d of %d is the best, so no snapshot had to outlast another", want.BestEpoch, want.Epochs)
			}
		})
	}
}
