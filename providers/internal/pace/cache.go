package pace

import (
	"maps"
	"sync"
	"time"
)

// keep is how long an entry outlives its last refresh.
const keep = time.Hour

// Cache remembers recent answers. The zero value is ready for use.
type Cache[V any] struct {
	mu      sync.Mutex
	entries map[string]entry[V]
	swept   time.Time
	// fetching has a channel for each key that is being fetched, which is closed at the end.
	fetching map[string]chan struct{}
}

type entry[V any] struct {
	value V
	at    time.Time
}

// Get returns the answer for key and its age.
func (c *Cache[V]) Get(key string) (value V, age time.Duration, ok bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e, ok := c.entries[key]
	return e.value, time.Since(e.at), ok
}

// Put records an answer.
func (c *Cache[V]) Put(key string, value V) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries == nil {
		c.entries = map[string]entry[V]{}
	}
	now := time.Now()
	if now.Sub(c.swept) > keep {
		maps.DeleteFunc(c.entries, func(_ string, e entry[V]) bool { return now.Sub(e.at) > keep })
		c.swept = now
	}
	c.entries[key] = entry[V]{value, now}
}

// Load returns an answer younger than maxAge, and fetches one if need be. It first waits for
// a fetch that is under way.
func (c *Cache[V]) Load(key string, maxAge time.Duration, fetch func() (V, error)) (V, error) {
	if value, age, ok := c.Get(key); ok && age < maxAge {
		return value, nil
	}
	if maxAge > 0 {
		defer c.awaitOrLead(key)()
		if value, age, ok := c.Get(key); ok && age < maxAge {
			return value, nil
		}
	}
	value, err := fetch()
	if err == nil {
		c.Put(key, value)
	}
	return value, err
}

// awaitOrLead waits for the fetch of key that is under way. If there is none, others wait until done.
func (c *Cache[V]) awaitOrLead(key string) (done func()) {
	c.mu.Lock()
	ended, underWay := c.fetching[key]
	if !underWay {
		if c.fetching == nil {
			c.fetching = map[string]chan struct{}{}
		}
		ended = make(chan struct{})
		c.fetching[key] = ended
	}
	c.mu.Unlock()
	if underWay {
		<-ended
		return func() {}
	}
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.fetching, key)
		close(ended)
	}
}

// Clear forgets every answer.
func (c *Cache[V]) Clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	clear(c.entries)
}
