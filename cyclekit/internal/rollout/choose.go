package rollout

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/checks"
	"github.com/cyclekit/kit/cyclekit/internal/cluster"
	"github.com/cyclekit/kit/cyclekit/internal/marks"
	"github.com/cyclekit/kit/cyclekit/internal/settings"
	"github.com/cyclekit/kit/cyclekit/internal/text"
)

// parallel bounds the calls that are made for many nodes at once.
const parallel = 16

// choose labels the nodes, and records that this is complete before any starts.
func (p *pass) choose(ctx context.Context) (err error) {
	if p.selected == nil {
		if contested, err := p.contested(ctx); contested || err != nil {
			return err
		}
		if p.selected, err = p.selectNodes(ctx); p.selected == nil {
			return err
		}
	}
	s := p.selected
	if len(s.blockers) > 0 {
		p.halt(v1.ReasonCloudRefused, "%s", strings.Join(s.blockers, "; "))
		return nil
	}
	if name := p.inherited(s.nodes); name != "" {
		p.selected = nil
		p.waitFor("node %s, which a new machine has taken over, to lose the old one's marks", name)
		p.runAgain(5 * time.Second)
		return nil
	}
	if !p.initialChecksPass(s.nodes) {
		return nil
	}
	if err := p.editNodes(ctx, s.nodes, func(n *corev1.Node) { marks.Choose(n, p.label, p.uid) }); err != nil {
		return err
	}
	// An earlier process may have labelled others before it stopped.
	chosen, err := p.labelled(ctx)
	if err != nil {
		return err
	}
	p.status.Warnings = nil
	for _, warning := range s.warnings[:min(len(s.warnings), maxWarnings)] {
		p.status.Warnings = append(p.status.Warnings, text.Short(warning))
	}
	p.status.Phase, p.status.ChosenAt, p.status.Progress.Total = v1.PhaseCycling, new(metav1.Now()), count(len(chosen))
	p.status.Message = v1.Message("Chose " + text.Count(len(chosen), "node"))
	if err := p.save(ctx); err != nil {
		return err
	}
	p.selected = nil
	p.queue = p.newQueue(chosen, s.members)
	return nil
}

// inherited names a node from which a flight is about to lift every label, as chosen for
// the machine before. Losing ours with them would pass for the node's replacement.
func (p *pass) inherited(nodes []*corev1.Node) string {
	for _, v := range p.Views() {
		old := &v.Spec.Node
		lifted := v.Status.Retired && v.Status.Step != v1.StepJoining
		if !lifted && slices.ContainsFunc(nodes, func(n *corev1.Node) bool { return n.Name == old.Name && n.Status.NodeInfo.BootID != old.BootID }) {
			return old.Name
		}
	}
	return ""
}

// failedCheck is a health check that an old node does not pass.
type failedCheck struct {
	error
	period time.Duration
}

// initialChecksPass runs the health checks on the old nodes, since a check that
// fails there would fail every replacement too.
func (p *pass) initialChecksPass(nodes []*corev1.Node) bool {
	all := p.settings.Spec.HealthChecks
	if len(all) == 0 || p.settings.Repair || p.settings.Spec.SkipInitialHealthChecks {
		return true
	}
	name := p.request.Name
	err := p.initial.Result(checks.Runner{Go: p.Cluster.Go, Done: func() { p.Requests.Wake(name) }}, false, func(ctx context.Context) error {
		calls, ctx := errgroup.WithContext(ctx)
		calls.SetLimit(parallel)
		for _, chosen := range nodes {
			node := p.Cluster.Node(chosen.Name)
			for i := 0; i < len(all) && cluster.Ready(node); i++ {
				calls.Go(func() error {
					if err := p.Prober.Health(ctx, &all[i], node); err != nil {
						return failedCheck{fmt.Errorf("health check %d on old node %s: %w", i+1, node.Name, err), settings.WaitPeriod(&all[i])}
					}
					return nil
				})
			}
		}
		return calls.Wait()
	})
	var failed failedCheck
	switch {
	case err == nil:
		return true
	case errors.As(err, &failed) && time.Since(p.status.StartedAt.Time) >= failed.period:
		p.halt(v1.ReasonInitialChecksFailed, "%v", err)
	default:
		p.waitFor("the initial health checks: %v", err)
		p.runAgain(checks.Interval)
	}
	return false
}

// labelled lists the request's nodes, live.
func (p *pass) labelled(ctx context.Context) ([]*corev1.Node, error) {
	return p.Cluster.LiveNodes(ctx, client.MatchingLabels{p.label: string(p.uid)})
}

// editNodes goes on past a node that fails.
func (r *Reconciler) editNodes(ctx context.Context, nodes []*corev1.Node, edit func(*corev1.Node)) error {
	var edits errgroup.Group
	edits.SetLimit(parallel)
	for _, node := range nodes {
		edits.Go(func() error { return r.Cluster.EditNode(ctx, node, edit) })
	}
	return edits.Wait()
}
