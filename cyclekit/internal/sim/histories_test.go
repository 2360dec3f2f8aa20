package sim

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func fromEnv(t *testing.T, name string, fallback int) int {
	t.Helper()
	text := os.Getenv(name)
	if text == "" {
		return fallback
	}
	n, err := strconv.Atoi(text)
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return n
}

// maxExcused is the share of histories that may need an excuse. With more, the judge would
// be looking away too often.
const maxExcused = 0.02

func TestHistories(t *testing.T) {
	first, n := fromEnv(t, "CYCLEKIT_SEED", 1), fromEnv(t, "CYCLEKIT_HISTORIES", 2000)
	results, began := make([]Result, n), time.Now()
	var next atomic.Int64
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				results[i] = Run(Generate(first + i))
				results[i].Transitions = nil
			}
		})
	}
	workers.Wait()
	t.Logf("%d histories from seed %d, %.0f a second", n, first, float64(n)/time.Since(began).Seconds())

	excused, excuses, endings, failures := 0, map[string]int{}, map[string]int{}, map[Invariant]int{}
	for i, result := range results {
		if v := result.Violation; v != nil {
			if failures[v.Invariant]++; failures[v.Invariant] <= 3 {
				t.Logf("seed %d fails:\n# %v\n%s", first+i, v, Generate(first+i))
				short := Shrink(Generate(first+i), v.Invariant)
				t.Errorf("seed %d shrinks to this script:\n# %v\n%s", first+i, Run(short).Violation, short)
			}
		}
		excused += min(len(result.Excused), 1)
		for _, e := range result.Excused {
			excuses[fmt.Sprintf("%s: %s (%s)", e.Invariant, e.Fault, e.Limit)]++
		}
		for _, e := range result.Endings {
			endings[e.String()]++
		}
	}
	if len(failures) > 0 {
		t.Errorf("failures by invariant: %v", failures)
	}
	t.Logf("requests ended:%s", table(endings))
	t.Logf("%d histories (%.2f%%) were excused:%s", excused, 100*float64(excused)/float64(n), table(excuses))
	if n >= 1000 && float64(excused) > maxExcused*float64(n) {
		t.Errorf("more than %.0f%% were excused", 100*maxExcused)
	}
}

func table(counts map[string]int) (text string) {
	for _, key := range slices.Sorted(maps.Keys(counts)) {
		text += fmt.Sprintf("\n%7d %s", counts[key], key)
	}
	return text
}

func TestASeedGivesOneTrace(t *testing.T) {
	for seed := range 50 {
		_, first := Transcribe(Generate(seed), Everything)
		if _, second := Transcribe(Generate(seed), Everything); first != second || first == "" {
			t.Fatalf("seed %d gave two traces, or none", seed)
		}
	}
}

// TestOneScript tells all that happens in the script that CYCLEKIT_SCRIPT names.
func TestOneScript(t *testing.T) {
	path := cmp.Or(os.Getenv("CYCLEKIT_SCRIPT"), "testdata/steps/surge.txt")
	result, transcript := Transcribe(load(t, path), Detail(fromEnv(t, "CYCLEKIT_DETAIL", int(Story))))
	if t.Log("\n" + transcript); result.Violation != nil {
		t.Error(result.Violation)
	}
}

func load(t *testing.T, path string) History {
	t.Helper()
	script, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	h, err := Parse(string(script))
	if err != nil {
		t.Fatalf("%s: %v", path, err)
	}
	return h
}
