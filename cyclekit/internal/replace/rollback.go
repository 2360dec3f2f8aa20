package replace

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/drain"
	"github.com/cyclekit/kit/cyclekit/internal/cloud"
	"github.com/cyclekit/kit/cyclekit/internal/cluster"
	"github.com/cyclekit/kit/cyclekit/internal/marks"
	"github.com/cyclekit/kit/providers"
)

func (f *flight) rollingBack(ctx context.Context) (*wait, error) {
	status := &f.j.Status
	if status.CordonedAt != nil {
		if err := f.restoreOld(ctx); err != nil {
			return nil, err
		}
		status.CordonedAt = nil
		f.publish()
	}

	// With no intent ever saved, the cloud has nothing to undo.
	surged := f.surges() && status.Intent != nil
	if surged {
		if doubt := f.waitOutDoubt(); doubt != nil {
			// That call may be the end of the surplus, which can have joined since.
			if status.Surplus != nil {
				if _, err := f.drainSurplus(ctx); err != nil || status.Step != v1.StepRollingBack {
					return nil, err
				}
			}
			return doubt, nil
		}
		if w, err := f.askWithSurplus(ctx); w != nil || err != nil || status.Step != v1.StepRollingBack {
			return w, err
		}
	}
	read := f.poll.read
	if !surged || !Alive(read, &f.j.Spec.Node) {
		var w *wait
		var err error
		if read, w, err = f.read(ctx, cloud.Need{Fresh: true}); read == nil {
			if surged || !providers.KindOf(err).Permanent() {
				return w, err
			}
			f.enter(v1.StepFinished)
			return nil, nil
		}
	}
	if m, present := Present(read, &f.j.Spec.Node); present && m.State == providers.Leaving {
		f.runAgain(launchPoll)
		return waitFor("%s to be gone", describe(&f.j.Spec.Node)), nil
	}
	for _, id := range []*v1.NodeIdentity{status.Surplus, status.Replacement, &f.j.Spec.Node} {
		if id != nil {
			if err := f.forget(ctx, read, id); err != nil {
				return nil, err
			}
		}
	}
	f.enter(v1.StepFinished)
	return nil, nil
}

func (f *flight) restoreOld(ctx context.Context) error {
	old, err := f.liveOld(ctx)
	if old == nil {
		return err
	}
	if err := f.e.Cluster.EditNode(ctx, old, func(n *corev1.Node) { marks.Lift(n, marks.Cordon, marks.Exclude) }); err != nil {
		return err
	}
	pods, err := f.e.Cluster.LivePods(ctx, old.Name)
	if err != nil {
		return err
	}
	return f.e.Cluster.Drainer().RestoreLabels(ctx, pods)
}

func (f *flight) waitOutDoubt() *wait {
	left := f.callInDoubt()
	if left <= 0 {
		return nil
	}
	f.runAgain(left)
	return waitFor("the unanswered cloud call %s to expire", f.j.Status.Intent.Call)
}

// askWithSurplus asks the provider, and drains the machine that it wants drained.
// It may move the flight on to keeping both machines.
func (f *flight) askWithSurplus(ctx context.Context) (*wait, error) {
	status, step := &f.j.Status, f.j.Status.Step
	for {
		var q question
		if status.Surplus != nil {
			if w, err := f.drainSurplus(ctx); w != nil || err != nil || status.Step != step {
				return w, err
			}
			q.drained = status.Surplus.MachineID
		}
		if w, err := f.ask(ctx, q); w != nil || err != nil || f.poll.result.Next != providers.Drain {
			return w, err
		}
		id, read := f.poll.result.Drain, f.poll.read
		if id == q.drained && !rebuilt(read, status.Surplus) {
			return nil, fmt.Errorf("the provider asks again for machine %s to be drained", id)
		}
		if err := f.nameSurplus(ctx, read, id); err != nil {
			return nil, err
		}
	}
}

// nameSurplus saves that the member id, as read shows it, is the machine to drain.
func (f *flight) nameSurplus(ctx context.Context, read *cloud.Read, id string) error {
	status := &f.j.Status
	if status.Surplus != nil {
		if err := f.forget(ctx, read, status.Surplus); err != nil {
			return err
		}
	}
	status.Surplus, status.SurplusSince = &v1.NodeIdentity{MachineID: id, ProviderID: read.Members[id].ProviderID}, new(metav1.NowMicro())
	if node := f.e.Cluster.NodeOf(status.Surplus.ProviderID); node != nil {
		recognise(status.Surplus, node)
	}
	return f.save(ctx)
}

