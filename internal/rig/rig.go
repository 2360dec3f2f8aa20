// Package rig puts a simulated cloud, a sandbox and the controller together for the
// end-to-end tests and benchmarks.
package rig

import (
	"cmp"
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/cyclekit/kit/cyclekit"
	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/cloudsim"
)

func init() { log.SetLogger(logr.Discard()) }

// Namespace is where the controller obeys requests.
const Namespace = "kube-system"

// Config describes a rig. The zero value is three nodes on the fake cloud.
type Config struct {
	Cloud Cloud
	// Nodes and Zones describe the first group. GCPZonal always has one zone.
	Nodes, Zones int
	// Timing defaults to that of a real cloud in virtual time, and otherwise to instant.
	Timing  cloudsim.Timing
	Sandbox []sandbox.Option
	Options []cyclekit.Option
	// Stopped leaves it to the test to start a controller.
	Stopped bool
}

// Rig is a running cluster. Its methods fail the test on any error.
type Rig struct {
	testing.TB
	Ctx      context.Context
	Cloud    cloudsim.Cloud
	Provider providers.CloudProvider
	Box      *sandbox.Sandbox
	Client   client.Client
	// Group is the canonical id of the first group.
	Group string
	// Controller is the one that was started last.
	Controller *Controller
	// Patience is how long Until waits.
	Patience time.Duration

	config   Config
	original map[string]bool
	log      *journal
}

// Virtual runs test in virtual time on an in-memory cluster, and then checks the
// invariants. The bubble fails the test if a goroutine is left.
func Virtual(t *testing.T, cfg Config, test func(*Rig)) {
	t.Helper()
	if cfg.Timing == (cloudsim.Timing{}) {
		cfg.Timing = cloudsim.Timing{Boot: 30 * time.Second, Transition: 2 * time.Second, ReadLag: time.Second}
	}
	cfg.Sandbox = append([]sandbox.Option{sandbox.InMemory(), sandbox.WithPodTiming(time.Second, time.Second)}, cfg.Sandbox...)
	synctest.Test(t, func(t *testing.T) {
		r := New(t, cfg)
		r.Patience = 6 * time.Hour
		test(r)
		r.Check()
	})
}

// OnEachCloud is Virtual on every cloud.
func OnEachCloud(t *testing.T, cfg Config, test func(*Rig)) {
	t.Helper()
	for _, cloud := range Clouds() {
		t.Run(string(cloud), func(t *testing.T) {
			t.Parallel()
			cfg := cfg
			cfg.Cloud = cloud
			Virtual(t, cfg, test)
		})
	}
}

// New starts a rig that lasts until the test ends, on the real control plane unless
// cfg.Sandbox says otherwise.
func New(t testing.TB, cfg Config) *Rig {
	t.Helper()
	ctx, cancel := context.WithCancel(context.Background())
	t.Cleanup(cancel)
	r := &Rig{TB: t, Ctx: ctx, config: cfg, Patience: 3 * time.Minute}
	r.Cloud, r.Provider = cfg.Cloud.start(ctx, t, cfg.Timing)
	t.Cleanup(r.Cloud.Close)
	r.Group = r.addGroup("workers", cmp.Or(cfg.Nodes, 3))
	r.start(r.Cloud)
	return r
}

// On is New for a cloud that the test has started, with a group in it. The rig's
// Cloud is nil.
func On(t testing.TB, cloud cloudsim.Observer, provider providers.CloudProvider, group string, cfg Config) *Rig {
	t.Helper()
	ctx, cancel := context.WithCancel(context.Background())
	t.Cleanup(cancel)
	r := &Rig{TB: t, Ctx: ctx, config: cfg, Patience: 3 * time.Minute, Provider: provider, Group: group}
	r.start(cloud)
	return r
}

func (r *Rig) start(cloud cloudsim.Observer) {
	r.Helper()
	box, err := sandbox.Start(r.Ctx, cloud, r.config.Sandbox...)
	r.Must(err)
	r.Box, r.Client, r.log = box, box.Client(), &journal{}
	r.original = map[string]bool{}
	for _, m := range cloud.Machines() {
		r.original[m.ID] = true
	}
	r.Cleanup(func() {
		if r.Failed() {
			r.dump()
		}
		if err := box.Stop(); err != nil {
			r.Error(err)
		}
	})
	if !r.config.Stopped {
		r.Start(nil)
	}
}

func (r *Rig) addGroup(name string, size int) string {
	return r.Cloud.AddGroup(r.config.Cloud.spec(cloudsim.GroupSpec{Name: name, Size: size, Zones: r.config.Zones}))
}

// AddGroup adds a group whose machines count as original, and waits for its nodes.
func (r *Rig) AddGroup(name string, size int) string {
	r.Helper()
	id := r.addGroup(name, size)
	for _, m := range r.Cloud.Machines() {
		if m.Group == id {
			r.original[m.ID] = true
		}
	}
	r.Must(r.Box.WaitForNodes(r.Ctx))
	time.Sleep(r.config.Timing.ReadLag)
	return id
}

// Must ends the test if there is an error.
func (r *Rig) Must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// Expect fails the test unless ok.
func (r *Rig) Expect(ok bool, format string, args ...any) {
	r.Helper()
	if !ok {
		r.Errorf(format, args...)
	}
}

// Until waits for done, looking less often the longer it takes.
func (r *Rig) Until(what string, done func() bool) {
	r.Helper()
	for began := time.Now(); !done(); {
		waited := time.Since(began)
		if waited > r.Patience {
			r.Fatalf("gave up after %s on waiting for %s", r.Patience, what)
		}
		time.Sleep(max(50*time.Millisecond, waited/100))
	}
}

// Check fails the test if an invariant has been broken, and returns the report.
func (r *Rig) Check() sandbox.Report {
	r.Helper()
	report, err := r.Box.Report(r.Ctx)
	r.Must(err)
	if err := report.Err(); err != nil {
		r.Error(err)
	}
	return report
}

// Deploy deploys workloads.
func (r *Rig) Deploy(workloads ...sandbox.Workload) {
	r.Helper()
	for _, w := range workloads {
		r.Must(r.Box.Deploy(r.Ctx, w))
	}
}

// Originals returns the machines from the start that have not been terminated.
func (r *Rig) Originals() []cloudsim.Machine {
	var left []cloudsim.Machine
	for _, m := range r.Cloud.Machines() {
		if r.original[m.ID] {
			left = append(left, m)
		}
	}
	return left
}

// Calls counts the cloud's calls of a kind.
func (r *Rig) Calls(kind cloudsim.CallKind) (n int) {
	for _, call := range r.Cloud.Calls() {
		if call.Kind == kind {
			n++
		}
	}
	return n
}
