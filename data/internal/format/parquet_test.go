package format

import (
	"path/filepath"
	"slices"
	"testing"

	"mastery/data/internal/filetest"
	"mastery/internal/base/peertest"
)

// writeFrames saves frames as CSV, and as Parquet in several ways.
const writeFrames = `
import os, sys
import pandas as pd, polars as pl, pyarrow as pa, pyarrow.parquet as pq
os.chdir(sys.argv[1])
local = pd.DataFrame({
    "user": [1, 1, 2], "item": ["a", "b", "a"], "correct": [1, 0, 1],
    "timestamp": pd.to_datetime(["2026-01-14 09:00", "2026-07-14 09:00", "2026-07-15 23:30"]),
    "took": pd.to_timedelta([3, 90, 90000], unit="s"),
})
for name, frame in {"local": local, "zoned": local.assign(timestamp=local.timestamp.dt.tz_localize("Asia/Tokyo"))}.items():
    frame.to_csv(f"{name}.csv", index=False)
    for unit in ["s", "ms", "us", "ns"]:
        frame.assign(took=frame.took.dt.as_unit(unit)).to_parquet(f"{name}-{unit}.parquet")
    frame.to_parquet(f"{name}-int96.parquet", use_deprecated_int96_timestamps=True)
    pl.from_pandas(frame).write_parquet(f"{name}-polars.parquet")
rows = [
    {"user": {"id": row.user}, "item": {"id": row.item, "tags": [{"id": 1, "by": "x"}]},
     "answer": {"correct": row.correct, "chosen": ["a", "b"]}, "timestamp": row.timestamp, "took": row.took}
    for row in local.itertuples()
]
pq.write_table(pa.Table.from_pylist(rows), "local-nested.parquet")
`

func TestParquetGivesWhatItsFrameGivesAsCSV(t *testing.T) {
	folder := t.TempDir()
	peertest.Python(t, writeFrames, folder)
	options := Options{TimeZone: "America/Chicago", DurationColumn: "took"}
	// 09:00 is 15:00 UTC in Chicago's winter, and 00:00 UTC in Tokyo.
	for name, first := range map[string]float64{"local": 1768402800, "zoned": 1768348800} {
		csv := mustReadPath(t, filepath.Join(folder, name+".csv"), options)
		paths, err := filepath.Glob(filepath.Join(folder, name+"-*.parquet"))
		if filetest.Must(t, err); len(paths) < 6 || csv.Time[0] != first {
			t.Fatalf("%d files are to be as a CSV file that starts at %.0f", len(paths), csv.Time[0])
		}
		for _, path := range append(paths, csv.Paths...) {
			t.Run(filepath.Base(path), func(t *testing.T) {
				log := mustReadPath(t, path, options)
				wantRows(t, log, spell(csv))
				if took := log.Facts.Duration.Values; !slices.Equal(took, []float32{3, 90, 90000}) {
					t.Errorf("the durations are %v", took)
				}
				if !slices.Equal(log.Offsets, csv.Offsets) {
					t.Errorf("the zones are %v, and as CSV %v", log.Offsets, csv.Offsets)
				}
			})
		}
	}
}

func TestAnIntervalOfParquetIsSeconds(t *testing.T) {
	type answer struct {
		User, Item, Correct int64
		Took                [12]byte `parquet:"took,interval"` // months, days and milliseconds
	}
	log := mustRead(t, parquetOf(t, answer{1, 2, 1, [12]byte{4: 1, 8: 250}}), Options{DurationColumn: "took"})
	if took := log.Facts.Duration.Values; !slices.Equal(took, []float32{86400.25}) {
		t.Errorf("the durations are %v", took)
	}
}
