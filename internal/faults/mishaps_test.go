package faults

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/internal/rig"
	"github.com/cyclekit/kit/providers/cloudsim"
)

// mishap is a kind of event. A harmless one must not change how a rollout ends.
type mishap struct {
	harmless bool
	strike   func(*simulation, event)
}

var mishaps = map[string]mishap{
	"cloud loses requests": {true, befall(cloudWrite, fate{fault: cloudsim.LoseRequest})},
	"cloud loses replies":  {true, befall(cloudWrite, fate{fault: cloudsim.LoseReply})},
	"cloud doubles":        {true, befall(cloudWrite, fate{fault: cloudsim.Double})},
	"cloud throttles":      {true, outage(true, cloudsim.Throttle)},
	"cloud is down":        {true, outage(true, cloudsim.LoseRequest)},
	"kube loses requests":  {true, befall(kubeWrite, fate{fault: cloudsim.LoseRequest})},
	"kube loses replies":   {true, befall(kubeWrite, fate{fault: cloudsim.LoseReply})},
	"kube doubles":         {true, befall(kubeWrite, fate{fault: cloudsim.Double})},
	"kube writes late":     {true, befall(kubeWrite, fate{delay: 3 * time.Second})},
	"kube throttles":       {true, outage(false, cloudsim.Throttle)},
	"kube is down":         {true, outage(false, cloudsim.LoseRequest)},
	"kube restarts":        {true, func(s *simulation, _ event) { s.Must(s.Box.RestartAPIServer()) }},
	"watches stall":        {true, func(s *simulation, e event) { s.stall(e.span) }},

	"crash":                 {true, func(s *simulation, e event) { s.crash(); time.Sleep(e.span) }},
	"crash in a call":       {true, befall(cloudWrite, fate{fault: cloudsim.LoseReply, crash: true})},
	"crash in a slow call":  {true, befall(cloudWrite, fate{fault: cloudsim.LoseReply, crash: true, delay: 8 * time.Second})},
	"crash in a late write": {true, befall(kubeWrite, fate{crash: true, delay: 3 * time.Second})},
	"crash for hours":       {true, func(s *simulation, _ event) { s.crash(); time.Sleep(3 * time.Hour) }},
	"leader is cut off":     {true, cutOff},
	"leader is deposed":     {true, func(s *simulation, _ event) { s.start() }},
	"leader is deposed in a slow call": {true, func(s *simulation, e event) {
		befall(cloudWrite, fate{delay: 8 * time.Second})(s, event{})
		s.awaitWrites(e.pick % 4)
		s.start()
	}},

	"cloud denies":        {false, outage(true, cloudsim.Deny)},
	"machine dies":        {false, onMachine(kill)},
	"kubelet stops":       {false, onMachine(stopKubelet)},
	"machines never join": {false, badImage(sandbox.ImageBehavior{NeverJoins: true})},
	"pods crash":          {false, badImage(sandbox.ImageBehavior{PodsCrash: true})},
	"launches fail":       {false, failLaunches},
	"autoscaler grows":    {true, grow},
	"autoscaler shrinks":  {false, onMachine(shrink)},
	"pause":               {true, pause},
	"width changes": {true, func(s *simulation, e event) {
		s.patch(fmt.Sprintf(`{"spec":{"cycleSettings":{"concurrency":%d,"maxSurge":%d}}}`, 1+e.pick%2, 2+e.pick%3/2))
	}},
	"cancel":               {false, func(s *simulation, _ event) { s.patch(`{"spec":{"cancel":true}}`) }},
	"delete":               {false, func(s *simulation, _ event) { s.Must(client.IgnoreNotFound(s.Client.Delete(s.Ctx, subjectKey()))) }},
	"repair":               {false, onMachine(repair)},
	"another rollout asks": {true, func(s *simulation, _ event) { s.request("rival") }},
}

func cloudWrite(c call) bool { return c.cloud && c.writes }
func kubeWrite(c call) bool  { return !c.cloud && c.writes }

// befall gives the next few calls of a sort a fate.
func befall(sort func(call) bool, f fate) func(*simulation, event) {
	return func(s *simulation, e event) {
		left := 1 + e.pick%3
		s.curse(func(c call) (fate, bool) {
			if left == 0 || !sort(c) {
				return fate{}, false
			}
			left--
			return f, true
		})
	}
}

func outage(cloud bool, fault cloudsim.Fault) func(*simulation, event) {
	return func(s *simulation, e event) {
		end := time.Now().Add(e.span)
		s.curse(func(c call) (fate, bool) { return fate{fault: fault}, c.cloud == cloud && time.Now().Before(end) })
	}
}

