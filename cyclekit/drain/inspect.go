package drain

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cyclekit/kit/cyclekit/internal/hostname"
)

// Reason is the kind of a [Finding].
type Reason string

// Reasons of findings that block a drain.
const (
	// Unmanaged pods would not be recreated.
	Unmanaged Reason = "UnmanagedPod"
	// Protected pods are annotated do-not-disrupt.
	Protected Reason = "ProtectedPod"
	// BudgetNeverAllows an eviction, even with all of its pods healthy.
	BudgetNeverAllows Reason = "BudgetNeverAllows"
	// SeveralBudgets cover the pod, which the Eviction API does not support.
	SeveralBudgets Reason = "SeveralBudgets"
	// LabelInUse is one that is to be removed but that a budget or owner selects on.
	LabelInUse Reason = "LabelInUse"
	// LocalVolume data would end with the machine. See [WithLocalVolumesKept].
	LocalVolume Reason = "LocalVolume"
)

// Reasons of findings that do not.
const (
	// SingleReplica workloads are down while their pod moves.
	SingleReplica Reason = "SingleReplica"
	// ZonalVolume pods can only move within their zone.
	ZonalVolume Reason = "ZonalVolume"
	// StuckTerminating pods hold the drain until someone lets them go.
	StuckTerminating Reason = "StuckTerminating"
	// ToleratesCordon pods may land on the node again, and then end with it.
	ToleratesCordon Reason = "ToleratesCordon"
	// Pinned pods select their node by name, so their successors wait for a node of that name.
	Pinned Reason = "PinnedPod"
	// LastAttempt pods are a Job's that has no retry left, so their eviction fails it.
	LastAttempt Reason = "LastAttempt"
)

// Forecast reports whether findings of this reason only predict a block. The owner of a
// budget may make room once it sees the cordon or a refused eviction, so the drain tries.
func (r Reason) Forecast() bool { return r == BudgetNeverAllows || r == SeveralBudgets }

// Finding is something about a pod that blocks a drain or makes it hurt.
type Finding struct {
	// Reason is the kind of finding.
	Reason Reason
	// Pod is the one that it was found on, or nil if it is from [Drainer.InspectNode].
	Pod *corev1.Pod
	// Cause is the same for findings of one reason that one remedy would clear:
	// the namespace and name of a budget, an owner, a claim or the pod.
	Cause string
	// Message describes it, and Remedy says what to do about it.
	Message, Remedy string
}

// Inspect returns what would keep these pods from ever being evicted, at most one
// finding a pod. A budget that is only used up for the moment is not among them.
// The pods may be on any nodes. It changes nothing.
func (d *Drainer) Inspect(ctx context.Context, pods []corev1.Pod) ([]Finding, error) {
	bs := d.budgets(pods)
	var findings []Finding
	for i := range pods {
		pod := &pods[i]
		local, err := d.localVolume(ctx, pod)
		if err != nil {
			return nil, err
		}
		if local != nil {
			findings = append(findings, *local)
			continue
		}
		if !Movable(pod) || pod.DeletionTimestamp != nil || d.awaited(pod) {
			continue
		}
		r, err := d.route(ctx, pod, bs)
		if err != nil {
			return nil, err
		}
		if r.blocker != nil {
			findings = append(findings, *r.blocker)
		}
	}
	return findings, nil
}

