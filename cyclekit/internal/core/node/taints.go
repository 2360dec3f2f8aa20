package node

import (
	"slices"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
)

// maxTaints is the journal's limit, and maxSamples how many nodes are looked at for pods.
const maxTaints, maxSamples = 256, 10

// startedUp waits until the new node has lost its start-up taints, which can be minutes after it
// is Ready. Any that the old one lacked counts as such, unless the group's pods tolerate it.
func (p *pass) startedUp(node *corev1.Node) error {
	for _, t := range node.Spec.Taints {
		if t.Effect == corev1.TaintEffectPreferNoSchedule || slices.Contains(p.Spec.Taints, t.Key) {
			continue
		}
		pods, err := p.samplePods(t)
		if err != nil {
			return err
		}
		// That the pods tolerate everything says little, and so does that only some expect it. Either
		// counts once the wait is over. The rest of the pods then have to fit elsewhere.
		all, named := tolerated(t, pods)
		if expected := all && named || (all || named) && p.bootIsOverdue(); builtIn(t) || !expected {
			p.WakeIn(maxPoll)
			return waitFor("new node %s to lose the taint %s, which the old one did not have", node.Name, t.Key)
		}
		if len(p.Spec.Taints) < maxTaints {
			p.Spec.Taints = append(p.Spec.Taints, t.Key)
		}
	}
	return nil
}

func (p *pass) bootIsOverdue() bool {
	return max(p.Clocks.Elapsed(string(v1.StepSurging)), p.Clocks.Elapsed(string(v1.StepJoining))) >= p.orders.ScaleUp
}

// tolerated reports whether there are pods and all tolerate a taint, and whether one names it.
func tolerated(taint corev1.Taint, pods []*corev1.Pod) (all, named bool) {
	all = len(pods) > 0
	for _, pod := range pods {
		tolerates := corev1helpers.TolerationsTolerateTaint(logr.Discard(), pod.Spec.Tolerations, &taint, true)
		all = all && tolerates
		named = named || tolerates && slices.ContainsFunc(pod.Spec.Tolerations, func(t corev1.Toleration) bool { return t.Key == taint.Key })
	}
	return all, named
}

// samplePods returns the old node's pods. If it has none, they are those of another node that is
// to be replaced, or of one in the group that has the taint already.
func (p *pass) samplePods(taint corev1.Taint) ([]*corev1.Pod, error) {
	if old := p.old(); old != nil && !p.Status.Retired {
		if pods, err := p.pods(old.Name, false); err != nil || len(present(pods)) > 0 {
			return present(pods), err
		}
	}
	read := p.Groups.Get(p.Spec.Group).Latest
	if f := &p.fit; read == nil || builtIn(taint) || p.Since(f.sampled) < maxPoll && !p.pass.live {
		return f.sample, nil
	}
	var sample []*corev1.Pod
	looked := 0
	for m := range fact.Members([]*fact.Read{read}) {
		other := p.Nodes.Of(m.ProviderID)
		if other == nil || other.Labels[v1.LabelRequest] == "" && !slices.ContainsFunc(other.Spec.Taints, func(t corev1.Taint) bool { return t.Key == taint.Key }) {
			continue
		}
		e, err := fact.Ask(&p.Pass, "sample "+other.Name, &fact.ListPods{Node: other.Name})
		if err != nil {
			return nil, err
		}
		if sample, looked = present(e.Pods), looked+1; len(sample) > 0 || looked == maxSamples {
			break
		}
	}
	p.fit.sample, p.fit.sampled = sample, p.Now.Time
	return sample, nil
}
