package drain_test

import (
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cyclekit/kit/cyclekit/drain"
	"github.com/cyclekit/kit/cyclekit/sandbox"
)

func TestEvictionsUnderOneBudgetTakeTurns(t *testing.T) {
	for name, c := range map[string]struct {
		workload sandbox.Workload
		drainers int
		last     time.Duration
	}{
		"NoBudget":        {sandbox.Workload{Replicas: 4}, 1, 0},
		"OneDrainer":      {sandbox.Workload{Replicas: 4, MaxUnavailable: "4"}, 1, 120 * time.Millisecond},
		"SeveralDrainers": {sandbox.Workload{Replicas: 4, MaxUnavailable: "4"}, 4, 120 * time.Millisecond},
		"WaitIsBounded":   {sandbox.Workload{Replicas: 30, MaxUnavailable: "30"}, 1, 500 * time.Millisecond},
	} {
		t.Run(name, func(t *testing.T) {
			virtual(t, func(r *rig) {
				c.workload.Name = "web"
				r.deploy(c.workload)
				r.cordon()
				pods, err := r.drainer().Pods(r.Context(), r.node)
				r.must(err)
				var mu sync.Mutex
				var last time.Duration
				began, evicted := time.Now(), 0
				timed := r.onEviction(func(client.Object) error {
					mu.Lock()
					defer mu.Unlock()
					last, evicted = time.Since(began), evicted+1
					return nil
				})

				shares := make([][]corev1.Pod, c.drainers)
				for i, pod := range pods {
					shares[i%c.drainers] = append(shares[i%c.drainers], pod)
				}
				var turns drain.Turns
				var all sync.WaitGroup
				for _, share := range shares {
					all.Go(func() {
						if _, err := drain.New(timed, drain.WithTurns(&turns)).Evict(r.Context(), share); err != nil {
							r.Error(err)
						}
					})
				}
				all.Wait()
				r.same(evicted, c.workload.Replicas)
				r.same(last, c.last)
			})
		})
	}
}
