package spelling

import (
	"maps"
	"testing"
)

func TestWhichSpellingsAreOneID(t *testing.T) {
	for _, pair := range []struct {
		a, b             string
		isID, isOneSkill bool
	}{
		{"Zoë", "Zoe\u0308", true, true},
		{"한", "\u1112\u1161\u11ab", true, true},
		{"Ann Lee", " Ann\u00a0 Lee\t", true, true},
		{"山田 花", "山田\u3000花", true, true},
		{"s1", "\ufeffs1\u200b", true, true},
		{"Ann@Example.org", "ann@example.ORG", true, true},
		{"Ratio", "RATIO", false, true},
		{"Größe", "GRÖSSE", false, true},
		{"6.RP.A.1", "6.rp.a.1", false, true},
		{"AddFractions", "addfractions", false, true},
		{"KC1", "kc1", false, true},
		{"aB3x", "Ab3X", false, false},
		{"xKqZ", "XkQz", false, false},
		{"a@B", "A@b", false, true},
		{"x²", "x2", false, false},
		{"Zoë", "Zoe", false, false},
		{"Ann Lee", "AnnLee", false, false},
		{"007", "7", false, false},
		{"می\u200cرود", "میرود", false, false},
	} {
		if got := Key(pair.a) == Key(pair.b); got != pair.isID {
			t.Errorf("%q and %q are one id: %v", pair.a, pair.b, got)
		}
		if got := SkillKey(pair.a) == SkillKey(pair.b); got != pair.isOneSkill {
			t.Errorf("%q and %q are one skill: %v", pair.a, pair.b, got)
		}
	}
}

func FuzzAKeyIsItsOwnKey(f *testing.F) {
	for _, id := range []string{"İ@X.org", " \u200b", "e\u200b\u0301", "ẞ ſ", "aB3x", "K@\u212a.x"} {
		f.Add(id)
	}
	f.Fuzz(func(t *testing.T, id string) {
		if key := Key(id); Key(key) != key || string(AppendKey(nil, []byte(id))) != key {
			t.Errorf("%q has the key %q, and that %q", id, key, Key(key))
		}
	})
}

func TestMergeKeepsWhatIsStored(t *testing.T) {
	names := []string{"AREA", "Area", "area", "Mean", "mean", "ratio", "Ratio", "Angle"}
	isStored := func(name string) bool { return name == "Area" || name == "area" || name == "mean" }
	want := map[string]string{"AREA": "Area", "Mean": "mean", "Ratio": "ratio"}
	if got := Rule(SkillKey).Merge(names, isStored); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
