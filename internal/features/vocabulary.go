package features

import (
	"hash/fnv"

	"mastery/internal/base/spelling"
)

// ID stands for a user, item, skill or category: its place in a Vocabulary, or else a negative hash of
// its Key. So an id that training never saw still has counters of its own, the same in every file.
type ID int64

// Vocabulary lists ids. The first Trained occurred in training, and have weights; the rest come from a q-matrix.
type Vocabulary struct {
	// Column names the side column, if the ids are one's.
	Column  string   `json:"column,omitempty"`
	Names   []string `json:"names"`
	Trained int      `json:"trained"`

	ids      map[string]ID
	ofSkills bool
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
	for key, id := range spelling.Rule(v.Key).Places(v.Names) {
		if _, taken := v.ids[key]; !taken {
			v.ids[key] = ID(id)
		}
	}
}

// Key returns what all the spellings of a name have in common.
func (v *Vocabulary) Key(name string) string {
	if v.ofSkills {
		return spelling.SkillKey(name)
	}
	return spelling.Key(name)
}

// ID returns the id of a name, known or not. Another spelling of a name has the same id, unless both are known.
func (v *Vocabulary) ID(name string) ID {
	if id, ok := v.ids[name]; ok {
		return id
	}
	key := v.Key(name)
	if id, ok := v.ids[key]; ok {
		return id
	}
	return HashID(key)
}

// HashID returns the id of a text that no vocabulary has.
func HashID(name string) ID {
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
