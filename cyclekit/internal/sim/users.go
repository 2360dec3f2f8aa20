package sim

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
)

const healthEndpoint = "http://node/health"

func duration(d time.Duration) v1.Duration { return v1.Duration(d.String()) }

func (s Settings) spec() v1.CycleSpec {
	spec := v1.CycleSpec{NodeGroupName: groupID, CycleSettings: v1.CycleSettings{
		Concurrency: ptr.To(intstr.FromInt(s.concurrency())), MaxSurge: ptr.To(intstr.FromInt(s.width())), ForceAfterTimeout: s.Force,
		ScaleUpTimeout: duration(scaleUpTimeout), CyclingTimeout: duration(cyclingTimeout), RecoveryTimeout: duration(recoveryTimeout),
		RepairDrainTimeout: duration(repairDrain), VolumeDetachTimeout: duration(detachTimeout),
	}}
	if s.Alias {
		spec.NodeGroupName = groupAlias
	}
	if s.TerminateFirst {
		spec.CycleSettings.Strategy = v1.StrategyTerminateFirst
	}
	if s.Canary {
		spec.CycleSettings.Canary = &v1.Canary{Soak: duration(soak)}
	}
	spec.CycleSettings.AllowLocalVolumes = s.AllowLocal
	spec.CycleSettings.Stages = []v1.Stage{{Nodes: intstr.FromInt(1), Soak: duration(soak)}, {Nodes: intstr.FromString("50%"), Approval: true}}[:s.Stages]
	if s.Zones {
		spec.CycleSettings.ZoneOrder = v1.ZoneOrderOneAtATime
	}
	if s.Gate != "" {
		spec.Gates = []v1.Gate{{Name: "errors", OnFailure: s.Gate}}
	}
	if s.Grace {
		spec.CycleSettings.LoadBalancerGrace = duration(balancerGrace)
	}
	if s.Health {
		spec.HealthChecks = []v1.HealthCheck{{Endpoint: healthEndpoint, WaitPeriod: duration(waitPeriod)}}
	}
	if s.PreTermination > 0 {
		spec.PreTerminationChecks = []v1.PreTerminationCheck{{HealthCheck: v1.HealthCheck{WaitPeriod: duration(waitPeriod)}}}
	}
	return spec
}

// concurrency is how many nodes may be cordoned.
func (s Settings) concurrency() int { return max(s.Concurrency, 1) }

// width is how many may be in flight.
func (s Settings) width() int {
	if s.TerminateFirst || s.MaxSurge == 0 {
		return s.concurrency()
	}
	return s.MaxSurge
}

// request makes a rollout or a repair, of the targets or else of every node.
func (w *world) request(e Event, targets []*machine) {
	r := &v1.CycleNodeRequest{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: fmt.Sprint(e.Kind, len(w.judge.made)+1)}}
	if r.Spec.CycleSpec = e.spec(); e.Kind == Repair {
		r.Spec.Purpose = v1.PurposeRepair
	}
	for _, m := range targets {
		r.Spec.NodeNames, r.Spec.ValidationOptions.SkipMissingNamedNodes = append(r.Spec.NodeNames, m.nodeName), true
	}
	if len(targets) == 0 && (e.Target != "" || e.Kind == Repair) {
		return
	}
	w.judge.harmed = w.judge.harmed || e.PreTermination >= waitPeriod
	w.putRequest(r)
	w.judge.requests[string(r.UID)].settings = e.Settings
}

func (w *world) addNodeGroup(e Event, _ []*machine) {
	if w.api.nodeGroups.Len() > 0 {
		return
	}
	w.judge.template, w.judge.harmed = e.Settings, w.judge.harmed || e.PreTermination >= waitPeriod
	w.putNodeGroup(&v1.NodeGroup{ObjectMeta: metav1.ObjectMeta{Name: "workers"}, Spec: v1.NodeGroupSpec{
		CycleSpec: e.spec(), MaxFailedCycleNodeRequests: 1,
		Automation: v1.Automation{
			Outdated: v1.ActionCycle, Unhealthy: v1.ActionCycle, MaxUnhealthy: ptr.To(intstr.FromInt(maxUnhealthy)),
			UnhealthyConditions: []v1.UnhealthyCondition{
				{Type: corev1.NodeReady, Status: corev1.ConditionFalse, For: duration(unhealthyFor)},
				{Type: corev1.NodeReady, Status: corev1.ConditionUnknown, For: duration(unhealthyFor)},
			},
		},
	}})
}

// maxUnhealthy is the NodeGroup's cut-off for repairs.
const maxUnhealthy = 2

// openRequest returns the oldest request that has not ended, or nil.
func (w *world) openRequest() *v1.CycleNodeRequest {
	for _, r := range w.judge.made {
		if r.open {
			return w.api.requests.Get(r.name)
		}
	}
	return nil
}

func (w *world) editRequest(r *v1.CycleNodeRequest, edit func(*v1.CycleNodeRequest)) {
	if r != nil {
		r = r.DeepCopy()
		edit(r)
		r.Generation++
		w.putRequest(r)
	}
}

func (w *world) cancel(Event, []*machine) {
	w.editRequest(w.openRequest(), func(r *v1.CycleNodeRequest) { r.Spec.Cancel = true })
}

func (w *world) pause(e Event, _ []*machine) {
	if r := w.openRequest(); r != nil {
		w.editRequest(r, func(r *v1.CycleNodeRequest) { r.Spec.Paused = true })
		w.after(e.For, func() {
			w.editRequest(w.api.requests.Get(r.Name), func(r *v1.CycleNodeRequest) { r.Spec.Paused = false })
		})
	}
}

func (w *world) deleteOpenRequest(Event, []*machine) {
	if r := w.openRequest(); r != nil {
		w.deleteRequest(r)
	}
}

// newImage outdates every machine. One with a flaw is followed by a good one.
func (w *world) newImage(e Event, _ []*machine) {
	// A replacement that is on its way is then outdated too, which fails a NodeGroup's rollout.
	w.judge.harmed, w.judge.published = w.judge.harmed || w.api.nodeGroups.Len() > 0 && w.openRequest() != nil, w.now
	w.group.flaws = append(w.group.flaws, e.Flaw)
	w.publish()
	if e.Flaw != "" && e.For > 0 {
		w.after(e.For, func() { w.newImage(Event{}, nil) })
	}
}
