package table

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// MembersNamed returns a choice of the files with the first of the wanted names that any has, or else of all.
func MembersNamed(wanted ...string) func(names []string) []string {
	return func(names []string) []string {
		for _, want := range wanted {
			other := func(name string) bool { return !strings.EqualFold(filepath.Base(name), want) }
			if chosen := slices.DeleteFunc(slices.Clone(names), other); len(chosen) > 0 {
				return chosen
			}
		}
		return names
	}
}

// FirstFile returns the first of the paths that exists, or "".
func FirstFile(paths ...string) string {
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			return path
		}
	}
	return ""
}
