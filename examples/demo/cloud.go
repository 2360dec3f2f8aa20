package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"time"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/cloudsim"
	"github.com/cyclekit/kit/providers/fake"
)

// A backEnd starts a stage's cloud, group and sandbox, and returns the provider.
type backEnd func(context.Context, *stage) (providers.CloudProvider, error)

// clouds has nil for one that is left out of this build. An SDK takes minutes to
// compile, so each comes in only with the build tag of its name.
var clouds = map[string]backEnd{"fake": simulated("fake", startFake), "aws": nil, "gcp": nil, "karpenter": nil, "clusterapi": nil}

var timing = cloudsim.Timing{Boot: 3 * time.Second}

func startFake(_ context.Context, timing cloudsim.Timing) (cloudsim.Cloud, providers.CloudProvider, error) {
	cloud := fake.New(timing)
	return cloud, cloud, nil
}

// simulated is for a cloud that exists before the cluster does. AWS and GCP are reached by
// their real SDKs, over HTTP on loopback.
func simulated(name string, start func(context.Context, cloudsim.Timing) (cloudsim.Cloud, providers.CloudProvider, error)) backEnd {
	return func(ctx context.Context, s *stage) (providers.CloudProvider, error) {
		cloud, provider, err := start(ctx, timing)
		if err != nil {
			return nil, err
		}
		s.addGroup(cloud)
		return provider, s.startSandbox(ctx, cloud, "a simulated "+name+" cloud")
	}
}

func leftOut(cloud string) bool {
	start, known := clouds[cloud]
	return known && start == nil
}

// rerunWith builds this program again with a cloud in it, and runs that in its place.
func rerunWith(ctx context.Context, cloud string) error {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return fmt.Errorf("build the demo with -tags %s", cloud)
	}
	source := info.Path
	if info.Main.Sum != "" { // it came from go install, and not from a checkout
		source += "@" + info.Main.Version
	}
	dir, err := os.MkdirTemp("", "cyclekit-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // It is only a temporary directory.
	fmt.Printf("Compiling the %s SDK...\n", cloud)
	build := exec.CommandContext(ctx, "go", "install", "-tags", cloud, source)
	build.Env = append(os.Environ(), "GOBIN="+dir)
	if out, err := build.CombinedOutput(); err != nil {
		return errors.Join(fmt.Errorf("building the demo with -tags %s: %w", cloud, err), errors.New(string(out)))
	}
	demo := exec.CommandContext(ctx, filepath.Join(dir, "demo"), os.Args[1:]...)
	demo.Stdin, demo.Stdout, demo.Stderr = os.Stdin, os.Stdout, os.Stderr
	demo.Cancel = func() error { return demo.Process.Signal(os.Interrupt) }
	if err := demo.Run(); demo.ProcessState == nil || !demo.ProcessState.Success() {
		return err
	}
	return nil // Ctrl-C is how -keep ends well
}
