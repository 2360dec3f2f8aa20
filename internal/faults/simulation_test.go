package faults

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/internal/rig"
	"github.com/cyclekit/kit/providers/aws/awssim"
	"github.com/cyclekit/kit/providers/cloudsim"
)

// TestHistories runs CYCLEKIT_HISTORIES histories, from the seed CYCLEKIT_SEED up. A
// seed fixes all that is done to the controller, but not the order in which its
// goroutines run, so a replay may need -count.
func TestHistories(t *testing.T) {
	first, count := fromEnv(t, "CYCLEKIT_SEED", 1), fromEnv(t, "CYCLEKIT_HISTORIES", 300)
	var excused atomic.Int64
	t.Cleanup(func() { t.Logf("%d of %d histories took an excuse", excused.Load(), count) })
	for seed := first; seed < first+count; seed++ {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			t.Parallel()
			t.Cleanup(func() {
				if t.Failed() {
					t.Logf("replay with: CYCLEKIT_SEED=%d CYCLEKIT_HISTORIES=1 go test ./internal/faults -run TestHistories -count 20", seed)
				}
			})
			if simulate(t, histories().Example(seed)) {
				excused.Add(1)
			}
		})
	}
}

func fromEnv(t *testing.T, name string, otherwise int) int {
	value := os.Getenv(name)
	if value == "" {
		return otherwise
	}
	n, err := strconv.Atoi(value)
	if err != nil || n < 1 {
		t.Fatalf("%s is %q, and must be a positive number", name, value)
	}
	return n
}

// simulation is a history under way.
type simulation struct {
	*stage
	history

	serial int
	// maxSize is the AWS group's at the start, if it was set.
	maxSize int
	// due are the ends of the events that last.
	due []appointment
	// surgesUndone counts the machines of surges that the autoscaler has removed.
	surgesUndone int
	// resizes are when the autoscaler acted.
	resizes []time.Time
	// killed are the machines that died by themselves.
	killed  []moment
	excuses []excuse

	// The stage's lock guards these.
	curses        []func(call) (fate, bool)
	writes, await int
	overwrites    []overwrite

	diaryMu sync.Mutex
	diary   []string
	boots   []moment
	// rebalances are the ends of machines in one that no call provoked.
	rebalances []moment
}

// overwrite is a call that sets one of an AWS group's numbers outright.
type overwrite struct {
	name         string
	sent, landed time.Time
}

// moment is when something befell the machine of a node.
type moment struct {
	node string
	at   time.Time
}

type appointment struct {
	at time.Time
	do func()
}

// simulate reports whether the history took an excuse.
func simulate(t *testing.T, h history) (excused bool) {
	t.Helper()
	cfg := rig.Config{Cloud: h.On, Nodes: h.nodes, Zones: h.zones, Timing: h.timing}
	cfg.Sandbox = []sandbox.Option{sandbox.WithPodTiming(h.podStart, time.Second)}
	if h.cleanup {
		cfg.Sandbox = append(cfg.Sandbox, sandbox.WithCloudNodeCleanup())
	}
	perform(t, cfg, func(st *stage) {
		s := &simulation{stage: st, history: h}
		defer func() {
			if s.Failed() {
				s.diaryMu.Lock()
				defer s.diaryMu.Unlock()
				s.Logf("%s\n%s", h, strings.Join(s.diary, "\n"))
			}
		}()
		defer st.Cloud.Watch(s.noteMachine)()
		if aws, ok := s.Cloud.(*awssim.Cloud); ok && h.full {
			s.maxSize, _ = s.Cloud.Size(s.Group)
			if h.On == rig.AWSLaunch {
				s.maxSize += int(h.maxSurge)
			}
			aws.SetLimits(s.Group, 0, s.maxSize)
			time.Sleep(h.timing.ReadLag)
		}
		s.Deploy(web(h.nodes), sandbox.Workload{Name: "agent", DaemonSet: true})
		s.intercept(s.fateOf)
		s.start()
		s.Apply(subject, s.spec)
		for _, e := range h.events {
			s.awaitWrites(e.writes)
			s.live(e.pause)
			s.note("%s", e.kind)
			if strings.HasPrefix(e.kind, "autoscaler") {
				s.resizes = append(s.resizes, time.Now())
			}
			mishaps[e.kind].strike(s, e)
		}
		for len(s.due) > 0 {
			s.live(time.Until(s.due[0].at))
		}
		if aws, ok := s.Cloud.(*awssim.Cloud); ok && h.On == rig.AWSLaunch && h.full && s.had("autoscaler grows") {
			// A surge waits for room without limit.
			s.live(10 * time.Minute)
			aws.SetLimits(s.Group, 0, 100)
		}
		s.judge(s.finish())
		excused = slices.ContainsFunc(s.excuses, func(e excuse) bool { return e.taken })
	})
	return excused
}

