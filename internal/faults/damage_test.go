package faults

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/providers/cloudsim"
)

// lastChance returns the fixtures that are one check away from terminating a machine.
func lastChance(t *testing.T) []string {
	files := slices.DeleteFunc(fixtureFiles(t), func(file string) bool {
		return !strings.HasSuffix(file, "-forward-Cycling-Confirming.yaml") || !strings.Contains(file, "-Surge")
	})
	if len(files) == 0 {
		t.Fatal("no fixture is at Confirming")
	}
	return files
}

var damages = map[string]struct {
	edit func(*v1.CycleNodeStatus)
	says string
}{
	"NewerFormat": {func(j *v1.CycleNodeStatus) { j.Spec.Version = 2 }, "format version 2"},
	"UnknownStep": {func(j *v1.CycleNodeStatus) { j.Status.Step = "Levitating" }, `unknown step "Levitating"`},
	"NoMachine":   {func(j *v1.CycleNodeStatus) { j.Spec.Node.MachineID = "" }, "which node"},
	"CutState":    {func(j *v1.CycleNodeStatus) { j.Status.ProviderState = j.Status.ProviderState[:20] }, "not JSON"},
	"NewerState": {func(j *v1.CycleNodeStatus) {
		j.Status.ProviderState = strings.Replace(j.Status.ProviderState, `"version":1`, `"version":2`, 1)
	}, "is version 2"},
	"AnotherMachine":      {func(j *v1.CycleNodeStatus) { j.Spec.Node.ProviderID += "0" }, "the cloud does not"},
	"AnotherNode":         {func(j *v1.CycleNodeStatus) { j.Spec.Node.Name = "other" }, "by the name other"},
	"NoRequest":           {func(j *v1.CycleNodeStatus) { j.Spec.RequestUID = "" }, "which request"},
	"StateOfAnotherShape": {func(j *v1.CycleNodeStatus) { j.Status.ProviderState = "[]" }, "unreadable"},
}

// stopped damages the journal in each way, checks that the controller leaves everything
// as it is however long that lasts, and then runs remedy.
func stopped(t *testing.T, remedy func(s *stage, damaged, sound *v1.CycleNodeStatus)) {
	for _, file := range lastChance(t) {
		for name, damage := range damages {
			t.Run(load(t, file).String()+"/"+name, func(t *testing.T) {
				t.Parallel()
				restore(t, file, func(s *stage, _ fixture) {
					j := &s.Journals()[0]
					sound := j.DeepCopy()
					s.Change(j, func() { damage.edit(j) })
					mutations, nodes := s.Calls(cloudsim.Mutation), len(s.Nodes())
					s.start()
					s.pass(3 * time.Hour)

					status := s.Request(subject).Status
					s.Expect(status.Phase == v1.PhaseHealing && status.Reason == v1.ReasonJournalUnreadable, "the request is %s (%s)", status.Phase, status.Reason)
					for _, part := range []string{j.Name, damage.says, "finalizer"} {
						s.Expect(strings.Contains(string(status.Message), part), "the request says %q, without %q", status.Message, part)
					}
					s.Expect(s.Calls(cloudsim.Mutation) == mutations && len(s.Nodes()) == nodes, "the cloud was changed, or a Node deleted")
					now := s.Journals()
					if len(now) != 1 || now[0].Status.Step != j.Status.Step || now[0].Status.ProviderState != j.Status.ProviderState {
						s.Fatalf("the journal was not left alone: %+v", now)
					}
					remedy(s, j, sound)
				})
			})
		}
	}
}

func TestAnUnreadableJournalIsRolledBackOncePutRight(t *testing.T) {
	stopped(t, func(s *stage, j, sound *v1.CycleNodeStatus) {
		s.Change(j, func() { j.Spec, j.Status = sound.Spec, sound.Status })
		s.ends(ending{v1.PhaseFailed, v1.ReasonJournalUnreadable, 2})
	})
}

