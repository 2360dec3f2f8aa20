package faults

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/internal/rig"
	"github.com/cyclekit/kit/providers/cloudsim"
)

// However slow the API server or the cloud is, every machine stays accounted for.

// With client-go's default limit, machines boot faster than their claims can be saved.
func TestARateLimitedClientLeaksNoMachine(t *testing.T) {
	const nodes = 12
	for _, transition := range []time.Duration{0, 200 * time.Millisecond, time.Second} {
		t.Run(transition.String(), func(t *testing.T) {
			timing := cloudsim.Timing{Boot: 2 * time.Second, Transition: transition}
			rig.Virtual(t, rig.Config{Cloud: rig.AWSStandby, Nodes: nodes, Timing: timing, Stopped: true}, func(r *rig.Rig) {
				r.Start(func(cfg *rest.Config) { cfg.QPS, cfg.Burst, cfg.RateLimiter = rest.DefaultQPS, rest.DefaultBurst, nil })
				r.Deploy(sandbox.Workload{Name: "web", Replicas: 2 * nodes})
				r.Apply(subject, rig.Concurrency(nodes))
				r.Succeeds(subject)
				time.Sleep(time.Minute)
				r.Expect(len(r.Cloud.Machines()) == nodes, "there are %d machines, want %d", len(r.Cloud.Machines()), nodes)
			})
		})
	}
}

func TestCleanUpOutlastsAnOutageOfTheCloud(t *testing.T) {
	const nodes = 3
	performOnEachCloud(t, rig.Config{Nodes: nodes}, func(s *stage) {
		s.start()
		s.Apply(subject, rig.Concurrency(2))
		s.Until("a launch", func() bool { return len(s.Cloud.Machines()) > nodes })
		s.loseCalls(true, 2*time.Hour)
		s.Expect(len(s.Journals()) > 0, "the journals were deleted while there were %d machines", len(s.Cloud.Machines()))

		s.finish()
		status := s.Request(subject).Status
		s.Expect(status.Reason != v1.ReasonCleanupIncomplete, "the request gave up: %s", status.Message)
		s.Expect(len(s.Cloud.Machines()) == nodes, "there are %d machines, want %d", len(s.Cloud.Machines()), nodes)
		s.checkNodes(s.Nodes())
		s.Check()
	})
}

// A lifecycle hook can hold a termination for hours. A pod that came meanwhile would
// end with the machine.
func TestANodeStaysCordonedUntilItsMachineIsGone(t *testing.T) {
	for name, meanwhile := range map[string]func(*stage){
		"Undisturbed": func(*stage) {},
		"Restarted":   func(s *stage) { s.downtime(time.Minute) },
	} {
		t.Run(name, func(t *testing.T) {
			perform(t, rig.Config{Nodes: 1, Timing: cloudsim.Timing{Boot: 10 * time.Second, Transition: 3 * time.Hour}}, func(s *stage) {
				s.start()
				s.Apply(subject)
				old := s.AwaitStep(subject, v1.StepTerminating).Name
				s.pass(time.Minute)
				meanwhile(s)
				for began := time.Now(); len(s.Originals()) > 0; s.pass(time.Minute) {
					var node corev1.Node
					err := s.Client.Get(s.Ctx, client.ObjectKey{Name: old}, &node)
					s.Must(client.IgnoreNotFound(err))
					if err == nil && !node.Spec.Unschedulable {
						s.Fatalf("the node was uncordoned %s into its machine's termination", time.Since(began))
					}
				}
				s.ends(succeeded)
			})
		})
	}
}
