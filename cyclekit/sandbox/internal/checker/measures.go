package checker

import (
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/cyclekit/kit/cyclekit/sandbox/internal/store"
)

// LabelWorkload names the workload that a pod is counted under.
const LabelWorkload = "sandbox.cyclekit.dev/workload"

type measures struct {
	begun                   bool // a request has taken a lock
	serving, lowestServing  int
	mostCordoned, mostExtra int
	evictions               int
	workloads               map[string]*workload
	writes                  map[string]int
}

type workload struct {
	tracked                 bool
	replicas, ready, lowest int
}

func (m *measures) begin() { m.begun = true }

func (m *measures) countNode(old, now *corev1.Node) {
	if serving(old) {
		m.serving--
	}
	if serving(now) {
		m.serving++
	}
	if !m.begun || m.serving < m.lowestServing {
		m.lowestServing = m.serving
	}
}

func (m *measures) workload(namespace, name string) *workload {
	key := namespace + "/" + name
	if m.workloads[key] == nil {
		m.workloads[key] = &workload{}
	}
	return m.workloads[key]
}

func (m *measures) countPod(old, now *corev1.Pod) {
	if store.PodReady(now) && now.Labels[LabelWorkload] != "" {
		m.workload(now.Namespace, now.Labels[LabelWorkload]).ready++
	}
	if store.PodReady(old) && old.Labels[LabelWorkload] != "" {
		w := m.workload(old.Namespace, old.Labels[LabelWorkload])
		w.ready--
		w.lowest = min(w.lowest, w.ready)
	}
}

// Track starts measuring a workload, of which replicas pods are movable.
func (c *Checker) Track(namespace, name string, replicas int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	w := c.measures.workload(namespace, name)
	w.tracked, w.replicas, w.lowest = true, replicas, w.ready
}

// Findings is what sandbox.Report is made from.
type Findings struct {
	Violations                             []Violation
	MostCordoned, MostExtra, LowestServing int
	Evictions, WorkloadPods                int
	LowestReady, Writes                    map[string]int
}

// Findings returns all that was found up to the time of the call.
func (c *Checker) Findings(ctx context.Context) (Findings, error) {
	if err := c.refresh(ctx, store.Pod); err != nil {
		return Findings{}, err
	}
	residue, err := c.residue(ctx)
	if err != nil {
		return Findings{}, err
	}
	if err := c.flush(ctx); err != nil {
		return Findings{}, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	m := &c.measures
	f := Findings{
		Violations:   slices.Concat(c.violations, residue),
		MostCordoned: m.mostCordoned, MostExtra: m.mostExtra, LowestServing: m.lowestServing,
		Evictions: m.evictions, LowestReady: map[string]int{}, Writes: maps.Clone(m.writes),
	}
	for key, w := range m.workloads {
		if w.tracked {
			f.LowestReady[key] = w.lowest
			f.WorkloadPods += w.replicas
		}
	}
	return f, nil
}
