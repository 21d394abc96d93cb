package format

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"mastery/data/internal/filetest"
	"mastery/internal/base/peertest"
)

const cleanTable = `user_id,item_id,skill,correct,timestamp
Zoë,12,3,1,2024-01-02 09:30:00
Ben Ali,7,4,0,2024-01-13 18:00:05
Zoë,7,4,1,2024-02-01 00:00:00
`

var cleanRows = []string{"Zoë 12 1 [3] @1704187800", "Ben Ali 7 0 [4] @1705168805", "Zoë 7 1 [4] @1706745600"}

func replaced(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(cleanTable) }

func withTimes(first, second, third string) string {
	return replaced("2024-01-02 09:30:00", first, "2024-01-13 18:00:05", second, "2024-02-01 00:00:00", third)
}

func encoded(e encoding.Encoding) string {
	text, _ := e.NewEncoder().String(cleanTable)
	return text
}

var savedForms = map[string]string{
	"clean":                cleanTable,
	"tabs":                 replaced(",", "\t"),
	"semicolons":           replaced(",", ";"),
	"bars":                 replaced(",", "|"),
	"spaces after commas":  replaced(",", " , "),
	"Excel's sep line":     "sep=;\n" + replaced(",", ";"),
	"CRLF":                 replaced("\n", "\r\n"),
	"CR":                   replaced("\n", "\r"),
	"no last line ending":  strings.TrimSpace(cleanTable),
	"UTF-8 with a mark":    "\ufeff" + cleanTable,
	"UTF-16 little-endian": encoded(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)),
	"UTF-16 big-endian":    encoded(unicode.UTF16(unicode.BigEndian, unicode.UseBOM)),
	"all quoted":           strings.TrimSuffix(`"`+replaced(",", `","`, "\n", "\"\n\""), `"`),
	"another case":         replaced("user_id", "User ID", "item_id", " ITEM-ID", "correct", "Correct?"),
	"other names":          replaced("user_id", "student", "item_id", "question", "skill", "KC", "correct", "score"),
	"a title":              "Class 7b, spring term\nExported by the school\n\n" + cleanTable,
	"empty rows":           replaced("\n", "\n\n,,,,\n"),
	"trailing separators":  replaced("\n", ",,\n"),
	"a pandas index":       "," + replaced("\nZoë,12", "\n0,Zoë,12", "\nBen", "\n1,Ben", "\nZoë,7", "\n2,Zoë,7"),
	"a note over lines":    replaced("timestamp", "timestamp,note", ":05\n", ":05,\"one,\ntwo\"\n"),
	"TRUE and FALSE":       replaced(",1,", ",TRUE,", ",0,", ",FALSE,"),
	"1.0 and 0.0":          replaced(",1,", ",1.0,", ",0,", ",0.0,"),
	"words":                replaced(",1,", ",correct,", ",0,", ",Incorrect,"),
	"ids as floats":        replaced(",12,3,", ",12.0,3.0,", ",7,4,", ",7.0,4.0,"),
	"decimal commas": replaced(",12,3,1,", ";12,0;3,0;1,0;", ",7,4,0,", ";7,0;4,0;0,0;", ",7,4,1,", ";7,0;4,0;1,0;",
		",", ";"),
	"seconds":              withTimes("1704187800", "1705168805.0", "1.7067456e9"),
	"milliseconds":         withTimes("1704187800000", "1705168805000", "1706745600000"),
	"nanoseconds":          withTimes("1704187800000000000", "1705168805000000000", "1706745600000000000"),
	"zones":                withTimes("2024-01-02T09:30:00Z", "2024-01-13T19:00:05+01:00", "2024-02-01"),
	"day first":            withTimes("02/01/2024 09:30", "13/01/2024 18:00:05", "01.02.2024"),
	"month first":          withTimes("1/2/24 9:30 AM", "1/13/2024 6:00:05 PM", "2/1/2024"),
	"spelled months":       withTimes("2 Jan 2024 09:30", `"Jan 13, 2024 6:00:05 PM"`, "1 February 2024"),
	"date and time apart":  replaced("timestamp", "date,time", " 09", ",09", " 18", ",18", " 00", ",00"),
	"a spreadsheet's days": withTimes("45293.395833333", "45304.750057870", "45323"),
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for name, content := range savedForms {
		t.Run(name, func(t *testing.T) { wantRows(t, mustRead(t, content, Options{}), cleanRows) })
	}
	wantRows(t, mustRead(t, encoded(charmap.Windows1252), Options{Encoding: "latin1"}), cleanRows)
}

