package format

import (
	"os"
	"path/filepath"
	"testing"

	"mastery/data/internal/filetest"
)

// FuzzLog wants of any content, read as any format, either a whole log or an error that names the file.
// With the format "", recognition is fuzzed too.
func FuzzLog(f *testing.F) {
	names := append(Names(), "")
	for i, format := range names {
		for _, c := range formatCases {
			if format == "" || c.format == format {
				f.Add(uint(i), c.content, false)
				f.Add(uint(i), c.content[:2*len(c.content)/3], true)
			}
		}
		for _, c := range badCases {
			f.Add(uint(i), c.content, false)
		}
	}
	path := filetest.Saved(f, "", filetest.Files{"log.csv.key": slamKey, "questions.csv": edNetQuestions})
	f.Fuzz(func(t *testing.T, format uint, content string, lenient bool) {
		filetest.Must(t, os.WriteFile(path, []byte(content), 0o600))
		log, err := Read(path, Options{Format: names[format%uint(len(names))], OutcomeOptional: lenient, DropNoSkill: lenient})
		if err != nil {
			filetest.WantError(t, err, "log.csv")
			return
		}
		checkShape(t, log)
		spell(log) // every code has a name
	})
}

// FuzzFilesBesideALog fuzzes SLAM's key and EdNet's questions.
func FuzzFilesBesideALog(f *testing.F) {
	f.Add(slamKey)
	f.Add(edNetQuestions)
	folder := filetest.Files{"slam": slamTest, "u1.csv": edNetStudentLog}.Save(f)
	f.Fuzz(func(t *testing.T, content string) {
		for name, beside := range map[string]string{"slam": "slam.key", "u1.csv": "questions.csv"} {
			filetest.Must(t, os.WriteFile(filepath.Join(folder, beside), []byte(content), 0o600))
			if log, err := Read(filepath.Join(folder, name), Options{}); err != nil {
				filetest.WantError(t, err, beside)
			} else {
				checkShape(t, log)
			}
		}
	})
}
