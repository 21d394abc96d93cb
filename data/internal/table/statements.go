package table

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// statementKeys are the keys of an xAPI statement that tell of an answer. Each is a column, however late it first comes.
const statementKeys = "id actor.mbox actor.account.name actor.account.homePage actor.mbox_sha1sum actor.openid " +
	"object.id object.definition.interactionType result.success result.score.scaled result.score.raw " +
	"result.score.min result.score.max result.duration timestamp stored"

// addStatementKeys gives JSON Lines that are xAPI statements the columns that their first lines lack.
func (j *jsonRecords) addStatementKeys() {
	for _, wrapper := range []string{"", "statement."} {
		if _, isStatement := j.columns[wrapper+"verb.id"]; !isStatement {
			continue
		}
		for key := range strings.FieldsSeq(statementKeys) {
			if _, found := j.columns[wrapper+key]; !found {
				j.columns[wrapper+key] = len(j.cells)
				j.header, j.cells = append(j.header, []byte(wrapper+key)), append(j.cells, nil)
			}
		}
	}
}

var (
	// statementsStart matches a list of objects, or the answer of a learning record store, which has one.
	statementsStart = regexp.MustCompile(`^\s*(?:\[\s*\{|\{\s*(?:"more"\s*:\s*(?:"[^"]*"|null)\s*,\s*)?"statements"\s*:\s*\[)`)
	verbKey         = regexp.MustCompile(`"verb"\s*:\s*\{`)
)

func isListOfStatements(head []byte) bool { return statementsStart.Match(head) && verbKey.Match(head) }

// statements visits a document of xAPI statements as JSON Lines, so that line n is its statement n.
func (w *walker) statements(file File, document *Lines) error {
	failure, err := piped(func(_ context.Context, out *bufio.Writer) error {
		return writeStatements(jsontext.NewDecoder(readerFunc(document.read)), out)
	}, func(text io.Reader) error {
		lines, err := newLines(file.Name, text, &meter{size: -1}, "")
		if err != nil {
			return err
		}
		defer lines.close()
		file.text, file.share = nil, lines.share
		file.open = func(known func(string) bool) (records, error) { return openJSON(lines, known) }
		return w.visit(&file)
	})
	if failure != nil {
		return readError(file.Name, failure)
	}
	return err
}

// writeStatements writes a line for each member of the outermost lists. Pages of a store may follow one another.
func writeStatements(decoder *jsontext.Decoder, out *bufio.Writer) error {
	for {
		token, err := decoder.ReadToken()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		for isList := token.Kind() == '['; isList && decoder.PeekKind() != ']'; {
			statement, err := decoder.ReadValue()
			if err != nil {
				return err
			}
			line := bytes.ReplaceAll(bytes.ReplaceAll(statement, []byte{'\n'}, nil), []byte{'\r'}, nil)
			if _, err := out.Write(append(line, '\n')); err != nil {
				return err
			}
		}
	}
}

// read gives the text that is left, whatever the length of its lines.
func (l *Lines) read(p []byte) (int, error) {
	for len(l.unread) == 0 {
		if l.ahead == nil {
			return 0, io.EOF
		}
		if err := l.fill(); err != nil {
			return 0, err
		}
	}
	n := copy(p, l.unread)
	l.unread = l.unread[n:]
	return n, nil
}
