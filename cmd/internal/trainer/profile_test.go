package trainer

import (
	"flag"
	"io"
	"path/filepath"
	"slices"
	"testing"
)

// BenchmarkCommand runs train with the flags that follow "-args --", so that the whole of it can be profiled.
func BenchmarkCommand(b *testing.B) {
	if flag.NArg() == 0 {
		b.Skip("give train's flags after -args --")
	}
	for b.Loop() {
		args := slices.Concat(flag.Args(), []string{"--out", filepath.Join(b.TempDir(), "run")})
		if err := Run(b.Context(), args, io.Discard, io.Discard); err != nil {
			b.Fatal(err)
		}
	}
}
