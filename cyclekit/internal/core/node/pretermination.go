package node

import (
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
	"github.com/cyclekit/kit/cyclekit/internal/settings"
)

func preTerminationClock(check int) string { return fmt.Sprint("PreTermination", check+1) }

// preTermination triggers each check once, and holds the drain until all have passed. It
// fails the node if one runs out of time.
func (p *pass) preTermination(node *corev1.Node) (waiting error) {
	all, status := p.orders.PreTermination(), &p.Status
	for len(status.PreTermination) < len(all) {
		status.PreTermination = append(status.PreTermination, v1.CheckProgress{})
	}
	for i := range all {
		check, progress, clock := &all[i], &status.PreTermination[i], preTerminationClock(i)
		if progress.Passed {
			continue
		}
		name, try := "trigger", &fact.Probe{Nodes: []*corev1.Node{node}, Trigger: check}
		if progress.TriggeredAt != nil {
			name, try.Trigger, try.Health = "await", nil, []v1.HealthCheck{check.HealthCheck}
		}
		err := p.check(name+clock, false, try)
		if err == nil {
			// What answered may be evicted next, so a restart must not ask again.
			if progress.Passed = progress.TriggeredAt != nil; !progress.Passed {
				progress.TriggeredAt = ptr.To(metav1.NewMicroTime(p.Now.Time))
			}
			p.Clocks.Reset(clock)
			return p.save()
		}
		if period := settings.WaitPeriod(&check.HealthCheck); p.Clocks.Run(clock, period) && !errors.Is(err, fact.ErrNoAnswer) {
			return p.fail(v1.ReasonPreTerminationCheckFailed, "pre-termination check %d did not pass in %s: %v", i+1, period, err)
		}
		waiting = holdFor("pre-termination check %d: %v", i+1, err)
	}
	return waiting
}

// awaitsPreTermination reports whether a check that applies has yet to pass.
func (p *pass) awaitsPreTermination() bool {
	passed := 0
	for _, progress := range p.Status.PreTermination {
		if progress.Passed {
			passed++
		}
	}
	return passed < len(p.orders.PreTermination()) && !p.startedUnready && !p.halted()
}
