package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"mastery/internal/base/usertext"
)

const (
	// headSize is how much of a text is looked at to recognise it.
	headSize = 1 << 20
	// The rest comes in chunks. Each has room before it for the end of the one before.
	chunkSize, chunkRoom = 4 << 20, 64 << 10
)

var errLongLine = fmt.Errorf("the line is longer than the limit of %d MiB; check that the file is a table", maxLine>>20)

// Lines reads text a line at a time, without allocating. Another thread reads and unpacks the next chunk meanwhile.
type Lines struct {
	name    string
	unread  []byte
	newline byte
	number  int
	// invalid is the first line that has proved not to be UTF-8, or 0.
	invalid int

	source io.Reader
	meter  *meter
	// ahead gives the next chunk. It is nil once the source is spent.
	ahead chan chunk
	// last is the latest chunk, and size counts the bytes up to its end.
	last chunk
	size int64
}

// chunk is a piece of the text, which begins at chunkRoom in its buffer.
type chunk struct {
	buffer []byte
	// share is the part of the stored file up to the chunk's end.
	share  float64
	err    error
	isUTF8 bool
}

// newLines decodes a stream and reads its head. The caller must close the lines before the stream.
func newLines(name string, in io.Reader, meter *meter, encoding string) (*Lines, error) {
	var decoder transform.Transformer = transform.Nop
	if encoding != "" {
		named, err := htmlindex.Get(encoding)
		if err != nil {
			return nil, fmt.Errorf("--encoding %s is not known; use a name such as utf-8, utf-16le, "+
				"latin1, windows-1250, shift_jis or gbk", usertext.Quote(encoding))
		}
		if named != unicode.UTF8 { // whose decoder would replace what is not valid
			decoder = named.NewDecoder()
		}
	}
	l := &Lines{name: name, source: transform.NewReader(in, unicode.BOMOverride(decoder)), meter: meter, newline: '\n'}
	head, err := io.ReadAll(io.LimitReader(l.source, headSize))
	if err == nil {
		head, err = finishLetter(head, l.source)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, readError(name, err)
	}
	l.unread, l.size, l.last.share = head, int64(len(head)), meter.share()
	if first := head[:min(len(head), 1024)]; bytes.IndexByte(first, 0) >= 0 {
		return nil, binaryError(name, first)
	}
	if bytes.Count(head, []byte{'\r'}) > 2*bytes.Count(head, []byte{'\n'}) {
		l.newline = '\r'
	}
	if !utf8.Valid(head) {
		l.noteInvalid()
	}
	if len(head) >= headSize {
		l.ahead = make(chan chunk, 1)
		go l.readAhead(nil)
	}
	return l, nil
}

func (l *Lines) close() {
	if l.ahead != nil {
		<-l.ahead
		l.ahead = nil
	}
}

// share returns the part of the file that lies before the next line, or 0 if that is not known.
func (l *Lines) share() float64 {
	return l.last.share * float64(l.size-int64(len(l.unread))) / float64(max(l.size, 1))
}

// Lines returns the file's lines, or nil if it is not text.
func (f *File) Lines() *Lines { return f.text }

// Preview returns a reader of the first lines that leaves l where it is. The last may be cut.
func (l *Lines) Preview() *Lines {
	return &Lines{name: l.name, unread: l.unread, newline: l.newline, number: l.number}
}

// Next returns a line without its ending, valid until the next call, or io.EOF.
func (l *Lines) Next() ([]byte, error) {
	end := bytes.IndexByte(l.unread, l.newline)
	for end < 0 && l.ahead != nil {
		searched := len(l.unread)
		if err := l.fill(); err != nil {
			return nil, err
		}
		if end = bytes.IndexByte(l.unread[searched:], l.newline); end >= 0 {
			end += searched
		}
		if end > maxLine || end < 0 && len(l.unread) > maxLine {
			return nil, ErrorAt(l.name, l.number+1, errLongLine)
		}
	}
	line := l.unread
	switch {
	case end >= 0:
		line, l.unread = line[:end], line[end+1:]
	case len(line) == 0:
		return nil, io.EOF
	default:
		l.unread = nil
	}
	l.number++
	for len(line) > 0 && line[len(line)-1] == '\r' {
		line = line[:len(line)-1]
	}
	return line, nil
}

// Each calls visit with each remaining line that is not blank, trimmed, and places its error on that line.
func (l *Lines) Each(visit func(line []byte) error) error {
	for {
		line, err := l.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if line = bytes.TrimSpace(line); len(line) > 0 {
			if err := visit(line); err != nil {
				return ErrorAt(l.name, l.number, err)
			}
		}
	}
}

// fill joins the next chunk to what is unread.
func (l *Lines) fill() error {
	next := <-l.ahead
	if next.err != nil && !errors.Is(next.err, io.EOF) {
		l.ahead <- next // for close, and for any later call
		return readError(l.name, next.err)
	}
	if kept := len(l.unread); kept <= chunkRoom {
		copy(next.buffer[chunkRoom-kept:], l.unread)
		l.unread = next.buffer[chunkRoom-kept:]
	} else {
		l.unread = slices.Concat(l.unread, next.buffer[chunkRoom:])
	}
	if !next.isUTF8 {
		l.noteInvalid()
	}
	if next.err == nil {
		go l.readAhead(l.last.buffer)
	} else {
		l.ahead = nil
	}
	l.last, l.size = next, l.size+int64(len(next.buffer)-chunkRoom)
	return nil
}

func (l *Lines) readAhead(spare []byte) {
	if spare == nil {
		spare = make([]byte, chunkRoom+chunkSize, chunkRoom+chunkSize+utf8.UTFMax)
	}
	// io.ReadFull would not tell the end of a file from a packed stream that is cut short.
	filled, err := chunkRoom, error(nil)
	for n := 0; filled < chunkRoom+chunkSize && err == nil; filled += n {
		n, err = l.source.Read(spare[filled : chunkRoom+chunkSize])
	}
	buffer := spare[:filled]
	if err == nil {
		buffer, err = finishLetter(buffer, l.source)
	}
	l.ahead <- chunk{buffer: buffer, share: l.meter.share(), err: err, isUTF8: utf8.Valid(buffer[chunkRoom:])}
}
