//go:build mutants

package sim

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// mutant is the core without one of its safeguards.
type mutant struct {
	// name is that of its script in testdata/mutants too.
	name   string
	breaks Invariant
	// changes has more than one where the core guards a thing twice over.
	changes []edit
}

// edit rewrites the part between « and » of a passage that occurs once in a file of the core.
type edit struct {
	file, passage string
	// format gets that part, and the condition that the mutant is switched on.
	format string
}

func never(file, passage string) edit  { return edit{file, passage, "(!%[2]s && (%[1]s))"} }
func always(file, passage string) edit { return edit{file, passage, "(%[2]s || (%[1]s))"} }

// drop leaves out a statement, and skip a call that returns an error.
func drop(file, passage string) edit { return edit{file, passage, "if !%[2]s { %[1]s }"} }
func skip(file, passage string) edit { return fail(file, passage, "nil") }

// fail evaluates another error in place of one.
func fail(file, passage, other string) edit {
	return edit{file, passage, "func() error { if %[2]s { return " + other + " }; return %[1]s }()"}
}

// swap uses another value in place of one, and evaluates both.
func swap(file, passage, other string) edit {
	return edit{file, passage, "pick(%[2]s, " + other + ", %[1]s)"}
}

const switchSource = `package %s

import "os"

var mutant = os.Getenv("CYCLEKIT_MUTANT")

func pick[T any](first bool, a, b T) T {
	if first {
		return a
	}
	return b
}
`

// overlay writes a core that has every mutant in it, each behind a switch. That takes one
// build, where one for each would take many minutes.
func overlay(t *testing.T) string {
	t.Helper()
	type site struct {
		from, to     int
		format, name string
	}
	sources, sites := map[string]string{}, map[string][]site{}
	for _, m := range mutants {
		for _, e := range m.changes {
			path, err := filepath.Abs(filepath.Join("..", "core", e.file))
			must(t, err)
			source, err := os.ReadFile(path)
			must(t, err)
			before, rest, marked := strings.Cut(e.passage, "«")
			part, after, _ := strings.Cut(rest, "»")
			if !marked {
				before, part = "", before
			}
			if n := strings.Count(string(source), before+part+after); n != 1 {
				t.Errorf("mutant %s needs updating, since %s has this %d times:\n%s", m.name, e.file, n, e.passage)
				continue
			}
			from := strings.Index(string(source), before+part+after) + len(before)
			sources[path], sites[path] = string(source), append(sites[path], site{from, from + len(part), e.format, m.name})
		}
	}
	dir, replace := t.TempDir(), map[string]string{}
	write := func(path, content string) {
		replace[path] = filepath.Join(dir, fmt.Sprintf("%x.go", path[max(0, len(path)-60):]))
		must(t, os.WriteFile(replace[path], []byte(content), 0o600))
	}
	for path, source := range sources {
		slices.SortFunc(sites[path], func(a, b site) int { return cmp.Compare(b.from, a.from) })
		for i, s := range sites[path] {
			if i > 0 && s.to > sites[path][i-1].from {
				t.Fatalf("mutants %s and %s overlap", s.name, sites[path][i-1].name)
			}
			source = source[:s.from] + fmt.Sprintf(s.format, source[s.from:s.to], fmt.Sprintf("(mutant == %q)", s.name)) + source[s.to:]
		}
		write(path, source)
		write(filepath.Join(filepath.Dir(path), "mutant.go"), fmt.Sprintf(switchSource, filepath.Base(filepath.Dir(path))))
	}
	data, err := json.Marshal(map[string]any{"Replace": replace})
	must(t, err)
	must(t, os.WriteFile(filepath.Join(dir, "overlay.json"), data, 0o600))
	return filepath.Join(dir, "overlay.json")
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// TestMutantsAreCaught runs TestOneMutant for each. With -update, one that its script no
// longer catches gets a new script.
func TestMutantsAreCaught(t *testing.T) {
	binary := filepath.Join(t.TempDir(), "mutants.test")
	build := exec.CommandContext(t.Context(), "go", "test", "-c", "-vet=off", "-tags", "mutants", "-overlay", overlay(t), "-o", binary, ".")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	t.Logf("%d mutants", len(mutants))
	for _, m := range mutants {
		t.Run(m.name, func(t *testing.T) {
			t.Parallel()
			test := exec.CommandContext(t.Context(), binary, "-test.v", "-test.run=^TestOneMutant$", fmt.Sprint("-update=", *update))
			test.Env = append(os.Environ(), "CYCLEKIT_MUTANT="+m.name)
			out, err := test.CombinedOutput()
			_, caught, found := strings.Cut(string(out), "caught: ")
			if err != nil || !found {
				t.Fatalf("%v\n%s", err, out)
			}
			caught, _, _ = strings.Cut(caught, "\n")
			t.Log(caught)
		})
	}
}

func TestOneMutant(t *testing.T) {
	i := slices.IndexFunc(mutants, func(m mutant) bool { return m.name == os.Getenv("CYCLEKIT_MUTANT") })
	if i < 0 {
		t.Skip("TestMutantsAreCaught runs this")
	}
	m := mutants[i]
	path := filepath.Join("testdata", "mutants", m.name+".txt")
	if _, err := os.Stat(path); *update && (err != nil || !m.caughtBy(Run(load(t, path)))) {
		must(t, os.WriteFile(path, []byte(m.findScript(t).String()), 0o600))
	}
	h := load(t, path)
	result := Run(h)
	if !m.caughtBy(result) {
		t.Fatalf("it should break %s, but its script gives: %v", m.breaks, result.Violation)
	}
	w := newWorld(h)
	w.judge.excuses = unrelatedExcuses(m.breaks)
	if beside := w.run(); !m.caughtBy(beside) {
		t.Fatalf("it gets away beside these excuses: %v", beside.Excused)
	}
	t.Logf("caught: %v", result.Violation)
}

func (m mutant) caughtBy(r Result) bool {
	return r.Violation != nil && r.Violation.Invariant == m.breaks
}

func (m mutant) findScript(t *testing.T) History {
	t.Helper()
	first, others := fromEnv(t, "CYCLEKIT_SEED", 1), map[Invariant]int{}
	for seed := range fromEnv(t, "CYCLEKIT_HISTORIES", 5000) {
		h := Generate(first + seed)
		if result := Run(h); m.caughtBy(result) {
			return Shrink(h, m.breaks)
		} else if result.Violation != nil {
			others[result.Violation.Invariant]++
		}
	}
	t.Fatalf("no history breaks %s, so write a script; others broke %v", m.breaks, others)
	return History{}
}

// unrelatedExcuses waive every other invariant for every machine, and this one for a machine
// that has no part in the history.
func unrelatedExcuses(broken Invariant) (excuses []Excuse) {
	for _, invariant := range []Invariant{Pods, Budgets, Reachable, Capacity, Checks, Width, Cordoned, Size, NoResidue, TrueEnding, Deadlines, Data, Gates} {
		for i := range 20 {
			if invariant != broken {
				excuses = append(excuses, Excuse{"a test", invariant, fmt.Sprint("n", i), NoFencing})
			}
		}
	}
	// Any machine's excuse covers one machine too many.
	if broken != Size && broken != Width {
		excuses = append(excuses, Excuse{"a test", broken, "bystander", NoFencing})
	}
	return excuses
}
