package dates

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// dateParts is a written moment, cut into the pieces that layouts are matched against.
// Cutting accounts for every character: a word or a mark that it does not know fails the cell.
type dateParts struct {
	// date has up to three fields parted by spaces, with a month's name in English: "11 Mar 2024".
	date   []byte
	fields int
	// separator is the character after the first field, if that is a number.
	separator byte
	hasMonth  bool
	// hour is the time of day, and half is "am", "pm" or empty.
	hour, half string
	// offset is as in +01:00, and zone a name such as CET or Europe/Paris.
	offset, zone string
}

const longestDate = 120

// cut fills the parts from a cell, and reports whether all of it was understood.
func (p *dateParts) cut(text string) bool {
	*p = dateParts{date: p.date[:0]}
	if len(text) > longestDate {
		return false
	}
	if strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) ||
		strings.Contains(text, "m.") || strings.Contains(text, "M.") {
		text = plainMarks.Replace(text)
	}
	for text != "" {
		length := 1
		switch c := text[0]; {
		case isDigit(c):
			length = p.takeNumber(text)
		case (c == '+' || c == '-') && p.hour != "" && p.fields >= 2 && p.offset == "" && len(text) > 1 && isDigit(text[1]):
			length += span(text[1:], "0123456789:")
			p.offset = text[:length]
		case (c == '(' || c == '[') && p.offset != "":
			// A browser or Java names the zone whose offset it has just given.
			length = strings.IndexAny(text, ")]") + 1
		case p.offset != "" && strings.HasPrefix(text, "m=+"): // Go's monotonic clock
			length = len(text)
		case strings.IndexByte(" ,./-:_'()[]", c) < 0:
			length = p.takeWord(text)
		}
		if length == 0 {
			return false
		}
		text = text[length:]
	}
	return p.fields <= 3
}

func isDigit(c byte) bool { return c-'0' <= 9 }

// span returns the length of the run of these characters that text starts with.
func span(text, characters string) int { return len(text) - len(strings.TrimLeft(text, characters)) }

// takeNumber takes the time of day or a field of the date, and returns its length.
func (p *dateParts) takeNumber(text string) int {
	digits := 1
	for digits < len(text) && isDigit(text[digits]) {
		digits++
	}
	var next byte
	if digits < len(text) {
		next = text[digits]
	}
	// Exif alone parts a date by colons, and it starts with the year.
	inDate := p.fields > 0 && p.separator == ':'
	switch {
	case p.hour == "" && (p.fields == 3 || next == ':' && digits <= 2 && !inDate):
		p.hour = strings.TrimRight(text[:span(text, "0123456789:.,h")], ":.,h")
		return len(p.hour)
	case p.fields == 0 && (digits == 8 || digits == 12 || digits == 14):
		p.addField(text[:4])
		p.addField(text[4:6])
		p.addField(text[6:8])
		return 8
	case p.fields == 0:
		p.separator = next
	}
	p.addField(text[:digits])
	return digits
}

func (p *dateParts) addField(field string) {
	p.fields++
	if p.fields > 1 {
		p.date = append(p.date, ' ')
	}
	p.date = append(p.date, field...)
}

// takeWord takes a word and returns its length, which is 0 if the word has no place in a date.
func (p *dateParts) takeWord(text string) int {
	length := len(text) - len(strings.TrimLeftFunc(text, unicode.IsLetter))
	switch word := text[:length]; {
	case word == "T":
		return length
	case p.half == "" && strings.EqualFold(word, "am"):
		p.half = "am"
		return length
	case p.half == "" && strings.EqualFold(word, "pm"):
		p.half = "pm"
		return length
	}
	word := strings.ToLower(text[:length])
	switch month := monthOf[word]; {
	case month != 0 && p.fields < 3:
		if p.hasMonth && strings.HasPrefix(string(p.date), "Mar") { // that was Tuesday in a Romance language
			p.date, p.fields = append(p.date[:0], strings.TrimSpace(string(p.date[3:]))...), p.fields-1
		}
		p.addField(month.String()[:3])
		p.hasMonth = true
	case isFiller[word], isWeekday[word] && p.hour == "":
	case p.hour != "" && p.zone == "" && length > 0:
		if strings.HasPrefix(text[length:], "/") {
			length = strings.IndexAny(text+" ", " )]")
		}
		p.zone = text[:length]
	default:
		return 0
	}
	return length
}
