package features

import "testing"

func TestANameIsFoundWhateverItsSpaces(t *testing.T) {
	v := NewVocabulary([]string{"long  division", "a  b", "a b"}, 3)
	for name, want := range map[string]ID{"long division": 0, "long\u00a0division": 0, "a  b": 1, "a b": 2} {
		if got := v.ID(name); got != want {
			t.Errorf("%q has the id %d, want %d", name, got, want)
		}
	}
}
