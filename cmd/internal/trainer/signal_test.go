//go:build unix

package trainer

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

var longRun = strings.Fields("--model deepfm --dim 4 --hidden 8 --epochs 30 --patience 0 --threads 2 --resume --out")

func process(t *testing.T, program string, args ...string) *exec.Cmd {
	command := exec.CommandContext(t.Context(), program, args...)
	command.Env = append(os.Environ(), asTrain+"=1")
	return command
}

// interrupt starts the long run, calls during after its second epoch, and returns its exit code.
func interrupt(t *testing.T, out string, during func(*os.Process)) int {
	t.Helper()
	command := process(t, os.Args[0], append(slices.Clone(longRun), out)...)
	stderr, err := command.StderrPipe()
	if err != nil || command.Start() != nil {
		t.Fatal("train does not start", err)
	}
	for lines, epochs := bufio.NewScanner(stderr), 0; epochs < 2 && lines.Scan(); {
		if strings.HasPrefix(lines.Text(), "epoch ") {
			epochs++
		}
	}
	during(command.Process)
	_, _ = io.Copy(io.Discard, stderr)
	_ = command.Wait()
	return command.ProcessState.ExitCode()
}

func finish(t *testing.T, out string) []byte {
	t.Helper()
	if code, _, stderr := callTrain(t, append(slices.Clone(longRun), out)...); code != 0 {
		t.Fatal(stderr)
	}
	content, err := os.ReadFile(filepath.Join(out, "model.safetensors"))
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func TestSignalsAndAFullDiskLoseNothing(t *testing.T) {
	out := t.TempDir()
	for _, c := range []struct {
		signal syscall.Signal
		code   int
	}{{syscall.SIGKILL, -1}, {syscall.SIGINT, 130}, {syscall.SIGTERM, 143}, {syscall.SIGKILL, -1}} {
		if code := interrupt(t, out, func(p *os.Process) { _ = p.Signal(c.signal) }); code != c.code {
			t.Fatalf("%v: exit %d, want %d", c.signal, code, c.code)
		}
	}

	// A limit on a file's size fails a write halfway, as a full disk does.
	state := filepath.Join(out, "state.safetensors")
	before, _ := os.ReadFile(state)
	limited := process(t, "sh", slices.Concat([]string{"-c", `ulimit -f 8; exec "$0" "$@"`, os.Args[0]}, longRun, []string{out})...)
	if output, _ := limited.CombinedOutput(); limited.ProcessState.ExitCode() != 1 || !bytes.Contains(output, []byte(state)) {
		t.Errorf("with no room: %v\n%s", limited.ProcessState, output)
	}
	if after, _ := os.ReadFile(state); len(before) == 0 || !bytes.Equal(before, after) {
		t.Error("a failed save changed the checkpoint")
	}

	if !bytes.Equal(finish(t, out), finish(t, t.TempDir())) {
		t.Error("the resumed run's model differs from the unbroken run's")
	}
}

func TestADirectoryInUseIsRefused(t *testing.T) {
	out := t.TempDir()
	interrupt(t, out, func(p *os.Process) {
		_ = p.Signal(syscall.SIGSTOP)
		code, _, stderr := callTrain(t, append(slices.Clone(longRun), out)...)
		if _ = p.Kill(); code != 1 || !strings.Contains(stderr, "another process is using "+out) {
			t.Errorf("exit %d: %s", code, stderr)
		}
	})
}
