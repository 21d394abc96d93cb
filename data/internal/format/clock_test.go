package format

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"mastery/data/internal/filetest"
)

const day = 86400

// timesTable is a log of one student whose column of that name holds the cells.
func timesTable(column string, cells ...string) string {
	return "user\titem\tcorrect\t" + column + "\na\tq\t1\t" + strings.Join(cells, "\na\tq\t1\t") + "\n"
}

func TestRandomMomentsComeBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, layout := range []string{
		time.RFC3339, time.RFC1123Z, time.RubyDate, "1/2/2006 3:04:05 PM -07:00", "02.01.06 15:04:05 -0700",
		"Monday, 2 January 2006, 3:04:05 pm GMT-07:00",
	} {
		var cells []string
		var want []float64
		for range 300 {
			moment := time.Unix(1e9+random.Int64N(8e8), 0).In(time.FixedZone("", 1800*(random.IntN(49)-24)))
			cells, want = append(cells, moment.Format(layout)), append(want, float64(moment.Unix()))
		}
		if log := mustRead(t, timesTable("timestamp", cells...), Options{}); !slices.Equal(log.Time, want) || log.Warnings != nil {
			t.Errorf("%s is misread, or has the warnings %v", layout, log.Warnings)
		}
	}
}

func TestColumnsOfTimes(t *testing.T) {
	for _, c := range []struct {
		column, cells string
		options       Options
		gap           float64 // from the first time to the last
		warning       string
	}{
		{"date", "20240301|20240331", Options{}, 30 * day, ""},
		{"date", "1032024|31032024", Options{}, 30 * day, ""},
		{"date", "240301|240331", Options{DateOrder: "ymd"}, 30 * day, ""},
		{"date", "24/03/01|24/03/31", Options{DateOrder: "ymd"}, 30 * day, ""},
		{"timestamp", "20240301|20240331", Options{TimeUnit: "s"}, 30, ""},
		{"timestamp", "20240301|20245555|20249999", Options{}, 9698, ""},
		{"time", "09:05:15|9:06:02 AM", Options{}, 47, ""},
		{"time", "23:59:00|00:01:00", Options{}, 120 - day, "no date"},
		{"start_date\tstart_time", "2024-03-01\t23:59|2024-03-02\t00:01", Options{}, 120, ""},
		{"date\tlocal_time", "2024-03-01\t23:59|2024-03-02\t00:01", Options{}, day, "--time-column local_time"},
		{"date\tlocal_time", "2024-03-01\t23:59|2024-03-02\t00:01", Options{TimeColumn: "local_time"}, 120, ""},
		{"date\ttime", "20240301\t23:59|20240302\t00:01", Options{}, 120, ""},
		{"timestamp", "2024-03-11 18:00:00 CET|2024-03-11 13:00:00 PST", Options{}, 4 * 3600, ""},
		{"timestamp", "2024-03-10 01:00 CST|2024-03-10 03:00 CDT", Options{TimeZone: "America/Chicago"}, 3600, ""},
		{"timestamp", "2024-03-10 00:00Z|2024-03-10 09:00 CST", Options{TimeZone: "Asia/Shanghai"}, 3600, ""},
		{"timestamp", "2024-03-10 00:00Z|2024-03-10 06:30 IST", Options{TimeZone: "+05:30"}, 3600, ""},
		{"timestamp", "2024-03-31 01:00:00|2024-03-31 04:00:00", Options{TimeZone: "Europe/Paris"}, 7200, ""},
		{"timestamp", "2024-03-10 09:00:00|2024-03-10 11:00:00+01", Options{}, 3600, "--time-zone"},
		{"timestamp", "2024-03-10 09:00:00|0000-00-00 00:00:00", Options{}, 0, "have no time"},
		{"timestamp", "2024-03-10|1900-01-01|2024-03-11", Options{}, day, `"1900-01-01" on line 3`},
		{"timestamp", "1710000000|0|1710000005", Options{}, 5, `"0" on line 3`},
		{"timestamp", "0|1000000000|1000005000", Options{TimeUnit: "ms"}, 1000005, ""},
		{"timestamp", "1.71E+12|1.71E+12", Options{}, 0, "rounded"},
		{"timestamp", "50000000000|50000000001", Options{}, 1, "year 3554"},
		{"date", "19/3/2567|20/3/2567", Options{}, day, "Gregorian"},
	} {
		t.Run(c.cells, func(t *testing.T) {
			log := mustRead(t, timesTable(c.column, strings.Split(c.cells, "|")...), c.options)
			if gap := log.Time[log.Len()-1] - log.Time[0]; gap != c.gap {
				t.Errorf("the times are %v apart, want %v", gap, c.gap)
			}
			wantWarning(t, log.Warnings, c.warning)
		})
	}
}

// wantWarning wants a warning with that text, or none at all if it is empty.
func wantWarning(t *testing.T, warnings []string, text string) {
	t.Helper()
	if got := fmt.Sprint(warnings); !strings.Contains(got, text) || text == "" && len(warnings) > 0 {
		t.Errorf("the warnings are %s, want %q", got, text)
	}
}

func TestDoubtfulColumnsOfTimesAreRefused(t *testing.T) {
	for cells, message := range map[string]string{
		"1710000000|1712592000|1710000000000": "log.csv, line 4: the time \"1710000000000\" is in milliseconds",
		"1710000000000|1712592000|1710000000": "line 2",
		"1710000000|1712592000|171000000000":  "line 4",
		"2024-03-10 09:00 CST":                "--time-zone",
		"03/13/2024|01.02.2024":               "--date-order",
		"13.03.2024|01/02/2024":               "--date-order",
		"24/03/01|24/03/15":                   "--date-order ymd",
		"240301|240315":                       "--date-order ymd",
		"20240301|20240302|20240231":          `"20240231"`,
		"2024-03-10|09:00:00":                 "mix dates and times of day",
		"43:41.0":                             "minutes and seconds",
	} {
		_, err := Read(filetest.Saved(t, timesTable("date", strings.Split(cells, "|")...), nil), Options{})
		filetest.WantError(t, err, message)
	}
}
