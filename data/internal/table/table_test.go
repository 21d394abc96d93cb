package table

import (
	"archive/zip"
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/xuri/excelize/v2"

	"mastery/data/internal/filetest"
)

// readAll returns the header and the rows of a file with the given content.
func readAll(t testing.TB, content []byte, options Options) (all [][]string, err error) {
	t.Helper()
	err = Read(filetest.Saved(t, string(content), nil), options, func(file *File) error {
		rows, err := file.Rows(func(name string) bool { return name == "user" || name == "item" })
		if err != nil {
			return err
		}
		header, _, err := rows.Header()
		if err != nil {
			return err
		}
		all = append(all, header.Cells)
		return rows.Each(func(cells [][]byte) error {
			all = append(all, NewRow(0, cells).Cells)
			return nil
		})
	})
	return all, err
}

func wantTable(t *testing.T, content []byte, options Options, want ...[]string) {
	t.Helper()
	got, err := readAll(t, content, options)
	if filetest.Must(t, err); !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func wantRefusal(t *testing.T, content []byte, options Options, message string) {
	t.Helper()
	_, err := readAll(t, content, options)
	filetest.WantError(t, err, message)
}

func gzipped(content []byte) []byte { return []byte(filetest.Gzipped(string(content))) }

func TestSeparatorsAndHeadersWithUnknownNames(t *testing.T) {
	for _, text := range []string{
		"a;b;c\n1,5;x y;3\n", "Marks for 7b\n\na\tb\tc\n1,5\tx y\t3\n", "a,b,c\n\"1,5\", x y ,3", "a|b|c\r1,5|x y|3\r",
	} {
		wantTable(t, []byte(text), Options{}, []string{"a", "b", "c"}, []string{"1,5", "x y", "3"})
	}
}

func TestQuotesThatCannotBeQuotingAreText(t *testing.T) {
	wantTable(t, []byte("user\titem\tx\n\"a\t5\" nail\t\"b\" c\n"), Options{},
		[]string{"user", "item", "x"}, []string{`"a`, `5" nail`, `"b" c`})
}

func TestProgressEndsAtTheSize(t *testing.T) {
	content := gzipped([]byte(strings.Repeat("user,item\n", 1000)))
	var read, size int64
	_, err := readAll(t, content, Options{Progress: func(r, s int64) { read, size = r, s }})
	if filetest.Must(t, err); read != int64(len(content)) || size != read {
		t.Errorf("progress ended at %d of %d, for %d bytes", read, size, len(content))
	}
}

func TestLimits(t *testing.T) {
	// Members of a gzip file follow one another, which makes a large one cheap to build.
	repeated := func(text string, mebibytes int) []byte {
		return bytes.Repeat(gzipped(bytes.Repeat([]byte(text), 1<<20/len(text))), mebibytes)
	}
	var book bytes.Buffer
	archive := zip.NewWriter(&book)
	_, err := archive.CreateRaw(&zip.FileHeader{Name: "[Content_Types].xml", UncompressedSize64: 1 << 30})
	filetest.Must(t, err)
	filetest.Must(t, archive.Close())
	for _, c := range []struct {
		name    string
		content []byte
		message string
	}{
		{"line", repeated("a", maxLine>>20+1), "line 1: the line is longer than the limit"},
		{"cells", bytes.Repeat([]byte("a,"), maxCells), "line 1: the line has more than the limit"},
		{"quoted cells", bytes.Repeat([]byte(`"",`), maxCells), "line 1: the line has more than the limit"},
		{"columns", bytes.Repeat([]byte("a,"), MaxColumns+1), "100001 columns are more than the limit"},
		{"unpacked size", repeated(strings.Repeat(" ", 4095)+"\n", 200), "unpacks to more than the limit"},
		{"workbook", book.Bytes(), "unpacks to more than the limit"},
		{"packing", gzipped(gzipped(gzipped(gzipped([]byte("a,b\n"))))), "packed more than 3 times"},
	} {
		t.Run(c.name, func(t *testing.T) { wantRefusal(t, c.content, Options{}, c.message) })
	}
}

func parquetFile(t testing.TB) []byte {
	type answer struct {
		User   *string   `parquet:"user,optional"`
		Item   uint64    `parquet:"item"`
		Skills []int32   `parquet:"skills,list"`
		When   time.Time `parquet:"when,timestamp(millisecond)"`
		Score  int32     `parquet:"score,decimal(2:5)"`
	}
	ann := "ann"
	var file bytes.Buffer
	filetest.Must(t, parquet.Write(&file, []answer{
		{&ann, 1 << 63, []int32{3, 4}, time.UnixMilli(1500), -125}, {nil, 2, nil, time.UnixMilli(-500), 100},
	}))
	return file.Bytes()
}

func TestParquet(t *testing.T) {
	for _, content := range [][]byte{parquetFile(t), gzipped(parquetFile(t))} {
		wantTable(t, content, Options{}, []string{"user", "item", "skills", "when", "score"},
			[]string{"ann", "9223372036854775808", "3|4", "1970-01-01T00:00:01.5Z", "-1.25"},
			[]string{"", "2", "", "1969-12-31T23:59:59.5Z", "1.00"})
	}
}

// workbookFile has a table on each of two sheets.
func workbookFile(t testing.TB) []byte {
	book := excelize.NewFile()
	_, err := book.NewSheet("Spring")
	filetest.Must(t, err)
	for _, sheet := range book.GetSheetList() {
		filetest.Must(t, book.SetSheetRow(sheet, "A1", &[]any{"user", "item", "when"}))
		filetest.Must(t, book.SetSheetRow(sheet, "A3", &[]any{sheet, 0.125, time.Date(2024, 2, 1, 9, 30, 15, 0, time.UTC)}))
	}
	rounded, err := book.NewStyle(&excelize.Style{NumFmt: 1})
	filetest.Must(t, err)
	filetest.Must(t, book.SetCellStyle("Spring", "B3", "B3", rounded))
	file, err := book.WriteToBuffer()
	filetest.Must(t, err)
	return file.Bytes()
}

func TestWorkbook(t *testing.T) {
	book := workbookFile(t)
	wantTable(t, book, Options{Sheet: "spring"}, []string{"user", "item", "when"},
		[]string{"Spring", "0.125", "2024-02-01 09:30:15"})
	wantRefusal(t, book, Options{}, `"Sheet1", "Spring"; choose one with --sheet`)
	wantRefusal(t, book, Options{Sheet: "Autumn"}, `no sheet "Autumn"`)
}

// FuzzDelimited wants the cells of encoding/csv, without the space around them, wherever that accepts the text.
func FuzzDelimited(f *testing.F) {
	for _, seed := range []string{"a,b\n1,2\n", `"a""b",",",c`, "\"a\nb\",c\n\n,\n", "a long cell , and\u00a0,another one,,\tx",
		"12345678,1234567,,,,,,,,,-+,\xac\xac,1", `"open`, `a"b,"c"d`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		peer := csv.NewReader(strings.NewReader(text))
		peer.FieldsPerRecord = -1
		want, peerErr := peer.ReadAll()
		ours := &delimited{lines: &Lines{unread: []byte(text), newline: '\n'}, separator: ','}
		var got [][]string
		cells, err := ours.next()
		for ; err == nil; cells, err = ours.next() {
			got = append(got, NewRow(0, cells).Cells)
		}
		if peerErr != nil || strings.Contains(text, "\r") {
			return
		}
		for _, row := range want {
			for i := range row {
				row[i] = strings.TrimSpace(row[i])
			}
		}
		blank := func(row []string) bool { return strings.Join(row, "") == "" }
		got, want = slices.DeleteFunc(got, blank), slices.DeleteFunc(want, blank)
		if !errors.Is(err, io.EOF) || !slices.EqualFunc(got, want, slices.Equal) {
			t.Errorf("got %q (%v), want %q", got, err, want)
		}
	})
}

// FuzzFile wants of any file either a header or an error that names the file.
func FuzzFile(f *testing.F) {
	for _, seed := range [][]byte{[]byte("Title\nuser;item\n1;2\n"), []byte("\xff\xfea\x00,\x00b\x00"),
		gzipped([]byte("a b\n1 2\n")), parquetFile(f), workbookFile(f)} {
		f.Add(seed)
		f.Add(seed[:len(seed)/2])
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		rows, err := readAll(t, content, Options{Sheet: "Spring"})
		if err != nil && !strings.Contains(err.Error(), "log.csv") || err == nil && len(rows) == 0 {
			t.Errorf("got %q and the error %v", rows, err)
		}
	})
}
