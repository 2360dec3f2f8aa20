package node

import (
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
)

// maxForced is the CRDs' limit on forcedPods.
const maxForced = 10

// collectEvidence describes a replacement that has failed, before the rollback removes it. It
// tries once: evidence is not worth holding that up.
func (p *pass) collectEvidence() error {
	s := &p.Status
	aboutReplacement := []v1.Reason{v1.ReasonReplacementFailed, v1.ReasonReplacementOutdated, v1.ReasonWorkloadsNotRecovered, v1.ReasonCanaryFailed}
	if s.Failure == nil || s.Evidence != nil || p.examined || !slices.Contains(aboutReplacement, s.Failure.Reason) {
		return nil
	}
	e := &fact.CollectEvidence{Workload: p.lacking}
	if node := p.replacement(); node != nil {
		e.Node = node.Name
	}
	e, err := fact.Ask(&p.Pass, "", e)
	if errors.Is(err, fact.ErrAsked) {
		return err
	}
	if s.Replacement != nil {
		e.Evidence.MachineID = s.Replacement.MachineID
	}
	if p.examined = true; e.Evidence != (v1.Evidence{}) {
		s.Evidence = &e.Evidence
	}
	if err != nil {
		p.Tell(fact.Log{Message: "The evidence is incomplete", Err: err, Values: []string{"node", p.Spec.Node.Name}})
	}
	return nil
}

func (p *pass) noteForced(pods ...*corev1.Pod) {
	for _, pod := range pods {
		if name, s := pod.Namespace+"/"+pod.Name, &p.Status; len(s.ForcedPods) < maxForced && !slices.Contains(s.ForcedPods, name) {
			s.ForcedPods = append(s.ForcedPods, name)
		}
	}
}

// historyPatience is how long a journal waits for a NodeGroup that cannot be written.
const historyPatience = time.Minute

// awaitHistory keeps the journal until its NodeGroup has stored the record, so that a restart
// tells of it again. The node takes up no place meanwhile.
func (p *pass) awaitHistory() error {
	if !p.unstored || !p.Status.Retired || p.Since(p.recorded) >= historyPatience {
		return nil
	}
	p.Over, p.Status.CordonedAt = true, nil
	p.WakeAt(p.recorded.Add(historyPatience))
	return holdFor("its NodeGroup to record it")
}

// Told reports whether its record has been told of.
func (s *State) Told() bool { return !s.recorded.IsZero() }

// record tells of a replaced node. That comes before its journal goes, so a crash can repeat it
// but not lose it.
func (p *pass) record() {
	if !p.recorded.IsZero() || !p.Status.Retired {
		return
	}
	p.recorded = p.Now.Time
	r := v1.Replacement{
		At: metav1.Unix(p.Now.Time.Unix(), 0), Node: p.Spec.Node.Name, MachineID: p.Spec.Node.MachineID,
		Why: p.Spec.Why, Request: p.Spec.RequestName, RequestUID: p.Spec.RequestUID, ForcedPods: slices.Clone(p.Status.ForcedPods),
	}
	if !p.CreationTimestamp.IsZero() {
		r.Took = fact.Duration(p.Since(p.CreationTimestamp.Time))
	}
	if n := p.Status.Replacement; n != nil {
		r.NewNode, r.NewMachineID = n.Name, n.MachineID
	}
	if request := p.orders.Request; request != nil {
		r.RequestedBy = request.Status.RequestedBy
	}
	p.Tell(fact.Replaced{Record: r, Group: p.Spec.Group, Request: p.orders.Request})
}
