package aws_test

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/aws"
	"github.com/cyclekit/kit/providers/aws/awssim"
	"github.com/cyclekit/kit/providers/cloudsim"
	"github.com/cyclekit/kit/providers/internal/wire"
)

func TestAnUpdateIsWaitedOutAndItsDriftHidden(t *testing.T) {
	for want, start := range map[string]func(*awssim.Cloud, string, string) bool{
		"EKS is updating node group workers": (*awssim.Cloud).UpdateNodegroup,
		"instance refresh refresh-1":         (*awssim.Cloud).StartRefresh,
	} {
		setup{timing: slow, settings: awssim.Settings{EKSCluster: "prod"}, current: true}.run(t, func(t *testing.T, w world) {
			w.Poll, w.Patience = 10*time.Second, time.Hour
			start(w.sim, group, "v2")
			w.rounds(2)
			if !strings.Contains(w.Group.Busy, want) {
				t.Fatalf("the group is busy with %q", w.Group.Busy)
			}
			w.begin(1)
			must(t, w.Until(t.Context(), func() bool {
				for _, m := range w.Group.Members {
					if m.Drift != "" {
						t.Fatalf("%s shows the drift %q", m.ID, m.Drift)
					}
				}
				return w.Group.Busy == ""
			}))
			if calls := w.calls(cloudsim.Mutation); calls != nil {
				t.Errorf("made the calls %v", calls)
			}
		})
	}
}

func TestARefreshThatWaitsForOurStandbyDoesNotHoldUsUp(t *testing.T) {
	setup{timing: slow}.run(t, func(t *testing.T, w world) {
		r := w.begin(1)[0]
		w.reach(providers.Surge, r)
		w.sim.StartRefresh(group, "")
		w.Poll = 10 * time.Second
		must(t, w.Until(t.Context(), func() bool { return w.Group.Busy != "" }))
		must(t, w.Until(t.Context(), func() bool { return w.Group.Busy == "" }))
		w.reach(providers.Retire, r)
		w.wantSettled(size)
	})
}

func TestAnIdleGroupCostsTwoCallsAMinute(t *testing.T) {
	for _, settings := range []awssim.Settings{{}, {EKSCluster: "prod"}, {WarmPool: true}, {Source: awssim.SSMParameter}, {Source: awssim.MixedPolicy}} {
		setup{settings: settings, limits: []int{0, size + 1}}.run(t, func(t *testing.T, w world) {
			w.Poll = time.Minute
			w.rounds(2)
			before := len(w.sim.Calls())
			w.rounds(10)
			if calls := len(w.sim.Calls()) - before; calls > 20 {
				t.Errorf("%+v: %d calls in 10 minutes", settings, calls)
			}
		})
	}
}

func TestTemplatesThatNoListingConfirmsTakeTurns(t *testing.T) {
	for name, tc := range map[string]struct {
		says, instead string
		// turns is how many scheduled reads it takes to look at each of the three templates.
		turns int
	}{
		"SSMImages":     {"<imageId>ami-", "<imageId>resolve:ssm:/", 3},
		"OlderVersions": {"<Version>$Latest<", "<Version>1<", 3},
		"OneOlderVersion": {
			"workers/g5</LaunchTemplateName><Version>$Latest<", "workers/g5</LaunchTemplateName><Version>1<", 35,
		},
	} {
		t.Run(name, func(t *testing.T) {
			setup{settings: awssim.Settings{Source: awssim.MixedPolicy}}.run(t, func(t *testing.T, w world) {
				cfg, changed, asked := w.sim.Config(), false, map[string]bool{}
				cfg.HTTPClient = wire.Client(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
					body, _ := io.ReadAll(r.Body)
					call, _ := url.ParseQuery(string(body))
					r.Body = io.NopCloser(bytes.NewReader(body))
					answer := httptest.NewRecorder()
					w.sim.ServeHTTP(answer, r)
					text := answer.Body.String()
					if call.Get("ResolveAlias") == "" && strings.Contains(text, tc.says) {
						text, changed = strings.ReplaceAll(text, tc.says, tc.instead), true
					}
					for key, values := range call {
						if strings.HasPrefix(key, "LaunchTemplateId") {
							asked[values[0]] = true
						}
					}
					_, _ = io.WriteString(out, text)
				}))
				provider := aws.New(cfg)
				read := func(n int, gap time.Duration) (calls int) {
					clear(asked)
					before := len(w.sim.Calls())
					for range n {
						time.Sleep(gap)
						_, err := provider.ReadGroup(t.Context(), group)
						must(t, err)
					}
					return len(w.sim.Calls()) - before
				}
				read(2, time.Minute)
				if calls := read(70, time.Minute); calls > 140 || !changed {
					t.Errorf("%d calls in 70 minutes; the answers were changed: %t", calls, changed)
				}
				if read(tc.turns, time.Minute); len(asked) != 3 {
					t.Errorf("scheduled reads asked about %v", asked)
				}
				if read(1, 10*time.Second); len(asked) != 3 {
					t.Errorf("a read off the schedule asked about %v", asked)
				}
			})
		})
	}
}

