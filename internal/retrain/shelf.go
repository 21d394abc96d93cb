package retrain

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	"github.com/gofrs/flock"

	"mastery/internal/base/checkpoint"
	"mastery/internal/training"
)

// notes are what one retraining of a link tells the next.
type notes struct {
	// Held has the keys of the answers that are held back, group by group.
	Held [][]uint64 `json:"held"`
	// Replaced lists the runs made by hand that the link has pointed at, as it named them.
	Replaced []string `json:"replaced"`
}

// shelf is a link, and the runs beside it. Those that it makes for the link "live" are live-1, live-2 and so on.
// Its lock, its notes and all that is unfinished are in the directory .live.retrain.
type shelf struct {
	directory, name string
	// target is what the link says, and live the path of that.
	target, live string
	notes        notes
	lock         *flock.Flock
}

var errBusy = errors.New("another retraining of this link is running")

// openShelf takes the link's lock, and clears away what a killed process left. The caller must close it.
func openShelf(link string) (*shelf, error) {
	link = filepath.Clean(link)
	if _, err := os.Readlink(link); err != nil {
		return nil, fmt.Errorf("%s is no symbolic link; make one to the run that is served, "+
			"as with ln -s first runs/live, and give that to serve and to retrain", link)
	}
	s := &shelf{directory: filepath.Dir(link), name: filepath.Base(link)}
	if err := os.MkdirAll(s.work(""), 0o777); err != nil {
		return nil, err
	}
	s.lock = flock.New(s.work("lock"))
	if isLocked, err := s.lock.TryLock(); !isLocked {
		return nil, cmp.Or(err, errBusy)
	}
	if err := s.load(); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *shelf) load() (err error) {
	if s.target, err = os.Readlink(s.link()); err != nil {
		return err
	}
	if s.live = s.resolve(s.target); training.IsUnfinished(s.live) {
		return fmt.Errorf("the run in %s has not finished; finish it with train --resume first", s.live)
	}
	s.clearWork()
	text, err := os.ReadFile(s.work(notesFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err = cmp.Or(err, json.Unmarshal(text, &s.notes)); err != nil {
		return fmt.Errorf("reading %s: %w; restore it from a copy, or remove it", s.work(notesFile), err)
	}
	return nil
}

const notesFile = "notes.json"

func (s *shelf) link() string { return filepath.Join(s.directory, s.name) }

func (s *shelf) work(name string) string {
	return filepath.Join(s.directory, "."+s.name+".retrain", name)
}

// draft is where a run is trained.
func (s *shelf) draft() string { return s.work("draft") }

// resolve returns the path that a link in the shelf's directory means.
func (s *shelf) resolve(target string) string {
	if filepath.IsAbs(target) {
		return target
	}
	if filepath.IsLocal(target) {
		return filepath.Join(s.directory, target)
	}
	// The parent of a directory that is itself reached through a link is not that link's parent.
	actual, _ := filepath.EvalSymlinks(s.directory)
	return filepath.Join(actual, target)
}

func (s *shelf) clearWork() {
	entries, _ := os.ReadDir(s.work(""))
	for _, entry := range entries {
		if name := entry.Name(); name != "lock" && name != notesFile {
			_ = os.RemoveAll(s.work(name))
		}
	}
}

func (s *shelf) close() {
	s.clearWork()
	_ = s.lock.Unlock()
}

func writeJSON(path string, value any) error {
	return checkpoint.WriteWhole(path, func(w io.Writer) error { return json.NewEncoder(w).Encode(value) })
}

func (s *shelf) saveNotes() error { return writeJSON(s.work(notesFile), s.notes) }

// numbers lists those of the paths that are named as the shelf's runs are, from the lowest.
func (s *shelf) numbers() (numbers []int) {
	pattern := regexp.MustCompile("^" + regexp.QuoteMeta(s.name) + `-([1-9]\d{0,8})$`)
	entries, _ := os.ReadDir(s.directory)
	for _, entry := range entries {
		if match := pattern.FindStringSubmatch(entry.Name()); match != nil {
			number, _ := strconv.Atoi(match[1])
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	return numbers
}

func (s *shelf) runName(number int) string { return fmt.Sprintf("%s-%d", s.name, number) }

// deploy makes the draft a run, and points the link at it. Each step is one rename.
func (s *shelf) deploy() error {
	if target, _ := os.Readlink(s.link()); target != s.target {
		return fmt.Errorf("%s was pointed elsewhere meanwhile, and is left so; retrain again", s.link())
	}
	if readRecord(s.live).Digest == "" && !slices.Contains(s.notes.Replaced, s.target) {
		s.notes.Replaced = append(s.notes.Replaced, s.target)
	}
	if err := s.saveNotes(); err != nil {
		return err
	}
	name := s.runName(slices.Max(append(s.numbers(), 0)) + 1)
	if err := os.Rename(s.draft(), s.resolve(name)); err != nil {
		return err
	}
	flush(s.resolve(name), s.directory)
	if err := os.Symlink(name, s.work("link")); err != nil {
		return err
	}
	if err := os.Rename(s.work("link"), s.link()); err != nil {
		return err
	}
	flush(s.directory)
	s.target, s.live = name, s.resolve(name)
	return nil
}

// flush has the names in some directories outlast a loss of power, on the systems that can.
func flush(directories ...string) {
	for _, path := range directories {
		if directory, err := os.Open(path); err == nil {
			_ = directory.Sync()
			_ = directory.Close()
		}
	}
}

// tidy removes the shelf's own runs but for the latest, and every earlier run that holds an erased student.
// Traces are those of the latter that it leaves, since they lie elsewhere or a link points at them.
func (s *shelf) tidy(keep int, holdsErased func(run string) bool) (removed, traces []string, err error) {
	var unwanted []string
	kept := 1
	for _, number := range slices.Backward(s.numbers()) {
		run := s.resolve(s.runName(number))
		switch {
		case isSame(run, directoryOf(s.live)) || isLink(run) || readRecord(run).Digest == "":
		case s.isLinked(run):
			if holdsErased(run) {
				traces = append(traces, run)
			}
		case kept >= keep || holdsErased(run):
			unwanted = append(unwanted, run)
		default:
			kept++
		}
	}
	for _, run := range unwanted {
		// It goes out of sight first, so that a kill leaves no half of a run.
		if err := os.Rename(run, s.work(filepath.Base(run))); err != nil {
			return nil, nil, err
		}
	}
	removed = unwanted
	for _, target := range s.notes.Replaced {
		run := directoryOf(s.resolve(target))
		switch {
		case !training.HasRunFiles(run) && !isFile(run) || isSame(run, directoryOf(s.live)) || !holdsErased(run):
		case isFile(run) || isLink(run) || s.isLinked(run) || !isSame(filepath.Dir(run), s.directory):
			traces = append(traces, run)
		default:
			if err := training.Remove(run); err != nil {
				return nil, nil, err
			}
			removed = append(removed, run)
		}
	}
	return removed, traces, nil
}

// isLinked reports whether any link in the shelf's directory points at a run, or at its model.
func (s *shelf) isLinked(run string) bool {
	entries, _ := os.ReadDir(s.directory)
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		target, err := os.Readlink(filepath.Join(s.directory, entry.Name()))
		return err == nil && isSame(directoryOf(s.resolve(target)), run)
	})
}

func isSame(a, b string) bool {
	first, _ := os.Stat(a) // nil is the same as no file
	second, _ := os.Stat(b)
	return os.SameFile(first, second)
}

func isLink(path string) bool {
	_, err := os.Readlink(path)
	return err == nil
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}
