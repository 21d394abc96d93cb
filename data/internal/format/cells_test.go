package format

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"mastery/data/internal/filetest"
	"mastery/data/internal/parse"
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
		if log := mustRead(t, timesTable("timestamp", cells...), Options{}); !slices.Equal(log.Time, want) ||
			log.Warnings != nil {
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
		{"time", "09:05:00|09:03:00", Options{}, -120, "no date"},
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
		{"timestamp", "2024-03-10|1984-01-01|2024-03-11", Options{}, day, `"1984-01-01" on line 3`},
		{"timestamp", "1710000000|0|1710000005", Options{}, 5, "1 answers have no time"},
		{"timestamp", "0|1000000000|1000005000", Options{TimeUnit: "ms"}, 1000005, ""},
		{"timestamp", "1.71E+12|1710000001000", Options{}, 1, "rounded"},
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
		wantRefusal(t, timesTable("date", strings.Split(cells, "|")...), Options{}, message)
	}
}

func scoresTable(cells string) string {
	return shortHeader + "a,q," + strings.ReplaceAll(cells, " ", "\na,q,") + "\n"
}

func spellOutcomes(log *Log) string {
	var text []byte
	for _, outcome := range log.Outcome {
		text = append(text, "?01"[outcome+1])
	}
	return string(text)
}

func TestTheAdvisedFlagGivesTheRightOutcomes(t *testing.T) {
	for _, c := range []struct {
		cells, advice string
		options       Options
		want          string
	}{
		{"1 0 -1", "--no-response=-1", Options{NoResponse: []string{"-1"}}, "10?"},
		{"9 1.0 0.0 8.0", "--no-response=9,8", Options{NoResponse: []string{"9", "8"}}, "?10?"},
		{"2 1 0 99", "--no-response=99", Options{NoResponse: []string{"99"}, PassMark: 2}, "100?"},
		{"2 1 9", "--no-response=9", Options{NoResponse: []string{"9"}, CorrectValues: []string{"1"}}, "01?"},
		{"1 2 2", "--correct-values", Options{CorrectValues: []string{"1"}}, "100"},
		{"1 -1", "--correct-values", Options{CorrectValues: []string{"1"}}, "10"},
		{"0 -1", "--correct-values", Options{CorrectValues: []string{"-1"}}, "01"},
		{"C I c NA", "--correct-values", Options{CorrectValues: []string{"C"}}, "101?"},
		{"yes skipped no", "--no-response", Options{NoResponse: []string{"skipped"}}, "1?0"},
		{"0 0.5 1", "--pass-mark", Options{PassMark: 0.5}, "011"},
		{"0 4 9 10", "--pass-mark", Options{PassMark: 5}, "0011"},
		{"1 0 -0.25", "--pass-mark", Options{PassMark: 1}, "100"},
		{"50% 100%", "--pass-mark", Options{PassMark: 60}, "01"},
		{"50% 70%", "--pass-mark", Options{PassMark: 0.6}, "01"},
	} {
		t.Run(c.cells, func(t *testing.T) {
			_, err := Read(filetest.Saved(t, scoresTable(c.cells), nil), Options{})
			filetest.WantError(t, err, c.advice, "log.csv, line")
			if c.advice != "--pass-mark" && strings.Contains(err.Error(), "--pass-mark") {
				t.Errorf("a pass mark is advised: %v", err)
			}
			log := mustRead(t, scoresTable(c.cells), c.options)
			wantWarning(t, log.Warnings, "")
			if spellOutcomes(log) != c.want {
				t.Errorf("got %s, want %s", spellOutcomes(log), c.want)
			}
		})
	}
}

func TestAPassMarkDoesNotGradeCodes(t *testing.T) {
	content := scoresTable("1 0 -1")
	for _, stored := range []*Options{nil, {PassMark: 1}} {
		wantRefusal(t, content, Options{PassMark: 1, Stored: stored}, "line 4", "--no-response=-1")
	}
	log := mustRead(t, content, Options{PassMark: 1, NoResponse: []string{parse.None}})
	wantRows(t, log, []string{"a q 1", "a q 0", "a q 0"})
	wantWarning(t, log.Warnings, "")
	wantWarning(t, mustRead(t, scoresTable("1 2"), Options{PassMark: 1}).Warnings, "the same way")
	wantWarning(t, mustRead(t, scoresTable("C I skip"), Options{CorrectValues: []string{"C"}}).Warnings, `"I", "skip"`)
}

func TestOutcomesOfOtherLocales(t *testing.T) {
	if got := spellOutcomes(mustRead(t, scoresTable("WAHR FALSCH VRAI FAUX ИСТИНА ЛОЖЬ 100% 0%"),
		Options{})); got != "10101010" {
		t.Errorf("got %s", got)
	}
}
