package sweep

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// taskFile, in a run's directory, names the Slurm task that the run was last given to.
const taskFile = "slurm-task"

// Slurm runs a sweep as job arrays.
type Slurm struct {
	// Train is as in Local. The cluster's nodes must see its program too.
	Train    []string
	Messages io.Writer
}

// PrintScript writes the batch script for the runs that have no result. It needs no Slurm.
func (c Slurm) PrintScript(w io.Writer, s *Sweep) error {
	runs := s.missing()
	if len(runs) == 0 {
		_, _ = fmt.Fprintln(c.Messages, "every run has finished, so there is nothing to submit")
		return nil
	}
	if size := int(s.request.arraySize); len(runs) > size {
		_, _ = fmt.Fprintf(c.Messages, "this is the script for the first %d of %d runs; the rest go in arrays like it\n", size, len(runs))
		runs = runs[:size]
	}
	_, err := io.WriteString(w, s.script(c.Train, runs))
	return err
}

// Submit queues the runs that have no result and are not queued already.
func (c Slurm) Submit(s *Sweep) error {
	// The queue is read first, so that a run which ends meanwhile is seen in one place or the other.
	listing, err := c.call(exec.Command("squeue", "--me", "--all", "--array", "--noheader", "--format=%i"))
	if err != nil {
		return err
	}
	queued := map[string]bool{}
	for task := range strings.FieldsSeq(listing) {
		queued[task] = true
	}
	runs := s.missing()
	missing := len(runs)
	runs = slices.DeleteFunc(runs, func(r run) bool {
		task, _ := os.ReadFile(filepath.Join(r.directory, taskFile))
		return queued[string(task)]
	})
	_, _ = fmt.Fprintf(c.Messages, "of %d runs in %s, %d have finished and %d were in the queue already\n",
		len(s.runs), s.out, len(s.runs)-missing, missing-len(runs))
	for array := range slices.Chunk(runs, int(s.request.arraySize)) {
		if err := c.submitArray(s, array); err != nil {
			return err
		}
	}
	_, _ = fmt.Fprintln(c.Messages, "add --table to this command to see the results so far")
	return nil
}

func (c Slurm) submitArray(s *Sweep, runs []run) error {
	script := s.script(c.Train, runs)
	sbatch := exec.Command("sbatch", "--parsable")
	// Slurm writes its own messages where the job was submitted from.
	sbatch.Stdin, sbatch.Dir = strings.NewReader(script), filepath.Join(s.out, "_slurm")
	if err := os.MkdirAll(sbatch.Dir, 0o777); err != nil {
		return err
	}
	answer, err := c.call(sbatch)
	if err != nil {
		return err
	}
	job, _, _ := strings.Cut(strings.TrimSpace(answer), ";")
	_, _ = fmt.Fprintf(c.Messages, "submitted %d runs as job array %s\n", len(runs), job)
	for task, r := range runs {
		if err := os.MkdirAll(r.directory, 0o777); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(r.directory, taskFile), fmt.Appendf(nil, "%s_%d", job, task), 0o666); err != nil {
			return err
		}
	}
	return os.WriteFile(filepath.Join(sbatch.Dir, safeName(job)+".sbatch"), []byte(script), 0o666)
}

func (c Slurm) call(command *exec.Cmd) (string, error) {
	var output bytes.Buffer
	command.Stdout, command.Stderr = &output, c.Messages
	if err := command.Run(); errors.Is(err, exec.ErrNotFound) {
		return "", fmt.Errorf("%s is not on PATH; run this on the cluster's login node, or add --dry-run to see the script", command.Args[0])
	} else if err != nil {
		return "", fmt.Errorf("%s failed (%w); its reason is above", command.Args[0], err)
	}
	return output.String(), nil
}
