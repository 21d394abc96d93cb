package schema

import (
	"cmp"
	"slices"

	"mastery/internal/base/spelling"
)

// IDKind says what an id stands for.
type IDKind string

// The kinds of ids.
const (
	StudentID IDKind = "student"
	ItemID    IDKind = "item"
	SkillID   IDKind = "skill"
)

// Key returns what all the spellings of one of the log's ids have in common.
func (l *Log) Key(kind IDKind) func(id string) string {
	if kind == SkillID || kind == ItemID && l.Hints.ItemsAreSkills {
		return spelling.SkillKey
	}
	return spelling.Key
}

// Keeps reports whether a spelling stays an id of its own, even beside another spelling of it.
func (o *Options) Keeps(kind IDKind, id string) bool {
	return o.Decided != nil && o.Decided.ExactIDs || o.IsStored != nil && o.IsStored(kind, id)
}

// Spelling returns a student's or an item's id as the vocabulary spells it, or as it is if that lacks it.
func (v *Vocabulary) Spelling(id string) string {
	if v.Has(id) {
		return id
	}
	key := spelling.Key(id)
	if place := slices.IndexFunc(v.names, func(name string) bool { return spelling.Key(name) == key }); place >= 0 {
		return v.names[place]
	}
	return id
}

// AsWritten returns the id of a row as that row spells it.
func (c *IDColumn) AsWritten(row int) string { return cmp.Or(c.Written, c).At(row) }

// Respelled returns a column in which the ids that spellings has are replaced. It remembers how each row was written.
func (c IDColumn) Respelled(spellings map[string]string) IDColumn {
	if len(spellings) == 0 {
		return c
	}
	merged := IDColumn{Codes: slices.Clone(c.Codes), Written: cmp.Or(c.Written, &c)}
	final := make([]int32, c.IDs.Len())
	for code, id := range c.IDs.names {
		final[code] = merged.IDs.Add(cmp.Or(spellings[id], id))
	}
	recode(merged.Codes, final)
	return merged
}

// picked returns some rows of the column.
func (c IDColumn) picked(rows []int32) IDColumn {
	c.Codes = pick(c.Codes, rows)
	if c.Written != nil {
		c.Written = new(c.Written.picked(rows))
	}
	return c
}

// spellingsIn returns, for those of a log's ids that an earlier log spells otherwise, that log's spelling.
// Ids that the log itself has apart stay apart, and so do two that a run has stored.
func (l *Log) spellingsIn(earlier *Vocabulary, kind IDKind, own *Vocabulary) map[string]string {
	if earlier.Len() == 0 {
		return nil
	}
	key := spelling.Rule(l.Key(kind))
	apart := map[string]bool{}
	for _, id := range slices.Concat(key.Groups(own.names)...) {
		apart[id] = true
	}
	unusual, spellings := key.Places(earlier.names), map[string]string{}
	for _, id := range own.names {
		if earlier.Has(id) || apart[id] {
			continue
		}
		other := key(id)
		if place, ok := unusual[other]; ok {
			other = earlier.names[place]
		}
		if earlier.Has(other) && (!l.Settled.Keeps(kind, id) || !l.Settled.Keeps(kind, other)) {
			spellings[id] = other
		}
	}
	return spellings
}

// spelledAlike returns the logs with each id spelled as in the first log that has it.
func spelledAlike(logs []*Log) []*Log {
	var students, items, skills Vocabulary
	alike := make([]*Log, len(logs))
	for i, given := range logs {
		log := *given
		if !log.Anonymous {
			log.User = log.User.Respelled(log.spellingsIn(&students, StudentID, &log.User.IDs))
		}
		log.Item = log.Item.Respelled(log.spellingsIn(&items, ItemID, &log.Item.IDs))
		if log.Skills != nil {
			log.Skills = log.Skills.respelled(log.spellingsIn(&skills, SkillID, &log.Skills.IDs))
		}
		alike[i] = &log
		if i == len(logs)-1 {
			break
		}
		if !log.Anonymous {
			students.addAll(&log.User.IDs)
		}
		items.addAll(&log.Item.IDs)
		if log.Skills != nil {
			skills.addAll(&log.Skills.IDs)
		}
	}
	return alike
}

func (v *Vocabulary) addAll(other *Vocabulary) {
	for _, id := range other.names {
		v.Add(id)
	}
}

// respelled takes spellings of which no two are alike.
func (c *SetColumn) respelled(spellings map[string]string) *SetColumn {
	if len(spellings) == 0 {
		return c
	}
	renamed := *c
	renamed.IDs = Vocabulary{}
	for _, id := range c.IDs.names {
		renamed.IDs.Add(cmp.Or(spellings[id], id))
	}
	return &renamed
}

// concatWritten returns the IDColumn.Written of logs that are joined.
func concatWritten(logs []*Log, column func(*Log) *IDColumn) *IDColumn {
	if !slices.ContainsFunc(logs, func(l *Log) bool { return column(l).Written != nil }) {
		return nil
	}
	written := &IDColumn{}
	for _, log := range logs {
		written.extend(cmp.Or(column(log).Written, column(log)), false)
	}
	return written
}
