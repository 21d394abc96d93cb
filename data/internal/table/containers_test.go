package table

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"hash/crc32"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"

	"mastery/data/internal/filetest"
)

const smallTable = "user,item\nann,7\n"

// bzipped is smallTable as bzip2 packs it, since Go has no writer for that.
const bzipped = "425a6839314159265359f8313261000007d98000100004008022231e0020" +
	"002201a06840d0342a2f00ee8dad7273c5dc914e14243e0c4c9840"

func zstdPacked(t *testing.T, content string) []byte {
	encoder, err := zstd.NewWriter(nil)
	filetest.Must(t, err)
	return encoder.EncodeAll([]byte(content), nil)
}

func xzPacked(t *testing.T, content string) []byte {
	var packed bytes.Buffer
	writer, err := xz.WriterConfig{DictCap: 1 << 16}.NewWriter(&packed)
	filetest.Must(t, err)
	_, err = writer.Write([]byte(content))
	filetest.Must(t, err)
	filetest.Must(t, writer.Close())
	return packed.Bytes()
}

func TestCompressions(t *testing.T) {
	bzip, err := hex.DecodeString(bzipped)
	filetest.Must(t, err)
	for name, packed := range map[string][]byte{"zstd": zstdPacked(t, smallTable), "xz": xzPacked(t, smallTable), "bzip2": bzip} {
		t.Run(name, func(t *testing.T) {
			header, row := []string{"user", "item"}, []string{"ann", "7"}
			wantTable(t, packed, Options{}, header, row)
			wantTable(t, gzipped(packed), Options{}, header, row)
			wantTable(t, slices.Concat(packed, packed), Options{}, header, row, header, row)
			for cut := 10; cut < len(packed); cut++ {
				wantRefusal(t, packed[:cut], Options{}, "damaged or cut short")
			}
		})
	}
}

func TestCompressionsKeepToTheLimits(t *testing.T) {
	blanks := zstdPacked(t, strings.Repeat(strings.Repeat(" ", 4095)+"\n", 256))
	wantRefusal(t, bytes.Repeat(blanks, 200), Options{}, "unpacks to more than the limit")

	// A frame with a window of 2 GiB, and one empty block.
	wantRefusal(t, []byte("\x28\xb5\x2f\xfd\x00\xa8\x01\x00\x00"), Options{}, "window of more than the limit")

	const blockHeader, window, twoGiB = 12, 16, 38
	greedy := xzPacked(t, smallTable)
	greedy[window] = twoGiB
	binary.LittleEndian.PutUint32(greedy[blockHeader+8:], crc32.ChecksumIEEE(greedy[blockHeader:blockHeader+8]))
	wantRefusal(t, greedy, Options{}, "window of more than the limit")
	wantRefusal(t, slices.Concat(xzPacked(t, smallTable), greedy), Options{}, "window of more than the limit")
}

func TestOtherFilesAreNamed(t *testing.T) {
	for content, kind := range map[string]string{
		"7z\xbc\xaf\x27\x1c\x00\x04":                            "7-Zip",
		"\x04\x22\x4d\x18\x64\x40":                              "LZ4",
		"ARROW1\x00\x00":                                        "Feather",
		"log.csv" + strings.Repeat("\x00", 250) + "ustar\x0000": "tar archive",
		"X\n\x00\x00\x00\x03":                                   ".rds",
		"\x7fELF\x02\x01\x01\x00\x00\x00\x00":                   "binary file",
		"u\x00s\x00e\x00r\x00":                                  "--encoding utf-16le",
		"[\n  {\"user\": 1}\n]":                                 "one JSON document",
		"{\n  \"user\": 1\n}":                                   "one JSON document",
	} {
		wantRefusal(t, []byte(content), Options{}, kind)
		wantRefusal(t, gzipped([]byte(content)), Options{}, kind)
	}
}

