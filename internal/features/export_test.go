package features

import (
	"testing"

	"mastery/internal/features/measure"
)

var Reserve = (*LogEncoder).reserve

// AddKind adds a kind of measures to the table until the test ends.
func AddKind(t *testing.T, kind Kind, sets []*measure.Set) {
	kinds[kind] = measured(sets)
	t.Cleanup(func() { delete(kinds, kind) })
}

// ItemForecast returns the item's effect that a student meets, and the number of answers to which that was fitted.
func ItemForecast(e *Encoder, user, item string) (effect float32, answers int32) {
	f := e.forecast(&Question{User: e.Users.ID(user), Item: e.Items.ID(item)})
	return f.ofItem, f.answers
}
