package model

import (
	"math"
	"slices"
	"strings"
	"testing"

	"mastery/internal/model/learn"
)

func TestEverySettingIsDeclaredWhole(t *testing.T) {
	for _, setting := range learn.Declared() {
		taken := slices.ContainsFunc(Kinds(), func(k Kind) bool { return k.Takes(setting.Flag) })
		if setting.Help == "" || !taken && setting.Flag != "model" {
			t.Errorf("--%s has no help, or no model takes it", setting.Flag)
		}
	}
	for _, kind := range Kinds() {
		if _, err := kind.With(nil); err != nil {
			t.Errorf("the defaults of %s: %v", kind.Name, err)
		}
		for flag := range kind.Tuned {
			if _, ok := learn.Lookup(flag); !ok {
				t.Errorf("%s is tuned in %s, which is no setting", kind.Name, flag)
			}
		}
	}
}

func TestGivenSettings(t *testing.T) {
	kind, _ := Find("deepfm")
	s, err := kind.With(learn.Values{"l2": 7, "dense-l2": 3.0, "hidden": []int64{5, 4}})
	if err != nil || s.L2 != 7 || s.EmbeddingL2 != 7 || s.DenseL2 != 3 || !slices.Equal(s.Hidden, []int{5, 4}) {
		t.Errorf("got %+v, %v", s, err)
	}
	for want, given := range map[string]learn.Values{
		"--bptt does not apply": {"bptt": 5}, "--dim cannot be 2.5": {"dim": 2.5}, "--dim is 0": {"dim": 0},
		"--lr is NaN": {"lr": math.NaN()}, "--hidden is []": {"hidden": []int{}}, `--counts ""`: {"counts": ""},
		`--stale "maybe"`: {"stale": "maybe"}, "--epochs cannot be": {"epochs": nil},
	} {
		if _, err := kind.With(given); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v gives the error %v, want one with %q", given, err, want)
		}
	}
}
