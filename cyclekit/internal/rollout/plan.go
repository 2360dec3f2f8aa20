package rollout

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/drain"
	"github.com/cyclekit/kit/cyclekit/internal/cluster"
	"github.com/cyclekit/kit/cyclekit/internal/replace"
	"github.com/cyclekit/kit/cyclekit/internal/text"
)

const (
	maxPlanned, maxFindings = 50, 40
	maxPlanBytes            = 24 << 10
	// fewNodes is up to how many nodes a list for each is cheaper than one of all pods.
	fewNodes = 20
)

// planner gathers what a request would meet, page by page of pods.
type planner struct {
	*pass
	drainer  *drain.Drainer
	nodes    map[string]*v1.PlannedNode
	findings map[findingKey]*v1.Finding
}

type findingKey struct{ reason, cause string }

// plan ends a dry run. It selects and inspects with the code of a real run.
func (p *pass) plan(ctx context.Context) error {
	p.status.Phase, p.status.Message = v1.PhasePending, "Planning"
	s, err := p.selectNodes(ctx)
	if s == nil {
		return err
	}
	pl := &planner{
		pass: p, drainer: drain.New(cluster.Remembering(p.Cluster.DrainClient()), p.settings.Drain()...),
		nodes: map[string]*v1.PlannedNode{}, findings: map[findingKey]*v1.Finding{},
	}
	for _, message := range s.blockers {
		pl.note(message, v1.Finding{Reason: "CloudSetting", Blocks: true, Message: text.Short(message)})
	}
	for _, message := range s.warnings {
		pl.note(message, v1.Finding{Reason: "CloudWarning", Message: text.Short(message)})
	}
	nodes := make([]v1.PlannedNode, len(s.nodes))
	for i, node := range s.nodes {
		nodes[i] = v1.PlannedNode{Name: node.Name, Zone: cluster.Zone(node), Blocked: len(s.blockers) > 0}
		pl.nodes[node.Name] = &nodes[i]
		if why := notInService(s.members[p.Cluster.ProviderID(node)].Member); why != "" {
			pl.note("", v1.Finding{Reason: "NotInService", Blocks: true, Node: node.Name, Message: text.Short(why), Remedy: "put the machine back in service"})
		}
	}
	if err := pl.inspectPods(ctx); err != nil {
		return err
	}
	p.status.Plan = pl.result(nodes)

	progress := v1.Progress{Total: count(len(nodes))}
	for _, n := range nodes {
		if n.Blocked {
			progress.Blocked++
		}
	}
	p.status.Progress = progress
	return p.end(ctx, v1.PhasePlanned, fmt.Sprintf("Would replace %s and move %s; %d blocked",
		text.Count(progress.Total, "node"), text.Count(p.status.Plan.Pods, "pod"), progress.Blocked))
}

func (pl *planner) inspectPods(ctx context.Context) error {
	if len(pl.nodes) > fewNodes {
		return cluster.Each(ctx, pl.Cluster.Live, func(page *corev1.PodList) error { return pl.inspect(ctx, page.Items) })
	}
	for name := range pl.nodes {
		pods, err := pl.Cluster.LivePods(ctx, name)
		if err == nil {
			err = pl.inspect(ctx, pods)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (pl *planner) inspect(ctx context.Context, pods []corev1.Pod) error {
	moving := pods[:0]
	for i := range pods {
		if node := pl.nodes[pods[i].Spec.NodeName]; node != nil && drain.Movable(&pods[i]) {
			node.Pods++
			moving = append(moving, pods[i])
		}
	}
	blockers, err := pl.drainer.Inspect(ctx, moving)
	if err != nil {
		return err
	}
	risks, err := pl.drainer.Risks(ctx, moving)
	if err != nil {
		return err
	}
	for i, f := range slices.Concat(blockers, risks) {
		name := f.Pod.Spec.NodeName
		found := v1.Finding{Reason: string(f.Reason), Blocks: i < len(blockers), Node: name, Message: text.Short(f.Message), Remedy: text.Short(f.Remedy)}
		if found.Blocks && pl.settings.Spec.CycleSettings.ForceAfterTimeout && f.Reason != drain.Unmanaged && f.Reason != drain.LocalVolume {
			found.Blocks, found.Message = false, text.Short(f.Message+", so forceAfterTimeout will delete it")
		}
		if node := pl.Cluster.Node(name); f.Reason == drain.ZonalVolume && pl.mayStrand(node) {
			found.Blocks, found.Message, f.Cause = true, text.Short(replace.Stranded(node, f.Message)), name
		}
		pl.note(f.Cause, found)
	}
	return nil
}

// note counts a finding with those of its cause. The one on the first node by name
// stands for all, so that a plan does not depend on the order of the pods.
func (pl *planner) note(cause string, f v1.Finding) {
	if node := pl.nodes[f.Node]; node != nil && f.Blocks {
		node.Blocked = true
	}
	key := findingKey{f.Reason, cause}
	known := pl.findings[key]
	if known == nil {
		known = new(f)
		pl.findings[key] = known
	} else if f.Node < known.Node {
		f.Count = known.Count
		*known = f
	}
	known.Count++
}

func (pl *planner) result(nodes []v1.PlannedNode) *v1.Plan {
	plan, rank, canaries := &v1.Plan{}, map[string]int{}, 0
	for _, n := range nodes {
		plan.Pods += n.Pods
		switch {
		case n.Blocked && !pl.settings.Repair: // a repair tries them in their turn
			rank[n.Name] = 2
		case canaries < pl.settings.CanaryNodes && n.Pods == 0:
			rank[n.Name] = 1
		default:
			canaries++
		}
	}
	slices.SortStableFunc(nodes, func(a, b v1.PlannedNode) int { return cmp.Compare(rank[a.Name], rank[b.Name]) })
	plan.Nodes = nodes[:min(len(nodes), maxPlanned)]

	for _, f := range pl.findings {
		plan.Findings = append(plan.Findings, *f)
	}
	slices.SortFunc(plan.Findings, func(a, b v1.Finding) int {
		if a.Blocks != b.Blocks {
			return map[bool]int{true: -1, false: 1}[a.Blocks]
		}
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Message, b.Message))
	})
	plan.Findings = plan.Findings[:min(len(plan.Findings), maxFindings)]
	for len(plan.Findings) > 1 && size(plan) > maxPlanBytes {
		plan.Findings = plan.Findings[:len(plan.Findings)-1]
	}
	plan.OmittedFindings = count(len(pl.findings) - len(plan.Findings))
	return plan
}

func size(plan *v1.Plan) int {
	encoded, _ := json.Marshal(plan) //nolint:errchkjson // It holds only strings and numbers.
	return len(encoded)
}
