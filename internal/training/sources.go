package training

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mastery/data"
	"mastery/internal/base/usertext"
)

// sources says how to read a run's logs again.
type sources struct {
	// Logs are keyed by their flags, as the run's fingerprints are.
	Logs map[string]source `json:"logs"`
	// Rows counts the rows of the log that Cut made of them.
	Rows int `json:"rows"`
}

// source is where one log came from.
type source struct {
	// Paths are absolute. A log that a program built has none.
	Paths   []string     `json:"paths"`
	Reading data.Options `json:"reading"`
	Folds   bool         `json:"folds,omitempty"`
	Sample  bool         `json:"sample,omitempty"`
}

func sourceOf(log *data.Log) source {
	s := source{Reading: data.Options(log.Settled), Folds: log.Fold != nil, Sample: log.Source == sampleSource}
	for _, path := range log.Paths {
		s.Paths = append(s.Paths, absolute(path))
	}
	s.Reading.Questions = absolute(s.Reading.Questions)
	return s
}

// absolute leaves alone what names no file, such as standard input.
func absolute(path string) string {
	if whole, err := filepath.Abs(path); err == nil && isOnDisk(path) {
		return whole
	}
	return path
}

// isOnDisk reports whether a path can be read more than once, as standard input and a pipe cannot.
func isOnDisk(path string) bool {
	info, err := os.Stat(path)
	return err == nil && path != "-" && (info.Mode().IsRegular() || info.IsDir())
}

// cut returns the log that training had, and whether the offered files are the whole of its --data.
func (s sources) cut(run Identity, offered []string) (_ *data.Log, isGiven bool, err error) {
	found := map[string]*data.Log{}
	for _, flag := range []string{"data", "valid", "test"} {
		if own, ok := s.Logs[flag]; ok {
			log, err := own.find(run, flag, offered)
			if err != nil {
				return nil, false, err
			}
			found[flag] = log
		}
	}
	in, err := Cut(Logs{Data: found["data"], Valid: found["valid"], Test: found["test"]}, run.Holdout, run.Settings)
	switch {
	case err != nil:
		return nil, false, err
	case in.fingerprints[factsFlag] != run.Fingerprints[factsFlag] || in.Log.Len() != s.Rows:
		return nil, false, errors.New("its files have changed since training")
	}
	return in.Log, offered != nil && slices.Equal(found["data"].Paths, usertext.PublicPaths(offered)), nil
}

// find returns the log that a run read through a flag. It tries the offered files, and then the recorded ones.
func (s source) find(run Identity, flag string, offered []string) (*data.Log, error) {
	if s.Sample {
		if log := Sample(&run.Reading); fingerprint(log) == run.Fingerprints[flag] {
			return log, nil
		}
	}
	reading := s.Reading
	reading.Folds, reading.OutcomeOptional = s.Folds, flag == "test"
	var places [][]string
	for rest, files := offered, max(len(s.Paths), 1); len(rest) >= files; rest = rest[1:] {
		places = append(places, rest[:files])
	}
	// A run may come from anyone, so only a server that the user names now is connected to.
	isRemote := slices.ContainsFunc(s.Paths, usertext.IsURL)
	if !isRemote {
		places = append(places, s.Paths)
	}
	var failure error
	for _, paths := range places {
		if slices.ContainsFunc(paths, func(path string) bool { return !isOnDisk(path) && !usertext.IsURL(path) }) {
			continue
		}
		log, err := data.ReadAll(paths, reading)
		if err == nil && fingerprint(log) != run.Fingerprints[flag] {
			// A run that continued another kept that one's spellings, and now holds them itself.
			continued := reading
			continued.IsStored = run.Reading.IsStored
			log, err = data.ReadAll(paths, continued)
		}
		if err == nil && fingerprint(log) == run.Fingerprints[flag] {
			return log, nil
		}
		failure = cmp.Or(err, errors.New("the rows given are not those of training"))
	}
	switch {
	case isRemote:
		return nil, cmp.Or(failure, fmt.Errorf("it was read from %s", strings.Join(s.Paths, " and ")))
	case areOnDisk(s.Paths):
		return nil, fmt.Errorf("%s has changed since training", strings.Join(s.Paths, " or "))
	case len(s.Paths) == 0 || !filepath.IsAbs(s.Paths[0]):
		return nil, errors.New("it was not read from a file")
	}
	return nil, fmt.Errorf("%s is gone", strings.Join(s.Paths, " or "))
}

func areOnDisk(paths []string) bool {
	return len(paths) > 0 && !slices.ContainsFunc(paths, func(path string) bool { return !isOnDisk(path) })
}
