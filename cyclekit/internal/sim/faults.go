package sim

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
)

// Kind is a kind of event.
type Kind string

// What users do.
const (
	Rollout   Kind = "rollout"
	Repair    Kind = "repair"
	NodeGroup Kind = "nodegroup"
	Image     Kind = "image"
	Cancel    Kind = "cancel"
	Pause     Kind = "pause"
	Delete    Kind = "delete"
	// ChangeFreeze is a CycleFreeze.
	ChangeFreeze Kind = "change-freeze"
	// LocalData puts a local volume on a node that serves.
	LocalData Kind = "local-data"
)

// What closes other gates.
const (
	// Alert has the query return a series, and QueryOutage keeps it from being asked.
	Alert       Kind = "alert"
	QueryOutage Kind = "query-outage"
	// Busy is a managed service's own work on the group.
	Busy Kind = "busy"
)

// Faults of the controller and its calls.
const (
	// Crash leaves no controller For a time. Calls that are on their way still land.
	Crash Kind = "crash"
	// CrashLoop crashes it every four minutes.
	CrashLoop Kind = "crash-loop"
	Freeze    Kind = "freeze"
	// Depose starts another leader while this one runs on.
	Depose Kind = "depose"
	// LoseRequest, LoseAnswer and Late strike the next write.
	LoseRequest Kind = "lose-request"
	LoseAnswer  Kind = "lose-answer"
	Late        Kind = "late"
	SlowAPI     Kind = "slow-api"
	APIOutage   Kind = "api-outage"
	// BrokenWatch holds back the watch of "nodes", "requests" or "pods", or else all, with no sign.
	BrokenWatch Kind = "broken-watch"
)

// Faults of the cloud.
const (
	CloudOutage Kind = "cloud-outage"
	Throttle    Kind = "throttle"
	NoCapacity  Kind = "no-capacity"
	// Deny and Block refuse calls that would change something.
	Deny  Kind = "deny"
	Block Kind = "block"
	// Hook holds each termination until it is over.
	Hook Kind = "hook"
	// SlowShutdown does too, but stops the kubelet first.
	SlowShutdown Kind = "slow-shutdown"
	// Die ends a machine at once, and Reclaim with the usual shutdown.
	Die     Kind = "die"
	Reclaim Kind = "reclaim"
	// ScaleIn removes a machine with its place. The cloud ByCount has none.
	ScaleIn Kind = "scale-in"
)

// Faults of the cluster.
const (
	// Blink makes a Node not Ready, and CutOff makes it Unknown.
	Blink     Kind = "blink"
	CutOff    Kind = "cut-off"
	Unhealthy Kind = "unhealthy"
	// Strip removes the requests' labels from a Node.
	Strip Kind = "strip"
	// Reregister deletes a Node, and has its kubelet register another.
	Reregister Kind = "reregister"
	// Uncordon puts a cordoned Node back into service, where it gains a pod.
	Uncordon      Kind = "uncordon"
	BudgetRefuses Kind = "budget"
	// PodsCrash strikes the pods on new machines.
	PodsCrash   Kind = "pods-crash"
	StuckVolume Kind = "stuck-volume"
)

type behaviour struct {
	// harmless kinds give a request no reason to end other than well.
	harmless bool
	// strike is nil for a kind that only lasts.
	strike func(*world, Event, []*machine)
}

var kinds map[Kind]behaviour

