//go:build mutants

package faults

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// TestMutantsAreCaught builds the controller without one of its safeguards at a time,
// and expects this package's tests to say what goes wrong.
func TestMutantsAreCaught(t *testing.T) {
	for name, m := range map[string]struct {
		file, safeguard, without string
		// run selects the tests, and says matches their complaint.
		run, says string
	}{
		"JournalWrite": {
			file:      "cyclekit/internal/replace/cloud.go",
			safeguard: "Expires: metav1.NewMicroTime(expires)}\n\tif err := f.save(ctx); err != nil {",
			without:   "Expires: metav1.NewMicroTime(expires)}\n\tif err := ctx.Err(); err != nil {",
			run:       "TestACrashAtEveryCall/gcp-zonal-Surge/forward/after_instanceGroupManagers",
			says:      `NoResidue: group .* has size 2, and would have had 1`,
		},
		"Lock": {
			file:      "cyclekit/internal/rollout/admit.go",
			safeguard: `if ahead := p.ahead(all.Items); ahead != "" {`,
			without:   `if ahead := p.ahead(nil); ahead == "never" {`,
			run:       "TestHistories",
			says:      `OneOwner: requests .* both hold group`,
		},
		"Rollback": {
			file:      "cyclekit/internal/replace/rollback.go",
			safeguard: "surged := f.surges() && status.Intent != nil",
			without:   "surged := false",
			run:       "TestACrashAtEveryCall/gcp-zonal-Surge/back",
			says:      `NoResidue: group .* has size 2, and would have had 1`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			overlay := mutate(t, m.file, m.safeguard, m.without)
			test := exec.CommandContext(t.Context(), "go", "test", "-overlay", overlay, "-count=1", "-failfast", "-run", m.run, ".")
			test.Env = append(os.Environ(), "CYCLEKIT_SEED=1", "CYCLEKIT_HISTORIES=100")
			out, err := test.CombinedOutput()
			complaint := regexp.MustCompile(m.says).Find(out)
			if err == nil || complaint == nil {
				t.Fatalf("%s did not fail with %q:\n%s", m.run, m.says, out)
			}
			t.Logf("caught: %s", complaint)
		})
	}
}

// mutate returns an overlay in which one passage of a file is replaced.
func mutate(t *testing.T, file, passage, replacement string) string {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	original, err := filepath.Abs(filepath.Join("..", "..", file))
	must(err)
	source, err := os.ReadFile(original)
	must(err)
	if n := strings.Count(string(source), passage); n != 1 {
		t.Fatalf("%s has this %d times, so the mutant needs updating:\n%s", file, n, passage)
	}
	mutant, overlay := filepath.Join(t.TempDir(), "mutant.go"), filepath.Join(t.TempDir(), "overlay.json")
	must(os.WriteFile(mutant, []byte(strings.Replace(string(source), passage, replacement, 1)), 0o600))
	data, err := json.Marshal(map[string]any{"Replace": map[string]string{original: mutant}})
	must(err)
	must(os.WriteFile(overlay, data, 0o600))
	return overlay
}
