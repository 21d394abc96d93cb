// Package report explains runs in one HTML page that needs no network.
package report

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"mastery/data"
	"mastery/data/schema"
	"mastery/internal/features/timeline"
	"mastery/internal/inspect/breakdown"
	"mastery/internal/migrate/logcopy"
	"mastery/internal/model"
	"mastery/internal/training"
	"mastery/internal/training/guard"
	"mastery/internal/training/testcontext"
)

// Run is a model with whatever else is known of it.
type Run struct {
	// Model is nil on a page of a log alone that counts suffice for. Unfitted is set if they had to, and says why.
	Model    *model.Model
	Unfitted error
	// Names label the ids.
	Names data.Names
	// Moment is the time at which students are shown, in seconds, or NaN for that of the log's last answer.
	Moment float64
	// History has the files of the earlier answers in the view that Ask is given, if there are any.
	History []string
	// HideStudents leaves out all that is about a single student.
	HideStudents bool
	// Guards says what was done to keep the page's scores true, and Trusted that nothing was.
	Guards  []guard.Finding
	Trusted bool
	// IsUntold is set where the run has no record of whether it learned from the answers that it was asked.
	IsUntold bool

	path string
	// anchor starts the ids of the run's parts of the page.
	anchor string
	// result, epochs and kept are nil where their files are absent.
	result *training.Result
	epochs []training.Epoch
	kept   *training.Answers

	// These are nil until there are predictions. Source says what they were made for.
	answers *breakdown.Answers
	context *testcontext.Context
	source  string
	// classSource, if set, says where the students are from, in place of source.
	classSource string
	// log has all the answers at hand, and students the codes of those who were asked.
	log      *data.Log
	students []int32
	// showsMastery is set where there are skills to master, and fades where that changes as time passes.
	showsMastery, fades bool
	// chosen are the codes of the students that the user named.
	chosen []int32
	// heldOut is set where the predictions are of the run's own test rows. Then partial says that log has no
	// others, and unordered that their order is lost.
	heldOut, partial, unordered bool
}

// Open reads a run directory, finished or not, or a model file. A model file in its run stands for the run.
// The run's log is looked for among the offered files, and then where training read it.
func Open(path string, offered ...string) (*Run, error) {
	r, err := openModel(path)
	if err != nil || !r.isDirectory() {
		return r, err
	}
	return r, r.readOwn(offered)
}

// OpenFor opens a run for the answers in some files, which the caller then gives to Ask. The run's own log is read only
// if it is those very files. Then isOwn says that there is no more to ask: the test rows are still the ones scored,
// and the class is all the students.
func OpenFor(path string, files []string, mayBeOwn bool) (r *Run, isOwn bool, err error) {
	r, err = openModel(path)
	if err != nil || !r.isDirectory() {
		return r, false, err
	}
	names, isGiven, err := training.Recognise(r.path, r.result, files)
	if r.Names = names; err != nil || !isGiven || !mayBeOwn || r.result.Fingerprints["test"] != "" {
		return r, false, unlessAbsent(err)
	}
	if err := r.readOwn(files); err != nil || !r.keepsLog() || len(r.kept.TestRows) == 0 {
		return r, false, err
	}
	r.classSource = fileNames(files)
	r.takeWholeClass()
	return r, true, nil
}

func (r *Run) isDirectory() bool {
	info, err := os.Stat(r.path)
	return err == nil && info.IsDir()
}

// openModel reads all of a run but its log and its predictions.
func openModel(path string) (*Run, error) {
	m, err := model.Load(path)
	if err != nil {
		return nil, err
	}
	if filepath.Base(path) == model.FileName {
		path = filepath.Dir(path)
	}
	r := &Run{Model: m, Moment: math.NaN(), path: path}
	if !r.isDirectory() {
		return r, nil
	}
	if r.result, err = training.ReadResult(path); unlessAbsent(err) != nil {
		return nil, err
	}
	if r.result != nil {
		r.Guards, r.Trusted = r.result.Guards, r.result.Holdout.TrustLog
	}
	r.epochs, err = training.ReadHistory(path)
	return r, unlessAbsent(err)
}

// readOwn reads the run's log and its test predictions.
func (r *Run) readOwn(offered []string) (err error) {
	if r.kept, err = training.LoadAnswers(r.path, r.result, offered); unlessAbsent(err) != nil {
		return err
	} else if r.kept != nil {
		r.Names = r.kept.Names
	}
	return unlessAbsent(r.readTest())
}

func unlessAbsent(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (r *Run) keepsLog() bool { return r.kept != nil && r.kept.Log != nil }

// Lost returns why the page has to do with the test rows alone, or nil.
func (r *Run) Lost() error {
	if !r.partial || r.kept == nil {
		return nil
	}
	return r.kept.Lost
}

// testPredictions prefers the run's log to predictions.csv, which a spreadsheet may have changed.
func (r *Run) testPredictions() (*data.Log, []float32, error) {
	if r.keepsLog() {
		return r.kept.Log.Select(r.kept.TestRows), r.kept.P, nil
	}
	return model.ReadPredictions(filepath.Join(r.path, training.PredictionsFile), r.result != nil && r.result.MarkedIDs == 0)
}

func (r *Run) readTest() error {
	test, p, err := r.testPredictions()
	if err != nil {
		return err
	}
	r.source, r.heldOut, r.partial = "the test set", true, !r.keepsLog()
	r.context, err = testcontext.Load(filepath.Join(r.path, training.ContextFile), r.Model.Encoder, test.Len())
	switch {
	case errors.Is(err, fs.ErrNotExist):
		view := timeline.Whole(test, 0)
		view.BurnIn = r.Model.BurnIn
		r.context, r.unordered = testcontext.New(r.Model.Encoder, view, p), true
	case err != nil:
		return err
	case r.partial:
		if err := restoreOrder(test, r.context, r.Model.Encoder); err != nil {
			return err
		}
	}
	r.answers = breakdown.Gather(r.Model.Encoder, test, p, r.context.Places)
	if r.log, r.students = test, distinct(test.User.Codes); r.keepsLog() {
		r.log = r.kept.Log
	}
	return nil
}

func distinct[T int32 | string](values []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(values)))
}

