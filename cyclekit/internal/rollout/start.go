package rollout

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/cloud"
	"github.com/cyclekit/kit/cyclekit/internal/marks"
	"github.com/cyclekit/kit/cyclekit/internal/outdated"
	"github.com/cyclekit/kit/cyclekit/internal/replace"
	"github.com/cyclekit/kit/providers"
)

const (
	// maxLooks bounds a pass, so that a pause or a cancel is seen soon.
	maxLooks = 50
	// maxStarts stops a node that keeps coming back without a failure to show.
	maxStarts = 5
)

// fill starts nodes until width are in flight.
func (p *pass) fill(ctx context.Context, width int) error {
	q := p.queue
	for looks := 0; len(p.flights) < width; looks++ {
		canary, may := p.canaryTurn()
		if !may {
			return nil
		}
		if looks == maxLooks {
			p.runAgain(0)
			return nil
		}
		c := q.take()
		if c == nil {
			for _, c := range q.aside {
				p.runAgain(time.Until(c.lookAt))
			}
			return nil
		}
		sorted, err := p.look(ctx, c, canary)
		if !sorted {
			q.putBack(c)
			return err
		}
	}
	return nil
}

// stillChosen returns c's live Node if it still has the request's label.
func (p *pass) stillChosen(ctx context.Context, c *choice) (*corev1.Node, error) {
	node, err := p.Cluster.LiveNode(ctx, c.id.Name)
	if node == nil || node.UID != c.id.UID || node.Labels[p.label] != string(p.uid) {
		return nil, err
	}
	return node, nil
}

// look starts a node or finds it another place in the queue, and reports whether
// it has done either.
func (p *pass) look(ctx context.Context, c *choice, canary bool) (sorted bool, err error) {
	q := p.queue
	node, err := p.stillChosen(ctx, c)
	if err != nil {
		return false, err
	}
	if node == nil {
		q.finish(c)
		return true, nil
	}
	if p.claimedElsewhere(c, node) {
		return true, nil
	}
	var read *cloud.Read
	if c.group != "" {
		reads, ok := p.read(ctx, []string{c.group}, cloud.Need{Fresh: true})
		if !ok {
			return false, nil
		}
		read = reads[0]
	}
	if read == nil || !replace.Alive(read, &c.id) {
		if err = p.unchoose(ctx, node); err == nil {
			q.finish(c)
		}
		return err == nil, err
	}
	member := read.Members[c.id.MachineID]
	if wanted, err := p.stillWanted(ctx, node, member); err != nil {
		return false, err
	} else if !wanted {
		if err = p.unchoose(ctx, node); err == nil {
			q.done++
			q.skipped++
		}
		return err == nil, err
	}

	pods, err := p.Cluster.LivePods(ctx, node.Name)
	if err != nil {
		return false, err
	}
	blocker, err := p.blocker(ctx, c, node, member, pods)
	switch {
	case err != nil:
		return false, err
	case blocker != "":
		q.block(c, blocker, p.settings.Cycling)
	case canary && !c.passedOver && c.reason == "" && !hasWorkloads(pods):
		c.passedOver, q.todo = true, append(q.todo, c) // it would show nothing about workloads
	case p.Start(p.request, p.settings, replace.Candidate{Node: node, Pods: pods, Read: read, Member: member.ID, Canary: canary}):
		p.began(c)
	default:
		q.hold(c, "another request has started it, or may have launched it")
	}
	return true, nil
}

func (p *pass) began(c *choice) {
	c.starts++
	c.reason, c.blocked = "", time.Time{}
	p.queue.started[c.id.UID] = c
	// A flight that has already ended must still be counted until the next pass
	// has absorbed it.
	v, _ := p.Holder(c.id.ProviderID)
	if v.CycleNodeStatus == nil {
		v.CycleNodeStatus = &v1.CycleNodeStatus{Spec: v1.CycleNodeStatusSpec{Node: c.id}, Status: v1.CycleNodeStatusStatus{Step: v1.StepFinished}}
	}
	p.flights = append(p.flights, v)
}

// claimedElsewhere deals with a node that another request is working on. A repair
// takes it over if it can, and a rollout leaves it to the repair.
func (p *pass) claimedElsewhere(c *choice, node *corev1.Node) bool {
	v, held := p.Holder(c.id.ProviderID)
	switch {
	case held && v.Spec.Node.UID == c.id.UID && (v.Owner == p.uid || p.settings.Repair && p.TakeOver(v.Name, p.request.DeepCopy())):
		p.began(c)
	case held:
		p.queue.hold(c, fmt.Sprintf("request %s is working on it", v.Spec.RequestName))
	case !p.settings.Repair && node.Labels[v1.LabelRepair] != "":
		p.queue.hold(c, "a repair has chosen it")
	default:
		return false
	}
	return true
}

func (p *pass) unchoose(ctx context.Context, node *corev1.Node) error {
	return p.Cluster.EditNode(ctx, node, func(n *corev1.Node) { marks.Release(n, p.uid) })
}

// stillWanted asks of one node what selectNodes asked of all.
func (p *pass) stillWanted(ctx context.Context, node *corev1.Node, member providers.Member) (bool, error) {
	spec := p.settings.Spec
	matcher, err := selector(spec)
	if err != nil || !matcher.Matches(labels.Set(node.Labels)) {
		return false, err
	}
	if !spec.OnlyOutdated || outdated.Reason(node, member, nil, spec.MaxNodeAge.Or(0)) != "" {
		return true, nil
	}
	behind, err := outdated.FindBehind(ctx, p.Cluster, node.Name)
	return behind[node.Name] != "", err
}
