package replace

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/checks"
	"github.com/cyclekit/kit/cyclekit/internal/settings"
)

func pending(err error) bool { return errors.Is(err, checks.ErrPending) }

// preTermination triggers each check once and returns a wait until all have passed.
// It fails the flight if one runs out of time.
func (f *flight) preTermination(ctx context.Context, node *corev1.Node) (w *wait, err error) {
	all, status := f.orders.PreTermination(), &f.j.Status
	for len(status.PreTermination) < len(all) {
		status.PreTermination = append(status.PreTermination, v1.CheckProgress{})
	}
	for i := range all {
		check, progress := &all[i], &status.PreTermination[i]
		var failing error
		since := f.cordonedAt()
		if progress.TriggeredAt == nil {
			failing = f.probe(fmt.Sprint("trigger", i), false, func(ctx context.Context) error { return f.e.Prober.Trigger(ctx, check, node) })
			if failing == nil {
				progress.TriggeredAt = new(metav1.NowMicro())
				if err := f.save(ctx); err != nil {
					return nil, err
				}
			}
		}
		if progress.TriggeredAt != nil && !progress.Passed {
			since = progress.TriggeredAt.Time
			failing = f.probe(fmt.Sprint("await", i), false, func(ctx context.Context) error { return f.e.Prober.Health(ctx, &check.HealthCheck, node) })
			// What answered may be evicted next, so a restart must not ask again.
			if progress.Passed = failing == nil; progress.Passed {
				if err := f.save(ctx); err != nil {
					return nil, err
				}
			}
		}
		if failing == nil {
			continue
		}
		if period := settings.WaitPeriod(&check.HealthCheck); !pending(failing) && time.Since(since) >= period {
			f.fail(v1.ReasonPreTerminationCheckFailed, "pre-termination check %d did not pass in %s: %v", i+1, period, failing)
			return nil, nil
		}
		w = waitFor("pre-termination check %d: %v", i+1, failing).patiently()
	}
	return w, nil
}
