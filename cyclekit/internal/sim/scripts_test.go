package sim

import (
	"flag"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cyclekit/kit/cyclekit/internal/core/node"
)

var update = flag.Bool("update", false, "rewrite the transcripts in testdata/steps")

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

// TestFaults replays the histories that once broke an invariant, and those that break one
// when a safeguard is taken out.
func TestFaults(t *testing.T) {
	for _, dir := range []string{"faults", "mutants"} {
		eachScript(t, dir, func(t *testing.T, path string) {
			if result, story := Transcribe(load(t, path), Story); result.Violation != nil {
				t.Errorf("%v\n%s", result.Violation, story)
			}
		})
	}
}

// TestSteps compares what happens in each script with the transcript below it.
func TestSteps(t *testing.T) {
	eachScript(t, "steps", func(t *testing.T, path string) {
		result, story := Transcribe(load(t, path), Story)
		if result.Violation != nil {
			t.Fatalf("%v\n%s", result.Violation, story)
		}
		file, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		script, want, _ := strings.Cut(string(file), scriptEnd)
		if *update {
			if err := os.WriteFile(path, []byte(script+scriptEnd+story), 0o600); err != nil {
				t.Fatal(err)
			}
		} else if diff := cmp.Diff(strings.Split(want, "\n"), strings.Split(story, "\n")); diff != "" {
			t.Errorf("the transcript has changed; if that is right, run with -update (-want +got):\n%s", diff)
		}
	})
}

func TestEveryRowOfTheTableHasAScript(t *testing.T) {
	paths, err := filepath.Glob("testdata/steps/*.txt")
	if err != nil {
		t.Fatal(err)
	}
	var taken []Transition
	for _, path := range paths {
		taken = append(taken, Run(load(t, path)).Transitions...)
	}
	for _, row := range node.Table() {
		takes := func(t Transition) bool {
			return slices.Contains(row.From, t.From) && t.To == row.To && t.Exit == string(row.On)
		}
		if !slices.ContainsFunc(taken, takes) {
			t.Errorf("no script takes the row %v", row)
		}
	}
}

func TestAHistorySurvivesBeingPrinted(t *testing.T) {
	for seed := range 500 {
		h := Generate(seed)
		h.Expect = Ending{"Failed", "NodesBlocked"}
		if parsed, err := Parse(h.String()); err != nil || !reflect.DeepEqual(parsed, h) {
			t.Fatalf("seed %d: %v\n%s", seed, err, cmp.Diff(h, parsed))
		}
	}
}

func TestMalformedScriptsAreRefused(t *testing.T) {
	for name, script := range map[string]string{
		"NoCloud":       "setup machines=1",
		"UnknownLine":   "setup cloud=byName\nrollout",
		"UnknownKind":   "setup cloud=byName\nat 0s rolout",
		"UnknownOption": "setup cloud=byName\nat 0s rollout forse",
		"UnknownFlaw":   "setup cloud=byName\nat 0s image flaw=slow",
		"UnknownPoint":  "setup cloud=byName\nat Drainig#1 crash",
		"NoValue":       "setup cloud=byName machines",
		"BadDuration":   "setup cloud=byName\nat 0s crash for=5",
		"BadCount":      "setup cloud=byName\nat Draining#0 crash",
	} {
		if _, err := Parse(script); err == nil {
			t.Errorf("%s was accepted", name)
		}
	}
}

func TestShrinkingKeepsOnlyWhatMatters(t *testing.T) {
	long, err := Parse(`setup cloud=byName machines=3 replicas=4 lag=5s seed=7
		at 0s rollout health concurrency=2
		at 5s crash for=1m
		at Draining#2+3s cancel
		at write#9 lose-answer`)
	if err != nil {
		t.Fatal(err)
	}
	short := shrink(long, func(h History) bool { return slices.Contains(Run(h).Endings, Ending{"Cancelled", "Cancelled"}) })
	if want := "setup cloud=byName machines=1\nat 0s rollout\nat Draining#1 cancel\n"; short.String() != want {
		t.Errorf("got:\n%swant:\n%s", short, want)
	}
}

// With a hook there is time to drain it again, so this needs no excuse.
func TestANodeThatIsReopenedDuringAHookLosesNoPod(t *testing.T) {
	if result := Run(load(t, "testdata/faults/uncordon-during-a-hook.txt")); result.Violation != nil || len(result.Excused) > 0 {
		t.Errorf("got %v, and the excuses %v", result.Violation, result.Excused)
	}
}
