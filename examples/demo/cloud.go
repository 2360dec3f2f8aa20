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

type cloudStarter func(context.Context, cloudsim.Timing) (cloudsim.Cloud, providers.CloudProvider, error)

// clouds has nil for one that is left out of this build. An SDK takes minutes to
// compile, so each comes in only with the build tag of its name.
var clouds = map[string]cloudStarter{"fake": startFake, "aws": nil, "gcp": nil}

func startFake(_ context.Context, timing cloudsim.Timing) (cloudsim.Cloud, providers.CloudProvider, error) {
	cloud := fake.New(timing)
	return cloud, cloud, nil
}

// newCloud starts a simulated cloud. AWS and GCP are reached by their real SDKs,
// over HTTP on loopback.
func newCloud(ctx context.Context, name string) (cloudsim.Cloud, providers.CloudProvider, error) {
	start := clouds[name]
	if start == nil {
		return nil, nil, fmt.Errorf("there is no provider %q, only fake, aws and gcp", name)
	}
	return start(ctx, cloudsim.Timing{Boot: 3 * time.Second})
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
