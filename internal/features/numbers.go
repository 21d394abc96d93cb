package features

import "slices"

// Numbers reads a question's row as a few dense columns, one for each measure or continuous value, for a model that
// compares numbers with thresholds. Feature i adds Factors[i] times its value to the column Columns[i], unless that is -1.
type Numbers struct {
	Columns []int32
	Factors []float32
	Width   int
	// Names has the name of each column, or "" for a continuous value.
	Names []string
}

// Numbers returns the same columns for all encoders with the same kinds of field.
func (e *Encoder) Numbers() Numbers {
	n := Numbers{Columns: slices.Repeat([]int32{-1}, e.inputs[0].Features()), Factors: make([]float32, e.inputs[0].Features())}
	for _, field := range e.placed {
		feature := field.first
		// A measure with knots becomes 1 more than its value, so that 0 means that it is absent.
		addColumn := func(name string, features int) {
			for knot := range features {
				n.Columns[feature], n.Factors[feature] = int32(n.Width), float32(1+knot)
				feature++
			}
			n.Names = append(n.Names, name)
			n.Width++
		}
		if field.rules.number != nil {
			addColumn("", 1)
		}
		if field.rules.dense {
			for _, name := range field.rules.names {
				addColumn(name, 1)
			}
		}
		for _, set := range field.rules.measures {
			for _, m := range set.Measures {
				addColumn(m.Name, max(m.Knots, 1))
			}
		}
	}
	return n
}
