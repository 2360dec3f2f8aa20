package sim

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/cyclekit/kit/cyclekit/drain"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
)

// Tenant is a workload that is harder to move than most.
type Tenant string

const (
	// Database is of an operator's own kind. Its budget never lets the leader go, which steps down
	// some time after its node is cordoned.
	Database Tenant = "database"
	// Tolerant pods land again on the node that they were evicted from, for as long as it is Ready.
	Tolerant Tenant = "tolerant"
	// Spread pods must be spread evenly over the Nodes that have a hostname, cordoned or not.
	Spread Tenant = "spread"
	// GPU pods need a device, which a node offers some time after it has joined.
	GPU Tenant = "gpu"
)

const (
	gpu                      = corev1.ResourceName("example.com/gpu")
	stepDownTime, deviceTime = 5 * time.Second, time.Minute
	// operatorTime is how long after a pod has gone the database's operator makes another.
	operatorTime = 10 * time.Second
)

// is reports whether o is the history's tenant, and of a kind.
func (w *world) is(o *workload, tenant Tenant) bool {
	return w.setup.Tenant == tenant && o.Name == "tenant"
}

func (w *world) tenantSize() int {
	return map[Tenant]int{Database: 3, Tolerant: 1, Spread: 2 * w.setup.Machines, GPU: 2}[w.setup.Tenant]
}

// specOf returns what sets a pod of o apart.
func (w *world) specOf(o *workload) (spec corev1.PodSpec) {
	switch {
	case w.is(o, Spread):
		spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{TopologyKey: corev1.LabelHostname, WhenUnsatisfiable: corev1.DoNotSchedule}}
	case w.is(o, GPU):
		spec.Containers = []corev1.Container{{Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{gpu: resource.MustParse("1")}}}}
	}
	return spec
}

// admits reports whether the scheduler could put a pod of o on a Node that serves.
func (w *world) admits(o *workload, n *corev1.Node) bool {
	on := func(node string) int {
		return w.countPods(func(p *pod) bool { return p.owner == o && p.node == node && p.deleted == nil })
	}
	switch {
	case w.is(o, GPU):
		return len(n.Status.Allocatable) > 0
	case w.is(o, Spread):
		// One that is down is left out, or nothing could recover from the loss of a node.
		return !slices.ContainsFunc(slices.Collect(w.api.nodes.All), func(other *corev1.Node) bool {
			return other.Labels[corev1.LabelHostname] != "" && fact.Ready(other) && on(other.Name) < on(n.Name)
		})
	}
	return true
}

func (w *world) offerDevice(m *machine) {
	m.kubelet.hasDevice = true
	if n := w.nodeOf(m); n != nil && w.setup.Tenant == GPU {
		m.record.offeredDevice = true
		w.editNode(n.Name, func(n *corev1.Node) { n.Status.Allocatable = corev1.ResourceList{gpu: resource.MustParse("8")} })
	}
}

// tendLeader is the database's operator.
func (w *world) tendLeader() {
	serves := func(p *pod) bool { return p.ready && w.is(p.owner, Database) && fact.Serving(w.api.nodes.Get(p.node)) }
	if w.setup.Tenant != Database || w.electing || w.primary != nil && serves(w.primary) || w.primary == nil && !slices.ContainsFunc(w.pods, serves) {
		return
	}
	w.electing = true
	w.after(w.about(stepDownTime), func() {
		if w.electing = false; w.primary != nil && serves(w.primary) {
			return
		}
		if w.primary = nil; slices.ContainsFunc(w.pods, serves) {
			w.primary = w.pods[slices.IndexFunc(w.pods, serves)]
		}
		w.broadcast(podWatch, "", func(c *process) { c.core.BudgetEased() })
	})
}

func (w *world) inspect(e *fact.Inspect) {
	for i := range e.Pods {
		if w.primary != nil && e.Pods[i].Name == w.primary.name && !e.Settings.Spec.CycleSettings.ForceAfterTimeout {
			e.Findings = append(e.Findings, drain.Finding{Reason: drain.BudgetNeverAllows, Pod: &e.Pods[i]})
		}
	}
}

// addData gives a machine a local volume that no pod is using. Only a pod can have written it.
func (w *world) addData(_ Event, m *machine) {
	m.record.hasData = m.record.hasData || m.alive() && fact.Serving(w.nodeOf(m))
}

func (w *world) inspectNode(e *fact.InspectNode) {
	if m := w.behind(e.Node.Name); m != nil && m.record.hasData && !m.gone {
		e.Findings = []drain.Finding{{Reason: drain.LocalVolume, Message: "it has a local volume"}}
	}
}
