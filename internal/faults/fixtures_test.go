package faults

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/internal/rig"
	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/cloudsim"
)

// fixture is all that a controller had stored at one moment, and what it takes to bring
// a new cloud to the same moment. Virtual time always starts at the same instant and the
// simulators number their machines, so of all the ids and times only UIDs need mapping.
type fixture struct {
	mechanism
	Size int              `json:"size"`
	At   metav1.MicroTime `json:"at"`
	// Ends is what resuming has to come to.
	Ends      ending     `json:"ends"`
	Mutations []mutation `json:"mutations,omitempty"`

	Request  v1.CycleNodeRequest  `json:"request"`
	Journals []v1.CycleNodeStatus `json:"journals,omitempty"`
	Nodes    []storedNode         `json:"nodes"`
}

// mutation is a step that changed the cloud.
type mutation struct {
	At      metav1.MicroTime `json:"at"`
	Goal    providers.Goal   `json:"goal"`
	Old     v1.NodeIdentity  `json:"old"`
	State   string           `json:"state"`
	Intent  string           `json:"intent"`
	Drained string           `json:"drained,omitempty"`
}

// storedNode is a Node's marks.
type storedNode struct {
	Name          string            `json:"name"`
	UID           types.UID         `json:"uid"`
	Labels        map[string]string `json:"labels,omitempty"`
	Annotations   map[string]string `json:"annotations,omitempty"`
	Taints        []corev1.Taint    `json:"taints,omitempty"`
	Unschedulable bool              `json:"unschedulable,omitempty"`
}

// fixtureTiming is part of the fixtures: their times make sense with no other.
var fixtureTiming = cloudsim.Timing{Boot: 10 * time.Second, Transition: 2 * time.Second, ReadLag: time.Second}

func fixtureFiles(t testing.TB) []string {
	t.Helper()
	files, err := filepath.Glob("testdata/v*/*/*.yaml")
	if err != nil || len(files) == 0 {
		t.Fatalf("no fixtures: %v", err)
	}
	return files
}

// load is strict, so that a stored field cannot be dropped or renamed unnoticed.
func load(t testing.TB, file string, swaps ...string) (f fixture) {
	t.Helper()
	data, err := os.ReadFile(file)
	if err == nil {
		err = yaml.UnmarshalStrict([]byte(strings.NewReplacer(swaps...).Replace(string(data))), &f)
	}
	if err != nil {
		t.Fatalf("reading %s: %v", file, err)
	}
	return f
}

func TestStoredObjectsAreResumed(t *testing.T) {
	for _, file := range fixtureFiles(t) {
		t.Run(strings.TrimPrefix(filepath.ToSlash(file), "testdata/"), func(t *testing.T) {
			t.Parallel()
			restore(t, file, func(s *stage, f fixture) {
				if f.Request.Status.Phase == v1.PhasePaused {
					s.Edit(subject, func(spec *v1.CycleNodeRequestSpec) { spec.Paused = false })
				}
				s.start()
				s.ends(f.Ends)
				// Starting afresh could end just as well, but would launch another machine.
				launched := 0
				for _, c := range s.Cloud.Calls() {
					if launches(c) {
						launched++
					}
				}
				s.Expect(launched <= f.Size, "%d launches for %d nodes", launched, f.Size)
			})
		})
	}
}

// restore runs test on the world of a fixture, with no controller started.
func restore(t *testing.T, file string, test func(*stage, fixture)) {
	t.Helper()
	f := load(t, file)
	perform(t, rig.Config{Cloud: f.On, Nodes: f.Size, Timing: fixtureTiming}, func(s *stage) {
		request := &v1.CycleNodeRequest{ObjectMeta: f.Request.ObjectMeta, Spec: f.Request.Spec}
		request.UID, request.ResourceVersion = "", ""
		s.Must(s.Client.Create(s.Ctx, request))
		// The checker has to see the group held while its machines change.
		request.Status = v1.CycleNodeRequestStatus{Groups: f.Request.Status.Groups, StartedAt: f.Request.Status.StartedAt}
		s.Must(s.Client.Status().Update(s.Ctx, request))
		uids := map[string]types.UID{}
		noteUIDs := func() {
			for _, node := range s.Nodes() {
				uids[node.Name] = node.UID
			}
		}
		noteUIDs()
		for _, m := range f.Mutations {
			s.repeat(m)
		}
		sleepUntil(f.At.Time)
		noteUIDs()

		swaps := []string{string(f.Request.UID), string(request.UID)}
		for _, node := range f.Nodes {
			swaps = append(swaps, string(node.UID), string(uids[node.Name]))
		}
		f = load(t, file, swaps...)
		s.store(f, request)
		test(s, f)
	})
}

