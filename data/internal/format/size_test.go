package format

import (
	"runtime"
	"strings"
	"testing"

	"mastery/data/internal/filetest"
	"mastery/internal/base/synthetic"
)

func sampleFile(t testing.TB, rows int) string {
	t.Helper()
	var text strings.Builder
	filetest.Must(t, synthetic.WriteCSV(&text, rows, 1))
	return filetest.Saved(t, text.String(), nil)
}

var sampleSides = Options{Discrete: []string{"device", "mode"}, Continuous: []string{"session_minutes"}}

func TestReadingAllocatesLittleForARow(t *testing.T) {
	cost := func(rows int) (objects, bytes float64) {
		path := sampleFile(t, rows)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := Read(path, Options{})
		runtime.ReadMemStats(&after)
		filetest.Must(t, err)
		return float64(after.Mallocs - before.Mallocs), float64(after.TotalAlloc - before.TotalAlloc)
	}
	const fewer, more = 200_000, 500_000
	fewObjects, fewBytes := cost(fewer)
	objects, bytes := cost(more)
	// All that is allocated bounds the peak. A student's id is an object, once in about 100 rows.
	objects, bytes = (objects-fewObjects)/(more-fewer), (bytes-fewBytes)/(more-fewer)
	if objects > 0.05 || bytes > 60 {
		t.Errorf("a row allocates %.3f objects and %.1f bytes", objects, bytes)
	}
}

func BenchmarkReadCSV(b *testing.B) {
	const rows = 1_000_000
	path := sampleFile(b, rows)
	b.ReportAllocs()
	for b.Loop() {
		_, err := Read(path, sampleSides)
		filetest.Must(b, err)
	}
	b.ReportMetric(rows*float64(b.N)/b.Elapsed().Seconds(), "rows/s")
}