func TestAnUnreadableJournalCanBeRemoved(t *testing.T) {
	stopped(t, func(s *stage, j, _ *v1.CycleNodeStatus) {
		s.Must(s.Client.Delete(s.Ctx, j))
		s.pass(time.Minute)
		s.Change(j, func() { j.Finalizers = nil })
		s.finish()
		s.Ends(subject, v1.PhaseFailed, v1.ReasonJournalUnreadable)
		// The journal was the only record of the surge, so that is left to whoever removed it.
		s.Expect(len(s.Cloud.Machines()) == 3, "%d machines are left, want all 3", len(s.Cloud.Machines()))
		for _, node := range s.Nodes() {
			marked := node.Spec.Unschedulable || len(node.Spec.Taints) > 0 || node.Annotations[v1.AnnotationAdded] != ""
			s.Expect(!marked, "node %s still has marks: %v, %+v", node.Name, node.Annotations, node.Spec)
		}
	})
}

// FuzzDamagedJournal changes or drops one field of a stored journal. Damage that leaves a
// plausible journal can cost capacity or leave a machine behind. But it must not crash the
// controller, cost a pod, or hold the request up without a word.
func FuzzDamagedJournal(f *testing.F) {
	files := slices.DeleteFunc(fixtureFiles(f), func(file string) bool { return len(load(f, file).Journals) == 0 })
	values := []string{"", `"other"`, "", "true", `"Terminating"`, "", `"{}"`, `"TerminateFirst"`, "{}", `"Soaking"`, `"Joining"`}
	for i := range files {
		f.Add(uint(i), uint(7*i), values[i%len(values)])
	}
	f.Fuzz(func(t *testing.T, file, field uint, value string) {
		restore(t, files[file%uint(len(files))], func(s *stage, _ fixture) {
			j := &s.Journals()[0]
			s.Change(j, func() { t.Log("damaged", damageField(s, j, field, value), "of", files[file%uint(len(files))]) })
			s.survives(j)
		})
	})
}

func TestAJournalAtTheWrongStepCostsNoPod(t *testing.T) {
	for _, file := range fixtureFiles(t) {
		if !strings.HasSuffix(file, "-forward-Cycling-Draining.yaml") {
			continue
		}
		for _, constant := range constants(t, "Step") {
			step := strings.TrimPrefix(constant, "Step ")
			t.Run(load(t, file).String()+"/"+step, func(t *testing.T) {
				t.Parallel()
				restore(t, file, func(s *stage, _ fixture) {
					j := &s.Journals()[0]
					s.Change(j, func() { j.Status.Step = v1.Step(step) })
					s.survives(j)
				})
			})
		}
	}
}

// survives resumes from a damaged journal.
func (s *stage) survives(j *v1.CycleNodeStatus) {
	s.start()
	s.until("the request to end or to blame its journal", func() bool {
		status := s.Request(subject).Status
		return status.Phase.Ended() || strings.Contains(string(status.Message), "journal "+j.Name)
	})
	report, err := s.Box.Report(s.Ctx)
	s.Must(err)
	for _, v := range report.Violations {
		s.Expect(v.Invariant != sandbox.Pods, "%s", v.Message)
	}
}

// damageField sets a field of j to a string or JSON value, or drops it if that is empty
// or of the wrong type. It returns the field's path.
func damageField(s *stage, j *v1.CycleNodeStatus, field uint, value string) string {
	type place struct {
		in        map[string]any
		key, path string
	}
	var whole map[string]any
	data, err := json.Marshal(j)
	s.Must(err)
	s.Must(json.Unmarshal(data, &whole))
	var places []place
	var walk func(any, string)
	walk = func(v any, path string) {
		object, _ := v.(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(object)) {
			places = append(places, place{object, key, path + "." + key})
			walk(object[key], path+"."+key)
		}
	}
	walk(whole["spec"], "spec")
	walk(whole["status"], "status")
	at := places[field%uint(len(places))]

	decode := func() error {
		data, err := json.Marshal(whole)
		if *j = (v1.CycleNodeStatus{}); err != nil {
			return err
		}
		return json.Unmarshal(data, j)
	}
	if at.in[at.key] = value; json.Valid([]byte(value)) {
		at.in[at.key] = json.RawMessage(value)
	}
	if value == "" || decode() != nil {
		delete(at.in, at.key)
		s.Must(decode())
	}
	return at.path
}
