package fitting

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"mastery/data/schema"
	"mastery/internal/features"
	"mastery/internal/features/timeline"
)

func TestAQMatrixIsMatchedToTheLogsItems(t *testing.T) {
	for _, c := range []struct {
		// rows are the ids in a q-matrix whose row i has the one skill i. It is positional if they are digits.
		rows, items string
		wide        bool
		want, note  string
	}{
		{"0 1 2", "0 1 2", false, "0 1 2", "items 0 to 2"},
		{"0 1 2", "3 1 2", false, "2 0 1", "items 1 to 3"},
		{"1 2 3", "0 1 2", false, "0 1 2", "items 0 to 2"},
		{"0 1 2", "Q3 Q1", false, "2 0", "items Q1 to Q3"},
		{"0 1 2", "1 2", false, "1 2", "warning: the first row"},
		{"0 1 2", "sums carry areas", true, "0 1 2", `columns "sums" to "areas"`},
		{"0 1 2", "3 1 2", true, "2 0 1", "items 1 to 3"},
		{"Item.1 Item.2", "item_2 item_1", false, "1 0", "case and punctuation"},
		{"a b", "a b c", false, "0 1 -", "q leaves 1 of 3"},
		{"a", "a b c", false, "0 - -", "q leaves 2 of 3"},
		{"a b C", "a b c", false, "0 1 -", "warning: 1 of 3"},
		{"a x y", "a b c", false, "refused", "only 1 of the 3"},
	} {
		q := &schema.QMatrix{Source: "q", Positional: c.rows[0] <= '9'}
		for row, id := range strings.Fields(c.rows) {
			q.Items.Add(id)
			q.Skills.Append(strconv.Itoa(row))
		}
		log, items := &schema.Log{}, strings.Fields(c.items)
		for _, item := range items {
			log.User.Append("ann")
			log.Item.Append(item)
			log.Outcome = append(log.Outcome, schema.Correct)
		}
		if c.wide {
			log.Hints.ItemOrder = items
		}
		encoder, notes, err := Fit(features.Config{Set: "swf"}, timeline.Whole(log, 0), q)
		if c.want == "refused" && err != nil && strings.Contains(err.Error(), c.note) {
			continue
		} else if err != nil {
			t.Fatal(err)
		}
		got := slices.Repeat([]string{"-"}, len(items))
		for i, item := range items {
			for _, skill := range encoder.ItemSkills[encoder.Items.ID(item)] {
				got[i] = encoder.Skills.Names[skill]
			}
		}
		if strings.Join(got, " ") != c.want || !strings.Contains(strings.Join(notes, "\n"), c.note) {
			t.Errorf("the rows %s give the items %s the skills %v and the notes %q; want %s and %q",
				c.rows, c.items, got, notes, c.want, c.note)
		}
	}
}
