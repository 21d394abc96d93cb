package tutor

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"mastery/internal/base/compact"
)

// Format 1 has the fields by name and format 2 by place, so this fails if a field moves. Add new fields at the end.
func TestAStoredStateIsWrittenAgainAsFormat2HasIt(t *testing.T) {
	stateAt := func(path string) []byte {
		saved, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		_, stored, err := openSaved(saved)
		if err != nil {
			t.Fatal(err)
		}
		return stored
	}
	paths, _ := filepath.Glob("../../testdata/students/json/*")
	if len(paths) == 0 {
		t.Fatal("there is no stored student")
	}
	for _, path := range paths {
		want := stateAt("../../testdata/students/compact/" + filepath.Base(path))
		for _, stored := range [][]byte{stateAt(path), want} {
			var s state
			if err := compact.Read(stored, &s); err != nil || !bytes.Equal(compact.Append(nil, &s), want) {
				t.Errorf("%s is written again as other bytes (%v)", path, err)
			}
		}
	}
}
