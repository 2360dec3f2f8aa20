package faults

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/internal/rig"
	"github.com/cyclekit/kit/providers/cloudsim"
)

// course is a request for one node, and what it comes to whether or not the controller crashes.
type course struct {
	name string
	// begin applies the request, with the controller running.
	begin func(*stage, mechanism)
	want  ending
}

func courses(m mechanism) []course {
	forward := course{"forward", func(s *stage, m mechanism) { s.Apply(subject, m.spec) }, ending{Phase: v1.PhaseSuccessful}}
	if !m.surges() {
		return []course{forward, {"back", func(s *stage, m mechanism) {
			s.Apply(subject, m.spec, settings(func(c *v1.CycleSettings) { c.LoadBalancerGrace = "10m" }))
			s.pass(20 * time.Second)
			s.Edit(subject, rig.Cancel)
		}, ending{v1.PhaseCancelled, v1.ReasonCancelled, 1}}}
	}
	// This is the longest way back: the pod has moved, and has to move again.
	all := []course{forward, {"back", func(s *stage, m mechanism) {
		s.Box.SetImage("v2", sandbox.ImageBehavior{PodsCrash: true})
		s.Cloud.Publish(s.Group, "v2")
		s.Apply(subject, m.spec, settings(func(c *v1.CycleSettings) { c.RecoveryTimeout = "10s" }))
	}, ending{v1.PhaseFailed, v1.ReasonWorkloadsNotRecovered, 1}}}
	if m.On != rig.GCPZonal {
		return all // a canary's steps are the same on every cloud
	}
	return append(all, course{"canary", func(s *stage, m mechanism) {
		s.Apply(subject, m.spec, settings(func(c *v1.CycleSettings) {
			c.Canary, c.SingleReplica = &v1.Canary{Nodes: 1, Soak: "20s"}, v1.SingleReplicaRestart
		}))
	}, ending{Phase: v1.PhaseSuccessful}})
}

// point is the nth call of a name. Counting by name keeps a point in its place when
// unrelated calls swap theirs.
type point struct {
	name string
	nth  int
	// mutation says that the call changes the cloud.
	mutation bool
}

// follow runs a course, and gives each cloud call and Kubernetes write to decide.
func follow(t *testing.T, m mechanism, c course, decide func(point) fate) {
	t.Helper()
	perform(t, rig.Config{Cloud: m.On, Nodes: 1}, func(s *stage) {
		s.Deploy(sandbox.Workload{Name: "web"})
		seen := map[string]int{}
		s.intercept(func(c call) fate {
			if !c.cloud && !c.writes {
				return fate{}
			}
			seen[c.name]++
			return decide(point{c.name, seen[c.name], cloudWrite(c)})
		})
		s.start()
		c.begin(s, m)
		s.ends(c.want)
	})
}

func TestACrashAtEveryCall(t *testing.T) {
	for _, m := range mechanisms() {
		for _, c := range courses(m) {
			t.Run(m.String()+"/"+c.name, func(t *testing.T) {
				t.Parallel()
				crashEverywhere(t, m, c)
			})
		}
	}
}

func crashEverywhere(t *testing.T, m mechanism, c course) {
	var points []point
	follow(t, m, c, func(p point) fate { points = append(points, p); return fate{} })
	if len(points) < 15 {
		t.Fatalf("the recorded run has only the calls %v", points)
	}
	sides := []struct {
		name  string
		fault cloudsim.Fault
	}{{"before", cloudsim.LoseRequest}, {"after", cloudsim.LoseReply}}
	var missed []string
	for _, at := range points {
		for _, side := range sides {
			name := strings.ReplaceAll(fmt.Sprintf("%s %s %d", side.name, at.name, at.nth), "/", ".")
			t.Run(name, func(t *testing.T) {
				var crashed atomic.Bool
				follow(t, m, c, func(p point) fate {
					if p != at {
						return fate{}
					}
					crashed.Store(true)
					return fate{fault: side.fault, crash: true}
				})
				if crashed.Load() {
					return
				}
				missed = append(missed, name)
				if at.mutation {
					t.Error("the run did not make this change to the cloud, so no crash was tried at it")
				}
			})
		}
	}
	// How many polls and progress reports a run needs depends on the scheduler.
	t.Logf("crashed at %d points; these did not come again: %q", 2*len(points)-len(missed), missed)
	if len(missed) > len(points)/2 {
		t.Error("the runs are too unlike the recorded one")
	}
}
