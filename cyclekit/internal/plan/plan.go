// Package plan inspects the pods of a dry run's nodes, page by page.
package plan

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/drain"
	"github.com/cyclekit/kit/cyclekit/internal/cluster"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
	"github.com/cyclekit/kit/cyclekit/internal/core/node"
	"github.com/cyclekit/kit/cyclekit/internal/text"
)

const (
	maxPlanned, maxFindings = 50, 40
	maxPlanBytes            = 24 << 10
	// fewNodes is up to how many nodes a list for each is cheaper than one of all pods.
	fewNodes = 20
)

type planner struct {
	*fact.Plan
	cluster  *cluster.Cluster
	drainer  *drain.Drainer
	nodes    map[string]*v1.PlannedNode
	findings map[findingKey]*v1.Finding
}

type findingKey struct{ reason, cause string }

// Make answers e.
func Make(ctx context.Context, c *cluster.Cluster, e *fact.Plan) error {
	pl := &planner{
		Plan: e, cluster: c, drainer: drain.New(cluster.Remembering(c.DrainClient()), e.Settings.Drain()...),
		nodes: map[string]*v1.PlannedNode{}, findings: map[findingKey]*v1.Finding{},
	}
	nodes := slices.Clone(e.Nodes)
	for i := range nodes {
		pl.nodes[nodes[i].Name] = &nodes[i]
	}
	for _, f := range e.Findings {
		if f.Node == "" {
			pl.note(string(f.Message), f)
		} else {
			pl.note("", f)
		}
	}
	if err := pl.inspectPods(ctx); err != nil {
		return err
	}
	if err := pl.inspectVolumes(ctx); err != nil {
		return err
	}
	for _, n := range nodes {
		if n.Blocked {
			e.Blocked++
		}
	}
	e.Plan = pl.result(nodes)
	return nil
}

func (pl *planner) inspectPods(ctx context.Context) error {
	if len(pl.nodes) > fewNodes {
		return cluster.Each(ctx, pl.cluster.Live, func(page *corev1.PodList) error { return pl.inspect(ctx, page.Items) })
	}
	for name := range pl.nodes {
		pods, err := pl.cluster.LivePods(ctx, name)
		if err == nil {
			err = pl.inspect(ctx, pods)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// inspectVolumes finds the local volumes that no running pod has led to.
func (pl *planner) inspectVolumes(ctx context.Context) error {
	if !pl.Settings.KeepLocalVolumes {
		return nil
	}
	began := time.Now().Add(-time.Nanosecond)
	for _, n := range pl.Objects {
		findings, err := pl.cluster.InspectNode(ctx, n, began)
		if err != nil {
			return err
		}
		for _, f := range findings {
			if pl.findings[findingKey{string(f.Reason), f.Cause}] == nil {
				pl.note(f.Cause, v1.Finding{Reason: string(f.Reason), Blocks: true, Node: n.Name, Message: text.Short(f.Message), Remedy: text.Short(f.Remedy)})
			}
		}
	}
	return nil
}

func (pl *planner) inspect(ctx context.Context, pods []corev1.Pod) error {
	moving := pods[:0]
	for i := range pods {
		if n := pl.nodes[pods[i].Spec.NodeName]; n != nil {
			if moving = append(moving, pods[i]); drain.Movable(&moving[len(moving)-1]) {
				n.Pods++
			}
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
		if found.Blocks && pl.Settings.Spec.CycleSettings.ForceAfterTimeout && f.Reason != drain.Unmanaged && f.Reason != drain.LocalVolume {
			found.Blocks, found.Message = false, text.Short(f.Message+", so forceAfterTimeout will delete it")
		}
		found.Blocks = found.Blocks || f.Reason == drain.Pinned && node.Pinned(f.Pod, pl.Settings, pl.KeepsNames)
		found.Forecast = found.Blocks && f.Reason.Forecast()
		if f.Reason == drain.ZonalVolume && slices.Contains(pl.LastInZone, name) {
			found.Blocks, found.Message, f.Cause = true, text.Short(node.Stranded(pl.nodes[name].Zone, f.Message)), name
		}
		pl.note(f.Cause, found)
	}
	return nil
}

// note counts a finding with those of its cause. The one on the first node by name
// stands for all, so that a plan does not depend on the order of the pods.
func (pl *planner) note(cause string, f v1.Finding) {
	if n := pl.nodes[f.Node]; n != nil && f.Blocks {
		n.Blocked = true
	}
	key := findingKey{f.Reason, cause}
	known := pl.findings[key]
	if known == nil {
		known = ptr.To(f)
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
		case n.Blocked && !pl.Settings.Repair: // a repair tries them in their turn
			rank[n.Name] = 2
		case canaries < pl.Settings.CanaryNodes && n.Pods == 0:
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
	plan.OmittedFindings = int32(len(pl.findings) - len(plan.Findings)) //nolint:gosec // It is at most a count of pods.
	return plan
}

func size(plan *v1.Plan) int {
	encoded, _ := json.Marshal(plan) //nolint:errchkjson // It holds only strings and numbers.
	return len(encoded)
}
