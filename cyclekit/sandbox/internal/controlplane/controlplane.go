// Package controlplane runs the real Kubernetes control plane on loopback.
package controlplane

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// Plane is a running control plane.
type Plane struct {
	// Config and Kubeconfig are an administrator's.
	Config     *rest.Config
	Kubeconfig []byte
	// Complete says whether a scheduler and a controller manager are running.
	Complete bool

	dir string
	env *envtest.Environment

	mu        sync.Mutex
	apiServer *lifeline // nil if envtest downloaded the binary
	lifelines []*lifeline
	processes []*exec.Cmd
	stopped   bool
}

// Start runs etcd and the API server and, if they are wanted and installed, the
// scheduler and the controller manager.
func Start(crds []*apiextensionsv1.CustomResourceDefinition, controllers bool) (_ *Plane, err error) {
	dir, err := os.MkdirTemp("", "cyclekit-sandbox-")
	if err != nil {
		return nil, err
	}
	p := &Plane{dir: dir, env: &envtest.Environment{
		CRDs: crds, UseExistingCluster: ptr.To(false),
		ControlPlaneStartTimeout: 2 * time.Minute,
	}}
	defer func() {
		if err != nil {
			err = errors.Join(err, p.Stop())
		}
	}()
	if err := p.configure(); err != nil {
		return nil, err
	}
	if p.Config, err = p.env.Start(); err != nil {
		if p.env.DownloadBinaryAssets {
			return nil, fmt.Errorf("etcd and kube-apiserver are not on PATH, and downloaded ones did not start: %w", err)
		}
		return nil, err
	}
	p.Kubeconfig = p.env.KubeConfig
	if controllers {
		err = p.startControllers()
	}
	return p, err
}

// find returns the path of a binary, or "".
func find(name string) string {
	if dir := os.Getenv("KUBEBUILDER_ASSETS"); dir != "" {
		name = filepath.Join(dir, name)
	}
	path, err := exec.LookPath(name)
	if err != nil {
		return ""
	}
	return path
}

func (p *Plane) configure() (err error) {
	etcd := &envtest.Etcd{DataDir: filepath.Join(p.dir, "etcd")}
	p.env.ControlPlane.Etcd = etcd
	server := p.env.ControlPlane.GetAPIServer()
	server.CertDir = p.dir // kept, so that a restarted server is still trusted
	server.Configure().
		Set("advertise-address", "127.0.0.1").
		Set("endpoint-reconciler-type", "none").
		Set("enable-priority-and-fairness", "false").
		Set("shutdown-watch-termination-grace-period", "1s")

	etcdPath, serverPath := find("etcd"), find("kube-apiserver")
	if etcdPath == "" || serverPath == "" {
		if dir := os.Getenv("KUBEBUILDER_ASSETS"); dir != "" {
			return fmt.Errorf("KUBEBUILDER_ASSETS is %q, which lacks etcd or kube-apiserver", dir)
		}
		p.env.DownloadBinaryAssets = true
		p.env.BinaryAssetsDirectory, err = envtest.SetupEnvtestDefaultBinaryAssetsDirectory()
		return err
	}
	line, err := p.tether(etcdPath, true)
	if err != nil {
		return err
	}
	etcd.Path = line.path
	if p.apiServer, err = p.tether(serverPath, false); err != nil {
		return err
	}
	server.Path = p.apiServer.path
	return nil
}

func (p *Plane) tether(binary string, ownsDir bool) (*lifeline, error) {
	line, err := newLifeline(p.dir, binary, ownsDir)
	if err == nil {
		p.lifelines = append(p.lifelines, line)
	}
	return line, err
}

func (p *Plane) startControllers() error {
	scheduler, manager := find("kube-scheduler"), find("kube-controller-manager")
	if scheduler == "" || manager == "" {
		return nil
	}
	kubeconfig := filepath.Join(p.dir, "kubeconfig")
	if err := os.WriteFile(kubeconfig, p.Kubeconfig, 0o600); err != nil {
		return err
	}
	common := []string{
		"--kubeconfig=" + kubeconfig, "--leader-elect=false", "--secure-port=0", "--kube-api-qps=2000", "--kube-api-burst=4000",
	}
	if err := p.spawn(scheduler, common...); err != nil {
		return err
	}
	p.Complete = true
	return p.spawn(manager, append(common,
		"--controllers="+strings.Join([]string{
			"deployment", "replicaset", "daemonset", "statefulset", "job", "disruption", "garbagecollector", "namespace", "nodelifecycle",
			"pvc-protection", "pv-protection",
		}, ","),
		// The simulated kubelets send no heartbeats, and report their own death.
		"--node-monitor-grace-period=8760h", "--node-startup-grace-period=8760h",
	)...)
}

func (p *Plane) spawn(binary string, args ...string) error {
	line, err := p.tether(binary, false)
	if err != nil {
		return err
	}
	cmd := exec.Command(line.path, args...) //nolint:noctx // Stop ends it.
	if os.Getenv("KUBEBUILDER_ATTACH_CONTROL_PLANE_OUTPUT") == "true" {
		cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	}
	detach(cmd)
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("starting %s: %w", binary, err)
	}
	p.processes = append(p.processes, cmd)
	return nil
}

// RestartAPIServer kills the API server and returns once a new one is healthy.
func (p *Plane) RestartAPIServer() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stopped {
		return errors.New("the control plane has stopped")
	}
	server := p.env.ControlPlane.GetAPIServer()
	if err := errors.Join(p.apiServer.cut(), gone(server.Stop()), p.apiServer.hold()); err != nil {
		return err
	}
	return server.Start()
}

// Stop kills the processes, so that no open watch can delay it, and removes
// their files.
func (p *Plane) Stop() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stopped = true
	var errs []error
	for _, cmd := range p.processes {
		errs = append(errs, gone(cmd.Process.Kill()))
		_ = cmd.Wait() // it was killed
	}
	errs = append(errs, p.apiServer.cut(), gone(p.env.Stop()))
	for _, line := range p.lifelines {
		errs = append(errs, line.cut())
	}
	return errors.Join(append(errs, os.RemoveAll(p.dir))...)
}
