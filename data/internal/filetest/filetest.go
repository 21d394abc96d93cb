// Package filetest writes the files that the tests of the readers read, and checks their errors.
package filetest

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Files maps names to contents.
type Files map[string]string

// Save writes the files into a new folder, and returns it.
func (f Files) Save(t testing.TB) string {
	t.Helper()
	folder := t.TempDir()
	for name, content := range f {
		path := filepath.Join(folder, name)
		Must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		Must(t, os.WriteFile(path, []byte(content), 0o600))
	}
	return folder
}

// Must ends the test if there is an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Saved returns the path of a file named log.csv, with others beside it.
func Saved(t testing.TB, content string, beside Files) string {
	t.Helper()
	all := Files{"log.csv": content}
	maps.Copy(all, beside)
	return filepath.Join(all.Save(t), "log.csv")
}

// Gzipped returns the content as gzip packs it.
func Gzipped(content string) string {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = writer.Write([]byte(content))
	_ = writer.Close()
	return packed.String()
}

// Zipped returns a zip archive. It takes the names and the contents of its members in turn.
func Zipped(members ...string) string {
	var packed bytes.Buffer
	writer := zip.NewWriter(&packed)
	for member := range slices.Chunk(members, 2) {
		file, _ := writer.Create(member[0])
		_, _ = file.Write([]byte(member[1]))
	}
	_ = writer.Close()
	return packed.String()
}

// WantError wants an error that holds all the parts.
func WantError(t testing.TB, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("there is no error, want one with %q", parts)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("the error lacks %q: %v", part, err)
		}
	}
}
