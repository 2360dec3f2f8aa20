package controller

import (
	"syscall"
	"testing"
	"time"

	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/internal/rig"
	"github.com/cyclekit/kit/providers/cloudsim"
)

func realRig(t *testing.T) *rig.Rig {
	r := rig.New(t, rig.Config{Cloud: rig.AWSStandby, Nodes: 4, Zones: 2, Timing: cloudsim.Timing{Boot: time.Second}, Stopped: true})
	r.Deploy(sandbox.Workload{Name: "web", Replicas: 8, MaxUnavailable: "3"})
	return r
}

// killOnMutation kills p inside the next cloud call that changes something, so that
// the call takes effect and its answer is never recorded.
func killOnMutation(r *rig.Rig, p *process) {
	killed := make(chan struct{})
	r.Cloud.Intercept(func(c cloudsim.Call) cloudsim.Fault {
		if c.Kind == cloudsim.Mutation {
			r.Cloud.Intercept(nil)
			_ = p.end(syscall.SIGKILL) // it says that it was killed
			close(killed)
		}
		return cloudsim.NoFault
	})
	select {
	case <-killed:
	case <-time.After(r.Patience):
		r.Fatal("no mutation came")
	}
}

func TestKilledInEveryMutationItLeaksNothing(t *testing.T) {
	r := realRig(t)
	l := newLauncher(r, "")
	r.Apply("all", rig.Concurrency(2))
	const mutations = 2 * 4
	for range mutations {
		killOnMutation(r, l.start("--provider=aws", "--leader-elect=false"))
	}
	l.start("--provider=aws", "--leader-elect=false")
	r.Succeeds("all")
	r.Check()
	r.Expect(len(r.Originals()) == 0 && len(r.Cloud.Machines()) == 4, "machines are %v", r.Cloud.Machines())
}

func TestStandbyTakesOverFromAKilledLeaderAndOutlastsTheAPIServer(t *testing.T) {
	r := realRig(t)
	l := newLauncher(r, "")
	leader := l.start("--provider=aws")
	r.Until("a leader", leader.leads)
	standby := l.start("--provider=aws")
	r.Until("the standby's probes", func() bool { return get(r.Ctx, standby.probes, "/readyz") != "" })
	r.Apply("all")
	killOnMutation(r, leader)
	r.Expect(!standby.leads(), "both led at once")

	r.Until("a node to be replaced", func() bool { return len(r.Originals()) < 4 })
	r.Must(r.Box.RestartAPIServer())
	// A restart that outlasts the lease ends the leader, and a kubelet would restart it.
	l.start("--provider=aws")
	r.Succeeds("all")
	r.Check()
	r.Expect(len(r.Originals()) == 0 && len(r.Cloud.Machines()) == 4, "machines are %v", r.Cloud.Machines())
}
