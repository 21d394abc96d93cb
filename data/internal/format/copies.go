package format

import (
	"crypto/sha256"
	"io"
	"os"
	"path/filepath"

	"mastery/data/internal/table"
)

// findOriginals returns for each path the place of the first that is the same file, or has the same bytes.
func findOriginals(paths []string) []int {
	sizes, ofSize := make([]int64, len(paths)), map[int64]int{}
	for i, path := range paths {
		if info, err := os.Stat(path); err == nil && path != table.Stdin && info.Mode().IsRegular() {
			sizes[i] = info.Size()
			ofSize[sizes[i]]++
		}
	}
	originals, firstWith := make([]int, len(paths)), map[string]int{}
	for i, path := range paths {
		key := realPath(path)
		if sizes[i] > 0 && ofSize[sizes[i]] > 1 {
			if digest, err := digestOf(path); err == nil { // an error comes again when the file is read
				key = digest
			}
		}
		if _, seen := firstWith[key]; !seen {
			firstWith[key] = i
		}
		originals[i] = firstWith[key]
	}
	return originals
}

// realPath returns the one spelling that all paths to a file or a folder share.
func realPath(path string) string {
	whole, _ := filepath.Abs(path)
	if resolved, err := filepath.EvalSymlinks(whole); err == nil && path != table.Stdin {
		return resolved
	}
	return path
}

func digestOf(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return string(hash.Sum(nil)), err
}
