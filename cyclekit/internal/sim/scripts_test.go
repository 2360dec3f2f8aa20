package sim

import (
	"path/filepath"
	"strings"
	"testing"
)

// eachScript runs test for each script in a directory of testdata.
func eachScript(t *testing.T, dir string, test func(t *testing.T, path string)) {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join("testdata", dir, "*.txt"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no scripts in %s: %v", dir, err)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txt"), func(t *testing.T) { test(t, path) })
	}
}

// TestFaults replays the histories that once broke an invariant.
func TestFaults(t *testing.T) {
	eachScript(t, "faults", func(t *testing.T, path string) {
		if result, story := Transcribe(load(t, path), Story); result.Violation != nil {
			t.Errorf("%v\n%s", result.Violation, story)
		}
	})
}
