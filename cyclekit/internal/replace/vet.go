package replace

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/drain"
	"github.com/cyclekit/kit/cyclekit/internal/cluster"
	"github.com/cyclekit/kit/cyclekit/internal/settings"
)

// vet returns a wait until the replacement is usable. It fails the flight where
// waiting is pointless. While soaking, checks that have passed are run again.
func (f *flight) vet(ctx context.Context, soaking bool) (*wait, error) {
	r, node := f.j.Status.Replacement, f.cachedReplacement()
	if r == nil {
		return waitFor("the cloud to name the new machine"), nil
	}
	if read := f.poll.read; read != nil && f.orders.Spec.OnlyOutdated && !soaking && !f.halted() {
		if drift := read.Members[r.MachineID].Drift; drift != "" {
			f.fail(v1.ReasonReplacementOutdated, "replacement %s is outdated too: %s", r.MachineID, drift)
			return nil, nil
		}
	}
	if node == nil {
		return waitFor("machine %s to join the cluster", r.MachineID), nil
	}
	recognise(r, node)
	if !cluster.Serving(node) {
		return waitFor("new node %s to be Ready and schedulable", node.Name), nil
	}
	if f.halted() {
		return nil, nil // it is being kept only because the old node is worse
	}
	for _, t := range node.Spec.Taints {
		if t.Effect != corev1.TaintEffectPreferNoSchedule && !slices.Contains(f.j.Spec.Taints, t.Key) {
			return waitFor("new node %s to lose the taint %s, which the old one did not have", node.Name, t.Key), nil
		}
	}
	if w, err := f.agentsReady(ctx, node); w != nil || err != nil {
		return w, err
	}
	return f.healthChecks(node, soaking), nil
}

// lastingTaints returns the keys of node's taints that its replacement may have too.
// Those of Kubernetes itself come and go with the node's state.
func lastingTaints(node *corev1.Node) []string {
	var keys []string
	for _, t := range node.Spec.Taints {
		if t.Key != v1.TaintChosen && !strings.HasPrefix(t.Key, "node.kubernetes.io/") && !strings.HasPrefix(t.Key, "node.cloudprovider.kubernetes.io/") {
			keys = append(keys, t.Key)
		}
	}
	return keys
}

func daemonSetOf(pod *corev1.Pod) string {
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil && owner.Kind == "DaemonSet" {
		return pod.Namespace + "/" + owner.Name
	}
	return ""
}

// agents returns the DaemonSets that a replacement must run. One that is broken on
// a healthy old node is not held against the new one.
func agents(node *corev1.Node, pods []corev1.Pod) []string {
	names := sets.New[string]()
	for i := range pods {
		if name := daemonSetOf(&pods[i]); name != "" && (drain.Ready(&pods[i]) || !cluster.Ready(node)) {
			names.Insert(name)
		}
	}
	return sets.List(names)
}

func (f *flight) agentsReady(ctx context.Context, node *corev1.Node) (*wait, error) {
	if len(f.j.Spec.Agents) == 0 {
		return nil, nil
	}
	pods, err := f.podWatch(node.Name).Pods(ctx)
	if err != nil {
		return nil, err
	}
	missing := sets.New(f.j.Spec.Agents...)
	for i := range pods {
		if drain.Ready(&pods[i]) {
			missing.Delete(daemonSetOf(&pods[i]))
		}
	}
	for _, agent := range sets.List(missing) {
		var ds appsv1.DaemonSet
		namespace, name, _ := strings.Cut(agent, "/")
		err := f.e.Cluster.Cache.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &ds)
		if apierrors.IsNotFound(err) {
			continue
		}
		if err != nil {
			return nil, err
		}
		if runsOn(ctx, &ds, node) {
			f.runAgain(maxPoll) // the DaemonSet itself may change
			return waitFor("DaemonSet %s to have a Ready pod on new node %s", agent, node.Name), nil
		}
	}
	return nil, nil
}

func runsOn(ctx context.Context, ds *appsv1.DaemonSet, node *corev1.Node) bool {
	pod := &corev1.Pod{Spec: ds.Spec.Template.Spec}
	matches, err := nodeaffinity.GetRequiredNodeAffinity(pod).Match(node)
	_, repelled := corev1helpers.FindMatchingUntoleratedTaint(log.FromContext(ctx), node.Spec.Taints, pod.Spec.Tolerations,
		func(t *corev1.Taint) bool { return t.Effect != corev1.TaintEffectPreferNoSchedule }, true)
	return err == nil && matches && !repelled && ds.DeletionTimestamp == nil
}

func (f *flight) healthChecks(node *corev1.Node, soaking bool) *wait {
	var w *wait
	for i := range f.orders.Spec.HealthChecks {
		check := &f.orders.Spec.HealthChecks[i]
		if f.j.Status.ChecksSince == nil {
			f.j.Status.ChecksSince = new(metav1.NowMicro())
		}
		err := f.probe(fmt.Sprint("health", i), soaking, func(ctx context.Context) error { return f.e.Prober.Health(ctx, check, node) })
		f.recovery.unanswered = f.recovery.unanswered || pending(err)
		if err == nil || soaking && pending(err) {
			continue
		}
		if period := settings.WaitPeriod(check); !soaking && !pending(err) && time.Since(f.j.Status.ChecksSince.Time) >= period {
			f.fail(v1.ReasonReplacementFailed, "health check %d on new node %s did not pass in %s: %v", i+1, node.Name, period, err)
			return nil
		}
		w = waitFor("health check %d on new node %s: %v", i+1, node.Name, err)
	}
	return w
}