func TestCodesDoNotDependOnTheOrderOfRows(t *testing.T) {
	lines := strings.SplitAfter(cleanTable, "\n")
	slices.Reverse(lines[1:])
	clean, reversed := mustRead(t, cleanTable, Options{}), mustRead(t, strings.Join(lines, ""), Options{})
	for i, codes := range [][2][]int32{
		{clean.User.Codes, reversed.User.Codes}, {clean.Item.Codes, reversed.Item.Codes},
		{clean.Skills.Codes, reversed.Skills.Codes},
	} {
		slices.Reverse(codes[1])
		if !slices.Equal(codes[0], codes[1]) {
			t.Errorf("column %d has the codes %v, and %v from reversed rows", i, codes[0], codes[1])
		}
	}
}

const writeWithPandas = `
import decimal, os, sys
import openpyxl, pandas as pd, pyarrow
from openpyxl.utils.datetime import CALENDAR_MAC_1904
os.chdir(sys.argv[1])
log = pd.read_csv("clean.csv", parse_dates=["timestamp"], encoding="utf-8")
for codec in ["snappy", "zstd", "gzip", "brotli", "lz4", None]:
    log.to_parquet(f"{codec}.parquet", compression=codec, row_group_size=2)
log.to_parquet("spark.parquet", use_deprecated_int96_timestamps=True, data_page_version="2.0")
log.assign(
    user_id=log.user_id.astype("category"), item_id=log.item_id.astype("uint16"),
    skill=log.skill.map(lambda skill: [skill]), correct=log.correct.astype(bool),
    timestamp=log.timestamp.dt.tz_localize("+09:00") + pd.Timedelta(hours=9),
).set_index("user_id").to_parquet("typed.parquet")
log.assign(
    item_id=log.item_id.astype(float), skill=log.skill.map(decimal.Decimal), correct=log.correct.astype("float16"),
).to_parquet("floats.parquet")
log.assign(date=log.timestamp.dt.date, time=log.timestamp.dt.time).drop(columns="timestamp").to_parquet("apart.parquet")
log.to_csv("indexed.csv.gz")
log.to_csv("indexed.csv.zip")
log.to_excel("indexed.xlsx")
log.assign(correct=log.correct.astype(bool)).to_excel("offset.xlsx", index=False, startrow=3, startcol=2)
with pd.ExcelWriter("sheets.xlsx") as book:
    pd.DataFrame({"About": ["Class 7b"], "By": ["the school"]}).to_excel(book, sheet_name="Notes")
    log.to_excel(book, sheet_name="Answers")
book = openpyxl.Workbook()
book.epoch = CALENDAR_MAC_1904
for row in [list(log.columns), *log.itertuples(index=False)]:
    book.active.append(row)
for cell in book.active["E"]:
    cell.number_format = "d-mmm"
book.save("mac.xlsx")
`

func TestFilesThatPandasWrites(t *testing.T) {
	folder := filetest.Files{"clean.csv": cleanTable}.Save(t)
	peertest.Python(t, writeWithPandas, folder)
	paths, err := filepath.Glob(filepath.Join(folder, "*"))
	filetest.Must(t, err)
	if len(paths) != 17 {
		t.Fatalf("pandas wrote %v", paths)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			log := mustReadPath(t, path, Options{})
			wantRows(t, log, cleanRows)
		})
	}
}
