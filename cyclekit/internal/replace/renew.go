package replace

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/marks"
	"github.com/cyclekit/kit/cyclekit/internal/outdated"
)

// renew returns a wait until a Node that the new machine has taken over is as good as
// new. With the old one's age and agents it would be outdated, and cycled without end.
func (f *flight) renew(ctx context.Context, node *corev1.Node) (*wait, error) {
	// One that registered anew while in flight has the cordon and no label.
	if node.Labels[marks.Label(f.orders.Spec.Purpose)] != "" || slices.Contains(marks.Added(node), marks.Cordon) {
		f.runAgain(time.Second)
		return waitFor("node %s to be uncordoned", node.Name), f.edit(ctx, node, func(n *corev1.Node) {
			marks.LiftAll(n)
			if f.orders.Spec.MaxNodeAge != "" {
				metav1.SetMetaDataAnnotation(&n.ObjectMeta, v1.AnnotationRebornAt, time.Now().UTC().Format(time.RFC3339))
			}
		})
	}
	behind, err := outdated.FindBehind(ctx, f.e.Cluster, node.Name)
	agent := behind[node.Name]
	if agent == "" {
		return nil, err
	}
	pods, err := f.e.Cluster.LivePods(ctx, node.Name)
	for i := 0; i < len(pods) && err == nil; i++ {
		if pod := &pods[i]; daemonSetOf(pod) == agent && pod.DeletionTimestamp == nil {
			eviction := &policyv1.Eviction{DeleteOptions: metav1.NewPreconditionDeleteOptions(string(pod.UID))}
			err = client.IgnoreNotFound(f.e.Cluster.Live.SubResource("eviction").Create(ctx, pod, eviction))
		}
	}
	if err != nil {
		return nil, fmt.Errorf("renewing the pod of DaemonSet %s: %w", agent, err)
	}
	f.runAgain(time.Second)
	return waitFor("DaemonSet %s to have a new pod on node %s", agent, node.Name), nil
}
