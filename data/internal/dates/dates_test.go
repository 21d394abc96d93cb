package dates

import (
	"math"
	"strconv"
	"strings"
	"testing"
	"time"

	"mastery/data/internal/filetest"
	"mastery/data/internal/parse"
	"mastery/data/internal/scores"
	"mastery/data/schema"
	"mastery/internal/base/near"
)

func utc(t *testing.T, text string) float64 {
	t.Helper()
	moment, err := time.Parse(time.DateTime, text)
	filetest.Must(t, err)
	return float64(moment.UnixMilli()) / 1e3
}

func TestOneMomentAsProgramsWriteIt(t *testing.T) {
	for want, cells := range map[string][]string{
		"2024-03-19 15:43:41": {
			"2024-03-19T15:43:41Z", "2024-03-19 16:43:41+01", "2024-03-19T21:13:41+0530", "2024-03-19 10:43:41.0000000 -05:00",
			"2024-03-19 15:43:41 UTC", "2024-03-19 16:43:41 CET", "2024-03-19 08:43:41 PDT", "2024-03-19 16:43:41 Europe/Paris",
			"2024-03-19T16:43:41+01:00[Europe/Paris]", "2024-03-19 16:43:41 +0100 CET m=+0.01", "2024-03-19 23:43:41 +0800 CST",
			"2024/03/19 5:43:41 PM GMT+2", "2024/03/19 9:13:41 p.m. GMT+5:30", "2024/03/19 12:43:41 PM GMT-3",
			"2024/03/20 12:43:41 AM GMT+9",
			"Tue Mar 19 2024 16:43:41 GMT+0100 (Central European Standard Time)", "Tue, 19 Mar 2024 15:43:41 GMT",
			"Tue Mar 19 11:43:41 EDT 2024", "Tue Mar 19 15:43:41 +0000 2024", "Tue Mar 19 15:43:41 2024",
			"19/Mar/2024:08:43:41 -0700",
			"Tuesday, 19 March 2024, 03:43:41 PM", "March 19th, 2024 at 3:43:41pm", "3/19/2024, 3:43:41\u202fPM",
			"19/03/2024, 15:43:41",
			"19.3.2024 klo 15.43.41", "19. 3. 2024 15:43:41", "19-MAR-24 03.43.41.000000 PM", "19MAR2024:15:43:41",
			"Mar 19 2024  3:43:41:000PM",
			"20240319T154341Z", "20240319 15:43:41", "20240319154341", "20240319154341000", "2024:03:19 15:43:41",
			"15:43:41 19/3/2024",
			"2024年3月19日 星期二 下午3:43:41", "2024年03月19日(火) 15時43分41秒", "2024. 3. 19. 오후 3:43:41", "19/3/2024 3:43:41 p.\u00a0m.",
			"Dienstag, 19. März 2024, 15:43:41 Uhr", "mar. 19 mars 2024 à 15:43:41", "martes, 19 de marzo de 2024, 15:43:41",
			"terça-feira, 19 mar. 2024, 15:43:41", "19 марта 2024 г., 15:43:41",
		},
		"2024-03-19 15:43:41.25": {"2024-03-19 15:43:41,250", "2024-03-19-15.43.41.250000", "1710863021250"},
		"2024-03-19 15:43:00":    {"19 March 2024  3:43 PM", "2024-03-19T15:43", "19/03/24 15h43", "202403191543"},
		"2024-03-19 15:00:00":    {"Mar 19, 2024 at 3pm", "2024031915"},
		"2024-03-19 00:00:00":    {"20240319", "19-Mar-24", "2024/3/19", "March 19, 2024"},
	} {
		for _, cell := range cells {
			if got, err := Parse(cell, schema.Options{}); err != nil || got != utc(t, want) {
				t.Errorf("%s gives %v (%v), want %s", cell, time.UnixMilli(int64(got*1e3)).UTC(), err, want)
			}
		}
	}
}

func TestNoCellIsHalfRead(t *testing.T) {
	for _, cell := range []string{
		"2024-03-19 15:43:41 or so", "2024-03-19 15:43:41 late", "2024-03-19 25:00", "2024-02-30",
		"2024-03-19 15:43:41 7", "19 March",
		"3/19 15:43", "2024-03-19 15:43 AM", "2024-03-19 15:43:41+25:00", "2024-03-19 15:43 - 16:10",
		"2024-03-19 15:43 +01:00 soon",
		"19 jui 2024", "1,2,24", "12:41.0", "5 mins", "2024-03-19 PM", "2024-W12-2", "PT15M", "2024-03-19 2024-03-20", "-", "T",
	} {
		if got, err := Parse(cell, schema.Options{}); err == nil {
			t.Errorf("%s is read as %v", cell, got)
		}
	}
}

// FuzzCells checks the quick paths for numbers, outcomes and times against the standard library.
func FuzzCells(f *testing.F) {
	for _, seed := range []string{"12", "-1.5e3", "1,5", "1,234.5", "0x10", "999999999999999999", "2024-02-29 23:59:59.25",
		"2023-02-29", "2024-01-31T09:30:00Z", "13/01/24, 9:30", "Jan 2", "TRUE"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, cell string) {
		number, ok := parse.Number([]byte(cell))
		if want, err := strconv.ParseFloat(cell, 64); ok && (err == nil && number != want || number-number != 0) {
			t.Errorf("%q is read as %v", cell, number)
		}
		if seconds, ok := parseISO([]byte(cell)); ok {
			text := strings.Replace(strings.TrimSuffix(cell, "Z"), "T", " ", 1)
			want, err := time.Parse(time.DateTime[:min(len(text), len(time.DateTime))], text)
			if err != nil || !near.Equal(seconds, float64(want.UnixMicro())/1e6, 1e-6) {
				t.Errorf("%q is read as %v, want %v (%v)", cell, seconds, want, err)
			}
		}
		if seconds, err := new(Clock).parse([]byte(cell)); err == nil && math.IsNaN(seconds) != isBlankTime([]byte(cell)) {
			t.Errorf("%q is read as the time %v", cell, seconds)
		}
		if outcome, isRead := scores.Outcome([]byte(cell)); isRead && ok && float64(outcome) != number {
			t.Errorf("%q is read as the outcome %v", cell, outcome)
		}
	})
}
