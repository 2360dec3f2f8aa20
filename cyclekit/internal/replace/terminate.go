package replace

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/cloud"
	"github.com/cyclekit/kit/providers"
)

// confirming is the last step that can be rolled back. Nothing that it decides on
// comes from a cache.
func (f *flight) confirming(ctx context.Context) (*wait, error) {
	if left := f.orders.LoadBalancerGrace - time.Since(f.cordonedAt()); left > 0 {
		if w, movedOn, err := f.checkBothNodes(ctx); w != nil || movedOn || err != nil {
			return w, err
		}
		f.runAgain(left)
		return waitFor("load balancers to let go of the node").patiently(), nil
	}
	if f.surges() {
		if w, movedOn, err := f.replacementHolds(ctx); w != nil || movedOn || err != nil {
			return w, err
		}
	}
	old, err := f.liveOld(ctx)
	if err != nil {
		return nil, err
	}
	if w, movedOn, err := f.checkOldMachine(ctx, old, cloud.Need{Fresh: true}); w != nil || movedOn || err != nil {
		return w, err
	}
	if w, err := f.stillEmpty(ctx, old); err != nil {
		return nil, err
	} else if w != nil {
		f.enter(v1.StepDraining)
		f.runAgain(time.Second)
		return w, nil
	}
	if !f.halted() {
		if f.orders.Halt, err = f.haltedLive(ctx); f.orders.Halt || err != nil {
			return nil, err
		}
	}
	f.enter(v1.StepTerminating)
	f.drain.confirmed = time.Now()
	return nil, nil
}

// stillEmpty makes sure that the live node is cordoned, and then that it has no
// pods in the way.
func (f *flight) stillEmpty(ctx context.Context, old *corev1.Node) (*wait, error) {
	if old != nil && !old.Spec.Unschedulable {
		if err := f.e.Cluster.EditNode(ctx, old, cordon); err != nil {
			return nil, err
		}
	}
	pods, err := f.e.Cluster.LivePods(ctx, f.j.Spec.Node.Name)
	if err != nil {
		return nil, err
	}
	return f.empty(ctx, old, pods)
}

// haltedLive reports whether the request has halted, even if its orders do not say
// so yet.
func (f *flight) haltedLive(ctx context.Context) (bool, error) {
	request := &v1.CycleNodeRequest{}
	err := f.e.Cluster.Live.Get(ctx, client.ObjectKey{Namespace: f.e.Cluster.Namespace, Name: f.j.Spec.RequestName}, request)
	if client.IgnoreNotFound(err) != nil {
		return false, fmt.Errorf("reading the request: %w", err)
	}
	failed := f.e.views(func(p *flight) bool { return p.view.Owner == f.j.Spec.RequestUID && p.view.Halts() })
	halted := len(failed) > 0 || request.UID != f.j.Spec.RequestUID ||
		request.Spec.Cancel || request.DeletionTimestamp != nil || request.Status.Phase == v1.PhaseHealing
	if halted {
		f.e.Requests.Wake(f.j.Spec.RequestName)
	}
	return halted, nil
}

// Halts reports whether this node stops its request. A blocked one does not.
func (v View) Halts() bool {
	return v.Unreadable != nil || v.Status.Leftover != "" || v.Status.Failure != nil && v.Status.Failure.Reason != v1.ReasonNodesBlocked
}

func (f *flight) terminating(ctx context.Context) (*wait, error) {
	status := &f.j.Status
	w, err := f.askWithSurplus(ctx)
	if status.Step != v1.StepTerminating {
		return w, err
	}
	if err != nil {
		// Under TerminateFirst nothing has changed as long as every call was refused.
		if !f.surges() && providers.KindOf(err).Permanent() && !f.drain.sent && !f.drain.confirmed.IsZero() && f.callInDoubt() <= 0 {
			f.note(v1.ReasonCloudRefused, err.Error())
			f.enter(v1.StepRollingBack)
			return nil, nil
		}
		return nil, err
	}
	read := f.poll.read
	if read == nil || w != nil && (w.patient || f.surges()) {
		return w, nil
	}
	if _, present := Present(read, &f.j.Spec.Node); present {
		if w == nil {
			f.poll.result.Next, f.poll.due = providers.Wait, time.Now().Add(launchPoll)
			f.runAgain(launchPoll)
			w = waitFor("%s to be gone", describe(&f.j.Spec.Node))
		}
		return w, nil
	}
	if !f.surges() && status.Intent == nil {
		f.enter(v1.StepRollingBack) // it has gone by itself
		return nil, nil
	}

	if !reborn(read, &f.j.Spec.Node) || f.surges() {
		if err := f.forget(ctx, read, &f.j.Spec.Node); err != nil {
			return nil, err
		}
	}
	if status.Surplus != nil {
		if err := f.forget(ctx, read, status.Surplus); err != nil {
			return nil, err
		}
	}
	status.Retired = true
	switch {
	case !f.surges():
		f.enter(v1.StepJoining)
	case status.RecoverLast && status.Surplus == nil:
		f.enter(v1.StepRecovering)
	default:
		f.j.Spec.Canary = f.j.Spec.Canary && !status.RecoverLast
		f.enter(v1.StepFinished)
	}
	return nil, nil
}

// guardTermination checks again for pods if the call comes late, as after a restart.
func (f *flight) guardTermination(ctx context.Context, read *cloud.Read) (*wait, error) {
	if Alive(read, &f.j.Spec.Node) && time.Since(f.drain.confirmed) > time.Second {
		old, err := f.liveOld(ctx)
		if err != nil {
			return nil, err
		}
		if w, err := f.followOld(ctx, read, old); w != nil || err != nil {
			return w, err
		}
		return f.stillEmpty(ctx, old)
	}
	return nil, nil
}