// Ask puts predictions for a view of the named files in the place of the run's test set.
func (r *Run) Ask(view *timeline.View, files ...string) {
	log := view.Log()
	p := make([]float32, log.Len())
	r.Model.PredictView(view, runtime.GOMAXPROCS(0), p)
	r.source, r.heldOut, r.partial, r.unordered = fileNames(files), false, false, false
	r.context = testcontext.New(r.Model.Encoder, view, p)
	r.answers = breakdown.Gather(r.Model.Encoder, log, p, r.context.Places)
	r.log, r.students = log, nil
	for history := range view.Histories() {
		r.students = append(r.students, log.User.Codes[history[0]])
	}
	// In another log, the same id may be another person.
	r.Names.Students = nil
	r.Names = r.Names.With(log.Names)
	if isTest(log) && isSeries(log) { // those who were absent from the quiz asked about are of the class too
		r.takeWholeClass()
		r.classSource = fileNames(slices.Concat(r.History, files))
	}
}

// Show limits the page's students to these, each given by id or by name.
func (r *Run) Show(students []string) error {
	if r.log == nil {
		return fmt.Errorf("%s came without answers, so it knows no student; give their answers with --data", r.path)
	}
	for _, id := range students {
		code, ok := r.find(id)
		if !ok {
			var err error
			if code, ok, err = r.findByName(id); err != nil {
				return err
			}
		}
		if !ok && r.heldOut {
			return fmt.Errorf("the run in %s has no answer by the student %q; give an id or a name as its log has it, or their answers with --data", r.path, id)
		} else if !ok {
			return fmt.Errorf("%s has no answer by the student %q; give an id or a name as the file has it", r.source, id)
		}
		if !slices.Contains(r.chosen, code) {
			r.chosen = append(r.chosen, code)
		}
	}
	return nil
}

// find looks first among the students who were asked, since a log without ids repeats its numbers.
// A student whom the run knows by a pseudonym gets their id back.
func (r *Run) find(id string) (code int32, ok bool) {
	ids, id := r.log.User.IDs.Names(), r.log.User.IDs.Spelling(id)
	if i := slices.IndexFunc(r.students, func(code int32) bool { return ids[code] == id }); i >= 0 {
		return r.students[i], true
	}
	i := slices.Index(ids, id)
	if i < 0 && r.heldOut {
		if i = slices.Index(ids, logcopy.Pseudonym(id)); i >= 0 {
			r.log.User.IDs = schema.VocabularyOf(slices.Concat(ids[:i], []string{id}, ids[i+1:]))
		}
	}
	return int32(i), i >= 0 && slices.Contains(r.log.User.Codes, int32(i))
}

// findByName returns the one student whose name and id have all the words of a text, whatever their order, case and
// accents. A whole name is preferred to a part of a longer one.
func (r *Run) findByName(text string) (code int32, ok bool, err error) {
	words := distinct(fold(text))
	var whole, partial []int32
	for _, code := range distinct(slices.Concat(r.students, r.log.User.Codes)) {
		id := r.log.User.IDs.Names()[code]
		name := distinct(fold(r.Names.Students[id]))
		own := slices.Concat(name, fold(id))
		if len(words) == 0 || slices.ContainsFunc(words, func(word string) bool { return !slices.Contains(own, word) }) {
			continue
		}
		partial = append(partial, code)
		if slices.Equal(words, name) || slices.Equal(words, distinct(fold(id))) {
			whole = append(whole, code)
		}
	}
	found := whole
	if found == nil {
		found = partial
	}
	switch len(found) {
	case 0:
		return 0, false, nil
	case 1:
		return found[0], true, nil
	}
	var labels []string
	for _, code := range found {
		id := r.log.User.IDs.Names()[code]
		labels = append(labels, label(id, r.Names.Students[id]))
	}
	return 0, false, fmt.Errorf("%q fits several students: %s; give the id of one", text, firstOf(labels, namedInFinding, "; "))
}

// LastTime is that of the latest answer at hand, or NaN.
func (r *Run) LastTime() float64 {
	if r.log == nil {
		return math.NaN()
	}
	last, _ := timeline.LastTime(r.log)
	return last
}

// hasLearned reports whether some of the answers asked were left unscored, because the model has learned from them.
func (r *Run) hasLearned() bool {
	return slices.ContainsFunc(r.Guards, func(f guard.Finding) bool { return f.Check == guard.Learned })
}

func (r *Run) hasScores() bool { return r.answers != nil && len(r.answers.Scored) > 0 }

// shortNames names each path by as few of its last parts as tell it from the others.
func shortNames(paths []string) []string {
	names, rests := make([]string, len(paths)), make([]string, len(paths))
	for i, path := range paths {
		if rests[i], _ = filepath.Abs(path); rests[i] == "" {
			rests[i] = path
		}
	}
	for wanted := len(distinct(rests)); len(paths) > 0 && (names[0] == "" || len(distinct(names)) < wanted); {
		for i := range paths {
			names[i], rests[i] = filepath.Join(filepath.Base(rests[i]), names[i]), filepath.Dir(rests[i])
		}
	}
	return names
}
