package schema

import (
	"encoding/binary"
	"slices"
)

// Vocabulary numbers ids from 0 in the order in which they are added. The zero value is empty.
type Vocabulary struct {
	names []string
	codes map[string]int32
}

// VocabularyOf numbers ids by their places. An id that recurs, as those of Anonymous students may, keeps each of them.
func VocabularyOf(ids []string) Vocabulary {
	v := Vocabulary{slices.Clone(ids), make(map[string]int32, len(ids))}
	for code, id := range slices.Backward(ids) {
		v.codes[id] = int32(code)
	}
	return v
}

// Add returns the code of name, giving it the next one if it is new.
func (v *Vocabulary) Add(name string) int32 {
	if code, ok := v.codes[name]; ok {
		return code
	}
	if v.codes == nil {
		v.codes = map[string]int32{}
	}
	code := int32(len(v.names))
	v.names = append(v.names, name)
	v.codes[name] = code
	return code
}

// Names returns the ids by code. The caller must not change them.
func (v *Vocabulary) Names() []string { return v.names }

// Has reports whether an id is there, spelled just so.
func (v *Vocabulary) Has(id string) bool {
	_, ok := v.codes[id]
	return ok
}

// Len returns the number of ids.
func (v *Vocabulary) Len() int { return len(v.names) }

// IDColumn holds one id for each row.
type IDColumn struct {
	IDs   Vocabulary
	Codes []int32
	// Written is the column as the file spells it. It is nil unless some rows spell an id in another way than IDs.
	Written *IDColumn
}

// Append adds a row.
func (c *IDColumn) Append(id string) { c.Codes = append(c.Codes, c.IDs.Add(id)) }

// At returns the id of a row.
func (c *IDColumn) At(row int) string { return c.IDs.names[c.Codes[row]] }

// SetColumn holds any number of ids for each row. Each distinct set is stored once.
type SetColumn struct {
	Name string
	IDs  Vocabulary
	// Sets lists the distinct sets, each as ascending codes of IDs.
	Sets [][]int32
	// Codes gives each row's place in Sets.
	Codes []int32

	setCodes map[string]int32
}

// Append adds a row.
func (c *SetColumn) Append(ids ...string) { c.Codes = append(c.Codes, c.Intern(ids)) }

// At returns the set of a row, as codes of IDs.
func (c *SetColumn) At(row int) []int32 { return c.Sets[c.Codes[row]] }

// Names returns the ids of a set.
func (c *SetColumn) Names(set []int32) []string {
	names := make([]string, len(set))
	for i, code := range set {
		names[i] = c.IDs.names[code]
	}
	return names
}

// Intern returns the place in Sets of the set of ids, adding it if it is new.
func (c *SetColumn) Intern(ids []string) int32 {
	set := make([]int32, 0, 16)
	for _, id := range ids {
		set = append(set, c.IDs.Add(id))
	}
	slices.Sort(set)
	set = slices.Compact(set)
	key := make([]byte, 0, 64)
	for _, code := range set {
		key = binary.AppendUvarint(key, uint64(code))
	}
	if code, ok := c.setCodes[string(key)]; ok {
		return code
	}
	if c.setCodes == nil {
		c.setCodes = map[string]int32{}
	}
	code := int32(len(c.Sets))
	c.Sets = append(c.Sets, append([]int32{}, set...))
	c.setCodes[string(key)] = code
	return code
}

// NumberColumn holds a number for each row, or NaN where it is missing.
type NumberColumn struct {
	Name   string
	Values []float32
}