func TestJSONLines(t *testing.T) {
	wantTable(t, []byte("\ufeff"+`{"user": {"id": 12345678901234567890}, "item": " a\"\u00e9", "skills": ["x", 2]}`+"\r\n\r\n"+
		`{"ok": true, "item": "NaN", "skills": [], "user": {"id": null}, "load": NaN}`), Options{},
		[]string{"user.id", "item", "skills", "ok", "load"},
		[]string{"12345678901234567890", `a"é`, "x|2", "", ""},
		[]string{"", "NaN", "", "true", ""})

	const first = `{"item": 1, "note": "of no use"}` + "\n"
	for rest, message := range map[string]string{
		`{"item": 2`:              "line 2: the line is not valid JSON",
		`{"item": 2, "item": 3}`:  "line 2: the line is not valid JSON",
		`{"item": 2} {"item": 3}`: "line 2: the line is not one JSON object",
		`[2]`:                     "line 2: the line is not one JSON object",
		"{\"item\": \"\xe9\"}":    "--encoding",
		strings.Repeat(first, headSize/len(first)+1) + `{"user": 2}`: `the key "user" is in no line of the first`,
	} {
		wantRefusal(t, []byte(first+rest), Options{}, message)
	}
}

func TestColumnsAlignedBySpaces(t *testing.T) {
	header := []string{"user", "item", "when"}
	for _, c := range []struct {
		text string
		want [][]string
	}{
		{"  user item  when\n   ann    7     1\n    bo   12    30 \n", [][]string{header, {"ann", "7", "1"}, {"bo", "12", "30"}}},
		{"user     item  when\n-------  ----  ----\nAnn Lee  7     1\nBo Yu    12    30\n",
			[][]string{header, {"Ann Lee", "7", "1"}, {"Bo Yu", "12", "30"}}},
		{"user item when\nann 7 2024-03-11 15:43:41\nbo 12 2024-03-12 09:00:00\n",
			[][]string{header, {"ann", "7", "2024-03-11 15:43:41"}, {"bo", "12", "2024-03-12 09:00:00"}}},
		{"user  item date time\nann   7 2024-03-11 15:43\n", [][]string{{"user", "item", "date", "time"}, {"ann", "7", "2024-03-11", "15:43"}}},
		{"   user  item  when\n9   ann     7     1\n10   bo    12    30\n",
			[][]string{{"", "user", "item", "when"}, {"9", "ann", "7", "1"}, {"10", "bo", "12", "30"}}},
		{"user  item  when\n\"a \\\"b\\\"\" 7     \"\"\n", [][]string{header, {`a "b"`, "7", ""}}},
		{"   user  item                when\n0   ann     7 2024-03-11 15:43:41\n1    bo    12 2024-03-12 09:00:00\n",
			[][]string{{"", "user", "item", "when"}, {"0", "ann", "7", "2024-03-11 15:43:41"}, {"1", "bo", "12", "2024-03-12 09:00:00"}}},
		// Where one space parts the cells, two are a blank.
		{"user item when\nann  1\nbo  30\n", [][]string{header, {"ann", "", "1"}, {"bo", "", "30"}}},
	} {
		wantTable(t, []byte(c.text), Options{}, c.want...)
	}
	wantRefusal(t, []byte("user  item  when\nann   7     1\nbo    12    30\ncy    1     3\ndee         4\n"), Options{},
		"line 5: the row has 2 cells between its spaces and others have 3")
}

func TestRowNames(t *testing.T) {
	for _, separator := range []string{" ", "\t", ",", ";"} {
		text := strings.ReplaceAll("\"user\"|\"item\"\n\"1\"|\"ann\"|7\n\"2\"|\"ann\"|8\n", "|", separator)
		wantTable(t, []byte(text), Options{}, []string{"", "user", "item"}, []string{"1", "ann", "7"}, []string{"2", "ann", "8"})
	}
	wantTable(t, []byte("user,item,\n5,ann,7,\n2,ann,8,\n"), Options{},
		[]string{"", "user", "item"}, []string{"5", "ann", "7", ""}, []string{"2", "ann", "8", ""})
	wantTable(t, []byte("user,item\n1,7,\n2,8,\n"), Options{}, []string{"user", "item"}, []string{"1", "7", ""}, []string{"2", "8", ""})
	wantTable(t, []byte("user,item\n1,7,x\n1,8,y\n"), Options{}, []string{"user", "item"}, []string{"1", "7", "x"}, []string{"1", "8", "y"})
}
