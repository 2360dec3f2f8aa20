package replace

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/cluster"
)

// observe wakes each node in flight by the changes that it may be waiting for.
func (e *Engine) observe(ctx context.Context) error {
	e.Groups.OnRead = func(id string) {
		e.wake(func(f *flight) bool { return f.awaits.cloud && f.view.Spec.Group == id })
	}
	return errors.Join(
		cluster.Observe(ctx, e.Cluster, &corev1.Node{}, cluster.NodeChanged(), e.nodeChanged),
		cluster.Observe(ctx, e.Cluster, &policyv1.PodDisruptionBudget{}, predicate.ResourceVersionChangedPredicate{}, e.budgetChanged),
		cluster.Observe(ctx, e.Cluster, &storagev1.VolumeAttachment{}, predicate.GenerationChangedPredicate{}, e.attachmentChanged),
	)
}

// observeJournals notices what others do to journals.
func (e *Engine) observeJournals() {
	e.Cluster.WatchJournals(predicate.ResourceVersionChangedPredicate{}, e.journalChanged)
}

// wake runs the flights that match, which is called with the engine's lock held.
func (e *Engine) wake(match func(*flight) bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for name, f := range e.flights {
		if match(f) {
			e.Nodes.Wake(name)
		}
	}
}

func (e *Engine) nodeChanged(before, after *corev1.Node) {
	node := after
	if node == nil {
		node = before
	}
	id := e.Cluster.ProviderID(node)
	if id == "" {
		return
	}
	// A kubelet that comes or goes is the earliest sign that the cloud has news.
	news := before == nil || after == nil || cluster.Ready(before) != cluster.Ready(after) ||
		before.Spec.ProviderID != after.Spec.ProviderID || before.Status.NodeInfo.BootID != after.Status.NodeInfo.BootID
	now, known := e.Groups.Now(), false
	e.wake(func(f *flight) bool {
		if !f.view.Involves(id) {
			return false
		}
		if known = true; news {
			f.nudge = &now
		}
		return true
	})
	if known || !news || !cluster.Ready(after) && before != nil {
		return
	}
	e.wake(func(f *flight) bool {
		unclaimed := f.awaits.cloud && (f.view.Status.Replacement == nil || f.view.Status.Replacement.ProviderID == "")
		if unclaimed {
			f.nudge = &now
		}
		return unclaimed
	})
}

func (e *Engine) budgetChanged(before, after *policyv1.PodDisruptionBudget) {
	if after == nil || before != nil && (after.Status.DisruptionsAllowed > 0 || after.Status.CurrentHealthy > before.Status.CurrentHealthy) {
		e.wake(func(f *flight) bool { return f.awaits.budget })
	}
}

func (e *Engine) attachmentChanged(before, after *storagev1.VolumeAttachment) {
	if after == nil {
		e.wake(func(f *flight) bool {
			return f.view.Status.Step == v1.StepDetaching && f.view.Spec.Node.Name == before.Spec.NodeName
		})
	}
}

func (e *Engine) journalChanged(before, after *metav1.PartialObjectMetadata) {
	j := after
	if j == nil {
		j = before
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	switch f := e.flights[j.Name]; {
	// Other updates are this process's own, or else will make its next write fail.
	case f != nil && (after == nil || after.DeletionTimestamp != nil || f.view.Unreadable != nil):
		f.stale = true
		e.Nodes.Wake(j.Name)
	case f == nil && after != nil:
		e.Nodes.Wake(j.Name)
	}
}
