package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/go-json-experiment/json/jsontext"

	"mastery/internal/base/usertext"
)

// maxJSONDepth is how many objects deep the names of columns go. What lies deeper stays JSON.
const maxJSONDepth = 8

var (
	jsonLinesStart    = regexp.MustCompile(`^\s*\{[ \t]*"`)
	jsonDocumentStart = regexp.MustCompile(`^\s*(?:(?:\[\s*)+\{|\{[ \t]*[\r\n])\s*"`)
	errNotAnObject    = errors.New("the line is not one JSON object; write one on each line")
)

// jsonRecords gives JSON Lines as the rows of text that a CSV export would have. A nested key is
// a column such as user.id, and a list is parted as Parquet's are.
type jsonRecords struct {
	lines *Lines
	known func(name string) bool
	// header is nil once it has been returned.
	header  [][]byte
	columns map[string]int
	// learning is set while the head of the file is searched for keys.
	learning bool
	number   int

	cells   [][]byte
	path    []byte
	text    bytes.Buffer
	decoder jsontext.Decoder
}

// recogniseJSON makes a text of JSON Lines a table of its own, and refuses other JSON.
func (f *File) recogniseJSON() error {
	lines := f.text
	switch head := lines.unread[:min(len(lines.unread), signatureSize)]; {
	case jsonDocumentStart.Match(head):
		return fmt.Errorf("%s is one JSON document, which is not read; write an object on each line, "+
			`as jq -c '.[]' and pandas' to_json(orient="records", lines=True) do`, f.Name)
	case jsonLinesStart.Match(head):
		f.text = nil
		f.open = func(known func(string) bool) (records, error) { return openJSON(lines, known) }
	}
	return nil
}

func openJSON(lines *Lines, known func(string) bool) (records, error) {
	j := &jsonRecords{lines: lines.Preview(), known: known, columns: map[string]int{}, learning: true}
	var err error
	for err == nil {
		_, err = j.readObject()
	}
	// The preview may end inside a line, and a true fault will be met again.
	if len(j.header) == 0 {
		return nil, err
	}
	j.addStatementKeys()
	j.lines, j.learning, j.number = lines, false, 1
	return j, nil
}

func (j *jsonRecords) line() int { return j.number }

func (j *jsonRecords) next() ([][]byte, error) {
	if header := j.header; header != nil {
		j.header = nil
		return header, nil
	}
	return j.readObject()
}

func (j *jsonRecords) readObject() ([][]byte, error) {
	line, err := j.lines.Next()
	if err != nil {
		return nil, err
	}
	if j.number = j.lines.number; len(trim(line)) == 0 {
		return nil, nil
	}
	for i := range j.cells {
		j.cells[i] = j.cells[i][:0]
	}
	j.text.Reset()
	j.text.Write(withoutNaN(line))
	j.decoder.Reset(&j.text)
	if j.path = j.path[:0]; j.decoder.PeekKind() != '{' {
		err = errNotAnObject
	} else if err = j.readMembers(); err == nil {
		if _, end := j.decoder.ReadToken(); !errors.Is(end, io.EOF) {
			err = errNotAnObject
		}
	}
	var syntax *jsontext.SyntacticError
	switch {
	case err == nil:
		return j.cells, nil
	case CheckText(line) != nil:
		err = ErrNotUTF8
	case errors.As(err, &syntax):
		err = fmt.Errorf("the line is not valid JSON (%s); mend or remove it", syntax.Err.Error())
	}
	return nil, ErrorAt(j.lines.name, j.number, err)
}

var stringOrNaN = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|NaN`)

// withoutNaN writes null for the NaN that Python's json module puts for a missing number.
func withoutNaN(line []byte) []byte {
	if !bytes.Contains(line, []byte("NaN")) {
		return line
	}
	return stringOrNaN.ReplaceAllFunc(line, func(match []byte) []byte {
		if match[0] == '"' {
			return match
		}
		return []byte("null")
	})
}

// readMembers reads an object, whose keys go after j.path.
func (j *jsonRecords) readMembers() error {
	if _, err := j.decoder.ReadToken(); err != nil {
		return err
	}
	for prefix := len(j.path); j.decoder.PeekKind() != '}'; {
		key, err := j.decoder.ReadValue()
		if err != nil {
			return err
		}
		j.path = appendJSON(j.path[:prefix], key)
		if j.decoder.PeekKind() == '{' && j.decoder.StackDepth() < maxJSONDepth {
			j.path = append(j.path, '.')
			err = j.readMembers()
		} else {
			err = j.readCell()
		}
		if err != nil {
			return err
		}
	}
	_, err := j.decoder.ReadToken()
	return err
}

// readCell reads the value of the key in j.path.
func (j *jsonRecords) readCell() (err error) {
	column, found := j.columns[string(j.path)]
	switch {
	case found:
	case j.learning && len(j.cells) <= MaxColumns:
		column = len(j.cells)
		j.columns[string(j.path)] = column
		j.header, j.cells = append(j.header, bytes.Clone(j.path)), append(j.cells, nil)
	case j.known(string(j.path)):
		return fmt.Errorf("the key %s is in no line of the first %d MiB; give it to the first line too, if only as null",
			usertext.Quote(j.path), headSize>>20)
	default:
		return j.decoder.SkipValue()
	}
	cell := j.cells[column][:0]
	if j.decoder.PeekKind() == '[' {
		j.cells[column], err = j.appendList(cell)
		return err
	}
	value, err := j.decoder.ReadValue()
	j.cells[column] = appendJSON(cell, value)
	return err
}

func (j *jsonRecords) appendList(cell []byte) ([]byte, error) {
	if _, err := j.decoder.ReadToken(); err != nil {
		return nil, err
	}
	for j.decoder.PeekKind() != ']' {
		value, err := j.decoder.ReadValue()
		if err != nil {
			return nil, err
		}
		if len(cell) > 0 {
			cell = append(cell, listSeparator)
		}
		cell = appendJSON(cell, value)
	}
	_, err := j.decoder.ReadToken()
	return cell, err
}

// appendJSON appends a string without its quotes, nothing for null, and any other value as it is written.
func appendJSON(text []byte, value jsontext.Value) []byte {
	switch value.Kind() {
	case 'n':
		return text
	case '"':
		from := len(text)
		text, _ = jsontext.AppendUnquote(text, value) // the decoder has checked it
		return append(text[:from], trim(text[from:])...)
	}
	return append(text, value...)
}