// drainSurplus returns a wait until the surplus machine has no pods in the way. It
// looks every time, since a machine that had not joined may have by now.
func (f *flight) drainSurplus(ctx context.Context) (*wait, error) {
	read, w, err := f.read(ctx, cloud.Need{MaxAge: maxPoll})
	if read == nil {
		return w, err
	}
	if was := f.j.Status.Surplus; rebuilt(read, was) {
		if err := f.nameSurplus(ctx, read, was.MachineID); err != nil {
			return nil, err
		}
	}
	surplus := f.j.Status.Surplus
	if m, member := read.Members[surplus.MachineID]; m.State == providers.Leaving {
		return nil, nil
	} else if member && surplus.ProviderID == "" && m.ProviderID != "" {
		surplus.ProviderID = m.ProviderID
		if err := f.save(ctx); err != nil {
			return nil, err
		}
	}
	node, err := f.surplusNode(ctx)
	if _, member := read.Members[surplus.MachineID]; node == nil || !member && !cluster.Ready(node) {
		return nil, err
	}
	recognise(surplus, node) // a machine that is rebuilt takes over its predecessor's Node
	if cluster.Serving(node) && Alive(read, &f.j.Spec.Node) {
		old, err := f.liveOld(ctx)
		if err != nil {
			return nil, err
		}
		if !cluster.Ready(old) {
			return f.keepBothIfLate("the old node is not Ready, so its replacement has to stay", time.Minute), nil
		}
	}
	if err := f.e.Cluster.EditNode(ctx, node, cordon); err != nil {
		return nil, err
	}

	f.podWatch(node.Name)
	pods, err := f.e.Cluster.LivePods(ctx, node.Name)
	if err != nil {
		return nil, err
	}
	opts := f.orders.GentleDrain()
	if !cluster.Ready(node) {
		opts = append(opts, drain.WithStuckPodsGoneAfter(f.orders.RepairDrain))
	}
	progress, err := f.evict(ctx, pods, opts)
	if progress.Done {
		return nil, nil
	}
	if err != nil {
		progress.Waiting = err.Error()
	}
	return f.keepBothIfLate("the replacement is not drained: "+progress.Waiting, f.orders.Cycling), nil
}

// surplusNode returns the live Node of the surplus machine, or nil. Terminating it
// must not rest on the cache having missed one that has just joined.
func (f *flight) surplusNode(ctx context.Context) (*corev1.Node, error) {
	surplus := f.j.Status.Surplus
	if f.e.Cluster.NodeOf(surplus.ProviderID) == nil && f.poll.result.Next == providers.Wait && time.Now().Before(f.poll.due) {
		return nil, nil
	}
	return f.liveNodeOf(ctx, &v1.NodeIdentity{ProviderID: surplus.ProviderID})
}

// keepBothIfLate returns a wait, until the surplus has been in the way for limit.
func (f *flight) keepBothIfLate(why string, limit time.Duration) *wait {
	if left := time.Until(f.notAtOnce(f.j.Status.SurplusSince.Add(limit), min(limit, cloudPatience))); left > 0 {
		f.runAgain(left)
		return (&wait{reason: why}).patiently()
	}
	f.leave("both are left in service, as " + why)
	f.enter(v1.StepKeepingBoth)
	return nil
}

func (f *flight) keepingBoth(ctx context.Context) (*wait, error) {
	// The cordons stay while a call could still end either machine.
	if w := f.waitOutDoubt(); w != nil {
		return w, nil
	}
	if err := f.liftMarks(ctx); err != nil {
		return nil, err
	}
	if w, err := f.ask(ctx, question{}); w != nil || err != nil {
		return w, err
	}
	f.enter(v1.StepFinished)
	return nil, nil
}

// liftMarks lifts what the flight has set. The request's own marks stay with it.
func (f *flight) liftMarks(ctx context.Context) error {
	var errs []error
	for _, id := range []*v1.NodeIdentity{&f.j.Spec.Node, f.j.Status.Replacement, f.j.Status.Surplus} {
		if id != nil {
			node, err := f.liveNodeOf(ctx, id)
			errs = append(errs, err, f.e.Cluster.EditNode(ctx, node, marks.LiftShared))
		}
	}
	return errors.Join(errs...)
}
