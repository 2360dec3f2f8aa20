package rollout

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/cyclekit/kit/cyclekit/drain"
	"github.com/cyclekit/kit/cyclekit/internal/replace"
	"github.com/cyclekit/kit/cyclekit/internal/text"
)

// canaryTurn reports whether the next node is a canary, and whether it may start.
func (p *pass) canaryTurn() (canary, may bool) {
	wanted := p.settings.CanaryNodes - len(p.status.PassedCanaries)
	return wanted > 0, wanted <= 0 || len(p.flights) < wanted
}

func hasWorkloads(pods []corev1.Pod) bool {
	return slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return drain.Movable(&pod) })
}

// warnIfIdle says so if a canary has passed without having been put to the test. Where
// pods go is up to the scheduler.
func (p *pass) warnIfIdle(ctx context.Context, v replace.View) error {
	r := v.Status.Replacement
	if !v.PassedCanary() || r == nil || r.Name == "" {
		return nil
	}
	pods, err := p.Cluster.LivePods(ctx, r.Name)
	warning := text.Short(fmt.Sprintf("canary %s passed with no workload on it, so only its agents and checks were tested", r.Name))
	if err == nil && !hasWorkloads(pods) && len(p.status.Warnings) < maxWarnings && !slices.Contains(p.status.Warnings, warning) {
		p.status.Warnings = append(p.status.Warnings, warning)
	}
	return err
}
