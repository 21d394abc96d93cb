package format

import (
	"fmt"
	"runtime/debug"
	"slices"
	"strings"

	"mastery/internal/base/huge"
)

// builder collects the columns of a log for the reader of any format. A reader appends to the
// columns that its format has and to no others.
type builder struct {
	options Options
	log     Log

	// path is the file or folder being read, beside which its key or its questions are sought.
	path         string
	severalPaths bool
	firstFile    string
	files        int // with the one being read
	format       format

	user, item, skills idBuilder
	clock              clock
	grader             grader
	discrete           []*sideBuilder
	facts              []*factBuilder
	usage              usage

	userNames, itemNames, skillNames nameBuilder

	// separator parts the skills in a cell. If it is empty, the cells show what does.
	separator string
	// foundSeparator is what they showed, if later files should be parted by it too.
	foundSeparator string
	// windows is shared by the files of a pyKT log.
	windows *windows
	// vagueTime is set if the times come from a column whose name could also mean a duration.
	vagueTime bool
	// questions is loaded once for all the files of an EdNet log.
	questions *questionBank
	// noBulk is for the tests, which compare the two ways of reading.
	noBulk bool
}

type sideBuilder struct {
	name string
	idBuilder
}

func newBuilder(source string, options Options) *builder {
	return &builder{
		options: options, log: Log{Source: source}, separator: options.SkillSeparator,
		clock: newClock(options), grader: newGrader(options),
	}
}

// leastReserved is the number of rows from which reserve grows the columns.
const leastReserved = 1 << 16

// addOutcome ends a row. share tells how much of the file has been read.
func (b *builder) addOutcome(outcome Outcome, share func() float64) error {
	b.log.Outcome = append(b.log.Outcome, outcome)
	if rows := len(b.log.Outcome); rows == cap(b.log.Outcome) && rows >= leastReserved {
		return b.reserve(share())
	}
	return nil
}

// reserve grows all columns toward the size that the file promises. Growing them by append alone
// would copy each several times over.
func (b *builder) reserve(share float64) error {
	rows := b.log.Len()
	if rows > maxRows {
		return errManyRows
	}
	more := rows / 2
	if share > 0 {
		more = min(max(int(1.03*float64(rows)/share)-rows, rows/8), 15*rows)
	}
	more = min(more, maxRows+1-rows)
	if err := b.checkRoom(rows+more, share); err != nil {
		return err
	}
	grow(&b.log.Outcome, more)
	grow(&b.user.codes, more)
	grow(&b.item.codes, more)
	grow(&b.skills.codes, more)
	grow(&b.clock.times, more)
	grow(&b.log.Rank, more)
	grow(&b.log.Joined, more)
	grow(&b.log.Fold, more)
	grow(&b.log.Unscored, more)
	for _, side := range b.discrete {
		grow(&side.codes, more)
	}
	for _, side := range b.log.Continuous {
		grow(&side.Values, more)
	}
	for _, fact := range b.facts {
		grow(&fact.numbers, more)
		grow(&fact.ids.codes, more)
	}
	return nil
}

// checkRoom refuses columns of that capacity, or of the whole file, if they would pass Options.MaxBytes.
func (b *builder) checkRoom(capacity int, share float64) error {
	rows := b.log.Len()
	codes := len(b.user.codes) + len(b.item.codes) + len(b.skills.codes) + rows*(len(b.discrete)+len(b.log.Continuous)+len(b.facts))
	held := rows + 4*codes + 8*(len(b.clock.times)+len(b.log.Rank)) + len(b.log.Joined) + len(b.log.Fold) + len(b.log.Unscored)
	if share > 0 {
		capacity = max(capacity, int(float64(rows)/share))
	}
	if needed := int64(held/rows) * int64(capacity); b.options.MaxBytes > 0 && needed > b.options.MaxBytes {
		return fmt.Errorf("the log needs about %d MB of memory for its %d rows or so, and %d MB are left for it; "+
			"raise --memory, name fewer side columns, or train on a part of it", needed/1e6, capacity, b.options.MaxBytes/1e6)
	}
	return nil
}

func grow[T any](column *[]T, more int) {
	if len(*column) > 0 {
		*column = append(huge.Make[T](0, len(*column)+more), *column...)
	}
	if len(*column) > 1<<20 {
		debug.FreeOSMemory() // or the old copies of all columns would add to the peak
	}
}

// role records where a part of the answer was found.
func (b *builder) role(name, column string) {
	if !slices.ContainsFunc(b.log.Roles, func(r Role) bool { return r.Name == name }) {
		b.log.Roles = append(b.log.Roles, Role{Name: name, Column: column})
	}
}

// explainRole adds to a role how its cells were read.
func (b *builder) explainRole(name, reading string) {
	for i, role := range b.log.Roles {
		if role.Name == name {
			b.log.Roles[i].Column += " (" + reading + ")"
		}
	}
}

// count records rows that were merged or dropped.
func (b *builder) count(rows int, reason string) {
	for i := range b.log.Changes {
		if b.log.Changes[i].Reason == reason {
			b.log.Changes[i].Rows += rows
			return
		}
	}
	if rows > 0 {
		b.log.Changes = append(b.log.Changes, Change{Rows: rows, Reason: reason})
	}
}

func (b *builder) warn(format string, args ...any) {
	if warning := b.log.Source + ": " + fmt.Sprintf(format, args...); !slices.Contains(b.log.Warnings, warning) {
		b.log.Warnings = append(b.log.Warnings, warning)
	}
}

// addSkill gives an earlier row the skills of a cell too, and reports whether any was new to it.
func (b *builder) addSkill(row int, cell []byte) (added bool, err error) {
	known := b.skills.names[b.skills.codes[row]]
	if isMissing(cell) || slices.Contains(strings.Split(known, b.separator), string(cell)) {
		return false, nil
	}
	if strings.Count(known, b.separator) >= maxSetSize {
		return false, errLargeSet
	}
	b.skills.codes[row], err = b.skills.code([]byte(known + b.separator + string(cell)))
	return true, err
}

// nameless returns an id for a student who is known only by a place in the file, unlike any of an earlier file.
func (b *builder) nameless(place []byte) []byte {
	if b.files > 1 {
		return fmt.Appendf(nil, "%d:%s", b.files, place)
	}
	return place
}
