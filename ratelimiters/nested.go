package ratelimiters

import (
	"sync"
	"time"
)

// nested holds a retry until both its group's bucket and the overall one have a token.
//
// Taking the longer of two buckets' waits would not do:
//  1. A thousand keys of one group fail, and their group spreads them over many minutes.
//  2. Each also takes an overall token now, so the next thousand of those are gone.
//  3. Every other group waits for that, while hardly anything runs.
type nested[K, G comparable] struct {
	backoff[K]
	groupOf func(K) G
	epoch   time.Time
	blank   calendar // a new group's

	mu      sync.Mutex
	overall calendar
	groups  table[G, *calendar]
}

func (n *nested[K, G]) When(key K) time.Duration {
	delay, name := n.backoff.When(key), n.groupOf(key)
	n.mu.Lock()
	defer n.mu.Unlock()
	now := n.sweep()
	group := n.groups.entries[name]
	if group == nil {
		blank := n.blank
		group = &blank
		n.groups.set(name, group)
	}
	for at := now + min(delay, never); at < never; {
		forGroup, groupToken := group.free(at)
		forAll, token := n.overall.free(forGroup)
		if forAll == at {
			group.take(groupToken)
			n.overall.take(token)
			return at - now
		}
		at = forAll
	}
	return max(delay, never)
}

// Forget returns no token. It sweeps because, once an outage is over, it is the
// only method still being called.
func (n *nested[K, G]) Forget(key K) {
	n.backoff.Forget(key)
	n.mu.Lock()
	defer n.mu.Unlock()
	n.sweep()
}

// sweep drops what is idle, and returns the present moment.
func (n *nested[K, G]) sweep() time.Duration {
	now := time.Now()
	at := now.Sub(n.epoch)
	n.overall.sweep(now, at)
	n.groups.sweep(now, func(_ G, group *calendar) bool {
		group.sweep(now, at)
		return len(group.taken.entries) == 0
	})
	return at
}
