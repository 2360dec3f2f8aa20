package faults

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/internal/rig"
	"github.com/cyclekit/kit/providers/aws/awssim"
	"github.com/cyclekit/kit/providers/cloudsim"
)

// A deadline counts only the time in which the controller could see and act.

// absences are the ways for time to pass unseen.
func absences() map[string]func(*stage, time.Duration) {
	return map[string]func(*stage, time.Duration){
		"Downtime":  (*stage).downtime,
		"APIOutage": func(s *stage, d time.Duration) { s.loseCalls(false, d) },
	}
}

func TestUnseenTimeForcesNoPod(t *testing.T) {
	for name, absent := range absences() {
		t.Run(name, func(t *testing.T) {
			perform(t, rig.Config{Nodes: 2}, func(s *stage) {
				h := s.holdDrain(forceAfter("20m"))
				absent(s, 25*time.Minute)
				s.pass(8 * time.Minute)
				h.stillHeld("after 8 minutes of trying, out of 20")
				h.release()
				s.ends(oneOfTwo)
			})
		})
	}
}

func TestForceStillComesAfterRestarts(t *testing.T) {
	perform(t, rig.Config{Nodes: 2}, func(s *stage) {
		h := s.holdDrain(forceAfter("20m"))
		// No one controller lives for as long as the timeout.
		for range 10 {
			s.pass(6 * time.Minute)
			s.downtime(time.Second)
		}
		s.Expect(!s.runs(h.node), "the pod was not forced in an hour of trying")
		h.release()
		s.ends(oneOfTwo)
	})
}

func TestASlowPreTerminationCheckForcesNoPod(t *testing.T) {
	var ready atomic.Bool
	// The server is outside the bubble, whose clock would otherwise wait for its listener.
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if req.URL.Path == "/ready" && !ready.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	t.Cleanup(server.Close)
	url := strings.Replace(server.URL, "127.0.0.1", "{{ .NodeIP }}", 1)

	perform(t, rig.Config{Nodes: 2}, func(s *stage) {
		h := s.holdDrain(forceAfter("5m"), func(spec *v1.CycleNodeRequestSpec) {
			spec.PreTerminationChecks = []v1.PreTerminationCheck{{
				TriggerEndpoint: url + "/prepare", HealthCheck: v1.HealthCheck{Endpoint: url + "/ready", WaitPeriod: "30m"},
			}}
		})
		s.pass(6 * time.Minute)
		h.stillHeld("before the check had passed")
		ready.Store(true)
		s.pass(3 * time.Minute)
		h.stillHeld("after 3 minutes of trying, out of 5")
		h.release()
		s.ends(oneOfTwo)
	})
}

func TestUnseenTimeIsNoSoak(t *testing.T) {
	for name, absent := range absences() {
		t.Run(name, func(t *testing.T) {
			perform(t, rig.Config{Nodes: 2}, func(s *stage) {
				s.Deploy(web(2))
				s.start()
				s.Apply(subject, settings(func(c *v1.CycleSettings) { c.Canary = &v1.Canary{Nodes: 1, Soak: "15m"} }))
				canary := s.AwaitStep(subject, v1.StepSoaking).Name
				s.pass(time.Minute)
				absent(s, 20*time.Minute)
				s.pass(10 * time.Minute)
				s.Expect(s.runs(canary), "the canary passed after 11 minutes of soak, out of 15")
				s.ends(succeeded)
			})
		})
	}
}

func TestDowntimeFailsNoReplacement(t *testing.T) {
	performOnEachCloud(t, rig.Config{Nodes: 1}, func(s *stage) {
		// The controller dies as it asks for the replacement, and the call dies with it.
		asked := false
		s.intercept(func(c call) fate {
			if asked || !c.cloud || !c.writes {
				return fate{}
			}
			asked = true
			return fate{fault: cloudsim.LoseRequest, crash: true}
		})
		s.start()
		s.Apply(subject, settings(func(c *v1.CycleSettings) { c.ScaleUpTimeout = "10m" }))
		s.Until("the crash", s.down)
		s.downtime(time.Hour)
		s.ends(succeeded)
	})
}

// In an autoscaled group, launches are paced so as not to be taken for the autoscaler's.
func TestOurOwnPacingFailsNoReplacement(t *testing.T) {
	const nodes = 24
	timing := cloudsim.Timing{Boot: 30 * time.Second, Transition: 2 * time.Second, ReadLag: time.Second}
	perform(t, rig.Config{Cloud: rig.AWSLaunch, Nodes: nodes, Zones: 3, Timing: timing}, func(s *stage) {
		s.Cloud.(*awssim.Cloud).Configure(s.Group, func(g *awssim.Settings) { g.Autoscaled = true })
		s.start()
		s.Apply(subject, rig.Concurrency(nodes))
		s.ends(succeeded)
	})
}

func TestARepairThatTakesANodeOverGetsItsOwnTime(t *testing.T) {
	perform(t, rig.Config{Nodes: 2}, func(s *stage) {
		quarter := settings(func(c *v1.CycleSettings) { c.CyclingTimeout = "15m" })
		h := s.holdDrain(quarter)
		s.Must(s.Box.StopKubelet(s.Ctx, h.node))
		s.pass(12 * time.Minute)
		s.Apply("repair", asRepair, rig.Named(h.node), quarter)
		s.pass(7 * time.Minute)
		s.Expect(!s.runs(h.node), "the repair is %s", s.Request("repair").Status.Message)
		h.release()
		s.ends(oneOfTwo)
	})
}

func TestASecondDrainGetsItsFullTimeBeforeForce(t *testing.T) {
	perform(t, rig.Config{Nodes: 2}, func(s *stage) {
		h := s.holdDrain(forceAfter("10m"))
		s.pass(9 * time.Minute)
		s.Cloud.Kill(s.machineOf(h.replacement).ID)
		s.until("the uncordon", func() bool { return !s.Node(h.node).Spec.Unschedulable })
		s.pass(8 * time.Minute)
		h.stillHeld("within 8 minutes of the second cordon, out of 10")
		h.release()
		s.ends(oneOfTwo)
	})
}
