package outdated

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/cyclekit/kit/cyclekit/internal/cluster"
)

// Shared lets many callers use one FindBehind of all nodes.
type Shared struct {
	cluster *cluster.Cluster
	stale   atomic.Bool
	turn    chan struct{}

	// These belong to whoever has the turn.
	behind Behind
	found  time.Time
}

// NewShared returns one that has not looked yet.
func NewShared(c *cluster.Cluster) *Shared { return &Shared{cluster: c, turn: make(chan struct{}, 1)} }

// Invalidate makes the next Get look again. It never blocks.
func (s *Shared) Invalidate() { s.stale.Store(true) }

// Get looks again if the last look is older than maxAge. With an error it returns
// the last good answer, and so it does for the rest of maxAge. The answer must not
// be changed.
func (s *Shared) Get(ctx context.Context, maxAge time.Duration) (Behind, error) {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if !s.stale.Swap(false) && time.Since(s.found) < maxAge {
		return s.behind, nil
	}
	behind, err := FindBehind(ctx, s.cluster, "")
	if s.found = time.Now(); err == nil {
		s.behind = behind
	}
	return s.behind, err
}
