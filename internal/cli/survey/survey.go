// Package survey finds what would block the draining of nodes, by reading alone.
package survey

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/drain"
)

// batch is how many pods are inspected together. Each batch reads the budgets anew.
const batch = 10_000

// Survey has the fields of a request's status.plan, and leaves nothing out.
type Survey struct {
	// Nodes are by name.
	Nodes []Node `json:"nodes"`
	// Pods is how many would move.
	Pods int32 `json:"pods"`
	// Findings have the blockers first.
	Findings []Finding `json:"findings"`
}

// Node is one of those chosen.
type Node struct {
	v1.PlannedNode `json:",inline"`
	// BlockedBy are the reasons of its blockers.
	BlockedBy []string `json:"blockedBy,omitempty"`
}

// Finding stands for all pods with one cause.
type Finding struct {
	v1.Finding `json:",inline"`
	// Nodes are all that those pods are on.
	Nodes []string `json:"nodes"`
}

type cause struct {
	reason drain.Reason
	name   string
}

type surveyor struct {
	drainer  *drain.Drainer
	nodes    map[string]*Node
	findings map[cause]*Finding
}

// Take surveys the nodes that match selector, or only the named ones among them, as a
// request with default settings would find them.
func Take(ctx context.Context, c client.Client, selector labels.Selector, names []string) (*Survey, error) {
	nodes, objects, err := choose(ctx, c, selector, names)
	if err != nil {
		return nil, err
	}
	s := &surveyor{
		drainer: drain.New(newSnapshot(c), drain.WithLocalVolumesKept()),
		nodes:   map[string]*Node{}, findings: map[cause]*Finding{},
	}
	for i := range nodes {
		s.nodes[nodes[i].Name] = &nodes[i]
	}
	var moving []corev1.Pod
	err = each(ctx, c, &corev1.PodList{}, func(obj client.Object) error {
		pod := obj.(*corev1.Pod)
		if n := s.nodes[pod.Spec.NodeName]; n != nil {
			// One that has finished may still lead to a local volume.
			if moving = append(moving, *pod); drain.Movable(pod) {
				n.Pods++
			}
		}
		if len(moving) < batch {
			return nil
		}
		full := moving
		moving = nil
		return s.inspect(ctx, full)
	})
	if err == nil {
		err = s.inspect(ctx, moving)
	}
	if err == nil {
		err = s.inspectNodes(ctx, objects)
	}
	if err != nil {
		return nil, err
	}
	return s.result(nodes), nil
}

func choose(ctx context.Context, c client.Client, selector labels.Selector, names []string) (nodes []Node, objects []*corev1.Node, err error) {
	named, missing := sets.New(names...), sets.New(names...)
	err = each(ctx, c, &corev1.NodeList{}, func(n client.Object) error {
		if missing.Delete(n.GetName()); len(named) == 0 || named.Has(n.GetName()) {
			zone := cmp.Or(n.GetLabels()[corev1.LabelTopologyZone], n.GetLabels()[corev1.LabelFailureDomainBetaZone])
			nodes = append(nodes, Node{PlannedNode: v1.PlannedNode{Name: n.GetName(), Zone: zone}})
			node := n.(*corev1.Node)
			objects = append(objects, &corev1.Node{ObjectMeta: node.ObjectMeta, Status: corev1.NodeStatus{Conditions: node.Status.Conditions}})
		}
		return nil
	}, client.MatchingLabelsSelector{Selector: selector})
	switch {
	case err != nil:
		return nil, nil, err
	case len(missing) > 0:
		return nil, nil, fmt.Errorf("no such node among those selected: %s", strings.Join(sets.List(missing), ", "))
	case len(nodes) == 0:
		// A typo in a selector must not pass for a clean bill of health.
		return nil, nil, errors.New("no node matches")
	}
	slices.SortFunc(nodes, func(a, b Node) int { return cmp.Compare(a.Name, b.Name) })
	return nodes, objects, nil
}

func (s *surveyor) inspect(ctx context.Context, pods []corev1.Pod) error {
	blockers, err := s.drainer.Inspect(ctx, pods)
	if err != nil {
		return err
	}
	risks, err := s.drainer.Risks(ctx, pods)
	if err != nil {
		return err
	}
	for i, f := range slices.Concat(blockers, risks) {
		s.note(f.Pod.Spec.NodeName, f, i < len(blockers) || f.Reason == drain.Pinned)
	}
	return nil
}

// inspectNodes finds those that are cut off, and the local volumes that no pod has led to.
func (s *surveyor) inspectNodes(ctx context.Context, nodes []*corev1.Node) error {
	for _, n := range nodes {
		if slices.ContainsFunc(n.Status.Conditions, func(c corev1.NodeCondition) bool {
			return c.Type == corev1.NodeReady && c.Status == corev1.ConditionUnknown
		}) {
			s.note(n.Name, drain.Finding{
				Reason: "CutOff", Message: "it is cut off (Ready is Unknown), so its pods may still be running", Remedy: "restore it, repair it, or set forceAfterTimeout",
			}, true)
		}
		findings, err := s.drainer.InspectNode(ctx, n)
		if err != nil {
			return err
		}
		for _, f := range findings {
			if s.findings[cause{f.Reason, f.Cause}] == nil {
				s.note(n.Name, f, true)
			}
		}
	}
	return nil
}

// note counts a finding with those of its cause. The one on the first node by name stands for all.
func (s *surveyor) note(on string, f drain.Finding, blocks bool) {
	node, key := s.nodes[on], cause{f.Reason, f.Cause}
	if blocks {
		node.Blocked, node.BlockedBy = true, insert(node.BlockedBy, string(f.Reason))
	}
	known := s.findings[key]
	if known == nil {
		known = &Finding{}
		s.findings[key] = known
	}
	if known.Count == 0 || node.Name < known.Node {
		known.Finding = v1.Finding{
			Reason: string(f.Reason), Blocks: blocks, Forecast: blocks && f.Reason.Forecast(), Node: node.Name, Count: known.Count,
			Message: v1.Message(f.Message), Remedy: v1.Message(f.Remedy),
		}
	}
	known.Count++
	known.Nodes = insert(known.Nodes, node.Name)
}

func insert(sorted []string, s string) []string {
	if i, found := slices.BinarySearch(sorted, s); !found {
		return slices.Insert(sorted, i, s)
	}
	return sorted
}

func (s *surveyor) result(nodes []Node) *Survey {
	result := &Survey{Nodes: nodes, Findings: []Finding{}}
	for _, n := range nodes {
		result.Pods += n.Pods
	}
	for _, f := range s.findings {
		result.Findings = append(result.Findings, *f)
	}
	slices.SortFunc(result.Findings, func(a, b Finding) int {
		switch {
		case a.Blocks == b.Blocks:
			return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Message, b.Message))
		case a.Blocks:
			return -1
		}
		return 1
	})
	return result
}