// Risks returns what would hurt, without blocking, if these pods were moved. It
// reads their owners and volumes, and changes nothing.
func (d *Drainer) Risks(ctx context.Context, pods []corev1.Pod) ([]Finding, error) {
	var findings []Finding
	for i := range pods {
		pod := &pods[i]
		if why := stuck(pod); why != "" && Movable(pod) {
			findings = append(findings, Finding{StuckTerminating, pod, podName(pod), why, "fix what should let it go, or remove its finalizer"})
		}
		if !Movable(pod) || pod.DeletionTimestamp != nil {
			continue
		}
		if toleratesCordon(pod) {
			findings = append(findings, Finding{
				ToleratesCordon, pod, ownerName(pod), "pod " + podName(pod) + " tolerates the cordon, so its successor may land on the same node and end with it",
				"have it tolerate only the taints that it must",
			})
		}
		if hostname.Pins(pod) && metav1.GetControllerOfNoCopy(pod) != nil {
			findings = append(findings, Finding{Pinned, pod, ownerName(pod), "pod " + podName(pod) + " selects its node by name", "change or delete its workload"})
		}
		for _, look := range []func(context.Context, *corev1.Pod) (*Finding, error){d.downtime, d.zonalVolume, d.lastAttempt} {
			finding, err := look(ctx, pod)
			if err != nil {
				return nil, err
			}
			if finding != nil {
				findings = append(findings, *finding)
			}
		}
	}
	return findings, nil
}

// route is how one pod is to leave. Inspect and Evict share it, so that a look
// beforehand agrees with the drain.
type route struct {
	blocker *Finding
	restart *restartable
	surge   *appsv1.Deployment
	budget  *budget
}

// tried reports whether the pod seems blocked, and its eviction is asked for all the same.
func (r route) tried() bool { return r.blocker != nil && r.blocker.Reason.Forecast() }

func (d *Drainer) route(ctx context.Context, pod *corev1.Pod, bs *budgets) (route, error) {
	var b *budget
	blocked := func(reason Reason, cause, problem, remedy string) (route, error) {
		return route{budget: b, blocker: &Finding{reason, pod, cause, "pod " + podName(pod) + " " + problem, remedy}}, nil
	}
	if metav1.GetControllerOfNoCopy(pod) == nil && !d.unmanaged && !surged(pod) {
		return blocked(Unmanaged, podName(pod), "has no controller to recreate it",
			"delete the pod, or set allowUnmanagedPods")
	}
	if d.force {
		return route{}, nil
	}
	if key := protection(pod); key != "" && !d.waitProtected {
		return blocked(Protected, ownerName(pod), "is annotated "+key,
			"remove the annotation, or use method Wait to let the pod finish")
	}
	if d.restart && !d.returned(pod) {
		r, _, err := d.restartable(ctx, pod)
		if r != nil || err != nil {
			return route{restart: r}, err
		}
	}

	covering, err := bs.covering(ctx, pod)
	if err != nil {
		return route{}, err
	}
	key, user, err := d.labelInUse(ctx, pod, covering)
	if err != nil {
		return route{}, err
	}
	if key != "" {
		return blocked(LabelInUse, user, fmt.Sprintf("cannot lose the label %s, which %s selects on", key, user),
			"take the key out of labelsToRemove")
	}
	if len(covering) == 0 || pod.Status.Phase == corev1.PodPending {
		return route{}, nil
	}
	b = covering[0]
	if len(covering) > 1 {
		return blocked(SeveralBudgets, b.String(), fmt.Sprintf("is covered by both budget %s and budget %s", b, covering[1]),
			"narrow the budgets' selectors so that only one matches")
	}
	switch {
	case b.exempts(pod), d.unreadyAfter > 0 && !Ready(pod), surged(pod):
	case b.neverAllows():
		if deployment, err := d.surgeable(ctx, pod, b); deployment != nil || err != nil {
			return route{surge: deployment, budget: b}, err
		}
		return blocked(BudgetNeverAllows, b.String(), fmt.Sprintf("is covered by budget %s, which never allows an eviction", b),
			"add a replica, loosen the budget, or for a Deployment set surgePods")
	case b.uncountable(pod):
		return blocked(BudgetNeverAllows, b.String(), fmt.Sprintf("is covered by budget %s, which cannot count its pods and so allows no eviction", b),
			"give the budget a whole number as minAvailable, or narrow its selector")
	}
	return route{budget: b}, nil
}

func ownerName(pod *corev1.Pod) string {
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil {
		return pod.Namespace + "/" + owner.Name
	}
	return podName(pod)
}
