package drain

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

const (
	// budgetSettles is how long the disruption controller takes to answer an eviction with a write of its own.
	budgetSettles = 40 * time.Millisecond
	// conflictCost is how long the API server sleeps after a conflict, and so all that it pays to wait.
	conflictCost = 500 * time.Millisecond
)

// Turns spaces out the evictions under one disruption budget. Each writes the budget's status, and
// the API server sleeps for half a second when that conflicts with another's write or with the
// disruption controller's. The zero value is ready for use, also by several goroutines.
type Turns struct {
	mu sync.Mutex
	// taken has a channel for each budget whose turn is, which is closed at its end.
	taken map[types.UID]chan struct{}
}

// take waits for a budget's turn until ctx ends. The caller goes on either way, and then says
// whether it has written to the budget.
func (t *Turns) take(ctx context.Context, budget types.UID) (done func(wrote bool)) {
	for {
		ended, mine := t.try(budget)
		if mine {
			end := func() {
				t.mu.Lock()
				defer t.mu.Unlock()
				delete(t.taken, budget)
				close(ended)
			}
			return func(wrote bool) {
				if wrote {
					time.AfterFunc(budgetSettles, end)
				} else {
					end()
				}
			}
		}
		select {
		case <-ended:
		case <-ctx.Done():
			return func(bool) {}
		}
	}
}

func (t *Turns) try(budget types.UID) (ended chan struct{}, mine bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if ended, taken := t.taken[budget]; taken {
		return ended, false
	}
	if t.taken == nil {
		t.taken = map[types.UID]chan struct{}{}
	}
	t.taken[budget] = make(chan struct{})
	return t.taken[budget], true
}
