package build

import (
	"math"
	"math/rand/v2"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"

	"mastery/data/internal/filetest"
	"mastery/data/internal/parse"
	"mastery/data/internal/table"
	"mastery/data/schema"
)

// longLog has several blocks of rows with every kind of column. odd replaces some rows, by their numbers.
func longLog(spellTime func(seconds int64) string, odd map[int]string) string {
	draw := rand.New(rand.NewPCG(1, 2))
	pick := func(cells ...string) string { return cells[draw.IntN(len(cells))] }
	var text strings.Builder
	text.WriteString(longHeader + "\n")
	for row := range 12_000 {
		cells := []string{
			pick("", "student-number-") + strconv.Itoa(row/40), strconv.Itoa(draw.IntN(300)),
			pick("1", "2;3", " 2;3", "NA", "", `"4;1"`),
			pick(spellTime(1.7e9+int64(row)), spellTime(1.7e9), ""), strconv.Itoa(row % 5), pick("web", "a|b", ""),
			pick("1.5", "-2", "NA"), pick("12", "0:01:30", ""), pick("A", "B", ""), pick("1", "0", "TRUE", "0.0", ""),
		}
		if line, ok := odd[row]; ok {
			cells = []string{line}
		}
		text.WriteString(strings.Join(cells, ",") + "\n")
	}
	return text.String()
}

const longHeader = "user,item,skill,timestamp,fold,device,load,took,chosen,correct"

func TestBulkGivesTheLogAndTheErrorOfSingleRows(t *testing.T) {
	inSeconds := func(seconds int64) string { return strconv.FormatInt(seconds, 10) }
	asDate := func(seconds int64) string { return time.Unix(seconds, 0).UTC().Format(time.DateTime) }
	all := schema.Options{Folds: true, Discrete: []string{"device"}, Continuous: []string{"load"}, DurationColumn: "took",
		After: []string{"chosen"}}
	for name, c := range map[string]struct {
		spellTime func(int64) string
		odd       map[int]string
		options   schema.Options
		want      string // part of the error
	}{
		"numbers": {inSeconds, nil, all, ""},
		"dates":   {asDate, map[int]string{9000: "1,1,1,2023-11-15T09:00:00+01:00,0,,,,,1"}, all, ""},
		"a zone":  {asDate, nil, schema.Options{TimeZone: "Europe/Paris"}, ""},
		"no items": {inSeconds, map[int]string{5000: ",,,,,,,,,"},
			schema.Options{ItemColumn: parse.None, DropNoSkill: true}, ""},
		"the header again": {inSeconds, map[int]string{5000: longHeader, 9000: ""}, schema.Options{TimeColumn: "load"}, ""},
		"a stray time":     {inSeconds, map[int]string{9000: "1,1,1,5,0,,,,,1"}, all, ""},
		"two units":        {inSeconds, map[int]string{9000: "1,1,1,1700000000000,0,,,,,1"}, all, "line 9002: the time"},
		"a score": {inSeconds, map[int]string{7000: "1,1,1,,0,,,,,0.5", 7001: "1,1,1,,0,,,,,0.25"}, all,
			`line 7002: "0.5"`},
		"two faults": {inSeconds, map[int]string{7000: "1,1,1,,0,,x,,,1", 7001: ",1,1,,0,,,,,1"}, all, `line 7002: "x"`},
		"no data": {inSeconds, map[int]string{3000: "-,-,-,-,-,-,-,-,-,-", 7000: "Total,,,,,,,,,1", 11000: "1,Total,,,,,,,,1"},
			all, ""},
		"a short row": {inSeconds, map[int]string{7000: "1,1", 11000: "1,1,1,never,0,,,,,1"}, all,
			"line 7002: the row has 2 cells"},
	} {
		t.Run(name, func(t *testing.T) {
			path := filetest.Saved(t, longLog(c.spellTime, c.odd), nil)
			read := func(noBulk bool) (*schema.Log, string) {
				b := New(path, c.options)
				b.noBulk = noBulk
				err := table.Read(path, table.Options{}, func(file *table.File) error {
					return b.ReadFile(&Input{File: file, Options: c.options}, PlainTable)
				})
				if err != nil {
					return nil, err.Error()
				}
				log, err := b.Finish()
				if err != nil {
					return nil, err.Error()
				}
				for _, column := range append(log.Continuous, log.Facts.Duration) {
					for row := 0; column != nil && row < log.Len(); row++ {
						if math.IsNaN(float64(column.Values[row])) {
							column.Values[row] = math.MaxFloat32 // which equals itself
						}
					}
				}
				return log, ""
			}
			want, wantErr := read(true)
			got, gotErr := read(false)
			if gotErr != wantErr || !strings.Contains(gotErr, c.want) || (gotErr == "") != (c.want == "") {
				t.Fatalf("the error is %q, and %q row by row; want %q", gotErr, wantErr, c.want)
			}
			if !reflect.DeepEqual(got, want) {
				t.Error("the logs differ")
			}
		})
	}
}
