package table

import (
	"bytes"
	"io"
	"unicode/utf8"
)

// finishLetter reads on to the end of a letter in which the text ends, so that the text can be checked by itself.
func finishLetter(text []byte, source io.Reader) ([]byte, error) {
	start := len(text) - 1
	for start > max(len(text)-utf8.UTFMax, 0) && !utf8.RuneStart(text[start]) {
		start--
	}
	for start >= 0 && !utf8.FullRune(text[start:]) {
		next := make([]byte, 1)
		if _, err := io.ReadFull(source, next); err != nil {
			return text, err
		}
		text = append(text, next...)
	}
	return text, nil
}

// noteInvalid records the first of the unread lines that is not UTF-8, unless an earlier line was not.
func (l *Lines) noteInvalid() {
	if l.invalid > 0 {
		return
	}
	l.invalid = l.number + 1
	for line := range bytes.SplitSeq(l.unread, []byte{l.newline}) {
		if !utf8.Valid(line) {
			return
		}
		l.invalid++
	}
}

// AllowLatin1 is for a format that is published in Latin-1. Only the cells that become ids need then be UTF-8.
func (f *File) AllowLatin1() { f.allowsLatin1 = true }

// checkEncoding returns the error for text that is not UTF-8, in place of any other that such bytes may have caused.
func (f *File) checkEncoding(text *Lines, other error) error {
	if text.invalid == 0 || f.allowsLatin1 {
		return other
	}
	return ErrorAt(f.Name, text.invalid, ErrNotUTF8)
}
