package sim

import (
	"fmt"
	"os"
	"sync"
	"testing"
	"time"
)

// Each of these stands for a class of faults. The first few are struck in pairs even in the
// small search.
var exploredFaults = [][]Event{
	{{Kind: Crash, For: 10 * time.Minute}},
	{{Kind: Cancel}},
	{{Kind: Late, For: 20 * time.Second}},
	{{Kind: Die, Target: "new"}},
	{{Kind: Die, Target: "old"}},

	{{Kind: LoseAnswer}},
	{{Kind: LoseRequest}},
	{{Kind: Late, For: 20 * time.Second}, {Kind: Depose}},
	// A write that is held this long lets others overtake it.
	{{Kind: Late, For: 5 * time.Second}},
	{{Kind: Freeze, For: 10 * time.Minute}},
	{{Kind: APIOutage, For: 10 * time.Minute}},
	{{Kind: CloudOutage, For: 10 * time.Minute}},
	{{Kind: BrokenWatch, For: 2 * time.Minute}},
	{{Kind: Blink, Target: "new", For: 2 * time.Minute}},
	{{Kind: CutOff, Target: "old", For: 10 * time.Minute}},
	{{Kind: Strip, Target: "old"}},
	{{Kind: Reregister, Target: "old"}},
	{{Kind: Hook, For: 5 * time.Minute}},
}

// TestEverySmallHistory makes the full search if CYCLEKIT_SEARCH is full.
func TestEverySmallHistory(t *testing.T) {
	var mu sync.Mutex
	var total Extent
	t.Cleanup(func() { t.Logf("in all: %+v", total) })
	search := func(cloud Cloud, machines int, s Settings, faults, depth int, given ...Event) {
		base := History{Setup: Setup{Cloud: cloud, Machines: machines, Replicas: machines, Budget: 1, Lag: time.Second}, Events: append([]Event{{Kind: Rollout, Settings: s}}, given...)}
		t.Run(fmt.Sprintf("%s %d%s, %d of %d faults", cloud, machines, printOptions(&base.Events[0]), depth, faults), func(t *testing.T) {
			t.Parallel()
			size, failed := Explore(Search{base, exploredFaults[:faults], depth})
			if t.Logf("%+v", size); failed != nil {
				t.Errorf("this history fails:\n# %v\n%s", Run(*failed).Violation, failed)
			}
			mu.Lock()
			defer mu.Unlock()
			total = Extent{total.Runs + size.Runs, total.States + size.States, total.Skipped + size.Skipped, total.Excused + size.Excused}
		})
	}
	all, full := len(exploredFaults), os.Getenv("CYCLEKIT_SEARCH") == "full"
	for _, cloud := range []Cloud{ByCount, ByName, InPlace} {
		for _, terminateFirst := range []bool{false, true} {
			one, two := Settings{TerminateFirst: terminateFirst}, Settings{TerminateFirst: terminateFirst, Concurrency: 2}
			if full {
				search(cloud, 1, one, all, 2)
				search(cloud, 2, one, all, 1)
				search(cloud, 2, two, 6, 2)
				continue
			}
			search(cloud, 1, one, all, 1)
			search(cloud, 2, two, all, 1)
			search(cloud, 1, one, 4, 2)
		}
	}
	// The second node then begins before the first is gone.
	search(ByCount, 2, Settings{}, all, 1, Event{Kind: SlowShutdown, For: 15 * time.Minute})
	if !full {
		search(ByCount, 2, Settings{Concurrency: 2}, 3, 2)
	}
}
