package cluster

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
)

func TestTheFenceTrustsNoLateAnswer(t *testing.T) {
	const s = time.Second
	for name, tc := range map[string]struct {
		// delays hold up each answer in turn, and a rival takes over during the last.
		delays []time.Duration
		rival  bool
		want   error
	}{
		"Prompt":           {},
		"Late":             {[]time.Duration{5 * s}, true, ErrDeposed},
		"LateOnASlowDay":   {[]time.Duration{2 * s, 2 * s, 9 * s}, true, ErrDeposed},
		"AlwaysJustAsSlow": {[]time.Duration{2 * s, 2 * s, 2 * s, time.Hour}, false, nil},
	} {
		t.Run(name, func(t *testing.T) {
			server := fake.NewClientBuilder().Build()
			synctest.Test(t, func(t *testing.T) {
				var delays []time.Duration
				fence := newFence(interceptor.NewClient(server, interceptor.Funcs{
					Get: func(ctx context.Context, c client.WithWatch, key client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
						err := c.Get(ctx, key, obj)
						if len(delays) > 0 {
							time.Sleep(delays[0])
							if delays = delays[1:]; len(delays) == 0 && tc.rival {
								err = errors.Join(err, newFence(server, "ns").Take(ctx))
							}
						}
						return err
					},
				}), "ns")
				if err := fence.Take(t.Context()); err != nil {
					t.Fatal(err)
				}
				delays = tc.delays
				began := time.Now()
				if err := fence.Check(t.Context()); !errors.Is(err, tc.want) || time.Since(began) > time.Minute {
					t.Errorf("got %v after %s, want %v", err, time.Since(began), tc.want)
				}
			})
		})
	}
}
