package providertest

import (
	"context"
	"regexp"
	"strings"
	"testing"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/cloudsim"
	"github.com/cyclekit/kit/providers/fake"
)

type stepFunc func(context.Context, *fake.Cloud, providers.Step) (providers.Result, error)

type broken struct {
	*fake.Cloud
	step stepFunc
}

func (b broken) Step(ctx context.Context, step providers.Step) (providers.Result, error) {
	return b.step(ctx, b.Cloud, step)
}

func TestBrokenProvidersFail(t *testing.T) {
	for name, tc := range map[string]struct {
		step stepFunc
		want string
	}{
		"MutatesUnannounced": {
			want: "without an Intent",
			step: func(ctx context.Context, c *fake.Cloud, step providers.Step) (providers.Result, error) {
				result, err := c.Step(ctx, step)
				if result.Next == providers.Call {
					step.State, step.Intent = result.State, result.Intent
					return c.Step(ctx, step)
				}
				return result, err
			},
		},
		"MutatesTwice": {
			want: "2 mutations",
			step: func(ctx context.Context, c *fake.Cloud, step providers.Step) (providers.Result, error) {
				_, _ = c.Step(ctx, step)
				return c.Step(ctx, step)
			},
		},
		"TakesALostReplyForAFailure": {
			want: "the group has size",
			step: func(ctx context.Context, c *fake.Cloud, step providers.Step) (providers.Result, error) {
				result, err := c.Step(ctx, step)
				if step.Goal == providers.Surge && providers.KindOf(err) == providers.OutcomeUnknown {
					result.State = providers.State(`{"version":1,"provider":"fake"}`)
				}
				return result, err
			},
		},
		"SkipsTheDrain": {
			want: "not drained",
			step: func(ctx context.Context, c *fake.Cloud, step providers.Step) (providers.Result, error) {
				result, err := c.Step(ctx, step)
				if result.Next != providers.Drain {
					return result, err
				}
				if step.Drained = result.Drain; step.Intent == "" {
					step.State = result.State
				}
				return c.Step(ctx, step)
			},
		},
		"NeverRollsBack": {
			want: "rolling back after 1 steps",
			step: func(ctx context.Context, c *fake.Cloud, step providers.Step) (providers.Result, error) {
				if step.Goal == providers.RollBack {
					return providers.Result{Next: providers.Done}, nil
				}
				return c.Step(ctx, step)
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			backend := Backend{New: func(timing cloudsim.Timing) (providers.CloudProvider, cloudsim.Cloud, error) {
				cloud := fake.New(timing)
				return broken{cloud, tc.step}, cloud, nil
			}}
			for _, c := range checks(backend) {
				if err := c.run(t, backend); err != nil && strings.Contains(err.Error(), tc.want) {
					if !regexp.MustCompile(`\nrule: \w.*\ncall: Step\(\w+ of workers-.*\nseen: .*want `).MatchString(err.Error()) {
						t.Errorf("the failure lacks the rule, the call or what was expected: %v", err)
					}
					return
				}
			}
			t.Errorf("no check failed with %q", tc.want)
		})
	}
}
