package replace

import (
	"context"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/drain"
	"github.com/cyclekit/kit/cyclekit/internal/cluster"
)

// maxEntries is the journal's limit on workloads, and on the evictions of each.
const maxEntries = 2048

type workloadKey struct{ kind, namespace, name string }

func keyOf(w *v1.MovedWorkload) workloadKey { return workloadKey{w.Kind, w.Namespace, w.Name} }

func (k workloadKey) String() string { return k.kind + " " + k.namespace + "/" + k.name }

// ownerOf returns pod's controller, if it is of a kind that counts its Ready pods.
func ownerOf(pod *corev1.Pod) (workloadKey, bool) {
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner == nil {
		return workloadKey{}, false
	}
	switch owner.APIVersion + " " + owner.Kind {
	case "apps/v1 ReplicaSet", "apps/v1 StatefulSet", "v1 ReplicationController":
		return workloadKey{owner.Kind, pod.Namespace, owner.Name}, true
	}
	return workloadKey{}, false
}

// workload is an owner as it was just read. One that is gone has no replicas.
type workload struct {
	object          client.Object
	list            client.ObjectList
	replicas, ready int32
}

func (f *flight) readWorkload(ctx context.Context, key workloadKey) (workload, error) {
	var w workload
	var replicas **int32
	var ready *int32
	switch key.kind {
	case "Deployment":
		o := &appsv1.Deployment{}
		w.object, w.list, replicas, ready = o, &appsv1.DeploymentList{}, &o.Spec.Replicas, &o.Status.ReadyReplicas
	case "StatefulSet":
		o := &appsv1.StatefulSet{}
		w.object, w.list, replicas, ready = o, &appsv1.StatefulSetList{}, &o.Spec.Replicas, &o.Status.ReadyReplicas
	case "ReplicationController":
		o := &corev1.ReplicationController{}
		w.object, w.list, replicas, ready = o, &corev1.ReplicationControllerList{}, &o.Spec.Replicas, &o.Status.ReadyReplicas
	default:
		o := &appsv1.ReplicaSet{}
		w.object, w.list, replicas, ready = o, &appsv1.ReplicaSetList{}, &o.Spec.Replicas, &o.Status.ReadyReplicas
	}
	err := f.e.Cluster.Live.Get(ctx, client.ObjectKey{Namespace: key.namespace, Name: key.name}, w.object)
	if apierrors.IsNotFound(err) || err == nil && w.object.GetDeletionTimestamp() != nil {
		return w, nil
	}
	if err != nil {
		return w, fmt.Errorf("reading %s: %w", key, err)
	}
	w.replicas, w.ready = ptr.Deref(*replicas, 1), *ready
	if set, ok := w.object.(*appsv1.StatefulSet); ok {
		w.ready, err = readyPods(ctx, f.e.Cluster.Live, set)
	}
	return w, err
}

// readyPods counts a StatefulSet's Ready pods. Its status will not do: that counts an
// evicted pod as Ready until some time after it has gone, which is just when a drain ends.
func readyPods(ctx context.Context, live client.Reader, set *appsv1.StatefulSet) (ready int32, err error) {
	selector, err := metav1.LabelSelectorAsSelector(set.Spec.Selector)
	if err != nil {
		return 0, fmt.Errorf("reading the selector of StatefulSet %s/%s: %w", set.Namespace, set.Name, err)
	}
	err = cluster.Each(ctx, live, func(page *corev1.PodList) error {
		for i := range page.Items {
			if pod := &page.Items[i]; metav1.IsControlledBy(pod, set) && drain.Ready(pod) {
				ready++
			}
		}
		return nil
	}, client.InNamespace(set.Namespace), client.MatchingLabelsSelector{Selector: selector})
	return ready, err
}

func (f *flight) moved(key workloadKey) *v1.MovedWorkload {
	return findWorkload(f.j, key)
}

