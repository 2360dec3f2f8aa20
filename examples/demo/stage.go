package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/cyclekit/kit/cyclekit"
	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/cloudsim"
)

const (
	groupName, namespace = "workers", "kube-system"
	nodes, zones         = 12, 3
)

// stage is a cluster with workloads and a running controller.
type stage struct {
	cloud      cloudsim.Cloud
	box        *sandbox.Sandbox
	client     client.Client
	group      string
	original   map[string]bool
	workloads  []sandbox.Workload
	began      time.Time
	kubeconfig string
	// running ends if the controller does.
	running        context.Context
	stopController func() error
	// stopPeer is set if Karpenter or Cluster API is running.
	stopPeer func() error
}

func newStage(ctx context.Context, cloudName string) (_ *stage, err error) {
	start := clouds[cloudName]
	if start == nil {
		return nil, fmt.Errorf("there is no provider %q, only fake, aws, gcp, karpenter and clusterapi", cloudName)
	}
	s := &stage{original: map[string]bool{}}
	defer func() {
		if err != nil {
			err = errors.Join(err, s.stop())
		}
	}()
	provider, err := start(ctx, s)
	if err != nil {
		return nil, err
	}
	s.client = s.box.Client()
	if err := s.startController(ctx, provider); err != nil {
		return nil, err
	}
	err = s.deploy(ctx,
		sandbox.Workload{Name: "web", Replicas: 18, MaxUnavailable: "34%"},
		sandbox.Workload{Name: "api", Replicas: 6, MinAvailable: "4"},
		sandbox.Workload{Name: "log-agent", DaemonSet: true})
	s.began = time.Now()
	return s, err
}

func (s *stage) addGroup(cloud cloudsim.Cloud) {
	s.cloud, s.group = cloud, cloud.AddGroup(cloudsim.GroupSpec{Name: groupName, Size: nodes, Zones: zones})
	for _, m := range cloud.Machines() {
		s.original[m.ID] = true
	}
}

func (s *stage) startSandbox(ctx context.Context, machines cloudsim.Observer, of string) (err error) {
	fmt.Printf("Starting a control plane with %d nodes of %s...\n", nodes, of)
	s.box, err = sandbox.Start(ctx, machines, sandbox.WithPodTiming(500*time.Millisecond, 500*time.Millisecond))
	return err
}

func (s *stage) startController(ctx context.Context, provider providers.CloudProvider) error {
	scheme := runtime.NewScheme()
	if err := clientgoscheme.AddToScheme(scheme); err != nil {
		return err
	}
	mgr, err := manager.New(s.box.ControllerConfig(), manager.Options{Scheme: scheme, Metrics: metricsserver.Options{BindAddress: "0"}})
	if err != nil {
		return err
	}
	if err := cyclekit.Setup(mgr, provider); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	var controller *errgroup.Group
	controller, s.running = errgroup.WithContext(ctx)
	controller.Go(func() error { return mgr.Start(ctx) })
	s.stopController = func() error { cancel(); return controller.Wait() }
	return nil
}

func (s *stage) deploy(ctx context.Context, workloads ...sandbox.Workload) error {
	s.workloads = append(s.workloads, workloads...)
	deploys, ctx := errgroup.WithContext(ctx)
	for _, w := range workloads {
		deploys.Go(func() error { return s.box.Deploy(ctx, w) })
	}
	return deploys.Wait()
}

// offerKubeconfig writes a file that only this user can read, until stop.
func (s *stage) offerKubeconfig() error {
	data, err := s.box.Kubeconfig()
	if err != nil {
		return err
	}
	file, err := os.CreateTemp("", "cyclekit-demo-*.kubeconfig")
	if err != nil {
		return err
	}
	s.kubeconfig = file.Name()
	_, err = file.Write(data)
	fmt.Printf("To watch from another terminal:\n  kubectl --kubeconfig %s -n %s get cnr -w\nThe cloud group is %s.\n", s.kubeconfig, namespace, s.group)
	return errors.Join(err, file.Close())
}

func (s *stage) originalsLeft() (n int) {
	for _, m := range s.cloud.Machines() {
		if s.original[m.ID] {
			n++
		}
	}
	return n
}

func (s *stage) stop() error {
	var errs []error
	if s.stopController != nil {
		errs = append(errs, s.stopController())
	}
	if s.stopPeer != nil {
		errs = append(errs, s.stopPeer())
	}
	if s.box != nil {
		errs = append(errs, s.box.Stop())
	}
	if s.kubeconfig != "" {
		errs = append(errs, os.Remove(s.kubeconfig))
	}
	if s.cloud != nil {
		s.cloud.Close()
	}
	return errors.Join(errs...)
}
