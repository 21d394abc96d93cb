package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func TestSummaryOfASample(t *testing.T) {
	execute := func(command *cobra.Command, args ...string) (stdout, stderr string) {
		var out, warnings strings.Builder
		command.SetOut(&out)
		command.SetErr(&warnings)
		command.SetArgs(args)
		if err := command.Execute(); err != nil {
			t.Fatal(err)
		}
		return out.String(), warnings.String()
	}
	sample, _ := execute(sampleCommand(), "--rows", "6000")
	path := filepath.Join(t.TempDir(), "log.csv")
	if err := os.WriteFile(path, []byte(strings.Replace(sample, "session_minutes", "hint_count", 1)), 0o600); err != nil {
		t.Fatal(err)
	}
	users, items := map[string]bool{}, map[string]bool{}
	for _, line := range strings.Fields(sample)[1:] {
		cells := strings.Split(line, ",")
		users[cells[0]], items[cells[1]] = true, true
	}

	printed, warnings := execute(summaryCommand(), path, "--json")
	var got map[string]any
	if err := json.Unmarshal([]byte(printed), &got); err != nil || warnings != "" {
		t.Fatalf("%v, with the warnings %q", err, warnings)
	}
	for key, want := range map[string]int{"answers": 6000, "users": len(users), "items": len(items), "skills": 20} {
		if got[key] != float64(want) {
			t.Errorf("%s is %v, want %d", key, got[key], want)
		}
	}
	printed, warnings = execute(summaryCommand(), path, "--continuous", "hint_count")
	if !strings.Contains(printed, "6,000") || !strings.Contains(warnings, `guard side-column: the column "hint_count"`) {
		t.Errorf("the summary is\n%s\nwith the warnings %q", printed, warnings)
	}
}