func findWorkload(j *v1.CycleNodeStatus, key workloadKey) *v1.MovedWorkload {
	for i := range j.Status.Workloads {
		if w := &j.Status.Workloads[i]; w.Name == key.name && keyOf(w) == key {
			return w
		}
	}
	return nil
}

// noteWorkloads gives a baseline to each owner of pods that has none yet, and
// reports whether there was one. The journal must be saved before those are evicted.
func (f *flight) noteWorkloads(ctx context.Context, pods []corev1.Pod) (added bool, err error) {
	for i := range pods {
		key, counts := ownerOf(&pods[i])
		if !counts || !drain.Movable(&pods[i]) || pods[i].DeletionTimestamp != nil || f.moved(key) != nil {
			continue
		}
		w, err := f.noteWorkload(ctx, key)
		if err != nil {
			return false, err
		}
		added = true
		// A restart scales the ReplicaSet away, so its Deployment is what has to be whole.
		parent := metav1.GetControllerOfNoCopy(w.object)
		if w.replicas == 1 && parent != nil && parent.Kind == "Deployment" && f.orders.Spec.CycleSettings.SingleReplica == v1.SingleReplicaRestart {
			if _, err := f.noteWorkload(ctx, workloadKey{parent.Kind, key.namespace, parent.Name}); err != nil {
				return false, err
			}
		}
	}
	return added, nil
}

func (f *flight) noteWorkload(ctx context.Context, key workloadKey) (workload, error) {
	w, err := f.readWorkload(ctx, key)
	if err != nil || f.moved(key) != nil || len(f.j.Status.Workloads) >= maxEntries {
		return w, err
	}
	// What was just read may already lack pods that other flights have evicted.
	baseline := w.ready
	for _, shared := range f.sharedWorkloads(key) {
		baseline = max(baseline, shared.Baseline)
	}
	f.j.Status.Workloads = append(f.j.Status.Workloads, v1.MovedWorkload{Kind: key.kind, Namespace: key.namespace, Name: key.name, Baseline: baseline})
	if f.recovery.versions == nil {
		f.recovery.versions = map[workloadKey]string{}
	}
	f.recovery.versions[key] = w.object.GetResourceVersion()
	return w, nil
}

// sharedWorkloads returns the other flights' entries for one owner.
func (f *flight) sharedWorkloads(key workloadKey) []*v1.MovedWorkload {
	var shared []*v1.MovedWorkload
	f.e.mu.Lock()
	defer f.e.mu.Unlock()
	for _, p := range f.e.flights {
		if w := findWorkload(p.view.CycleNodeStatus, key); w != nil && p != f {
			shared = append(shared, w)
		}
	}
	return shared
}

func (f *flight) noteEvictions(pods []*corev1.Pod) {
	now := metav1.NowMicro()
	for _, pod := range pods {
		key, _ := ownerOf(pod)
		if w := f.moved(key); w != nil && len(w.Evictions) < maxEntries {
			w.Evictions, w.Recovered = append(w.Evictions, now), false
		}
	}
	if len(pods) > 0 {
		f.publish()
	}
}

func lastEviction(w *v1.MovedWorkload) time.Time {
	if len(w.Evictions) == 0 {
		return time.Time{}
	}
	return w.Evictions[len(w.Evictions)-1].Time
}

// needed returns how many Ready pods show that own's have come back. Pods that
// other flights evicted later are discounted, or a large workload would never look
// whole. Earlier ones are not, or crashes would hide each other.
func needed(own *v1.MovedWorkload, replicas int32, others []*v1.MovedWorkload) int32 {
	n, last := min(own.Baseline, replicas), lastEviction(own)
	for _, other := range others {
		later := slices.IndexFunc(other.Evictions, func(t metav1.MicroTime) bool { return t.After(last) })
		// With no eviction on record, as after a restart, nothing is known to be later.
		if later >= 0 && !other.Recovered && !last.IsZero() {
			n -= int32(len(other.Evictions) - later)
		}
	}
	return n
}
