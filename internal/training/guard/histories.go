package guard

import (
	"cmp"
	"iter"
	"slices"

	"mastery/data/schema"
)

const historySample = 400_000

// histories is the answered rows of a sample of students, each student's in order.
type histories struct {
	*schema.Log
	rows []int32
}

// someHistories takes whole students with about that many rows in all, and leaves out the discounted rows.
func someHistories(log *schema.Log, rows int) histories {
	chosen := make([]bool, log.User.IDs.Len())
	for user := 0; user < len(chosen); user += log.Len()/rows + 1 {
		chosen[user] = true
	}
	h := histories{Log: log}
	for row, user := range log.User.Codes {
		if !chosen[user] || log.Outcome[row] == schema.Unanswered || log.Discounted != nil && log.Discounted[row] {
			continue
		}
		h.rows = append(h.rows, int32(row))
		if len(h.rows) == 2*rows {
			break
		}
	}
	slices.SortFunc(h.rows, func(a, b int32) int { return cmp.Or(h.byMoment(a, b), cmp.Compare(a, b)) })
	return h
}

func (h histories) byStudent(a, b int32) int { return cmp.Compare(h.User.Codes[a], h.User.Codes[b]) }

// byMoment orders rows by student and then by time. Rows that it finds equal have only the file's order.
func (h histories) byMoment(a, b int32) int {
	switch order := h.byStudent(a, b); {
	case order == 0 && h.Time != nil:
		return cmp.Compare(h.Time[a], h.Time[b])
	case order == 0 && h.Rank != nil:
		return cmp.Compare(h.Rank[a], h.Rank[b])
	default:
		return order
	}
}

// stretches cuts the rows wherever two neighbours differ.
func (h histories) stretches(compare func(a, b int32) int) iter.Seq[[]int32] {
	return func(yield func([]int32) bool) {
		for first, end := 0, 1; first < len(h.rows); end++ {
			if end == len(h.rows) || compare(h.rows[end-1], h.rows[end]) != 0 {
				if !yield(h.rows[first:end]) {
					return
				}
				first = end
			}
		}
	}
}

// isJoined reports whether a row was answered at once with the one before, whose outcome it then cannot see.
func (h histories) isJoined(row int32) bool { return h.Joined != nil && h.Joined[row] }

func (h histories) share(rows int) float64 { return float64(rows) / float64(max(len(h.rows), 1)) }
