package request

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
	"github.com/cyclekit/kit/cyclekit/internal/marks"
	"github.com/cyclekit/kit/cyclekit/internal/settings"
	"github.com/cyclekit/kit/cyclekit/internal/text"
)

// choose labels the nodes, and stores the record of their machines before any starts.
func (p *pass) choose() (err error) {
	if err := p.confirmLock(); err != nil {
		return err
	}
	if p.selected == nil {
		if p.selected, err = p.selectNodes(); err != nil {
			return err
		}
	}
	s := p.selected
	if len(s.blockers) > 0 {
		return p.stop(v1.ReasonCloudRefused, "%s", strings.Join(s.blockers, "; "))
	}
	if name := p.inherited(s.nodes); name != "" {
		p.selected = nil
		p.WakeIn(5 * time.Second)
		return p.waitFor("node %s, which a new machine has taken over, to lose the old one's marks", name)
	}
	if err := p.initialChecks(s.nodes); err != nil {
		return err
	}
	if err := p.mark("choose", s.nodes, marks.Edit{Label: p.label, Request: p.uid}); err != nil {
		return err
	}
	// An earlier process may have labelled others before it stopped.
	nodes, err := p.labelled()
	if err != nil {
		return err
	}
	labelled := sets.New[string]()
	for _, node := range nodes {
		labelled.Insert(node.Name)
	}
	// One that has lost its label or its Node already still has to be gone at the end.
	nodes = slices.Concat(nodes, slices.DeleteFunc(slices.Clone(s.nodes), func(n *corev1.Node) bool { return labelled.Has(n.Name) }))

	p.status.Warnings = nil
	for _, warning := range s.warnings {
		p.warn(warning)
	}
	if p.Freezes.Forbidden {
		p.warn(freezesForbidden)
	}
	p.status.Phase, p.status.ChosenAt, p.status.Progress.Total = v1.PhaseCycling, ptr.To(metav1.NewTime(p.Now.Time)), count(len(nodes))
	p.status.Message = v1.Message("Chose " + text.Count(len(nodes), "node"))
	p.record(chosenOf(p.uid, p.machinesOf(nodes, s.members)))
	p.queue = p.newQueue(nodes, s.members)
	return p.save()
}

func (p *pass) machinesOf(nodes []*corev1.Node, members map[string]fact.Member) (machines []machine) {
	for _, node := range nodes {
		if m, found := members[p.Nodes.ProviderID(node)]; found {
			machines = append(machines, machineOf(m))
		}
	}
	return machines
}

func machineOf(m fact.Member) machine { return machine{m.Group, m.ID, m.Incarnation} }

const unstorable = "status.chosen cannot be stored, so after a restart the nodes' labels are the only record; apply the current CRDs"

// record makes c the request's record, to be stored by the next save.
func (p *pass) record(c *chosen) {
	if p.chosen, p.status.Chosen = c, c.String(); c.unstorable || len(p.status.Chosen) > maxChosen {
		c.unstorable, p.status.Chosen = true, ""
		p.warn(unstorable)
	}
}

func (p *pass) warn(warning string) {
	if w := text.Short(warning); len(p.status.Warnings) < maxWarnings && !slices.Contains(p.status.Warnings, w) {
		p.status.Warnings = append(p.status.Warnings, w)
	}
}

// recall rebuilds the record and the queue after a restart.
func (p *pass) recall() error {
	if p.halted() {
		// The labels no longer tell how many are done, since healing lifts them.
		p.queue = p.newQueue(nil, nil)
		p.queue.done = int(p.status.Progress.Done)
		return nil
	}
	reads, err := p.read(p.status.Groups, fact.Need{After: p.since})
	if err != nil {
		return err
	}
	nodes, err := p.labelled()
	if err != nil {
		return err
	}
	members := fact.ByProviderID(reads)
	if p.chosen, err = parseChosen(p.uid, p.status.Chosen); err != nil {
		p.rebuildRecord(nodes, members, err)
	}
	// A label that the record does not bear out was copied, or is left from a skip.
	p.queue = p.newQueue(slices.DeleteFunc(slices.Clone(nodes), func(n *corev1.Node) bool {
		m, found := members[p.Nodes.ProviderID(n)]
		return found && !p.chosen.has(machineOf(m))
	}), members)
	return nil
}

// rebuildRecord is for a request that an earlier release began, which stored none.
func (p *pass) rebuildRecord(nodes []*corev1.Node, members map[string]fact.Member, why error) {
	if p.status.Chosen != "" {
		p.warn(fmt.Sprintf("status.chosen was made anew from the nodes' labels: %v", why))
	}
	machines := p.machinesOf(slices.DeleteFunc(slices.Clone(nodes), p.isInFlight), members)
	for _, j := range p.inFlight {
		machines = append(machines, machine{j.Spec.Group, j.Spec.Node.MachineID, j.Spec.Node.Incarnation})
	}
	if missing := int(p.status.Progress.Total-p.status.Progress.Done) - len(machines); missing > 0 {
		p.warn(fmt.Sprintf("%s had no label left when the record of the chosen machines was made, and will not be checked at the end", text.Count(missing, "chosen node")))
	}
	p.record(chosenOf(p.uid, machines))
}

// inherited names a node from which a journal is about to lift every label, as chosen for
// the machine before. Ours would go with them.
func (p *pass) inherited(nodes []*corev1.Node) string {
	for _, j := range p.Journals {
		old := &j.Spec.Node
		lifted := j.Status.Retired && j.Status.Step != v1.StepJoining
		if !lifted && slices.ContainsFunc(nodes, func(n *corev1.Node) bool { return n.Name == old.Name && n.Status.NodeInfo.BootID != old.BootID }) {
			return old.Name
		}
	}
	return ""
}

// initialChecks runs the health checks on the old nodes, since a check that fails there
// would fail every replacement too.
func (p *pass) initialChecks(nodes []*corev1.Node) error {
	all := p.settings.Spec.HealthChecks
	if len(all) == 0 || p.settings.Repair || p.settings.Spec.SkipInitialHealthChecks {
		return nil
	}
	try := &fact.Probe{Health: all}
	for _, chosen := range nodes {
		if node := p.Nodes.Get(chosen.Name); fact.Ready(node) {
			try.Nodes = append(try.Nodes, node)
		}
	}
	err := p.Check(&p.initial, false, try)
	if err == nil {
		return nil
	}
	if last, _ := p.initial.Last.(*fact.Probe); !errors.Is(err, fact.ErrNoAnswer) {
		err = fmt.Errorf("health check %d on old node %s: %w", last.Check+1, last.Nodes[last.Node].Name, err)
		if p.Clocks.Run(clockInitial, settings.WaitPeriod(&all[min(last.Check, len(all)-1)])) {
			return p.stop(v1.ReasonInitialChecksFailed, "%v", err)
		}
	}
	return p.waitFor("the initial health checks: %v", err)
}

// labelled lists the request's nodes, live.
func (p *pass) labelled() ([]*corev1.Node, error) {
	e, err := fact.Ask(&p.Pass, "labelled", &fact.ListNodes{Label: p.label, Value: string(p.uid)})
	return e.Nodes, err
}

func (p *pass) mark(purpose string, nodes []*corev1.Node, edit marks.Edit) error {
	if len(nodes) == 0 {
		return nil
	}
	_, err := fact.Ask(&p.Pass, purpose, &fact.Mark{Nodes: nodes, Edit: edit})
	return err
}