// sleepUntil returns once all that happens at t has.
func sleepUntil(t time.Time) { time.Sleep(time.Until(t) + time.Microsecond) }

// repeat has today's provider make a mutation from the state that was stored for it.
func (s *stage) repeat(m mutation) {
	sleepUntil(m.At.Time)
	group, err := s.Provider.ReadGroup(s.Ctx, s.Group)
	s.Must(err)
	before := s.Calls(cloudsim.Mutation)
	_, err = s.Provider.Step(s.Ctx, providers.Step{
		Goal: m.Goal, Group: group, State: providers.State(m.State), Intent: m.Intent, Drained: m.Drained,
		Old: providers.Member{ID: m.Old.MachineID, Incarnation: m.Old.Incarnation, ProviderID: m.Old.ProviderID, Zone: m.Old.Zone},
	})
	s.Must(err)
	if s.Calls(cloudsim.Mutation) != before+1 {
		s.Fatalf("the provider no longer carries out the stored intent %q", m.Intent)
	}
}

func (s *stage) store(f fixture, request *v1.CycleNodeRequest) {
	var kept []storedNode
	for _, node := range s.Nodes() {
		if i := slices.IndexFunc(f.Nodes, func(n storedNode) bool { return n.Name == node.Name }); i >= 0 {
			kept = append(kept, f.Nodes[i])
		} else if s.terminated(node.Name) {
			s.Must(s.Client.Delete(s.Ctx, &node))
		}
	}
	// Pods go where they were: on a cordoned node only if its drain has yet to end.
	draining := slices.ContainsFunc(f.Journals, func(j v1.CycleNodeStatus) bool { return j.Status.Step == v1.StepDraining })
	if draining {
		s.Deploy(web(f.Size))
	}
	for _, stored := range kept {
		node := s.Node(stored.Name)
		s.Change(node, func() {
			node.Labels, node.Annotations = stored.Labels, stored.Annotations
			node.Spec.Taints, node.Spec.Unschedulable = stored.Taints, stored.Unschedulable
		})
	}
	if !draining {
		s.Deploy(web(f.Size))
	}
	request.Status = f.Request.Status
	s.Must(s.Client.Status().Update(s.Ctx, request))
	for _, j := range f.Journals {
		j.UID, j.ResourceVersion = "", ""
		s.Must(s.Client.Create(s.Ctx, &j))
	}
}

func TestEveryPhaseAndStepHasAFixture(t *testing.T) {
	stored := map[string]sets.Set[string]{"aws": {}, "gcp": {}}
	for _, file := range fixtureFiles(t) {
		f := load(t, file)
		cloud, _, _ := strings.Cut(string(f.On), "-")
		stored[cloud].Insert("Phase " + string(f.Request.Status.Phase))
		for _, j := range f.Journals {
			stored[cloud].Insert("Step " + string(j.Status.Step))
		}
	}
	for cloud, has := range stored {
		for _, want := range slices.Concat(constants(t, "Phase"), constants(t, "Step")) {
			if !has.Has(want) {
				t.Errorf("%s has no fixture on %s", want, cloud)
			}
		}
	}
}

// constants finds a type's values in the API's source, so that a new one is not missed.
func constants(t *testing.T, typeName string) (found []string) {
	t.Helper()
	files, err := filepath.Glob("../../cyclekit/api/v1/*.go")
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range files {
		source, err := parser.ParseFile(token.NewFileSet(), file, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(source) {
			spec, ok := node.(*ast.ValueSpec)
			if !ok || len(spec.Values) != 1 {
				continue
			}
			kind, _ := spec.Type.(*ast.Ident)
			if literal, ok := spec.Values[0].(*ast.BasicLit); ok && kind != nil && kind.Name == typeName {
				found = append(found, typeName+" "+strings.Trim(literal.Value, `"`))
			}
		}
	}
	if len(found) == 0 {
		t.Fatalf("the API has no constants of type %s", typeName)
	}
	return found
}
