// Package cloud is the engine's one way to a cloud group. It runs the group's
// calls one at a time, and shares and paces its reads.
package cloud

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/client-go/util/workqueue"

	"github.com/cyclekit/kit/cyclekit/internal/telemetry"
	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/ratelimiters"
)

// Groups holds a writer for each group that has been asked for.
type Groups struct {
	// OnRead is told the id of each group that has just been read. It must not block.
	OnRead func(id string)

	ticks     atomic.Uint64
	backoff   workqueue.TypedRateLimiter[string]
	provider  providers.CloudProvider
	telemetry *telemetry.Telemetry

	mu sync.Mutex
	// byName has each spelling. Once a spelling has been read, it leads to the
	// writer of the canonical id.
	byName map[string]*Group
}

// NewGroups returns the groups of a provider's cloud.
func NewGroups(provider providers.CloudProvider, t *telemetry.Telemetry) (*Groups, error) {
	backoff, err := ratelimiters.BuildFor[string](ratelimiters.Exponential(time.Second, time.Minute).WithJitter(0.2))
	if err != nil {
		return nil, err
	}
	return &Groups{OnRead: func(string) {}, backoff: backoff, provider: provider, telemetry: t, byName: map[string]*Group{}}, nil
}

// Group returns the writer of the group with a canonical id.
func (gs *Groups) Group(id string) *Group {
	gs.mu.Lock()
	defer gs.mu.Unlock()
	g := gs.byName[id]
	if g == nil {
		g = newGroup(gs, id)
		gs.byName[id] = g
	}
	return g
}

// Canonical returns the id of a group that has been read under this spelling, or
// else the spelling.
func (gs *Groups) Canonical(name string) string {
	gs.mu.Lock()
	defer gs.mu.Unlock()
	if g := gs.byName[name]; g != nil {
		return g.name
	}
	return name
}

// Read reads each of the named groups once, however it is spelt. If the pace
// does not allow that yet, it returns only how long to wait.
func (gs *Groups) Read(ctx context.Context, names []string, need Need) (reads []*Read, wait time.Duration, err error) {
	seen := map[string]bool{}
	for _, name := range names {
		read, delay, err := gs.Group(name).Read(ctx, need)
		if err != nil {
			return nil, delay, fmt.Errorf("reading group %q: %w", name, err)
		}
		wait = max(wait, delay)
		if read != nil && !seen[read.ID] {
			seen[read.ID] = true
			reads = append(reads, read)
		}
	}
	if wait > 0 {
		return nil, wait, nil
	}
	return reads, 0, nil
}

// learn points a spelling at its canonical writer, and spares that a first read.
func (gs *Groups) learn(spelling string, read *Read) {
	gs.mu.Lock()
	defer gs.mu.Unlock()
	if gs.byName[read.ID] == nil {
		g := newGroup(gs, read.ID)
		g.latest, g.tried = read, read.began
		gs.byName[read.ID] = g
	}
	gs.byName[spelling] = gs.byName[read.ID]
}
