package faults

import (
	"net/http"
	"os"
	"runtime/debug"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/internal/rig"
	"github.com/cyclekit/kit/providers/cloudsim"
)

func TestMain(m *testing.M) {
	// Thousands of short runs with a small heap would spend a third of their time collecting.
	debug.SetGCPercent(800)
	os.Exit(m.Run())
}

// subject names the request that a test is about.
const subject = "cycle"

// stage is a rig whose controller's calls can be given a fate, and whose controller is
// restarted when it ends, as a kubelet would.
type stage struct {
	*rig.Rig
	// stirred wakes the test's goroutine when the controller has to be restarted.
	stirred chan struct{}
	late    sync.WaitGroup

	mu         sync.Mutex
	decide     func(call) fate
	current    *process
	staleUntil time.Time
	// ended are the Nodes whose latest machine a call to the cloud has terminated.
	ended map[string]bool
}

type process struct {
	*rig.Controller
	started chan struct{}
	dead    bool // the stage's lock guards it
}

// perform runs test in virtual time, with no controller started.
func perform(t *testing.T, cfg rig.Config, test func(*stage)) {
	t.Helper()
	if cfg.Timing == (cloudsim.Timing{}) {
		cfg.Timing = cloudsim.Timing{Boot: 10 * time.Second, Transition: 2 * time.Second, ReadLag: time.Second}
	}
	cfg.Sandbox = append([]sandbox.Option{sandbox.InMemory(), sandbox.WithPodTiming(time.Second, time.Second)}, cfg.Sandbox...)
	cfg.Stopped = true
	synctest.Test(t, func(t *testing.T) {
		// A throttled informer backs off for up to a minute, whether or not it has been stopped.
		t.Cleanup(func() { time.Sleep(time.Minute) })
		s := &stage{Rig: rig.New(t, cfg), stirred: make(chan struct{}, 1), ended: map[string]bool{}}
		s.Patience = 6 * time.Hour
		s.Cloud.Intercept(s.cloudFault)
		t.Cleanup(s.late.Wait)
		t.Cleanup(s.Cloud.Watch(func(m cloudsim.Machine) {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.ended[m.NodeName] = m.EndedByProvider
		}))
		test(s)
	})
}

// intercept has decide choose the fate of each call from now on. It is never called
// twice at once.
func (s *stage) intercept(decide func(call) fate) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.decide = decide
}

// start runs a controller. An earlier one is left to find out by itself.
func (s *stage) start() {
	p := &process{started: make(chan struct{})}
	s.mu.Lock()
	s.current = p
	s.mu.Unlock()
	p.Controller = s.Start(func(cfg *rest.Config) {
		cfg.Wrap(func(next http.RoundTripper) http.RoundTripper { return s.transport(p, next) })
	})
	close(p.started)
	go func() {
		_ = p.Wait() // whatever ended it, it is restarted
		s.kill(p)
	}()
}

func (s *stage) kill(p *process) {
	<-p.started
	p.Crash()
	s.mu.Lock()
	p.dead = true
	s.mu.Unlock()
	s.stir()
}

// crash kills the latest controller.
func (s *stage) crash() {
	s.mu.Lock()
	p := s.current
	s.mu.Unlock()
	s.kill(p)
}

// down reports whether the latest controller has died.
func (s *stage) down() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.current.dead
}

func (s *stage) stir() {
	select {
	case s.stirred <- struct{}{}:
	default:
	}
}

// nap waits for d at the most, and restarts the controller if it has died.
func (s *stage) nap(d time.Duration) {
	select {
	case <-s.stirred:
	case <-time.After(d):
	}
	if s.down() {
		s.start()
	}
}

// pass keeps the controller running for d.
func (s *stage) pass(d time.Duration) {
	for end := time.Now().Add(d); time.Now().Before(end); {
		s.nap(time.Until(end))
	}
}

// until keeps the controller running until done.
func (s *stage) until(what string, done func() bool) {
	s.Helper()
	for began := time.Now(); !done(); s.nap(max(time.Second, time.Since(began)/20)) {
		if time.Since(began) > s.Patience {
			s.Fatalf("gave up after %s on waiting for %s", s.Patience, what)
		}
	}
}

// finish keeps the controller running until every request has ended and the cloud is
// at rest, and returns the requests.
func (s *stage) finish() []v1.CycleNodeRequest {
	s.Helper()
	var all v1.CycleNodeRequestList
	s.until("every request to end", func() bool {
		s.Must(s.Client.List(s.Ctx, &all))
		for _, request := range all.Items {
			if !request.Status.Phase.Ended() || len(request.Finalizers) > 0 {
				return false
			}
		}
		return true
	})
	s.pass(time.Minute)
	return all.Items
}

// checkNodes fails the test if one of nodes is that of a machine that we terminated.
func (s *stage) checkNodes(nodes []corev1.Node) {
	s.Helper()
	for _, node := range nodes {
		s.Expect(!s.terminated(node.Name), "node %s has outlived the machine that the controller terminated", node.Name)
	}
}

func (s *stage) terminated(node string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.ended[node]
}

// ending is how a request ends.
type ending struct {
	Phase  v1.Phase  `json:"phase"`
	Reason v1.Reason `json:"reason,omitempty"`
	// Kept is how many of the first machines are still there.
	Kept int `json:"kept"`
}

// ends runs the subject to its end, and checks that and every invariant.
func (s *stage) ends(want ending) {
	s.Helper()
	s.finish()
	status := s.Request(subject).Status
	got := ending{status.Phase, status.Reason, len(s.Originals())}
	s.Expect(got == want, "the request ended %+v, want %+v: %s", got, want, status.Message)
	s.checkNodes(s.Nodes())
	s.Check()
}

func settings(edit func(*v1.CycleSettings)) rig.Spec {
	return func(s *v1.CycleNodeRequestSpec) { edit(&s.CycleSettings) }
}

func web(replicas int) sandbox.Workload {
	return sandbox.Workload{Name: "web", Replicas: replicas, MaxUnavailable: "1"}
}

// mechanism is one way of replacing a machine.
type mechanism struct {
	On       rig.Cloud   `json:"cloud"`
	Strategy v1.Strategy `json:"strategy"`
}

func (m mechanism) String() string { return string(m.On) + "-" + string(m.Strategy) }

func (m mechanism) surges() bool { return m.Strategy == v1.StrategySurge }

func (m mechanism) spec(s *v1.CycleNodeRequestSpec) { s.CycleSettings.Strategy = m.Strategy }

func mechanisms() (all []mechanism) {
	for _, cloud := range rig.Clouds() {
		all = append(all, mechanism{cloud, v1.StrategySurge})
	}
	return append(all, mechanism{rig.AWSStandby, v1.StrategyTerminateFirst}, mechanism{rig.GCPZonal, v1.StrategyTerminateFirst})
}
