package request

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/gates"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
	"github.com/cyclekit/kit/cyclekit/internal/text"
	"github.com/cyclekit/kit/providers"
)

// selection is the nodes that a spec asks for, in the order that they go.
type selection struct {
	nodes   []*corev1.Node
	members map[string]fact.Member
	// blockers and warnings are about the groups of those nodes.
	blockers, warnings []string
	// idle is closed if the groups' drift and blockers may be those of someone else's update.
	idle gates.Decision
}

// selectNodes resolves the spec against a fresh read and the live Nodes.
func (p *pass) selectNodes() (*selection, error) {
	spec := p.settings.Spec
	if _, err := fact.Ask(&p.Pass, "", &fact.ValidateChecks{Settings: p.settings}); errors.Is(err, fact.ErrAsked) || fact.Unavailable(err) {
		return nil, err
	} else if err != nil {
		return nil, p.stop(v1.ReasonInvalidRequest, "%v", err)
	}
	reads, err := p.read(p.status.Groups, fact.Need{After: p.since, Fresh: true})
	if err != nil {
		return nil, err
	}
	s := &selection{members: fact.ByProviderID(reads), idle: fact.Idle(reads...)}
	if err := p.awaitGate(func() (gates.Decision, error) {
		if spec.DryRun {
			return open()
		}
		return s.idle, nil
	}); err != nil {
		return nil, err
	}
	all, err := fact.Ask(&p.Pass, "all", &fact.ListNodes{})
	if err != nil {
		return nil, err
	}
	if s.nodes, err = p.narrow(all.Nodes, reads, s); err != nil {
		return nil, p.stop(v1.ReasonInvalidRequest, "%v", err)
	}
	if spec.OnlyOutdated {
		found, err := fact.Ask(&p.Pass, "", &fact.FindBehind{})
		if err != nil {
			return nil, err
		}
		criteria, err := p.Criteria(spec.MaxNodeAge, spec.MaxKubeletSkew)
		if err != nil {
			return nil, err
		}
		criteria.Behind = found.Behind
		s.nodes = slices.DeleteFunc(s.nodes, func(n *corev1.Node) bool { return criteria.Outdated(n, s.members[p.Nodes.ProviderID(n)]) == "" })
	}
	p.order(s.nodes, s.members)
	for _, read := range reads {
		if !slices.ContainsFunc(s.nodes, func(n *corev1.Node) bool { return s.members[p.Nodes.ProviderID(n)].Group == read.ID }) {
			continue
		}
		blockers := read.SurgeBlockers
		if p.settings.Strategy == v1.StrategyTerminateFirst {
			blockers = read.ReplaceBlockers
		}
		s.blockers, s.warnings = append(s.blockers, blockers...), append(s.warnings, read.Warnings...)
	}
	return s, nil
}

func selector(spec *v1.CycleNodeRequestSpec) (labels.Selector, error) {
	s, err := metav1.LabelSelectorAsSelector(cmp.Or(spec.Selector, &metav1.LabelSelector{}))
	if err != nil {
		return nil, fmt.Errorf("the selector is malformed: %w", err)
	}
	return s, nil
}

