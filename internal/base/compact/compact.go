// Package compact stores a value exactly, in few bytes: no names, no fields that are zero, and numbers as short as they allow.
//
// It stores the exported fields by their places, but for those tagged `compact:"-"`. A stored type may therefore gain
// fields at its end, and an array elements, but nothing may move or change its type.
package compact

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"reflect"
	"slices"
	"sync"
)

// maxParts bounds the fields of a struct and the elements of an array, each of which has a bit in a mask.
const maxParts = 64

// storedFields caches the indexes of a struct's fields by its type.
var storedFields sync.Map

// record is a struct or an array. It is written as a mask of the parts that are not empty, and then those.
type record struct {
	value  reflect.Value
	fields []int
	parts  int
}

func recordOf(v reflect.Value) record {
	if v.Kind() == reflect.Array {
		return record{v, nil, v.Len()}
	}
	cached, ok := storedFields.Load(v.Type())
	if !ok {
		var fields []int
		for field := range v.Type().Fields() {
			if field.IsExported() && field.Tag.Get("compact") != "-" {
				fields = append(fields, field.Index[0])
			}
		}
		cached, _ = storedFields.LoadOrStore(v.Type(), fields)
	}
	fields, _ := cached.([]int)
	return record{v, fields, len(fields)}
}

func (r record) part(i int) reflect.Value {
	if r.fields == nil {
		return r.value.Index(i)
	}
	return r.value.Field(r.fields[i])
}

func (r record) mask() (mask uint64) {
	if r.parts > maxParts {
		panic(fmt.Sprintf("compact: %v has over %d parts", r.value.Type(), maxParts))
	}
	for i := range r.parts {
		if !isEmpty(r.part(i)) {
			mask |= 1 << i
		}
	}
	return mask
}

func isEmpty(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Struct, reflect.Array:
		return v.IsZero() || recordOf(v).mask() == 0
	case reflect.Slice, reflect.Map:
		return v.Len() == 0
	}
	return v.IsZero()
}

// Append adds what a pointer points to. Equal values give equal bytes. A type that is not made of structs, arrays,
// slices, maps with signed integer keys, strings, booleans and numbers is a fault in the program, and panics.
func Append(to []byte, pointer any) []byte {
	w := &writer{bytes: to}
	w.value(reflect.ValueOf(pointer).Elem())
	return w.bytes
}

type writer struct {
	bytes []byte
	recent
}

func (w *writer) unsigned(n uint64) { w.bytes = binary.AppendUvarint(w.bytes, n) }

func (w *writer) signed(n int64) { w.bytes = binary.AppendVarint(w.bytes, n) }

func (w *writer) value(v reflect.Value) {
	switch kind := v.Kind(); {
	case v.CanInt():
		w.signed(v.Int())
	case v.CanUint():
		w.unsigned(v.Uint())
	case v.CanFloat():
		w.float(v.Float())
	case kind == reflect.Bool && v.Bool():
		w.unsigned(1)
	case kind == reflect.Bool:
		w.unsigned(0)
	case kind == reflect.String:
		w.unsigned(uint64(v.Len()))
		w.bytes = append(w.bytes, v.String()...)
	case kind == reflect.Slice:
		w.unsigned(uint64(v.Len()))
		for i := range v.Len() {
			w.value(v.Index(i))
		}
	case kind == reflect.Map:
		w.table(v)
	case kind == reflect.Struct, kind == reflect.Array:
		r := recordOf(v)
		mask := r.mask()
		w.unsigned(mask)
		for i := range r.parts {
			if mask>>i&1 != 0 {
				w.value(r.part(i))
			}
		}
	default:
		panic(fmt.Sprintf("compact: cannot store a %v", v.Type()))
	}
}

// table writes each key as its distance from the one before.
func (w *writer) table(v reflect.Value) {
	keys, previous := v.MapKeys(), int64(0)
	slices.SortFunc(keys, func(a, b reflect.Value) int { return cmp.Compare(a.Int(), b.Int()) })
	w.unsigned(uint64(len(keys)))
	for _, key := range keys {
		w.signed(key.Int() - previous)
		w.value(v.MapIndex(key))
		previous = key.Int()
	}
}
