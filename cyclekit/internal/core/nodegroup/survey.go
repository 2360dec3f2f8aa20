package nodegroup

import (
	"cmp"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/gates"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
	"github.com/cyclekit/kit/cyclekit/internal/text"
	"github.com/cyclekit/kit/providers"
)

// The CRDs' limits on a status's reasons and a request's nodeNames.
const maxReasons, maxNamed = 8, 5000

// survey is the state of a group's nodes.
type survey struct {
	nodes               int
	outdated, unhealthy tally
	// replaceable is set if a rollout could start on one of the outdated nodes.
	replaceable bool
	// changed is set if one is outdated for more than its age or a maintenance notice, and stuck if
	// one is for a kubelet that its replacement would have too.
	changed, stuck bool
	// oldest is when the oldest node joined.
	oldest time.Time
	// busy is the gate of a group that something else is working on, and hidden is set if that
	// leaves its drift unknown.
	busy   gates.Decision
	hidden bool
	// doomed is the node whose maintenance is due first, if any has a notice.
	doomed *machine
	// broken are the nodes that are due for repair.
	broken []string
	// brokenSince has when each of those joined.
	brokenSince map[string]time.Time
	// With no further news, another node is broken at nextDue, and a count changes at
	// nextChange. Either may be zero.
	nextDue, nextChange time.Time
}

// tally counts nodes by reason.
type tally map[string]int32

func (t tally) total() (n int32) {
	for _, reason := range slices.Sorted(maps.Keys(t)) {
		n += t[reason]
	}
	return n
}

func (t tally) commonest() (counts []v1.NodeCount) {
	reasons := slices.SortedFunc(maps.Keys(t), func(a, b string) int { return cmp.Or(cmp.Compare(t[b], t[a]), cmp.Compare(a, b)) })
	for _, reason := range reasons[:min(len(reasons), maxReasons)] {
		counts = append(counts, v1.NodeCount{Reason: text.Short(reason), Nodes: t[reason]})
	}
	return counts
}

// machine is a member that has a Node.
type machine struct {
	fact.Member
	node *corev1.Node
}

func covers(p *policy, m fact.Member, node *corev1.Node) bool {
	return node != nil && m.State != providers.Leaving && p.selector.Matches(labels.Set(node.Labels))
}

// inspect surveys the nodes of the cloud groups.
func (p *pass) inspect(reads []*fact.Read, criteria fact.Criteria) *survey {
	members := fact.ByProviderID(reads)
	machines := make([]machine, 0, len(members))
	for m := range fact.Members(reads) {
		if node := p.Nodes.Of(m.ProviderID); covers(p.policy, m, node) {
			machines = append(machines, machine{m, node})
		}
	}
	s := &survey{nodes: len(machines), outdated: tally{}, unhealthy: tally{}, brokenSince: map[string]time.Time{}, busy: fact.Idle(reads...)}
	s.hidden = slices.ContainsFunc(reads, func(r *fact.Read) bool { return r.DriftHidden != "" })
	for _, m := range machines {
		s.addOutdated(m, criteria)
	}
	p.examineAll(s, members, machines)
	slices.Sort(s.broken)
	return s
}

func (s *survey) addOutdated(m machine, c fact.Criteria) {
	born := fact.Born(m.node)
	s.oldest = earlier(s.oldest, born)
	if notice := m.Maintenance; notice.Kind != "" && (s.doomed == nil || notice.Due.Before(s.doomed.Maintenance.Due)) {
		s.doomed = &m
	}
	if reason := c.Outdated(m.node, m.Member); reason != "" {
		s.outdated[reason]++
		s.replaceable = s.replaceable || m.State == providers.InService
		s.changed = s.changed || c.Changed(m.node, m.Member) != ""
		return
	}
	if reason := c.Skewed(m.node); reason != "" {
		s.outdated[reason]++
		s.stuck = true
	}
	if old := born.Add(c.MaxAge); c.MaxAge > 0 && old.After(c.Now) {
		s.nextChange = earlier(s.nextChange, old)
	}
}

// examineAll adds the nodes' health, and has NodeChanged follow it from here on.
func (p *pass) examineAll(s *survey, members map[string]fact.Member, machines []machine) {
	g, now := p.group, p.Now.Time
	journals := map[string]*fact.Journal{}
	for _, j := range p.Journals {
		for _, id := range j.Machines() {
			journals[id.ProviderID] = j
		}
	}
	before := len(g.sick)
	sick := make(map[types.UID][]episode, before)
	for _, m := range machines {
		j := journals[m.ProviderID]
		booting := g.booting(m.node, now)
		if booting {
			s.nextChange = earlier(s.nextChange, m.node.CreationTimestamp.Add(p.policy.bootTime))
		}
		g.examine(m.node, booting || m.State == providers.Pending || inTransit(j, m.ProviderID), now)
		if episodes := g.sick[m.node.UID]; episodes != nil {
			sick[m.node.UID] = episodes
			// A machine that a person has parked is theirs to deal with.
			s.addHealth(m.node, episodes, j != nil || m.State == providers.InService, now)
		}
	}
	if before != len(sick) || g.nodes != s.nodes {
		p.healthChanged(g)
	}
	g.members, g.sick, g.nodes = members, sick, s.nodes
	if repairing, _ := g.underRepair(p.Facts); repairing > 0 {
		s.unhealthy["being replaced by a repair"] = int32(repairing) //nolint:gosec // Counts of nodes are far below the limit.
	}
}

func (s *survey) addHealth(node *corev1.Node, episodes []episode, repairable bool, now time.Time) {
	worst, broken := episodes[0], false
	for _, e := range episodes {
		switch {
		case !e.well.IsZero():
			s.nextChange = earlier(s.nextChange, e.over())
		case now.Before(e.due()):
			s.nextDue = earlier(s.nextDue, e.due())
		default:
			broken = true
		}
		if !worst.well.IsZero() {
			worst = e
		}
	}
	s.unhealthy[worst.reason()]++
	if broken && repairable {
		s.broken, s.brokenSince[node.Name] = append(s.broken, node.Name), node.CreationTimestamp.Time
	}
}

// earlier returns the earlier of two times, where zero is never.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
