package forest

import (
	"errors"
	"slices"

	"mastery/internal/base/checkpoint"
	"mastery/internal/base/sparse"
	"mastery/internal/features"
)

// Stack is the forests that are blended into a network's probabilities, one after another: its trees, and its base.
type Stack []*Forest

// LoadStack returns those that the weights have.
func LoadStack(e *features.Encoder, weights checkpoint.Tensors) (Stack, error) {
	trees, treesErr := Load(e, weights)
	base, baseErr := LoadBase(e, weights)
	return slices.DeleteFunc(Stack{trees, base}, func(f *Forest) bool { return f == nil }), errors.Join(treesErr, baseErr)
}

// BlendEncoded is Forest.BlendEncoded for each.
func (s Stack) BlendEncoded(encoded *features.Encoded, p []float32) {
	for _, f := range s {
		f.BlendEncoded(encoded, p)
	}
}

// Blenders serve a stack, for one goroutine at a time.
type Blenders []*Blender

// Blenders returns a blender for each forest.
func (s Stack) Blenders() (blenders Blenders) {
	for _, f := range s {
		blenders = append(blenders, f.Blender())
	}
	return blenders
}

// Blend mixes each forest's probability for each row into p.
func (bs Blenders) Blend(p []float32, rows *sparse.Rows) { bs.BlendEnd(p, rows, 0) }

// BlendEnd is Blend for one end of an interval: a base's logit is first moved by that many standard deviations.
func (bs Blenders) BlendEnd(p []float32, rows *sparse.Rows, deviations float32) {
	for _, b := range bs {
		b.blend(rows, deviations, func(i int) *float32 { return &p[i] })
	}
}
