package items

import (
	"archive/zip"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"codeberg.org/sbinet/npyio/npy"

	"mastery/data/internal/ids"
	"mastery/data/internal/table"
)

const (
	// maxArraySize bounds each array of a sparse matrix, in bytes.
	maxArraySize = 256 << 20
	// maxUnused bounds the rows or columns beyond the number of values, which take no room in a file.
	maxUnused = 1_000_000
)

var errNotSparse = errors.New("it is damaged, or not a csr, csc or coo matrix; write it with scipy.sparse.save_npz")

// openSparse returns the archive at path if it holds NumPy arrays, and otherwise nil.
func openSparse(path string) *zip.ReadCloser {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return nil
	}
	if !slices.ContainsFunc(archive.File, func(f *zip.File) bool { return strings.HasSuffix(f.Name, ".npy") }) {
		_ = archive.Close()
		return nil
	}
	return archive
}

func (q qmatrixReader) readSparse(archive *zip.Reader) error {
	arrays := npzReader{archive: archive}
	shape := arrays.numbers("shape")
	switch {
	case arrays.err != nil:
		return arrays.err
	case len(shape) != 2 || min(shape[0], shape[1]) < 0:
		return errNotSparse
	case max(shape[0], shape[1]) > ids.MaxDistinct:
		return fmt.Errorf("it has more than the limit of %d items or skills; give it as a table of those in use",
			ids.MaxDistinct)
	}
	values := arrays.numbers("data")
	items, skills := arrays.coordinates(len(values))
	switch {
	case arrays.err != nil:
		return arrays.err
	case len(items) != len(values) || len(skills) != len(values):
		return errNotSparse
	case int(max(shape[0], shape[1])) > len(values)+maxUnused:
		return fmt.Errorf("it has more than the limit of %d empty rows or columns; give it as a table of those in use",
			maxUnused)
	}

	for skill := range shape[1] {
		q.Skills.IDs.Add(strconv.Itoa(int(skill)))
	}
	sets := make([][]string, shape[0])
	for i, item := range items {
		if item < 0 || item >= shape[0] || skills[i] < 0 || skills[i] >= shape[1] {
			return errNotSparse
		}
		if values[i] != 0 {
			sets[item] = append(sets[item], q.Skills.IDs.Names()[skills[i]])
			if len(sets[item]) > ids.MaxSetSize {
				return ids.ErrLargeSet
			}
		}
	}
	for item, set := range sets {
		q.Items.Add(strconv.Itoa(item))
		q.Skills.Append(set...)
	}
	return nil
}

// npzReader reads the arrays of an archive, and keeps its first error.
type npzReader struct {
	archive *zip.Reader
	err     error
}

// coordinates returns the row and the column of each stored value.
func (r *npzReader) coordinates(values int) (rows, columns []int32) {
	// The name of the layout ends its file, in bytes or in UTF-32.
	format := bytes.ReplaceAll(r.content("format"), []byte{0}, nil)
	switch string(format[max(len(format)-3, 0):]) {
	case "csr":
		return expand(r.numbers("indptr"), values), r.numbers("indices")
	case "csc":
		return r.numbers("indices"), expand(r.numbers("indptr"), values)
	case "coo":
		if slices.ContainsFunc(r.archive.File, func(f *zip.File) bool { return f.Name == "coords.npy" }) {
			both := r.numbers("coords")
			return both[:len(both)/2], both[len(both)/2:]
		}
		return r.numbers("row"), r.numbers("col")
	}
	r.fail(errNotSparse)
	return nil, nil
}

// expand turns the offsets at which rows start into the row of each value, or nil if they are wrong.
func expand(starts []int32, values int) []int32 {
	if len(starts) == 0 || starts[0] != 0 || int(starts[len(starts)-1]) != values || !slices.IsSorted(starts) {
		return nil
	}
	rows := make([]int32, 0, values)
	for row, end := range starts[1:] {
		for len(rows) < int(end) {
			rows = append(rows, int32(row))
		}
	}
	return rows
}

func (r *npzReader) fail(err error) { r.err = cmp.Or(r.err, err) }

func (r *npzReader) content(name string) []byte {
	index := slices.IndexFunc(r.archive.File, func(f *zip.File) bool { return f.Name == name+".npy" })
	if index < 0 || r.err != nil {
		r.fail(errNotSparse)
		return nil
	}
	member := r.archive.File[index]
	if member.UncompressedSize64 > min(maxArraySize, uint64(table.UnpackLimit(int64(member.CompressedSize64)))) {
		r.fail(fmt.Errorf("its array %q unpacks to %d MiB, past the limit; give the q-matrix as a table",
			name, member.UncompressedSize64>>20))
		return nil
	}
	var content []byte
	file, err := member.Open()
	if err == nil {
		content, err = io.ReadAll(file)
	}
	if err != nil {
		r.fail(errNotSparse)
	}
	return content
}

// numbers reads an array of any numeric type. A fraction is rounded away from zero, so that it still counts.
func (r *npzReader) numbers(name string) (numbers []int32) {
	defer func() {
		if recover() != nil { // npy panics on some damaged headers
			r.fail(errNotSparse)
		}
	}()
	content := r.content(name)
	// Only version 1 bounds the header, and NumPy writes no other for a plain array.
	if !bytes.HasPrefix(content, []byte("\x93NUMPY\x01")) {
		r.fail(errNotSparse)
		return nil
	}
	reader, err := npy.NewReader(bytes.NewReader(content))
	if err != nil {
		r.fail(errNotSparse)
		return nil
	}
	element := npy.TypeFrom(strings.Trim(reader.Header.Descr.Type, `'"`))
	size := float64(element.Size())
	for _, length := range reader.Header.Descr.Shape {
		size *= math.Abs(float64(length))
	}
	array := reflect.New(reflect.SliceOf(element))
	if element.Kind() > reflect.Float64 || size > float64(len(content)) || reader.Read(array.Interface()) != nil {
		r.fail(errNotSparse)
		return nil
	}
	numbers = make([]int32, array.Elem().Len())
	for i := range numbers {
		var number float64
		switch value := array.Elem().Index(i); {
		case value.CanInt():
			number = float64(value.Int())
		case value.CanUint():
			number = float64(value.Uint())
		case value.CanFloat():
			number = value.Float()
		case value.Bool():
			number = 1
		}
		if !math.IsNaN(number) {
			numbers[i] = int32(math.Copysign(min(math.Ceil(math.Abs(number)), math.MaxInt32), number))
		}
	}
	return numbers
}
