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
	// Moved are the pods that this call evicted, deleted or restarted, or began to surge.
	Moved []*corev1.Pod
	// Deleted are those of them that were deleted, with no regard for their budgets.
	Deleted []*corev1.Pod
	// Left are the pods that stay although it is Done. See [WithDrainingSince].
	Left []*corev1.Pod
	// Waiting names the chief thing that is waited for, unless Done.
	Waiting string
	// Refused is set if a disruption budget holds a pod back for now.
	Refused bool
	// Held are the pods whose evictions their budgets have just refused.
	Held []*corev1.Pod
	// RetryAfter is when to call again if no pod or budget changes before then.
	RetryAfter time.Duration
}

// Evict is the part of [Drainer.Step] that moves pods, for callers that watch a
// node's pods themselves. One pod's error does not stop the others, and the
// progress is valid alongside it.
func (d *Drainer) Evict(ctx context.Context, pods []corev1.Pod) (Progress, error) {
	e := eviction{Drainer: d, budgets: d.budgets(pods)}
	var present, back []*corev1.Pod
	kept := map[*corev1.Pod]bool{}
	for i := range pods {
		pod := &pods[i]
		// A pod whose volumes cannot be read stays too.
		if local, err := d.localVolume(ctx, pod); err != nil {
			kept[pod], e.errs = true, append(e.errs, fmt.Errorf("finding the volumes of pod %s: %w", podName(pod), err))
		} else if local != nil {
			kept[pod], e.blocker = true, cmp.Or(e.blocker, local.Message)
		}
		switch {
		case !kept[pod] && !d.present(pod):
		case !kept[pod] && d.returned(pod) && pod.DeletionTimestamp == nil && !d.awaited(pod):
			back = append(back, pod)
		default:
			present = append(present, pod)
			// A call that was cut short may have left it out of service, with a
			// long wait ahead.
			e.errs = append(e.errs, d.restoreIfUnchanged(ctx, pod))
		}
	}
	switch i := slices.IndexFunc(present, d.awaited); {
	case len(present) == 0:
		if e.leave(ctx, back) {
			return Progress{Done: true, Left: back}, nil
		}
	case i >= 0:
		e.blocker = "protected pod " + podName(present[i]) + " has not finished"
	default:
		e.moveWave(ctx, present, kept)
	}
	// What needs a person matters more than what passes by itself.
	e.Waiting, e.RetryAfter = cmp.Or(e.blocker, e.Waiting), retryInterval
	return e.Progress, errors.Join(e.errs...)
}

// eviction is one call of Evict.
type eviction struct {
	*Drainer
	Progress
	budgets *budgets
	blocker string
	errs    []error
	// waited is the time spent waiting for turns.
	waited time.Duration
}

// moveWave moves those of the pods whose turn it is.
func (e *eviction) moveWave(ctx context.Context, present []*corev1.Pod, kept map[*corev1.Pod]bool) {
	first := slices.IndexFunc(present, func(pod *corev1.Pod) bool { return !critical(pod) })
	var wave, tried []*corev1.Pod
	routes := map[*corev1.Pod]route{}
	for _, pod := range present {
		due := first < 0 || !critical(pod)
		if e.blocker = cmp.Or(e.blocker, stuck(pod)); kept[pod] || pod.DeletionTimestamp != nil || stripped(pod) || !due && !e.blockedFirst {
			continue
		}
		r, err := e.route(ctx, pod, e.budgets)
		switch routes[pod] = r; {
		case err != nil:
			e.fail(pod, err)
		case r.tried() && e.blockedFirst:
			tried = append(tried, pod)
		case due:
			wave = append(wave, pod)
		}
	}
	if len(tried) > 0 {
		wave = tried
	}
	for _, pod := range wave {
		if r := routes[pod]; r.blocker == nil || r.tried() {
			e.fail(pod, e.move(ctx, pod, r))
		} else {
			e.blocker = cmp.Or(e.blocker, r.blocker.Message)
		}
	}
	e.waitFor("pod " + podName(present[max(first, 0)]) + " has not stopped")
}

