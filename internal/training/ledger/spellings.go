package ledger

import (
	"cmp"
	"slices"
	"sync"

	"golang.org/x/text/unicode/norm"

	"mastery/data/schema"
	"mastery/internal/base/spelling"
)

// A ledger has the hash of an id's key, so that any spelling finds it. Ids that share a key and are apart have the
// hashes of their spellings, and so may any id of a ledger that was loaded.

// Spell tells the ledger how its model spells students and items, by which it finds them under their other spellings.
func (l *Ledger) Spell(students, items []string) {
	l.spellings = map[schema.IDKind][]string{schema.StudentID: students, schema.ItemID: items}
}

// Holder returns a test of whether the ledger has the hash of a student's or an item's id, spelled just so.
func (l *Ledger) Holder() func(kind schema.IDKind, id string) bool {
	if l == nil {
		return func(schema.IDKind, string) bool { return false }
	}
	students := sync.OnceValue(func() map[int64]bool { return setOf(l.students, ^0) })
	items := sync.OnceValue(func() map[int32]bool { return setOf(l.entries, ^partMask) })
	return func(kind schema.IDKind, id string) bool {
		return kind == schema.StudentID && students()[hash(id)] || kind == schema.ItemID && items()[itemHash(id)]
	}
}

func setOf[T int32 | int64](values []T, mask T) map[T]bool {
	set := map[T]bool{}
	for _, value := range values {
		set[value&mask] = true
	}
	return set
}

// respell returns the log with each student and item spelled as the ledger, which may be nil, hashes them.
func (l *Ledger) respell(log *schema.Log) *schema.Log {
	respelled := *log
	respelled.User = l.respellColumn(log, schema.StudentID, log.User)
	respelled.Item = l.respellColumn(log, schema.ItemID, log.Item)
	return &respelled
}

func (l *Ledger) respellColumn(log *schema.Log, kind schema.IDKind, column schema.IDColumn) schema.IDColumn {
	key, holds := spelling.Rule(log.Key(kind)), l.Holder()
	// chosen has the spelling to hash for the ids that are apart, and other one that the ledger may hold for each key.
	chosen, other := map[string]string{}, map[string]string{}
	for _, group := range key.Groups(column.IDs.Names()) {
		for _, id := range group {
			chosen[id] = id
		}
	}
	if l != nil {
		column = *cmp.Or(column.Written, &column) // the reader may have merged what the ledger has apart
		for _, name := range slices.Concat(l.spellings[kind], column.IDs.Names()) {
			if own := key(name); own != name && other[own] == "" && holds(kind, name) {
				other[own] = name
			}
		}
	}
	spellings := map[string]string{}
	for _, id := range column.IDs.Names() {
		own := key(id)
		if parted := norm.NFD.String(id); parted != id && other[own] == "" && holds(kind, parted) {
			other[own] = parted
		}
		if to := cmp.Or(chosen[id], other[own], own); to != id && !holds(kind, id) {
			spellings[id] = to
		}
	}
	return column.Respelled(spellings)
}
