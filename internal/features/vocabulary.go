package features

import (
	"hash/fnv"

	"mastery/internal/base/usertext"
)

// ID stands for a user, item, skill or category: its place in a Vocabulary, or else a negative hash of
// its name. So an id that training never saw still has counters of its own, the same in every file.
type ID int64

// Vocabulary lists ids. The first Trained occurred in training, and have weights; the rest come from a q-matrix.
type Vocabulary struct {
	// Column names the side column, if the ids are one's.
	Column  string   `json:"column,omitempty"`
	Names   []string `json:"names"`
	Trained int      `json:"trained"`

	ids map[string]ID
}

// NewVocabulary returns a vocabulary of names, of which the first so many are trained.
func NewVocabulary(names []string, trained int) *Vocabulary {
	v := &Vocabulary{Names: names, Trained: trained}
	v.index()
	return v
}

func (v *Vocabulary) index() {
	v.ids = make(map[string]ID, len(v.Names))
	for id, name := range v.Names {
		v.ids[name] = ID(id)
	}
	for id, name := range v.Names {
		if plain := usertext.PlainSpaces(name); plain != name {
			if _, taken := v.ids[plain]; !taken {
				v.ids[plain] = ID(id)
			}
		}
	}
}

// ID returns the id of a name, known or not. A name that differs from a known one only in its spaces is that one.
func (v *Vocabulary) ID(name string) ID {
	if id, ok := v.ids[name]; ok {
		return id
	}
	if id, ok := v.ids[usertext.PlainSpaces(name)]; ok {
		return id
	}
	return hashID(name)
}

func hashID(name string) ID {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(name))
	return ^ID(hash.Sum64() >> 1)
}

// IsTrained reports whether an id has weights.
func (v *Vocabulary) IsTrained(id ID) bool { return uint64(id) < uint64(v.Trained) }

// TrainedNames returns a copy of the names that have weights. It is never nil, which JSON would have as null.
func (v *Vocabulary) TrainedNames() []string { return append([]string{}, v.Names[:v.Trained]...) }

// LookUp returns the id of each name.
func (v *Vocabulary) LookUp(names []string) []ID {
	ids := make([]ID, len(names))
	for i, name := range names {
		ids[i] = v.ID(name)
	}
	return ids
}