func (s *simulation) spec(spec *v1.CycleNodeRequestSpec) {
	s.mechanism.spec(spec)
	rig.Concurrency(s.concurrency)(spec)
	rig.MaxSurge(s.maxSurge)(spec)
	spec.CycleSettings.CyclingTimeout = "25m"
	spec.CycleSettings.LoadBalancerGrace = v1.Duration(s.grace.String())
	if s.canary {
		spec.CycleSettings.Canary = &v1.Canary{Nodes: 1, Soak: "20s"}
	}
}

func (s *simulation) request(prefix string, edits ...rig.Spec) {
	s.Apply(s.unique(prefix), append([]rig.Spec{s.spec}, edits...)...)
}

func (s *simulation) note(format string, args ...any) {
	s.diaryMu.Lock()
	defer s.diaryMu.Unlock()
	s.diary = append(s.diary, time.Now().UTC().Format("15:04:05.000 ")+fmt.Sprintf(format, args...))
}

func (s *simulation) noteMachine(m cloudsim.Machine) {
	s.note("  machine %s in %s is %s, parked %t %s", m.NodeName, m.Zone, m.Phase, m.Parked, m.ChosenFor)
	s.diaryMu.Lock()
	defer s.diaryMu.Unlock()
	switch m.Phase {
	case cloudsim.Booting:
		s.boots = append(s.boots, moment{m.NodeName, time.Now()})
	case cloudsim.Terminating:
		if m.ChosenFor == cloudsim.Rebalance && m.ProvokedBy == "" {
			s.rebalances = append(s.rebalances, moment{m.NodeName, time.Now()})
		}
	default:
	}
}

// between returns those of s.boots or s.rebalances that came from one time to another.
func (s *simulation) between(all *[]moment, from, to time.Time) []moment {
	s.diaryMu.Lock()
	defer s.diaryMu.Unlock()
	return slices.DeleteFunc(slices.Clone(*all), func(m moment) bool { return m.at.Before(from) || m.at.After(to) })
}

func (s *simulation) curse(c func(call) (fate, bool)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.curses = append(s.curses, c)
}

func (s *simulation) fateOf(c call) (f fate) {
	for _, curse := range s.curses {
		if cursed, applies := curse(c); applies {
			f = cursed
			break
		}
	}
	if c.name == "SetDesiredCapacity" || c.name == "UpdateAutoScalingGroup" {
		s.overwrites = append(s.overwrites, overwrite{c.name, time.Now(), time.Now().Add(f.delay)})
	}
	if c.writes {
		if s.writes++; s.writes == s.await {
			s.stir()
		}
		if c.cloud || f != (fate{}) {
			s.note("  %s %+v", c.name, f)
		}
	}
	return f
}

// after runs do on the test's goroutine, once d has passed.
func (s *simulation) after(d time.Duration, do func()) {
	s.due = append(s.due, appointment{time.Now().Add(d), do})
	slices.SortStableFunc(s.due, func(a, b appointment) int { return a.at.Compare(b.at) })
}

// live lets d pass.
func (s *simulation) live(d time.Duration) {
	s.liveUntil(time.Now().Add(d), func() bool { return false })
}

// awaitWrites waits for n writes, unless the controller has nothing to write.
func (s *simulation) awaitWrites(n int) {
	s.mu.Lock()
	s.await = s.writes + n
	s.mu.Unlock()
	s.liveUntil(time.Now().Add(time.Minute), func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		return s.writes >= s.await
	})
}

func (s *simulation) liveUntil(end time.Time, done func() bool) {
	for {
		for len(s.due) > 0 && !s.due[0].at.After(time.Now()) {
			next := s.due[0]
			s.due = s.due[1:]
			next.do()
		}
		left := time.Until(end)
		if left <= 0 || done() {
			return
		}
		if len(s.due) > 0 {
			left = min(left, time.Until(s.due[0].at))
		}
		s.nap(left)
	}
}
