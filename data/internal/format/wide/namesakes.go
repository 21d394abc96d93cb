package wide

import (
	"fmt"
	"slices"
	"strings"

	"mastery/data/internal/build"
	"mastery/data/internal/header"
	"mastery/internal/base/spelling"
	"mastery/internal/base/usertext"
)

// tellingKeys are those of the columns that tell apart two students of one name.
const tellingKeys = "firstname lastname surname email emailaddress idnumber class group"

// roll decides whether rows of one file that repeat a name are more attempts, or other students.
type roll struct {
	*build.Builder
	*header.Header
	columns
	// start is the file's first row in the log.
	start int
	// hasIDs is set if the column of students cannot hold namesakes, or the user has named it.
	hasIDs bool
	// telling are the file's columns with tellingKeys, and details what each row has in them.
	telling []int
	details []string
}

func newRoll(b *build.Builder, h *header.Header, w columns) *roll {
	r := &roll{Builder: b, Header: h, columns: w, start: b.Log.Len()}
	isID := func(cell []byte) bool { return strings.ContainsAny(string(cell), "@0123456789") }
	r.hasIDs = w.student == header.Absent || b.Options.UserColumn != "" || strings.HasSuffix(h.Keys[w.student], "id") ||
		h.Sampled(w.student, isID)
	for _, column := range w.skipped {
		if !r.hasIDs && slices.Contains(strings.Fields(tellingKeys), h.Keys[column]) {
			r.telling = append(r.telling, column)
		}
	}
	return r
}

// add notes the details of the next row.
func (r *roll) add(cells [][]byte) {
	if r.telling != nil {
		r.details = append(r.details, string(build.JoinCells(nil, cells, ", ", r.telling...)))
	}
}

// codesOf returns the student of each answer in one row of the file.
func (r *roll) codesOf(row int) []int32 {
	return r.Student.Codes[r.start+row*len(r.items):][:len(r.items)]
}

// repeats returns the rows that repeat a student, each with the first row of that student.
func (r *roll) repeats(rows int) (pairs [][2]int) {
	firstRow := make(map[string]int, rows)
	for row := range rows {
		student := spelling.Key(r.Student.Names[r.codesOf(row)[0]])
		if first, seen := firstRow[student]; seen {
			pairs = append(pairs, [2]int{row, first})
		} else {
			firstRow[student] = row
		}
	}
	return pairs
}

// settleRepeats makes another student of a name that comes with other details, and says what became of the repeats.
func (r *roll) settleRepeats(rows int) error {
	repeats := r.repeats(rows)
	// Where many names recur the test was taken again, perhaps in another class.
	if r.telling != nil && 4*len(repeats) <= rows {
		for _, pair := range repeats {
			if err := r.tellApart(pair[0], pair[1]); err != nil {
				return err
			}
		}
		repeats = r.repeats(rows)
	}
	if r.hasIDs {
		r.Count(len(repeats), "kept as another attempt: an earlier row has the same student")
	} else if repeats != nil {
		r.Warn("%d rows repeat an earlier row's %s, and are read as more answers of that student; if each row is another "+
			"student, name a column of ids with --user-column, or none", len(repeats), usertext.Quote(r.Names[r.student]))
	}
	return nil
}

// tellApart gives a row an id such as "Ann (7c)" if its details are not those of the first row with its name.
func (r *roll) tellApart(row, first int) error {
	own, others := r.details[row], r.details[first]
	if own == "" || others == "" || usertext.Key(own) == usertext.Key(others) {
		return nil
	}
	codes := r.codesOf(row)
	code, err := r.Student.Code(fmt.Appendf(nil, "%s (%s)", r.Student.Names[codes[0]], own))
	for i := range codes {
		codes[i] = code
	}
	r.Count(1, "kept as another student: the name recurs with another "+usertext.List(r.NamesOf(r.telling)))
	return err
}