// The table is filled in here because what it leads to leads back to it.
func init() {
	arm := func(w *world, e Event, _ []*machine) { w.armed = append(w.armed, e) }
	kinds = map[Kind]behaviour{
		Rollout:   {true, (*world).request},
		Repair:    {true, (*world).request},
		NodeGroup: {true, (*world).addNodeGroup},
		Image:     {true, (*world).newImage},
		Cancel:    {false, (*world).cancel},
		Pause:     {true, (*world).pause},
		Delete:    {false, (*world).deleteOpenRequest},

		ChangeFreeze: {true, (*world).callFreeze},
		LocalData:    {false, each((*world).addData)},
		Alert:        {true, (*world).alert},
		QueryOutage:  {true, nil},
		Busy:         {true, (*world).makeBusy},

		Crash:       {true, (*world).crash},
		CrashLoop:   {true, (*world).crashLoop},
		Freeze:      {true, func(w *world, e Event, _ []*machine) { w.leader.thaws = max(w.leader.thaws, w.now+e.For) }},
		Depose:      {true, func(w *world, _ Event, _ []*machine) { w.startProcess() }},
		LoseRequest: {true, arm},
		LoseAnswer:  {true, arm},
		Late:        {true, arm},
		SlowAPI:     {true, nil},
		APIOutage:   {true, nil},
		BrokenWatch: {true, (*world).breakWatch},

		CloudOutage:  {true, nil},
		Throttle:     {true, nil},
		NoCapacity:   {false, func(w *world, e Event, _ []*machine) { w.after(e.For, w.launchSoon) }},
		Deny:         {false, nil},
		Block:        {false, nil},
		Hook:         {true, nil},
		SlowShutdown: {true, nil},
		Die:          {false, each(func(w *world, _ Event, m *machine) { w.remove(m) })},
		Reclaim:      {false, each(func(w *world, _ Event, m *machine) { w.terminate(m) })},
		ScaleIn:      {false, each((*world).scaleIn)},

		Blink:         {false, each(func(w *world, e Event, m *machine) { w.disturb(m, &m.kubelet.notReadyUntil, e) })},
		CutOff:        {false, each(func(w *world, e Event, m *machine) { w.disturb(m, &m.kubelet.cutOffUntil, e) })},
		Unhealthy:     {false, each(func(w *world, e Event, m *machine) { w.disturb(m, &m.kubelet.failsChecksUntil, e) })},
		Strip:         {false, each((*world).strip)},
		Reregister:    {false, each((*world).reregister)},
		Uncordon:      {false, each((*world).uncordon)},
		BudgetRefuses: {false, nil},
		PodsCrash:     {false, func(w *world, e Event, _ []*machine) { w.tendPods(); w.after(e.For, w.tendPods) }},
		StuckVolume:   {true, nil},
	}
}

func each(strike func(*world, Event, *machine)) func(*world, Event, []*machine) {
	return func(w *world, e Event, targets []*machine) {
		for _, m := range targets {
			strike(w, e, m)
		}
	}
}

func (w *world) strike(e Event, journal string) {
	w.note("%s%s", e.Kind, printable{&e})
	b := kinds[e.Kind]
	if !w.during(e.Kind) {
		w.since[e.Kind] = w.now
	}
	w.until[e.Kind], w.faultsOver = max(w.until[e.Kind], w.now+e.For), max(w.faultsOver, w.now+e.For)
	w.judge.harmed = w.judge.harmed || !b.harmless || e.Flaw != ""
	if b.strike != nil {
		b.strike(w, e, w.targets(e.Target, journal))
	}
}

func (w *world) targets(target, journal string) []*machine {
	if target == "old" || target == "new" {
		j := w.api.journals.Get(journal)
		if ahead := w.leader.inFlight(journal); ahead != nil {
			j = ahead.CycleNodeStatus
		}
		for first := range w.api.journals.All {
			if j == nil {
				j = first
			}
		}
		switch {
		case j != nil && target == "old":
			target = j.Spec.Node.MachineID
		case j != nil && j.Status.Replacement != nil:
			target = j.Status.Replacement.MachineID
		}
	}
	return slices.DeleteFunc(slices.Clone(w.group.members), func(m *machine) bool {
		return !m.launched || m.id != target && (target != "zone" || m.zone != "a")
	})
}

func (w *world) crash(e Event, _ []*machine) {
	if !w.leader.dead {
		w.leader.dead = true
		w.after(e.For, w.startProcess)
	}
}

func (w *world) crashLoop(Event, []*machine) {
	if w.during(CrashLoop) {
		w.crash(Event{}, nil)
		w.after(4*time.Minute, func() { w.crashLoop(Event{}, nil) })
	}
}

func (w *world) scaleIn(_ Event, m *machine) {
	if w.setup.Cloud != ByCount && m.alive() && len(w.group.members) > 1 {
		w.judge.scaledIn(m)
		w.drop(m)
	}
}

func (w *world) disturb(m *machine, until *instant, e Event) {
	*until = max(*until, w.now+e.For)
	w.report(m)
	w.after(e.For, func() {
		if !m.gone {
			w.report(m)
		}
	})
}

func (w *world) strip(_ Event, m *machine) {
	w.editNode(m.nodeName, func(n *corev1.Node) {
		delete(n.Labels, v1.LabelRequest)
		delete(n.Labels, v1.LabelRepair)
	})
}

func (w *world) reregister(e Event, m *machine) {
	if w.nodeOf(m) == nil {
		return
	}
	w.deleteNode(m.nodeName)
	w.after(e.For, func() {
		w.judge.reopened(Reregister, m)
		w.register(m)
	})
}

func (w *world) uncordon(_ Event, m *machine) {
	if n := w.nodeOf(m); fact.Ready(n) && n.Spec.Unschedulable {
		w.judge.reopened(Uncordon, m)
		w.editNode(n.Name, func(n *corev1.Node) { n.Spec.Unschedulable = false })
		w.workloads[0].replicas++
		w.addPod(w.workloads[0], n.Name)
		w.tendPods()
	}
}
