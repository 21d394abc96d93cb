// Package usertext shows users' text in messages, and matches names as people write them.
package usertext

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// Quote shows a user's text in a message: escaped, and cut if it is long.
func Quote[T string | []byte](text T) string {
	const most = 60
	if len(text) > most {
		return strconv.Quote(strings.ToValidUTF8(string(text[:most]), "")) + "..."
	}
	return strconv.Quote(string(text))
}

// List shows names in a message, the first of them only if there are very many.
func List(names []string) string {
	const most = 40
	var shown []string
	for _, name := range names[:min(len(names), most)] {
		shown = append(shown, Quote(name))
	}
	if len(names) > most {
		shown = append(shown, fmt.Sprintf("and %d more", len(names)-most))
	}
	return strings.Join(shown, ", ")
}

// Key reduces a column's name to what matters: "User ID" and "user_id" are both "userid".
func Key(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

var english = message.NewPrinter(language.English)

// Sprintf is fmt.Sprintf with the digits of numbers grouped.
func Sprintf(format string, args ...any) string { return english.Sprintf(format, args...) }

// Count writes a number with a noun that is made plural by an s: "1 row", "1,200 rows".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Sprintf("%d %s", n, noun)
}

// PlainSpaces trims a name, makes one ordinary space of each run of any kind, and drops those of no width.
func PlainSpaces(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > unicode.MaxASCII }) {
		return text
	}
	return strings.Join(strings.Fields(strings.ReplaceAll(text, "\u200b", "")), " ")
}
