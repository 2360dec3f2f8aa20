//go:build record

package faults

import (
	"context"
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/internal/rig"
	"github.com/cyclekit/kit/providers"
)

var into = flag.String("into", "", "the new folder for the fixtures, such as testdata/v2")

// TestRecord stores a release's fixtures beside those of earlier ones, which never change:
//
//	go test -tags record ./internal/faults -run TestRecord -into testdata/v2
func TestRecord(t *testing.T) {
	if err := os.Mkdir(*into, 0o750); err != nil {
		t.Fatalf("-into must name a new folder: %v", err)
	}
	for _, m := range mechanisms() {
		if m.On == rig.Fake {
			continue
		}
		seen := sets.New[string]()
		for _, p := range plays(m) {
			t.Run(m.String()+"/"+p.name, func(t *testing.T) { record(t, m, p, seen) })
		}
	}
}

// play is a run in which the controller stores many different things.
type play struct {
	name string
	run  func(*recorder)
	ends ending
}

const playSize = 2

func plays(m mechanism) []play {
	grace := settings(func(c *v1.CycleSettings) { c.LoadBalancerGrace = "1m" })
	all := []play{
		{"forward", func(r *recorder) {
			// Only a step that lasts is stored.
			volume := &storagev1.VolumeAttachment{ObjectMeta: metav1.ObjectMeta{Name: "data"}}
			volume.Spec.NodeName, volume.Spec.Source.PersistentVolumeName = r.Nodes()[0].Name, ptr.To("data")
			r.Must(r.Client.Create(r.Ctx, volume))
			r.begin()
			r.Apply(subject, m.spec, grace, rig.Named(r.Nodes()[0].Name), settings(func(c *v1.CycleSettings) {
				c.VolumeDetachTimeout, c.Canary = "4s", &v1.Canary{Nodes: 1, Soak: "10s"}
			}))
		}, ending{v1.PhaseSuccessful, "", 1}},
		{"cancelled", func(r *recorder) {
			r.Apply(subject, m.spec, grace)
			r.AwaitStep(subject, v1.StepConfirming)
			r.Edit(subject, rig.Cancel)
			r.begin()
		}, ending{v1.PhaseCancelled, v1.ReasonCancelled, playSize}},
	}
	if m.On != rig.AWSStandby && m.On != rig.GCPZonal || !m.surges() {
		return all
	}
	return append(all,
		play{"queued", func(r *recorder) {
			r.only = v1.StepQueued
			r.begin()
			r.Apply(subject, m.spec, rig.MaxSurge(2))
		}, ending{Phase: v1.PhaseSuccessful}},
		play{"paused", func(r *recorder) {
			r.begin()
			r.Apply(subject, m.spec, func(s *v1.CycleNodeRequestSpec) { s.Paused = true })
			time.Sleep(5 * time.Second)
			r.end()
			r.Edit(subject, func(s *v1.CycleNodeRequestSpec) { s.Paused = false })
		}, ending{Phase: v1.PhaseSuccessful}},
		play{"planned", func(r *recorder) {
			r.begin()
			r.Apply(subject, m.spec, func(s *v1.CycleNodeRequestSpec) { s.DryRun = true })
		}, ending{v1.PhasePlanned, "", playSize}},
		play{"kept", func(r *recorder) {
			r.Apply(subject, m.spec, grace, settings(func(c *v1.CycleSettings) { c.CyclingTimeout = "2m" }))
			pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "unmanaged"}}
			pod.Spec.NodeName, pod.Spec.Containers = r.AwaitStep(subject, v1.StepConfirming).Replacement, []corev1.Container{{Name: "main"}}
			r.Must(r.Client.Create(r.Ctx, pod))
			r.Edit(subject, rig.Cancel)
			time.Sleep(time.Minute)
			r.begin()
		}, ending{v1.PhaseFailed, v1.ReasonCleanupIncomplete, playSize}},
	)
}

// recorder looks at what is stored after each of the controller's writes.
type recorder struct {
	*stage
	providers.CloudProvider
	// only limits the fixtures to those with a journal at this step.
	only v1.Step

	lock      sync.Mutex
	on        bool
	mutations []mutation
}

func (r *recorder) begin() { r.lock.Lock(); defer r.lock.Unlock(); r.on = true }
func (r *recorder) end()   { r.lock.Lock(); defer r.lock.Unlock(); r.on = false }

func (r *recorder) Step(ctx context.Context, step providers.Step) (providers.Result, error) {
	if old := step.Old; step.Intent != "" {
		r.lock.Lock()
		r.mutations = append(r.mutations, mutation{
			At: metav1.NowMicro(), Goal: step.Goal, State: string(step.State), Intent: step.Intent, Drained: step.Drained,
			Old: v1.NodeIdentity{MachineID: old.ID, Incarnation: old.Incarnation, ProviderID: old.ProviderID, Zone: old.Zone},
		})
		r.lock.Unlock()
	}
	return r.CloudProvider.Step(ctx, step)
}

func record(t *testing.T, m mechanism, p play, seen sets.Set[string]) {
	cfg := rig.Config{Cloud: m.On, Nodes: playSize, Timing: fixtureTiming, Sandbox: []sandbox.Option{sandbox.WithPodTiming(25*time.Second, time.Second)}}
	perform(t, cfg, func(s *stage) {
		r := &recorder{stage: s, CloudProvider: s.Provider}
		s.Provider = r
		s.Deploy(web(playSize))
		s.Start(func(cfg *rest.Config) {
			cfg.Wrap(func(next http.RoundTripper) http.RoundTripper {
				return rig.Transport(func(req *http.Request) (*http.Response, error) {
					if req.Method != http.MethodGet {
						defer r.look(fixture{mechanism: m, Size: playSize, Ends: p.ends}, p.name, seen)
					}
					return next.RoundTrip(req)
				})
			})
		})
		p.run(r)
		s.Ends(subject, p.ends.Phase, p.ends.Reason)
	})
}

// look writes a fixture if the phase, the steps or an intent are new.
func (r *recorder) look(f fixture, play string, seen sets.Set[string]) {
	r.lock.Lock()
	defer r.lock.Unlock()
	if !r.on || r.Client.Get(r.Ctx, client.ObjectKeyFromObject(subjectKey()), &f.Request) != nil || f.Request.Status.Phase == "" {
		return
	}
	f.At, f.Mutations, f.Journals = metav1.NowMicro(), r.mutations, r.Journals()
	name, intents, wanted := string(f.Request.Status.Phase), "", r.only == ""
	for _, j := range f.Journals {
		name += "-" + string(j.Status.Step)
		if wanted = wanted || j.Status.Step == r.only; j.Status.Intent != nil {
			intents += j.Status.Intent.Expires.String()
		}
	}
	if !wanted || seen.Has(name+intents) {
		return
	}
	seen.Insert(name + intents)
	for _, n := range r.Nodes() {
		// Kubernetes' own taints follow from the rest.
		taints := slices.DeleteFunc(n.Spec.Taints, func(t corev1.Taint) bool { return t.Key != v1.TaintChosen })
		f.Nodes = append(f.Nodes, storedNode{n.Name, n.UID, n.Labels, n.Annotations, taints, n.Spec.Unschedulable})
	}
	data, err := yaml.Marshal(f)
	r.Must(err)
	folder := filepath.Join(*into, f.String())
	r.Must(os.MkdirAll(folder, 0o750))
	r.Must(os.WriteFile(filepath.Join(folder, fmt.Sprintf("%02d-%s-%s.yaml", len(seen), play, name)), data, 0o600))
}
