package drain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	retryInterval = 5 * time.Second
	// client-go sleeps and retries when a refusal carries Retry-After.
	evictionTimeout = 8 * time.Second
)

// Progress is how far a drain has come.
type Progress struct {
	// Done is set once nothing is left to wait for.
	Done bool
	// Moved are the pods that this call evicted, deleted or restarted.
	Moved []*corev1.Pod
	// Waiting names the chief thing that is waited for, unless Done.
	Waiting string
	// Refused is set if a disruption budget holds a pod back for now.
	Refused bool
	// RetryAfter is when to call again if no pod or budget changes before then.
	RetryAfter time.Duration
}

// Evict is the part of [Drainer.Step] that moves pods, for callers that watch a
// node's pods themselves. One pod's error does not stop the others, and the
// progress is valid alongside it.
func (d *Drainer) Evict(ctx context.Context, pods []corev1.Pod) (Progress, error) {
	var wave []*corev1.Pod
	var errs []error
	var blocker string
	kept := map[*corev1.Pod]bool{}
	for i := range pods {
		pod := &pods[i]
		// A pod whose volumes cannot be read stays too.
		if local, err := d.localVolume(ctx, pod); err != nil {
			kept[pod], errs = true, append(errs, fmt.Errorf("finding the volumes of pod %s: %w", podName(pod), err))
		} else if local != nil {
			kept[pod], blocker = true, cmp.Or(blocker, local.Message)
		}
		if kept[pod] || d.present(pod) {
			wave = append(wave, pod)
			// A call that was cut short may have left it out of service, with a
			// long wait ahead.
			errs = append(errs, d.restoreIfUnchanged(ctx, pod))
		}
	}
	if len(wave) == 0 {
		return Progress{Done: true}, nil
	}
	progress := Progress{RetryAfter: retryInterval}
	if i := slices.IndexFunc(wave, d.awaited); i >= 0 {
		progress.Waiting = "protected pod " + podName(wave[i]) + " has not finished"
		return progress, errors.Join(errs...)
	}
	if ordinary := slices.DeleteFunc(slices.Clone(wave), critical); len(ordinary) > 0 {
		wave = ordinary
	}

	bs := d.budgets(pods)
	for _, pod := range wave {
		if kept[pod] || pod.DeletionTimestamp != nil || stripped(pod) {
			continue
		}
		r, err := d.route(ctx, pod, bs)
		if r.blocker != nil {
			blocker = cmp.Or(blocker, r.blocker.Message)
		} else if err == nil {
			err = d.move(ctx, pod, r, &progress)
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("moving pod %s: %w", podName(pod), err))
		}
	}
	// What needs a person matters more than what passes by itself.
	progress.Waiting = cmp.Or(blocker, progress.Waiting)
	progress.waitFor("pod " + podName(wave[0]) + " has not stopped")
	return progress, errors.Join(errs...)
}

func (p *Progress) waitFor(what string) {
	if p.Waiting == "" {
		p.Waiting = what
	}
}

func (d *Drainer) move(ctx context.Context, pod *corev1.Pod, r route, progress *Progress) error {
	switch {
	case r.restart != nil:
		progress.waitFor("pod " + podName(pod) + " is being replaced by a rolling restart")
		if r.restart.begun(pod) {
			return nil
		}
		return progress.record(pod, r.restart.begin(ctx, d.client))
	case d.force:
		return progress.record(pod, d.client.Delete(ctx, pod, client.Preconditions{UID: &pod.UID}))
	}

	var err error
	if r.budget == nil || r.budget.take(pod) {
		err = d.evictUnlabelled(ctx, pod)
		if apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
			progress.waitFor("pod " + podName(pod) + " is being deleted with its namespace")
			return nil
		}
		if !apierrors.IsTooManyRequests(err) {
			return progress.record(pod, err)
		}
	}
	if r.budget == nil {
		progress.waitFor(fmt.Sprintf("the eviction of pod %s was refused: %v", podName(pod), err))
		return nil
	}
	if d.unreadyAfter > 0 && unreadyFor(pod) >= d.unreadyAfter {
		// The version guards against a pod that has just become Ready.
		return progress.record(pod, d.client.Delete(ctx, pod, client.Preconditions{UID: &pod.UID, ResourceVersion: &pod.ResourceVersion}))
	}
	progress.Refused = true
	progress.waitFor(fmt.Sprintf("budget %s does not allow evicting pod %s", r.budget, podName(pod)))
	return nil
}

// record notes a pod as moved. A pod that has gone or changed meanwhile is left
// to the next call.
func (p *Progress) record(pod *corev1.Pod, err error) error {
	if err == nil {
		p.Moved = append(p.Moved, pod)
	}
	if apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
		return nil
	}
	return err
}

func (d *Drainer) evict(ctx context.Context, pod *corev1.Pod) error {
	ctx, cancel := context.WithTimeout(ctx, evictionTimeout)
	defer cancel()
	return d.client.SubResource("eviction").Create(ctx, pod, &policyv1.Eviction{
		ObjectMeta:    metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name},
		DeleteOptions: &metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(pod.UID))},
	})
}
