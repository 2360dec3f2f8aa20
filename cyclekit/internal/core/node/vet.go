package node

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/utils/ptr"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/drain"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
	"github.com/cyclekit/kit/cyclekit/internal/settings"
)

// vet returns nil once the replacement is usable, and fails the node where waiting is
// pointless. While soaking, checks that have passed are run again.
func (p *pass) vet(soaking bool) error {
	r, node := p.Status.Replacement, p.replacement()
	if r == nil {
		return waitFor("the cloud to name the new machine")
	}
	if read := p.cloud.read; read != nil && p.orders.Spec.OnlyOutdated && !soaking && !p.halted() {
		if drift := read.Members[r.MachineID].Drift; drift != "" {
			return p.fail(v1.ReasonReplacementOutdated, "replacement %s is outdated too: %s", r.MachineID, drift)
		}
	}
	if node == nil {
		return waitFor("machine %s to join the cluster", r.MachineID)
	}
	recognise(r, node)
	if !fact.Serving(node) {
		return waitFor("new node %s to be Ready and schedulable", node.Name)
	}
	if p.halted() {
		return nil // it is being kept only because the old node is worse
	}
	if err := p.startedUp(node); err != nil {
		return err
	}
	if err := p.agentsReady(node, false); err != nil {
		return err
	}
	// A watch that has broken may still show those of an earlier machine of this name.
	if err := p.agentsReady(node, !soaking); err != nil {
		return err
	}
	if err := p.healthChecks(node, soaking); err != nil {
		return err
	}
	return p.takesPods(node)
}

// lastingTaints returns the keys of node's taints that its replacement may have too.
func lastingTaints(node *corev1.Node) []string {
	var keys []string
	for _, t := range node.Spec.Taints {
		if t.Key != v1.TaintChosen && !builtIn(t) {
			keys = append(keys, t.Key)
		}
	}
	return keys
}

// builtIn reports whether a taint is one of those that come and go with a node's state.
func builtIn(t corev1.Taint) bool {
	return strings.HasPrefix(t.Key, "node.kubernetes.io/") || strings.HasPrefix(t.Key, "node.cloudprovider.kubernetes.io/")
}

// LacksAgent names one of some DaemonSets that has a pod among pods, and none that is Ready.
func LacksAgent(agents []string, pods []corev1.Pod) string {
	for i := range pods {
		name := daemonSetOf(&pods[i])
		ready := func(pod corev1.Pod) bool { return daemonSetOf(&pod) == name && drain.Ready(&pod) }
		if slices.Contains(agents, name) && !slices.ContainsFunc(pods, ready) {
			return name
		}
	}
	return ""
}

func daemonSetOf(pod *corev1.Pod) string {
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil && owner.Kind == "DaemonSet" {
		return pod.Namespace + "/" + owner.Name
	}
	return ""
}

// agents returns the DaemonSets that a replacement must run. One that is broken on a
// healthy old node is not held against the new one.
func agents(node *corev1.Node, pods []corev1.Pod) []string {
	names := sets.New[string]()
	for i := range pods {
		if name := daemonSetOf(&pods[i]); name != "" && (drain.Ready(&pods[i]) || !fact.Ready(node)) {
			names.Insert(name)
		}
	}
	return sets.List(names)
}

func (p *pass) agentsReady(node *corev1.Node, live bool) error {
	if len(p.Spec.Agents) == 0 {
		return nil
	}
	pods, err := p.pods(node.Name, live)
	if err != nil {
		return err
	}
	missing := sets.New(p.Spec.Agents...)
	for i := range pods {
		if drain.Ready(&pods[i]) {
			missing.Delete(daemonSetOf(&pods[i]))
		}
	}
	for _, agent := range sets.List(missing) {
		namespace, name, _ := strings.Cut(agent, "/")
		read, err := fact.Ask(&p.Pass, agent, &fact.ReadDaemonSet{Namespace: namespace, Name: name})
		if err != nil {
			return err
		}
		if read.DaemonSet != nil && runsOn(read.DaemonSet, node) {
			p.WakeIn(maxPoll) // the DaemonSet itself may change
			return waitFor("DaemonSet %s to have a Ready pod on new node %s", agent, node.Name)
		}
	}
	return nil
}

func runsOn(ds *appsv1.DaemonSet, node *corev1.Node) bool {
	pod := &corev1.Pod{Spec: ds.Spec.Template.Spec}
	matches, err := nodeaffinity.GetRequiredNodeAffinity(pod).Match(node)
	_, repelled := corev1helpers.FindMatchingUntoleratedTaint(logr.Discard(), node.Spec.Taints, pod.Spec.Tolerations,
		func(t *corev1.Taint) bool { return t.Effect != corev1.TaintEffectPreferNoSchedule }, true)
	return err == nil && matches && !repelled && ds.DeletionTimestamp == nil
}

// errUnanswered is a soak's wait for a health check's first result, as after a restart.
var errUnanswered = wait{reason: "waiting for the canary's health checks"}

func (p *pass) healthChecks(node *corev1.Node, soaking bool) (waiting error) {
	all := p.orders.Spec.HealthChecks
	if len(all) > 0 && p.Status.ChecksSince == nil {
		p.Status.ChecksSince = ptr.To(metav1.NewMicroTime(p.Now.Time))
	}
	var failing error
	var soonest int
	for i := range all {
		switch err := p.check(fmt.Sprint("health", i, node.Status.NodeInfo.BootID), soaking, &fact.Probe{Nodes: []*corev1.Node{node}, Health: all[i : i+1]}); {
		case err == nil:
		case errors.Is(err, fact.ErrNoAnswer) && soaking:
			waiting = errUnanswered
		case errors.Is(err, fact.ErrNoAnswer):
			// A last look may be the first to get this far, if a broken watch hid the agents.
			waiting = wait{reason: fmt.Sprintf("waiting for health check %d on new node %s: %v", i+1, node.Name, err), hold: p.pass.live}
		case failing == nil || settings.WaitPeriod(&all[i]) < settings.WaitPeriod(&all[soonest]):
			failing, soonest = err, i
		}
	}
	if failing == nil {
		return waiting
	}
	if period := settings.WaitPeriod(&all[soonest]); !soaking && p.Clocks.Run(clockHealth, period) {
		return p.fail(v1.ReasonReplacementFailed, "health check %d on new node %s did not pass in %s: %v", soonest+1, node.Name, period, failing)
	}
	return waitFor("health check %d on new node %s: %v", soonest+1, node.Name, failing)
}
