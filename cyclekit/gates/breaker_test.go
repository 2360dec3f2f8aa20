package gates_test

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/cyclekit/kit/cyclekit/gates"
)

func breaker(t testing.TB, opts ...gates.BreakerOption) *gates.Breaker[int] {
	t.Helper()
	b, err := gates.NewBreaker[int](opts...)
	must(t, err)
	return b
}

func TestBreakerTripsOnlyWhenARuleSays(t *testing.T) {
	errDenied := errors.New("denied")
	outcomes := map[rune]error{'x': errBoom, 'o': nil, 'T': fmt.Errorf("wrapped: %w", reconcile.TerminalError(errBoom)), 'D': errDenied}
	type rules = []gates.BreakerOption
	// In a history x fails, o succeeds, T and D are permanent, and a dot is a minute.
	for name, tc := range map[string]struct {
		rules   rules
		history string
		want    string
	}{
		"OneShort":               {rules{gates.InARow(3)}, "xx", ""},
		"InARow":                 {rules{gates.InARow(3)}, "x...x...x", gates.ReasonKeepsFailing},
		"SuccessResets":          {rules{gates.InARow(3)}, "xxoxx", ""},
		"TooFarApart":            {rules{gates.Within(3, 3*time.Minute)}, "x..x..x..x", ""},
		"PeriodSlides":           {rules{gates.Within(3, 3*time.Minute)}, "x...x..x.x", gates.ReasonKeepsFailing},
		"SuccessEmptiesPeriod":   {rules{gates.Within(3, 3*time.Minute)}, "xxox", ""},
		"ManyButBrief":           {rules{gates.Sustained(3 * time.Minute)}, "xxxx..xxxx", ""},
		"Sustained":              {rules{gates.Sustained(3 * time.Minute)}, "x.x..x", gates.ReasonKeepsFailing},
		"OneOldError":            {rules{gates.Sustained(3 * time.Minute)}, "x.....", ""},
		"SuccessRestartsClock":   {rules{gates.Sustained(3 * time.Minute)}, "x..ox..x", ""},
		"EitherRule":             {rules{gates.InARow(9), gates.Sustained(time.Minute)}, "x.x", gates.ReasonKeepsFailing},
		"Terminal":               {rules{gates.InARow(3)}, "T", gates.ReasonPermanentError},
		"NotKnownToBePermanent":  {rules{gates.InARow(3)}, "D", ""},
		"PermanentByOwnJudgment": {rules{gates.InARow(3), gates.WithPermanent(func(err error) bool { return errors.Is(err, errDenied) })}, "xD", gates.ReasonPermanentError},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				b := breaker(t, tc.rules...)
				last := gates.Decision{Allowed: true}
				for i, step := range tc.history {
					if !last.Allowed {
						t.Fatalf("tripped after %q", tc.history[:i])
					}
					if step == '.' {
						time.Sleep(time.Minute)
					} else {
						last = b.Record(0, outcomes[step])
					}
				}
				if d := expect(t, b.Gate(0), tc.want); d != last {
					t.Errorf("Record said %+v and the gate %+v", last, d)
				}
				expect(t, b.Gate(1), "")
			})
		})
	}
}

func TestEachCoolDownEndsInOneTrial(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := breaker(t, gates.Within(2, time.Second))
		g := b.Gate(0)
		b.Record(0, errBoom)
		b.Record(0, errBoom)
		trial := func(g gates.Gate) {
			t.Helper()
			time.Sleep(59 * time.Second)
			time.Sleep(expect(t, g, gates.ReasonKeepsFailing).RetryAfter)
			if allowed := burst(t.Context(), g); allowed != 1 {
				t.Errorf("%d trials, want one", allowed)
			}
		}
		trial(g)
		trial(g) // the last one never reported back
		time.Sleep(30 * time.Second)
		if d := b.Record(0, errBoom); d.Allowed || d.RetryAfter != time.Minute {
			t.Errorf("a failed trial gave %+v, want the default cool-down anew", d)
		}
		trial(gates.Cached(g, time.Hour))
		b.Record(0, nil)
		b.Record(0, errBoom)
		expect(t, g, "")
	})
}

func TestBreakerMemoryIsBounded(t *testing.T) {
	for limit, opts := range map[int][]gates.BreakerOption{10_000: nil, 3: {gates.WithMaxKeys(3)}} {
		b := breaker(t, append(opts, gates.InARow(1), gates.WithCoolDown(time.Hour))...)
		for key := range limit {
			b.Record(key, errBoom)
		}
		expect(t, b.Gate(0), gates.ReasonKeepsFailing)
		if d := b.Record(limit, errors.New(strings.Repeat("long", 1000))); len(d.Message) > 300 {
			t.Errorf("a message of %d bytes is kept", len(d.Message))
		}
		expect(t, b.Gate(1), "")
		expect(t, b.Gate(0), gates.ReasonKeepsFailing)
		expect(t, b.Gate(2), gates.ReasonKeepsFailing)
	}
}

func TestBreakerRefusesNonsense(t *testing.T) {
	for want, opt := range map[string]gates.BreakerOption{
		"needs a rule":    gates.WithCoolDown(time.Second),
		"nil":             nil,
		"InARow is 0":     gates.InARow(0),
		"Within's count":  gates.Within(-1, time.Second),
		"Within's period": gates.Within(1, 0),
		"Sustained":       gates.Sustained(-time.Second),
		"WithCoolDown":    gates.WithCoolDown(0),
		"WithMaxKeys":     gates.WithMaxKeys(0),
	} {
		_, err := gates.NewBreaker[string](opt)
		wantError(t, err, want)
	}
}

func TestBreakerIsConcurrentSafe(t *testing.T) {
	b := breaker(t, gates.InARow(800), gates.WithCoolDown(time.Hour))
	var wg sync.WaitGroup
	for worker := range 8 {
		wg.Go(func() {
			for range 100 {
				expect(t, b.Gate(-1), "")
				b.Record(-1, errBoom)
				b.Record(worker, nil)
			}
		})
	}
	wg.Wait()
	expect(t, b.Gate(-1), gates.ReasonKeepsFailing)
}

func BenchmarkBreakerCheckAndRecord(b *testing.B) {
	br := breaker(b, gates.InARow(3))
	b.ReportAllocs()
	for b.Loop() {
		_, _ = br.Gate(0).Check(b.Context())
		br.Record(0, nil)
	}
}
