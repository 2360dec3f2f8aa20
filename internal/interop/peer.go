// Package interop runs the real Karpenter and the real Cluster API on a sandbox, from the
// programs that make has built into the folder CYCLEKIT_PEERS. Its tests have the build
// tag interop.
package interop

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/internal/kubecloud"
)

// Peer is another project's running controller.
type Peer struct {
	dir     string // temporary
	process *exec.Cmd
	// lifeline ends the process when it closes, as it does if we die.
	lifeline io.Closer
	hooks    envtest.WebhookInstallOptions
	unwatch  context.CancelFunc
	watches  sync.WaitGroup
}

// Start runs the controller for a kind of group on the management cluster, and connects
// world to it. The workload cluster must watch that world. For Karpenter the two are one.
func Start(ctx context.Context, kind kubecloud.Kind, world *kubecloud.World, management, workload *sandbox.Sandbox, options ...Option) (_ *Peer, err error) {
	name := "clusterapi"
	if kind.IsKarpenter() {
		name = "karpenter"
	}
	built := filepath.Join(os.Getenv("CYCLEKIT_PEERS"), name)
	if !filepath.IsAbs(built) {
		return nil, errors.New("CYCLEKIT_PEERS is not set: use make interop, or make demo")
	}
	p := &Peer{}
	ctx, p.unwatch = context.WithCancel(ctx)
	defer func() {
		if err != nil {
			err = errors.Join(fmt.Errorf("starting %s: %w\n%s", name, err, p.Log()), p.Stop())
		}
	}()
	if p.dir, err = os.MkdirTemp("", "cyclekit-"+name+"-"); err != nil {
		return nil, err
	}
	var own []*apiextensionsv1.CustomResourceDefinition
	if !kind.IsKarpenter() {
		own = providerCRDs()
	}
	if err := installCRDs(management.Config(), built, own, options); err != nil {
		return nil, err
	}
	objects, err := newStore(ctx, management.Config())
	if err != nil {
		return nil, err
	}
	world.Connect(objects)
	if kind.IsKarpenter() {
		p.watch(objects, world, kubecloud.Nodes, kubecloud.NodeClaims)
		return p, p.run(management, filepath.Join(built, name), "--feature-gates=StaticCapacity=true", "--disable-cluster-state-observability")
	}
	p.watch(objects, world, kubecloud.Machines, kubecloud.Servers)
	return p, p.runClusterAPI(built, objects, management, workload)
}

func (p *Peer) watch(objects *store, world *kubecloud.World, resources ...kubecloud.Resource) {
	for _, r := range resources {
		p.watches.Go(func() { objects.watch(r, world.Observe) })
	}
}

func (p *Peer) run(on *sandbox.Sandbox, program string, args ...string) error {
	kubeconfig, err := on.Kubeconfig()
	if err != nil {
		return err
	}
	path := filepath.Join(p.dir, "kubeconfig")
	if err := os.WriteFile(path, kubeconfig, 0o600); err != nil {
		return err
	}
	log, err := os.Create(filepath.Join(p.dir, "log"))
	if err != nil {
		return err
	}
	defer log.Close() //nolint:errcheck // The process has its own copy.

	cmd := exec.Command(program, args...) //nolint:noctx // The lifeline ends it.
	cmd.Env, cmd.Stdout, cmd.Stderr = []string{"KUBECONFIG=" + path, "GOGC=300"}, log, log
	if p.lifeline, err = cmd.StdinPipe(); err != nil {
		return err
	}
	if err = cmd.Start(); err == nil {
		p.process = cmd
	}
	return err
}

// Log returns the end of what the controller has logged.
func (p *Peer) Log() string {
	log, _ := os.ReadFile(filepath.Join(p.dir, "log")) // there is none before it starts
	return string(log[max(0, len(log)-3000):])
}

// Stop ends the controller and removes its files. It fails if that had crashed.
func (p *Peer) Stop() (err error) {
	p.unwatch()
	p.watches.Wait()
	if p.process != nil {
		err = errors.Join(p.lifeline.Close(), p.process.Wait())
	}
	return errors.Join(err, p.hooks.Cleanup(), os.RemoveAll(p.dir))
}
