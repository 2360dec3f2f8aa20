package replace

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/drain"
	"github.com/cyclekit/kit/cyclekit/internal/cluster"
)

// queued takes a place under concurrency, and saves that before the cordon.
func (f *flight) queued(ctx context.Context) (*wait, error) {
	noRoom := waitFor("room under concurrency").patiently()
	f.e.mu.Lock()
	room := f.hasRoom()
	f.e.mu.Unlock()
	if !room {
		return noRoom, nil
	}
	if f.surges() {
		if w, movedOn, err := f.replacementHolds(ctx); w != nil || movedOn || err != nil {
			return w, err
		}
	}
	pods, err := f.e.Cluster.LivePods(ctx, f.j.Spec.Node.Name)
	if err != nil {
		return nil, err
	}
	if _, err := f.noteWorkloads(ctx, pods); err != nil {
		return nil, err
	}
	old := f.cachedOld()
	var pinned string
	if replacement := f.cachedReplacement(); cluster.Ready(old) && (replacement == nil || cluster.Zone(replacement) != cluster.Zone(old)) {
		if pinned, err = ZonalPod(ctx, f.e.Cluster.Drainer(), pods); err != nil {
			return nil, err
		}
	}

	// Deciding and showing it are one move, or two flights could take the last place.
	f.e.mu.Lock()
	room = f.hasRoom()
	stranded := room && pinned != "" && f.e.lastInZone(old)
	if room && !stranded {
		f.j.Status.CordonedAt = new(metav1.NowMicro())
		f.view.CycleNodeStatus = f.j.DeepCopy()
	}
	f.e.mu.Unlock()
	switch {
	case !room:
		return noRoom, nil
	case stranded:
		f.fail(v1.ReasonNodesBlocked, "%s", Stranded(old, pinned))
		return nil, nil
	}
	f.enter(v1.StepDraining)
	return nil, f.save(ctx)
}

// hasRoom needs the engine's lock.
func (f *flight) hasRoom() bool {
	cordoned := 0
	for _, p := range f.e.flights {
		if p != f && p.view.Status.CordonedAt != nil && (p.view.Owner == f.j.Spec.RequestUID || p.view.Spec.RequestUID == f.j.Spec.RequestUID) {
			cordoned++
		}
	}
	return cordoned < f.e.orders[f.j.Spec.RequestUID].Concurrency
}

// ZonalPod describes one of pods that cannot leave its zone, or returns "".
func ZonalPod(ctx context.Context, d *drain.Drainer, pods []corev1.Pod) (string, error) {
	withClaims := slices.DeleteFunc(slices.Clone(pods), func(pod corev1.Pod) bool {
		return !slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.PersistentVolumeClaim != nil })
	})
	risks, err := d.Risks(ctx, withClaims)
	if i := slices.IndexFunc(risks, func(r drain.Finding) bool { return r.Reason == drain.ZonalVolume }); i >= 0 {
		return risks[i].Message, nil
	}
	return "", err
}

// Stranded says why a zone's last node cannot be drained.
func Stranded(node *corev1.Node, zonalPod string) string {
	return fmt.Sprintf("it is the last schedulable node in zone %s, and %s", cluster.Zone(node), zonalPod)
}

// LastInZone reports whether no other node in node's zone serves and will go on
// doing so.
func (e *Engine) LastInZone(node *corev1.Node) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.lastInZone(node)
}

func (e *Engine) lastInZone(node *corev1.Node) bool {
	zone := cluster.Zone(node)
	leaving := map[string]bool{node.Name: true}
	for _, f := range e.flights {
		if f.view.Status.CordonedAt != nil {
			leaving[f.view.Spec.Node.Name] = true
		}
	}
	for other := range e.Cluster.Nodes {
		if cluster.Zone(other) == zone && cluster.Serving(other) && !leaving[other.Name] && !repels(other, node) {
			return false
		}
	}
	return zone != ""
}

// repels reports whether other has a hard taint that node lacks, so that node's
// pods may be unable to go there.
func repels(other, node *corev1.Node) bool {
	return slices.ContainsFunc(other.Spec.Taints, func(t corev1.Taint) bool {
		return t.Effect != corev1.TaintEffectPreferNoSchedule && !slices.ContainsFunc(node.Spec.Taints, func(own corev1.Taint) bool { return own.MatchTaint(&t) })
	})
}
