package drain

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cyclekit/kit/cyclekit/internal/hostname"
)

// Step evicts what can be evicted from a node now. Its result is Done once the
// movable pods are gone and their volumes have detached. It has no deadline: the
// caller decides when to give up.
func (d *Drainer) Step(ctx context.Context, node string) (Progress, error) {
	list, err := d.list(ctx, node)
	if err != nil {
		return Progress{}, err
	}
	progress, err := d.step(ctx, node, list.Items)
	// Only a cache gives a list that was not limited a token to continue from.
	if err != nil || !progress.Done || list.Continue == "" {
		return progress, err
	}
	// A cache may lag, or select pods by label. Clients pass it by for unstructured objects.
	live := &unstructured.UnstructuredList{}
	live.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("PodList"))
	if err = d.client.List(ctx, live, onNode(node)); err == nil {
		list = &corev1.PodList{}
		err = runtime.DefaultUnstructuredConverter.FromUnstructured(live.UnstructuredContent(), list)
	}
	if err != nil {
		return Progress{}, fmt.Errorf("listing the pods on node %q past the cache: %w", node, err)
	}
	return d.step(ctx, node, list.Items)
}

func (d *Drainer) step(ctx context.Context, name string, pods []corev1.Pod) (Progress, error) {
	d, blockers, err := d.prepare(ctx, name, pods)
	if err != nil {
		return Progress{}, err
	}
	if len(blockers) > 0 {
		return Progress{Waiting: blockers[0].Message, RetryAfter: retryInterval}, nil
	}
	progress, err := d.Evict(ctx, pods)
	if err != nil || !progress.Done {
		return progress, err
	}
	volumes, err := d.AttachedVolumes(ctx, name, pods)
	if err != nil {
		return Progress{}, err
	}
	if len(volumes) > 0 {
		return Progress{Waiting: fmt.Sprintf("volume %s has not detached", volumes[0]), RetryAfter: retryInterval}, nil
	}
	return progress, nil
}

// prepare does what needs the Node itself, and returns the Drainer to evict with.
func (d *Drainer) prepare(ctx context.Context, name string, pods []corev1.Pod) (*Drainer, []Finding, error) {
	some := func(is func(*corev1.Pod) bool) bool {
		return slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return Movable(&pod) && is(&pod) })
	}
	eases, returns := d.easeSpread && some(hostname.Spreads), d.since.IsZero() && some(toleratesCordon)
	if !d.keepLocal && !eases && !returns {
		return d, nil, nil
	}
	node := &corev1.Node{}
	node.Name = name
	// No option has asked for leave to read Nodes if it is only for the time of the cordon.
	if err := d.get(ctx, "", name, node); err != nil && (d.keepLocal || eases || !apierrors.IsForbidden(err)) {
		return nil, nil, err
	}
	if blockers, err := d.InspectNode(ctx, node); err != nil || len(blockers) > 0 {
		return nil, blockers, err
	}
	if returns {
		d = &Drainer{d.client, d.settings}
		d.since = afterCordon(node)
	}
	if eases && metav1.HasLabel(node.ObjectMeta, corev1.LabelHostname) {
		return d, nil, d.editNode(ctx, name, hideIfCordoned)
	}
	return d, nil, nil
}

// afterCordon returns a time by which node had been cordoned, or zero.
func afterCordon(node *corev1.Node) time.Time {
	for _, m := range node.ManagedFields {
		if node.Spec.Unschedulable && m.Time != nil && m.FieldsV1 != nil && bytes.Contains(m.FieldsV1.Raw, []byte(`"f:unschedulable"`)) {
			return m.Time.Add(time.Second) // it is rounded down
		}
	}
	return time.Time{}
}

// editNode changes the hostname label. A Node that someone else has written meanwhile is read again.
func (d *Drainer) editNode(ctx context.Context, name string, edit func(*corev1.Node)) error {
	err := retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		node := &corev1.Node{}
		if err := d.get(ctx, "", name, node); err != nil {
			return err
		}
		after := node.DeepCopy()
		if edit(after); len(after.Labels) == len(node.Labels) && len(after.Annotations) == len(node.Annotations) {
			return nil
		}
		return d.client.Patch(ctx, after, client.MergeFromWithOptions(node, client.MergeFromWithOptimisticLock{}))
	})
	if err != nil {
		return fmt.Errorf("changing the label %s of node %q: %w", corev1.LabelHostname, name, err)
	}
	return nil
}

func hideIfCordoned(node *corev1.Node) {
	if node.Spec.Unschedulable {
		hostname.Hide(node)
	}
}

// Abandon puts back what an unfinished drain has taken off a node and its pods. It leaves
// the cordon to the caller.
func (d *Drainer) Abandon(ctx context.Context, node string) error {
	pods, err := d.Pods(ctx, node)
	if err != nil {
		return err
	}
	if err := d.RestoreLabels(ctx, pods); err != nil || !d.easeSpread {
		return err
	}
	return d.editNode(ctx, node, hostname.Restore)
}

// Pods lists the pods on a node. It fails if the client sees only some namespaces.
func (d *Drainer) Pods(ctx context.Context, node string) ([]corev1.Pod, error) {
	list, err := d.list(ctx, node)
	if err != nil {
		return nil, err
	}
	return list.Items, nil
}

func onNode(name string) client.MatchingFields { return client.MatchingFields{"spec.nodeName": name} }

func (d *Drainer) list(ctx context.Context, node string) (*corev1.PodList, error) {
	if node == "" {
		// That would select every unscheduled pod in the cluster.
		return nil, errors.New("listing the pods on a node: its name is empty")
	}
	list := &corev1.PodList{}
	if err := d.client.List(ctx, list, onNode(node)); err != nil {
		return nil, fmt.Errorf("listing the pods on node %q: %w", node, err)
	}
	if list.Continue == "" && slices.ContainsFunc(list.Items, func(pod corev1.Pod) bool { return pod.Namespace != list.Items[0].Namespace }) {
		return list, nil
	}
	// A limited cache or client lists what it has with no word of the rest. But it refuses to
	// look in a namespace that it does not know, where the API server gives an answer.
	err := d.client.Get(ctx, client.ObjectKey{Namespace: "cyclekit-no-such-namespace", Name: "none"}, &corev1.Pod{})
	if err != nil && !errors.As(err, new(apierrors.APIStatus)) {
		return nil, fmt.Errorf("listing the pods on node %q: the client must see every namespace: %w", node, err)
	}
	return list, nil
}
