package rollout

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/cluster"
	"github.com/cyclekit/kit/cyclekit/internal/replace"
	"github.com/cyclekit/kit/providers"
)

// blocker says why a node foreseeably cannot be replaced now, or returns "".
func (p *pass) blocker(ctx context.Context, c *choice, node *corev1.Node, member providers.Member, pods []corev1.Pod) (string, error) {
	if why := notInService(member); why != "" {
		return why, nil
	}
	if c.starts >= maxStarts {
		return fmt.Sprintf("it was started %d times and came back each time", c.starts), nil
	}
	if p.settings.Repair {
		return "", nil
	}
	findings, err := p.Cluster.Drainer(p.settings.Look()...).Inspect(ctx, pods)
	if len(findings) > 0 {
		return findings[0].Message + "; " + findings[0].Remedy, nil
	}
	if err != nil || !p.mayStrand(node) {
		return "", err
	}
	pinned, err := replace.ZonalPod(ctx, p.Cluster.Drainer(), pods)
	if pinned == "" {
		return "", err
	}
	return replace.Stranded(node, pinned), nil
}

func notInService(m providers.Member) string {
	if m.State == providers.InService {
		return ""
	}
	return fmt.Sprintf("machine %s is not in service, but %s", m.ID, m.CloudState)
}

// mayStrand reports whether draining node would leave its zone with nowhere for
// pods to go. Under Surge that is known only once the replacement is there.
func (p *pass) mayStrand(node *corev1.Node) bool {
	return p.settings.Strategy == v1.StrategyTerminateFirst && cluster.Ready(node) && p.LastInZone(node)
}
