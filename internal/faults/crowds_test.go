package faults

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/internal/rig"
	"github.com/cyclekit/kit/providers"
)

// One request's work is no burden on another's.

func TestALineOfRequestsCostsInProportion(t *testing.T) {
	cost := func(requests int) int64 {
		var calls atomic.Int64
		perform(t, rig.Config{}, func(s *stage) {
			s.intercept(func(c call) fate {
				if !c.cloud {
					calls.Add(1)
				}
				return fate{}
			})
			s.Cloud.Publish(s.Group, "v2")
			s.start()
			for i := range requests {
				s.Apply(fmt.Sprintf("queued-%03d", i), func(spec *v1.CycleNodeRequestSpec) { spec.OnlyOutdated = true })
			}
			for _, request := range s.finish() {
				s.Expect(request.Status.Phase == v1.PhaseSuccessful, "request %s ended %s: %s", request.Name, request.Status.Phase, request.Status.Message)
			}
		})
		return calls.Load()
	}
	if short, long := cost(20), cost(200); long > 15*short {
		t.Errorf("a line of 20 costs %d calls to Kubernetes, and one of 200 costs %d", short, long)
	}
}

// sluggish is a provider whose changes to one group take long.
type sluggish struct {
	providers.CloudProvider
	group string
	delay atomic.Int64
}

func (p *sluggish) Step(ctx context.Context, step providers.Step) (providers.Result, error) {
	if step.Group.ID == p.group && step.Intent != "" {
		select {
		case <-time.After(time.Duration(p.delay.Load())):
		case <-ctx.Done():
		}
	}
	return p.CloudProvider.Step(ctx, step)
}

func TestASlowGroupHoldsUpNoOther(t *testing.T) {
	// That is more nodes in flight than the controller has workers.
	const wide = 48
	perform(t, rig.Config{Nodes: wide}, func(s *stage) {
		provider := &sluggish{CloudProvider: s.Provider, group: s.Group}
		s.Provider = provider
		quick := s.AddGroup("quick", 2)
		cycleQuick := func(name string) time.Duration {
			began := time.Now()
			s.Apply(name, func(spec *v1.CycleNodeRequestSpec) { spec.NodeGroupName = quick })
			s.Succeeds(name)
			return time.Since(began)
		}
		s.start()
		alone := cycleQuick("alone")

		// All of the wide group's nodes come to their termination together.
		s.Apply(subject, rig.Concurrency(wide), lingering)
		s.until("every node to be drained", func() bool {
			return len(slices.DeleteFunc(s.Nodes(), func(n corev1.Node) bool { return !n.Spec.Unschedulable })) == wide
		})
		provider.delay.Store(int64(10 * time.Second))
		s.pass(70 * time.Second)
		beside := cycleQuick("beside")
		s.Expect(beside <= 2*alone, "the quick group took %s alone, and %s beside the slow one", alone, beside)
		provider.delay.Store(0)
		s.ends(succeeded)
	})
}
