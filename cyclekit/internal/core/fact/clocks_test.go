package fact

import (
	"errors"
	"slices"
	"testing"
	"time"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
)

// moment is one pass of a decision that has a clock.
type moment struct {
	after time.Duration
	// holds runs the clock, apiDown fails a Ping, and cutShort ends on a wait for the cloud.
	holds, apiDown, cutShort bool
	// silent is set if the API server has not been heard since the moment before.
	silent bool
}

func play(m *Memory, limit time.Duration, moments ...moment) (wake time.Duration) {
	f := &Facts{}
	f.Now.Time = time.Unix(1e9, 0)
	for _, at := range moments {
		f.Now.Time = f.Now.Time.Add(at.after)
		if !at.silent && !at.apiDown {
			f.Contact = f.Now.Time
		}
		p := &Pass{Facts: f, Memory: m}
		err := p.Tick()
		if errors.Is(err, ErrAsked) {
			if at.apiDown {
				p.Effect.Result().Err = errors.New("connection refused")
			}
			err = p.Tick()
		}
		if err != nil {
			p.Clocks.Stop()
		} else if at.holds {
			p.Clocks.Run("wait", limit)
		}
		p.Rest("", false, at.cutShort)
		wake = p.Wake
	}
	return wake
}

func TestClocksCountObservedTime(t *testing.T) {
	const s = time.Second
	holds := func(after time.Duration) moment { return moment{after: after, holds: true} }
	for name, tc := range map[string]struct {
		why           string
		moments       []moment
		elapsed, wake time.Duration
	}{
		"Steady":    {"time between two sightings counts", []moment{holds(0), holds(10 * s), holds(4 * s)}, 14 * s, Heartbeat},
		"FirstSeen": {"nothing is known of the time before", []moment{holds(time.Hour)}, 0, Heartbeat},
		"Frozen":    {"a process that stalls saw no more than it asked to sleep", []moment{holds(0), holds(time.Hour)}, 11 * s, Heartbeat},
		"Break":     {"time in which the condition did not hold is left out", []moment{holds(0), {after: 3 * s}, holds(9 * s)}, 3 * s, Heartbeat},
		"Outage": {
			"so is time without an API server", []moment{holds(0), {after: 10 * s, holds: true, apiDown: true}, holds(10 * s), holds(2 * s)}, 2 * s, Heartbeat,
		},
		"FrozenAfterSilence": {
			"the API server may have been down before the stall", []moment{holds(0), {after: 8 * s, holds: true, silent: true}, holds(time.Hour)}, 11 * s, Heartbeat,
		},
		"CloudRead": {"a wait for a read is no break", []moment{holds(0), {after: s, cutShort: true}, holds(s)}, 2 * s, Heartbeat},
		"NearlyUp":  {"it wakes just as the limit falls due", []moment{holds(0), holds(10 * s), holds(10 * s), holds(7 * s)}, 27 * s, 3 * s},
		"Up":        {"a limit that is up needs no more wakes", []moment{holds(0), holds(10 * s), holds(10 * s), holds(10 * s), holds(s)}, 30 * s, 0},
	} {
		var m Memory
		if wake := play(&m, 30*s, tc.moments...); m.Clocks.Elapsed("wait") != tc.elapsed || wake != tc.wake {
			t.Errorf("%s: counted %s and wakes in %s, want %s and %s: %s", name, m.Clocks.Elapsed("wait"), wake, tc.elapsed, tc.wake, tc.why)
		}
	}
}

func TestWhenClocksEarnAWrite(t *testing.T) {
	for name, tc := range map[string]struct {
		clocks Clocks
		want   []time.Duration
	}{
		"Fresh":   {Clocks{}, []time.Duration{10*time.Minute + Heartbeat}},
		"Resumed": {ClocksOf([]v1.Clock{{Name: "wait", Milliseconds: 5 * 60000}}), []time.Duration{6 * time.Minute, 8 * time.Minute, 12 * time.Minute, 20 * time.Minute}},
	} {
		c, now := tc.clocks, time.Unix(1e9, 0)
		var saves []time.Duration
		for up := false; !up; now = now.Add(Heartbeat) {
			c.gain(now, now)
			c.RunTransient("down", time.Minute)
			if up = c.Run("wait", 20*time.Minute); c.WorthSaving() {
				stored := c.Store()
				if len(stored) != 1 {
					t.Errorf("%s: stored %v, of which one is transient", name, stored)
				}
				saves = append(saves, time.Duration(stored[0].Milliseconds)*time.Millisecond)
			}
			c.rest(false, now)
		}
		if !slices.Equal(saves, tc.want) {
			t.Errorf("%s: saved at %v, want %v", name, saves, tc.want)
		}
	}
}
