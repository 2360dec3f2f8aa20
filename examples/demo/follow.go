package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/internal/cli/progress"
)

// until polls for as long as the controller runs.
func (s *stage) until(done wait.ConditionWithContextFunc) error {
	return wait.PollUntilContextCancel(s.running, 200*time.Millisecond, true, done)
}

// follow shows requests until they have ended, and leaves them as they then are.
func (s *stage) follow(requests ...*v1.CycleNodeRequest) error {
	fmt.Println()
	view := progress.NewView(os.Stdout)
	err := s.until(func(ctx context.Context) (bool, error) {
		ended := true
		for _, r := range requests {
			now := &v1.CycleNodeRequest{}
			if err := s.client.Get(ctx, client.ObjectKeyFromObject(r), now); err != nil {
				return false, err
			}
			*r, ended = *now, ended && now.Status.Phase.Ended()
		}
		return ended, view.Show(requests...)
	})
	for _, r := range requests {
		if r.Status.Plan != nil {
			fmt.Print("\n", progress.Plan(r, progress.Width(os.Stdout)))
		}
	}
	return err
}

// submit creates a request and follows it.
func (s *stage) submit(ctx context.Context, r *v1.CycleNodeRequest) error {
	if err := s.client.Create(ctx, r); err != nil {
		return err
	}
	return s.follow(r)
}

// summarise prints what the checker measured, and returns the invariants that broke.
func (s *stage) summarise(ctx context.Context) error {
	elapsed := time.Since(s.began)
	report, err := s.box.Report(ctx)
	if err != nil {
		return err
	}
	row := func(name, format string, args ...any) { fmt.Printf("  %-28s %s\n", name, fmt.Sprintf(format, args...)) }
	fmt.Println("\nMeasured by the checker:")
	row("Old machines replaced", "%d of %d, in %s", nodes-s.originalsLeft(), nodes, elapsed.Round(100*time.Millisecond))
	row("Machines now", "%d", len(s.cloud.Machines()))
	row("Fewest schedulable nodes", "%d", report.LowestSchedulable)
	row("Most cordoned, most extra", "%d, %d", report.MostCordoned, report.MostExtraMachines)
	for _, w := range s.workloads {
		if !w.DaemonSet {
			row("Fewest Ready pods of "+w.Name, "%d of %d", report.LowestReady["default/"+w.Name], w.Replicas)
		}
	}
	row("Moves a pod", "%.2f", report.MovesPerPod)
	row("Cloud calls, cluster writes", "%d, %d", len(s.cloud.Calls()), report.Writes)
	row("Invariants broken", "%d", len(report.Violations))
	return report.Err()
}
