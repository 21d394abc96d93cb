package trainer

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"mastery/internal/training"
)

// checkDirectory tries a directory at once, so that a refusal does not wait for a large log. An empty one stays empty.
func (c *call) checkDirectory() error {
	entries, err := os.ReadDir(c.Directory)
	if len(entries) == 0 && (err == nil || errors.Is(err, fs.ErrNotExist)) {
		return nil
	}
	directory, err := training.Claim(c.Directory, c.Resume, c.Overwrite)
	if err != nil {
		return err
	}
	directory.Release()
	return nil
}

// newDirectory makes a directory under runs/ that no other process has made.
func newDirectory(model string) (string, error) {
	stem := filepath.Join("runs", model+time.Now().Format("-20060102-150405"))
	err := os.MkdirAll("runs", 0o777)
	for path, attempt := stem, 2; err == nil; attempt++ {
		err = os.Mkdir(path, 0o777)
		if err == nil {
			return path, nil
		}
		if errors.Is(err, fs.ErrExist) {
			path, err = fmt.Sprintf("%s-%d", stem, attempt), nil
		}
	}
	return "", fmt.Errorf("making the run directory: %w; choose another --out", err)
}

// removeIfUnused removes a new directory in which nothing was stored, as when its log was refused.
func removeIfUnused(path string) {
	if entries, _ := os.ReadDir(path); len(entries) == 1 {
		_ = os.Remove(filepath.Join(path, training.LockFile))
	}
	if os.Remove(path) == nil {
		_ = os.Remove(filepath.Dir(path))
	}
}