// leave reports whether the pods that have come back may end with the node, which is so if
// the API server would evict them.
func (e *eviction) leave(ctx context.Context, back []*corev1.Pod) bool {
	for _, pod := range back {
		r, err := e.route(ctx, pod, e.budgets)
		switch {
		case err != nil || e.force && r.blocker == nil:
		case r.blocker != nil:
			e.blocker = r.blocker.Message
		case r.budget != nil && !r.budget.take(pod):
			err = apierrors.NewTooManyRequests("budget "+r.budget.String()+" cannot spare it", 0)
		default:
			err = client.IgnoreNotFound(e.evict(ctx, pod, metav1.DryRunAll))
		}
		if err == nil && e.blocker == "" {
			continue
		}
		if e.Refused = apierrors.IsTooManyRequests(err); !e.Refused {
			e.fail(pod, err)
		}
		e.waitFor(fmt.Sprintf("pod %s has come back to the node, and cannot be left to end with it: %v", podName(pod), err))
		return false
	}
	return true
}

func (e *eviction) fail(pod *corev1.Pod, err error) {
	if err != nil {
		e.errs = append(e.errs, fmt.Errorf("moving pod %s: %w", podName(pod), err))
	}
}

func (p *Progress) waitFor(what string) {
	if p.Waiting == "" {
		p.Waiting = what
	}
}

func (e *eviction) move(ctx context.Context, pod *corev1.Pod, r route) error {
	switch {
	case r.restart != nil:
		e.waitFor("pod " + podName(pod) + " is being replaced by a rolling restart")
		if r.restart.begun(pod) {
			return nil
		}
		return e.record(pod, r.restart.begin(ctx, e.client))
	case e.force:
		return e.delete(ctx, pod, client.Preconditions{UID: &pod.UID})
	}

	var err error
	switch {
	case r.budget == nil:
		err = e.evictUnlabelled(ctx, pod)
	case r.budget.take(pod):
		err = e.evictInTurn(ctx, pod, r.budget)
	case r.surge != nil:
		e.waitFor("pod " + podName(pod) + " is getting an extra pod beside it")
		return e.record(pod, e.beginSurge(ctx, pod, r.surge))
	case (r.tried() || r.budget.stalled()) && len(e.labelsOn(pod)) == 0:
		err = e.evict(ctx, pod)
	case r.tried() || r.budget.stalled():
		// Its labels come off only for an eviction that is likely to be granted.
		if err = e.evict(ctx, pod, metav1.DryRunAll); err == nil {
			err = e.evictUnlabelled(ctx, pod)
		}
	default:
		err = apierrors.NewTooManyRequests("", 0)
	}
	switch {
	case apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause):
		e.waitFor("pod " + podName(pod) + " is being deleted with its namespace")
		return nil
	// The server answers an eviction under several budgets with an internal error.
	case !apierrors.IsTooManyRequests(err) && (!r.tried() || !apierrors.IsInternalError(err)):
		return e.record(pod, err)
	case r.budget == nil:
		e.waitFor(fmt.Sprintf("the eviction of pod %s was refused: %v", podName(pod), err))
		return nil
	case e.unreadyAfter > 0 && unreadyFor(pod) >= e.unreadyAfter && !r.tried():
		// The version guards against a pod that has just become Ready.
		return e.delete(ctx, pod, client.Preconditions{UID: &pod.UID, ResourceVersion: &pod.ResourceVersion})
	case r.tried():
		e.blocker = cmp.Or(e.blocker, r.blocker.Message)
	case surged(pod):
		e.waitFor("the extra pod beside " + podName(pod) + " is not Ready")
	}
	e.Refused, e.Held = true, append(e.Held, pod)
	e.waitFor(fmt.Sprintf("budget %s does not allow evicting pod %s", r.budget, podName(pod)))
	return nil
}

func (e *eviction) evictInTurn(ctx context.Context, pod *corev1.Pod, b *budget) error {
	began := time.Now()
	patience, cancel := context.WithTimeout(ctx, conflictCost-e.waited)
	defer cancel()
	done := e.turns.take(patience, b.UID)
	e.waited += time.Since(began)
	err := e.evictUnlabelled(ctx, pod)
	done(err == nil)
	return err
}

func (e *eviction) delete(ctx context.Context, pod *corev1.Pod, only client.Preconditions) error {
	err := e.client.Delete(ctx, pod, only)
	if err == nil {
		e.Deleted = append(e.Deleted, pod)
	}
	return e.record(pod, err)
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

func (d *Drainer) evict(ctx context.Context, pod *corev1.Pod, dryRun ...string) error {
	ctx, cancel := context.WithTimeout(ctx, evictionTimeout)
	defer cancel()
	return d.client.SubResource("eviction").Create(ctx, pod, &policyv1.Eviction{
		ObjectMeta:    metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name},
		DeleteOptions: &metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(pod.UID)), DryRun: dryRun},
	})
}