// cutOff starts a new leader while the old one can reach only the cloud. That one later
// comes back, with all that it remembers.
func cutOff(s *simulation, e event) {
	old, end := s.current, time.Now().Add(e.span)
	s.curse(func(c call) (fate, bool) {
		return fate{fault: cloudsim.LoseRequest}, c.from == old && time.Now().Before(end)
	})
	s.start()
}

func onMachine(strike func(*simulation, event, cloudsim.Machine)) func(*simulation, event) {
	return func(s *simulation, e event) {
		live := slices.DeleteFunc(s.Cloud.Machines(), func(m cloudsim.Machine) bool { return m.Phase == cloudsim.Terminating })
		if len(live) > 0 {
			m := live[e.pick%len(live)]
			s.note("it is %s", m.NodeName)
			strike(s, e, m)
		}
	}
}

func kill(s *simulation, _ event, m cloudsim.Machine) {
	s.killed = append(s.killed, moment{m.NodeName, time.Now()})
	s.Cloud.Kill(m.ID)
}

func stopKubelet(s *simulation, e event, m cloudsim.Machine) {
	// Either call fails if the machine has no Node just then, which is as good.
	if s.Box.StopKubelet(s.Ctx, m.NodeName) == nil {
		s.after(e.span, func() { _ = s.Box.StartKubelet(s.Ctx, m.NodeName) })
	}
}

// badImage has the group launch bad machines, which stay bad for a while.
func badImage(behavior sandbox.ImageBehavior) func(*simulation, event) {
	return func(s *simulation, e event) {
		image := s.unique("image")
		s.Box.SetImage(image, behavior)
		s.Cloud.Publish(s.Group, image)
		s.after(8*e.span, func() { s.Box.SetImage(image, sandbox.ImageBehavior{}) })
	}
}

func failLaunches(s *simulation, e event) {
	s.Cloud.FailLaunches(s.Group, "out of stock")
	s.after(8*e.span, func() { s.Cloud.FailLaunches(s.Group, "") })
}

func grow(s *simulation, e event) {
	n := 1 + e.pick%2
	if s.On == rig.AWSWeighted {
		n *= 2 // whole machines
	}
	s.Cloud.Grow(s.Group, n)
}

func shrink(s *simulation, _ event, m cloudsim.Machine) {
	if _, size := s.Cloud.Size(s.Group); size < 2 {
		return
	}
	// A new machine may be a replacement that no journal names yet.
	surging := slices.ContainsFunc(s.Journals(), func(j v1.CycleNodeStatus) bool {
		return j.Spec.Strategy == v1.StrategySurge && (j.Spec.Node.Name == m.NodeName || !slices.Contains(s.Originals(), m))
	})
	if !s.Cloud.Remove(m.ID) {
		return
	}
	// A surge can also begin for it while reads, which are up to 11 s apart, still show it.
	removed := time.Now()
	s.after(s.timing.ReadLag+readGap, func() {
		if surging || s.surges() && slices.ContainsFunc(s.Cloud.Calls(), func(c cloudsim.Call) bool { return launches(c) && !c.At.Before(removed) }) {
			s.surgesUndone++
		}
	})
}

// launches reports whether a call does nothing but add a machine.
func launches(c cloudsim.Call) bool {
	return c.Name == "CreateMember" || c.Name == "LaunchInstances" || c.Name == "instanceGroupManagers.createInstances"
}

func pause(s *simulation, e event) {
	s.patch(`{"spec":{"paused":true}}`)
	s.after(e.span, func() { s.patch(`{"spec":{"paused":false}}`) })
}

func repair(s *simulation, e event, m cloudsim.Machine) {
	condition, status := corev1.NodeConditionType("KernelDeadlock"), corev1.ConditionTrue
	if e.pick >= 30 {
		condition, status = corev1.NodeReady, corev1.ConditionFalse
	}
	if s.Box.SetNodeCondition(s.Ctx, m.NodeName, condition, status) != nil {
		return // it has no Node yet
	}
	s.request("repair", rig.Named(m.NodeName), func(spec *v1.CycleNodeRequestSpec) {
		spec.Purpose, spec.CycleSettings.Canary = v1.PurposeRepair, nil
	})
}

func subjectKey() *v1.CycleNodeRequest {
	return &v1.CycleNodeRequest{ObjectMeta: metav1.ObjectMeta{Namespace: rig.Namespace, Name: subject}}
}

// patch edits the subject, unless it has been deleted.
func (s *simulation) patch(merge string) {
	s.Must(client.IgnoreNotFound(s.Client.Patch(s.Ctx, subjectKey(), client.RawPatch(types.MergePatchType, []byte(merge)))))
}

func (s *simulation) unique(prefix string) string {
	s.serial++
	return fmt.Sprintf("%s-%d", prefix, s.serial)
}
