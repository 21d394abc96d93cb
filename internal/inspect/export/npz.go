package export

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/nlpodyssey/safetensors"

	"mastery/internal/base/npy"
	"mastery/internal/features"
	"mastery/internal/model"
)

var numpyTypes = map[safetensors.DType]string{
	safetensors.F32: "<f4", safetensors.F64: "<f8", safetensors.I32: "<i4", safetensors.I64: "<i8", safetensors.U8: "|u1",
}

// asNPZ gives the tables, and then every weight as it is stored.
func asNPZ(m *model.Model) (*Export, error) {
	tables, notes := newTables(m)
	var arrays []npy.Array
	for _, t := range tables {
		arrays = append(arrays, t.arrays()...)
	}
	arrays = append(arrays, featureArrays(m.Encoder)...)
	for _, name := range slices.Sorted(maps.Keys(m.Weights)) {
		tensor := m.Weights[name]
		array := npy.Array{Name: "weights." + name, DType: numpyTypes[tensor.DType()], Fill: func(w *bufio.Writer) { _, _ = w.Write(tensor.Data()) }}
		if array.DType == "" {
			return nil, fmt.Errorf("the tensor %s has the type %s, which train never writes", name, tensor.DType())
		}
		for _, length := range tensor.Shape() {
			array.Shape = append(array.Shape, int(length))
		}
		arrays = append(arrays, array)
	}
	return &Export{Notes: notes, files: []file{{"model.npz", func(w io.Writer) error { return npy.WriteArchive(w, arrays) }}}}, nil
}

func (t *table) arrays() []npy.Array {
	var names []string
	for _, c := range t.columns {
		names = append(names, c.name)
	}
	values := make([]float32, 0, len(t.ids)*len(names))
	for id := range features.ID(len(t.ids)) {
		for _, c := range t.columns {
			values = append(values, c.at(id))
		}
	}
	return []npy.Array{
		npy.Texts(t.noun+"_ids", t.ids), npy.Texts(t.noun+"_columns", names), npy.Floats(t.noun+"_values", values, len(t.ids), len(names)),
	}
}

// featureArrays label the rows of the weights that have one for each feature of a question.
func featureArrays(e *features.Encoder) []npy.Array {
	var fields, names []string
	for _, field := range e.Fields {
		own := e.FeatureNames(field)
		fields, names = append(fields, slices.Repeat([]string{e.FieldName(field)}, len(own))...), append(names, own...)
	}
	return []npy.Array{npy.Texts("feature_fields", fields), npy.Texts("feature_names", names)}
}
