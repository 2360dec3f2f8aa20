package ratelimiters

import (
	"maps"
	"time"
)

const (
	smallTable = 64
	sweepEvery = 10 * time.Second
)

// table is a map that shrinks, which Go's own never do. Read entries directly.
type table[K comparable, V any] struct {
	entries map[K]V
	peak    int
	sweptAt time.Time
}

func (t *table[K, V]) set(key K, value V) {
	if t.entries == nil {
		t.entries = map[K]V{}
	}
	t.entries[key] = value
	t.peak = max(t.peak, len(t.entries))
}

func (t *table[K, V]) delete(key K) {
	delete(t.entries, key)
	t.shrink()
}

// sweep drops idle entries, unless it did so lately. It is called in passing,
// since a limiter has no Close that could end a goroutine.
func (t *table[K, V]) sweep(now time.Time, idle func(K, V) bool) {
	if now.Sub(t.sweptAt) < sweepEvery {
		return
	}
	t.sweptAt = now
	maps.DeleteFunc(t.entries, idle)
	t.shrink()
}

func (t *table[K, V]) shrink() {
	if t.peak <= smallTable || len(t.entries) > t.peak/4 {
		return
	}
	// maps.Clone would keep the old size.
	smaller := make(map[K]V, len(t.entries))
	maps.Copy(smaller, t.entries)
	t.entries, t.peak = smaller, len(smaller)
}