func TestANewVersionOfOneOfSeveralTemplatesIsNoticed(t *testing.T) {
	for _, denied := range []bool{false, true} {
		setup{settings: awssim.Settings{Source: awssim.MixedPolicy}, current: true}.run(t, func(t *testing.T, w world) {
			if w.Poll = time.Minute; denied {
				w.sim.Intercept(allowOnly(released))
			}
			w.rounds(2)
			w.sim.Publish(group, "v2")
			w.rounds(1)
			warned := strings.Contains(strings.Join(w.Group.Warnings, " "), "grant ec2:DescribeLaunchTemplates")
			if drift := w.Group.Members[w.Members()[0]].Drift; !strings.Contains(drift, "launches version 2") || warned != denied {
				t.Errorf("got the drift %q and the warnings %q", drift, w.Group.Warnings)
			}
		})
	}
}

func TestNoSurgeStartsOnAScheduledRead(t *testing.T) {
	setup{}.run(t, func(t *testing.T, w world) {
		w.Poll = time.Minute
		w.rounds(3)
		w.sim.StartRefresh(group, "")
		w.sim.Configure(group, func(s *awssim.Settings) { s.Suspended = []string{"InstanceRefresh"} })
		w.begin(1)
		w.rounds(1)
		w.Poll = time.Second
		w.rounds(5)
		if calls := w.calls(cloudsim.Mutation); calls != nil || w.Group.Busy == "" {
			t.Errorf("made the calls %v", calls)
		}
	})
}

func TestMaintenanceNotices(t *testing.T) {
	for _, opts := range [][]aws.Option{nil, {aws.WithMaintenance()}} {
		setup{opts: opts}.run(t, func(t *testing.T, w world) {
			ids, due := w.Members(), time.Now().Add(48*time.Hour).Truncate(time.Second)
			w.sim.ScheduleEvent(ids[0], "instance-retirement", due)
			w.sim.ScheduleEvent(ids[1], "system-reboot", time.Now().Add(time.Minute))
			w.sim.ScheduleEvent(ids[2], "instance-stop", due)
			w.sim.ScheduleEvent(ids[2], "", time.Time{})
			for _, denied := range []bool{false, true} {
				time.Sleep(5 * time.Minute)
				w.rounds(1)
				for id, m := range w.Group.Members {
					if got := m.Maintenance; (got.Kind == "instance-retirement" && got.Due.Equal(due)) != (id == ids[0] && opts != nil) || id != ids[0] && got.Kind != "" {
						t.Errorf("%s has the notice %+v", id, got)
					}
				}
				if warned := strings.Contains(strings.Join(w.Group.Warnings, " "), "DescribeInstanceStatus"); warned != (denied && opts != nil) {
					t.Errorf("the warnings are %q", w.Group.Warnings)
				}
				w.sim.Intercept(allowOnly(released))
			}
		})
	}
}

func TestALookThatFailsHidesNoOther(t *testing.T) {
	setup{timing: slow, settings: awssim.Settings{EKSCluster: "prod"}, current: true}.run(t, func(t *testing.T, w world) {
		w.sim.Intercept(func(call cloudsim.Call) cloudsim.Fault {
			if call.Name == "DescribeInstanceRefreshes" {
				return cloudsim.Throttle
			}
			return cloudsim.NoFault
		})
		w.rounds(20)
		w.begin(1)
		w.rounds(20)
		w.sim.UpdateNodegroup(group, "v2")
		w.rounds(20)
		if calls := w.calls(cloudsim.Mutation); calls != nil || !strings.Contains(w.Group.Busy, "EKS is updating") {
			t.Errorf("made the calls %v, and the group is busy with %q", calls, w.Group.Busy)
		}
	})
}
