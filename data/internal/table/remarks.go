package table

import (
	"regexp"
	"strings"

	"mastery/internal/base/usertext"
)

// Remark is a kind of row that holds no data, in words for the user.
type Remark string

// The remarks that a line's text is enough to tell.
const (
	Rule     Remark = "a rule of dashes"
	Fence    Remark = "a Markdown fence"
	RowCount Remark = "a count of rows"
	Note     Remark = "a note"
)

var (
	fenceLine = regexp.MustCompile("^(?:```+|~~~+) ?\\w*$")
	// countLine matches the last words of psql, sqlcmd, MySQL, SQL*Plus, pandas and their like.
	countLine = regexp.MustCompile(`(?i)^[(\[#*\s-]*(?:(?:total:? )?\d[\d,. ]* ` +
		`(?:rows?|row\(s\)|records?|record\(s\)|lines|results|entries|items|questions|students|responses|answers|` +
		`zeilen?|lignes?|filas?|linhas?|righe)\b.*` +
		`|(?:(?:total|number of|no\. of) (?:rows|records)|(?:rows?|records?) ?(?:count)?|count|total|n) ?[:=] ?\d[\d,. ]*[)\]]?)$`)
	noteLine = regexp.MustCompile(`(?i)^(?:# |-- |// |notes?:|source:|(?:report )?(?:generated|exported|printed|downloaded)\b|` +
		`(?:completion time|elapsed|time): |end of (?:report|file|data)|page \d+ of \d+$)`)
)

// RemarkOf returns the kind of a line, or of a row's only cell, or "" if it may be data.
func RemarkOf(line string) Remark {
	line = usertext.PlainSpaces(line)
	switch {
	case fenceLine.MatchString(line):
		return Fence
	case IsRule(line) && len(line) >= 3:
		return Rule
	case countLine.MatchString(line):
		return RowCount
	case noteLine.MatchString(line):
		return Note
	}
	return ""
}

// IsRule reports whether text is a part of a line that is drawn across a table.
func IsRule(text string) bool {
	if text == "" || (text[0]|' ')-'a' < 26 || text[0]-'0' <= 9 {
		return false
	}
	return text == "..." || strings.ContainsAny(text, "-=_*—–─…") && strings.Trim(text, "-=_*—–─…┼+:| ") == ""
}