// narrow applies the groups, the selector and the names. Its errors are the user's.
func (p *pass) narrow(all []*corev1.Node, reads []*fact.Read, s *selection) ([]*corev1.Node, error) {
	spec := p.settings.Spec
	matcher, err := selector(spec)
	if err != nil {
		return nil, err
	}
	named, missing, joined := sets.New(spec.NodeNames...), sets.New(spec.NodeNames...), sets.New[string]()
	skipMissing := spec.ValidationOptions.SkipMissingNamedNodes
	var nodes []*corev1.Node
	var anonymous, outside, unmatched []string
	for _, node := range all {
		id := p.Nodes.ProviderID(node)
		member, inGroup := s.members[id]
		joined.Insert(id)
		missing.Delete(node.Name)
		isNamed, matches := named.Has(node.Name), matcher.Matches(labels.Set(node.Labels))
		switch {
		case !isNamed && (len(named) > 0 || !matches || joining(node)):
		case node.Spec.ProviderID == "":
			anonymous = append(anonymous, node.Name)
		case !inGroup:
			// A Node can outlive its machine, and is then as good as missing.
			if isNamed && (!skipMissing || fact.Ready(node)) {
				outside = append(outside, node.Name)
			}
		case !matches:
			unmatched = append(unmatched, node.Name)
		case member.State != providers.Leaving:
			nodes = append(nodes, node)
		}
	}
	var nodeless []string
	for m := range fact.Members(reads) {
		if m.State == providers.InService && m.ProviderID != "" && !joined.Has(m.ProviderID) {
			nodeless = append(nodeless, m.ID)
		}
	}
	slices.Sort(nodeless)

	groups := text.Some(p.status.Groups)
	switch narrowed := !matcher.Empty(); {
	case len(missing) > 0 && !skipMissing:
		return nil, fmt.Errorf("no such node: %s; set validationOptions.skipMissingNamedNodes to go on without", text.Some(sets.List(missing)))
	// Beside nodes that were found, one with no providerID is a virtual or on-premises node.
	case len(anonymous) > 0 && (len(named) > 0 || len(nodes) == 0 && (narrowed || len(nodeless) > 0)):
		return nil, fmt.Errorf("no spec.providerID says which machine is behind node %s", text.Some(anonymous))
	case len(outside) > 0:
		return nil, fmt.Errorf("node %s is not in group %s", text.Some(outside), groups)
	case len(nodes) > 0 || len(named) > 0 && skipMissing || len(s.members) == 0 && spec.OnlyOutdated:
	case narrowed:
		return nil, fmt.Errorf("the selector %s matches no node of group %s", matcher, groups)
	case len(nodeless) > 0:
		return nil, fmt.Errorf("no machine of group %s is a node of this cluster", groups)
	}
	if len(unmatched) > 0 {
		s.warnings = append(s.warnings, fmt.Sprintf("node %s is named, but does not match the selector and is left alone", text.Some(unmatched)))
	}
	if len(nodeless) > 0 && len(named) == 0 {
		s.warnings = append(s.warnings, fmt.Sprintf("machine %s has no Node and is left alone", text.Some(nodeless)))
	}
	return nodes, nil
}

// joining reports whether a cloud controller manager has yet to give node its providerID.
func joining(node *corev1.Node) bool {
	return node.Spec.ProviderID == "" && slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool {
		return t.Key == "node.cloudprovider.kubernetes.io/uninitialized"
	})
}

// order deals the nodes out by zone, the oldest of each first, so that those in flight together
// are in different zones. Ahead of that go the nodes that are down where replacing them costs no
// capacity, and then those that the cloud will stop, earliest first.
func (p *pass) order(nodes []*corev1.Node, members map[string]fact.Member) {
	slices.SortFunc(nodes, func(a, b *corev1.Node) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	dealt, round := map[string]int{}, make(map[*corev1.Node]int, len(nodes))
	for _, node := range nodes {
		round[node] = dealt[fact.Zone(node)]
		dealt[fact.Zone(node)]++
	}
	type rank struct {
		zone       string
		down, rest int
		due        time.Time
	}
	ranks := make(map[*corev1.Node]rank, len(nodes))
	for _, node := range nodes {
		r, notice := rank{down: 1, rest: 1}, members[p.Nodes.ProviderID(node)].Maintenance
		if p.settings.ByZone() {
			r.zone = fact.Zone(node)
		}
		if !fact.Ready(node) && (p.settings.Repair || p.settings.Strategy == v1.StrategyTerminateFirst && !fact.CutOff(node)) {
			r.down = 0
		}
		if notice.Kind != "" {
			r.rest, r.due = 0, notice.Due
		}
		ranks[node] = r
	}
	slices.SortStableFunc(nodes, func(a, b *corev1.Node) int {
		x, y := ranks[a], ranks[b]
		return cmp.Or(cmp.Compare(x.zone, y.zone), x.down-y.down, x.rest-y.rest, x.due.Compare(y.due), round[a]-round[b])
	})
}
