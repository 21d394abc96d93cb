package ids

import (
	"regexp"
	"strconv"
	"strings"

	"mastery/data/internal/parse"
)

// literal is a cell that is a list in some program's syntax.
type literal struct {
	// body is what the brackets hold.
	body string
	// strict is set if the brackets could as well belong to a name, unless they hold only numbers or quoted text.
	strict bool
}

var (
	// listCall matches c(1, 2), list("a"), array([1, 2], dtype=object), ARRAY[1, 2] and frozenset({1}).
	listCall = regexp.MustCompile(`(?s)^(?:(?:c|list)\((.*)\)|(?:np\.)?array\(\[(.*)\](?:,\s*dtype=[^)]*)?\)|` +
		`ARRAY\[(.*)\]|frozenset\(\{(.*)\}\))$`)
	// emptyList matches the empty lists of R and Python that have no brackets of their own.
	emptyList = regexp.MustCompile(`^(?:(?:character|integer|numeric|logical)\(0\)|(?:frozen)?set\(\))$`)
	// numpyScalar matches np.int64(3), as NumPy 2 prints the members of a Python list.
	numpyScalar = regexp.MustCompile(`np\.\w+\(('[^']*'|"[^"]*"|[^()]*)\)`)
	// listNumber matches 3, NumPy's 3. and R's 3L.
	listNumber = regexp.MustCompile(`^(-?\d+)(?:\.0*|L)?$`)
	rRange     = regexp.MustCompile(`^(\d{1,9}):(\d{1,9})$`)
)

func findLiteral(cell string) (literal, bool) {
	if len(cell) < 2 || strings.IndexByte("])}", cell[len(cell)-1]) < 0 {
		return literal{}, false
	}
	switch inner := cell[1 : len(cell)-1]; cell[:1] + cell[len(cell)-1:] {
	case "[]", "{}":
		return literal{body: inner}, true
	case "()":
		return literal{body: inner, strict: true}, strings.Contains(inner, ",") || inner == ""
	}
	if parts := listCall.FindStringSubmatch(cell); parts != nil {
		return literal{body: strings.Join(parts[1:], ""), strict: true}, true
	}
	return literal{}, emptyList.MatchString(cell)
}

// ParseList returns the members of a list as Python, NumPy, JSON, Java, PostgreSQL or R writes it. Members
// without quotes are parted by separator if there is one in the list, and else by commas.
func ParseList(cell, separator string) (members []string, ok bool) {
	list, ok := findLiteral(cell)
	if !ok {
		return nil, false
	}
	// DataShop's names may be in brackets.
	list.strict = list.strict || separator == SkillJoiner && cell[0] == '['
	rest := strings.TrimSpace(list.body)
	if strings.Contains(rest, "np.") {
		rest = numpyScalar.ReplaceAllString(rest, "$1")
	}
	if separator == parse.None || separator == " " || !strings.Contains(rest, separator) {
		separator = ","
	}
	if strings.Trim(rest, "0123456789. \n") == "" {
		separator, rest = " ", strings.Join(strings.Fields(rest), " ")
	}
	for rest != "" {
		member, after, quoted := cutQuoted(rest)
		if quoted {
			after = strings.TrimPrefix(strings.TrimPrefix(strings.TrimSpace(after), separator), ",")
		} else {
			member, after, _ = strings.Cut(rest, separator)
			member = strings.TrimSpace(member)
			if number := listNumber.FindStringSubmatch(member); number != nil {
				member = number[1]
			} else if list.strict && !parse.IsMissing([]byte(member)) {
				return nil, false
			}
		}
		members, rest = append(members, member), strings.TrimSpace(after)
	}
	return members, true
}

// cutQuoted cuts quoted text, with its backslashes undone, from the start of a list.
func cutQuoted(text string) (member, rest string, ok bool) {
	quote := text[0]
	if quote != '"' && quote != '\'' {
		return "", text, false
	}
	var unquoted strings.Builder
	for rest = text[1:]; rest != ""; {
		if rest[0] == quote {
			return unquoted.String(), rest[1:], true
		}
		if letter, _, tail, err := strconv.UnquoteChar(rest, quote); err == nil {
			unquoted.WriteRune(letter)
			rest = tail
		} else { // an escape that Go lacks, such as JSON's \/
			length := min(2, len(rest))
			unquoted.WriteString(rest[1:length])
			rest = rest[length:]
		}
	}
	return "", text, false
}

// isRList reports whether a cell shows that its column is one of R's lists, in which
// a list of one has no brackets, and consecutive numbers are written 1:3.
func isRList(cell string) bool {
	if !strings.HasPrefix(cell, "c(") {
		return false
	}
	_, ok := ParseList(cell, parse.None)
	return ok
}

// spellRange turns R's 1:3 into c(1,2,3) and its 3L into 3, and leaves other cells as they are.
func spellRange(cell string) string {
	ends := rRange.FindStringSubmatch(cell)
	if number, found := strings.CutSuffix(cell, "L"); found && parse.IsDigits(number) {
		return number
	} else if ends == nil {
		return cell
	}
	first, _ := strconv.Atoi(ends[1])
	last, _ := strconv.Atoi(ends[2])
	var members []string
	for number := min(first, last); number <= max(first, last) && len(members) <= MaxSetSize; number++ {
		members = append(members, strconv.Itoa(number))
	}
	return "c(" + strings.Join(members, ",") + ")"
}
