package gates

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"k8s.io/utils/lru"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// Breaker counts failures by key, and denies a key that has too many. After a
// cool-down it allows a single trial. A success then resets the key, and anything
// else, silence included, leads to another cool-down.
//
// Its counts are lost with the process. For ones that are not, use [Threshold].
// Make one with [NewBreaker].
type Breaker[K comparable] struct {
	settings breakerSettings

	mu   sync.Mutex
	keys *lru.Cache // K to *streak
}

// streak is a key's failures since its last success.
type streak struct {
	count  int
	first  time.Time
	recent []time.Time // no more than Within needs

	// reason is empty until the key trips.
	reason, message string
	nextTrial       time.Time
}

// NewBreaker returns a breaker with at least one of the rules [InARow], [Within]
// and [Sustained].
func NewBreaker[K comparable](opts ...BreakerOption) (*Breaker[K], error) {
	settings, err := newBreakerSettings(opts)
	if err != nil {
		return nil, fmt.Errorf("invalid breaker: %w", err)
	}
	return &Breaker[K]{settings: settings, keys: lru.New(settings.maxKeys)}, nil
}

// Record notes how an attempt ended, and returns a denial if the key is now
// tripped, which is the moment to report it. A nil error resets the key under
// every rule and frees its memory, so record one for a key that is gone, too.
func (b *Breaker[K]) Record(key K, err error) Decision {
	if err == nil {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.keys.Remove(key)
		return Decision{Allowed: true}
	}
	permanent := errors.Is(err, reconcile.TerminalError(nil)) || b.settings.isPermanent != nil && b.settings.isPermanent(err)
	cause := fmt.Sprintf("%.256s", err.Error())

	b.mu.Lock()
	defer b.mu.Unlock()
	now := time.Now()
	s := b.streak(key)
	if s == nil {
		s = &streak{first: now}
		b.keys.Add(key, s)
	}
	tooMany := s.add(now, &b.settings)
	switch {
	case permanent:
		s.reason, s.message = ReasonPermanentError, cause
	case tooMany || s.reason != "":
		s.reason = ReasonKeepsFailing
		s.message = fmt.Sprintf("failure %d in %v: %s", s.count, now.Sub(s.first).Round(time.Second), cause)
	default:
		return Decision{Allowed: true}
	}
	s.nextTrial = now.Add(b.settings.coolDown)
	return Decision{Reason: s.reason, Message: s.message, RetryAfter: b.settings.coolDown}
}

// Gate returns the gate for one key. It never returns an error. Follow each
// admission with [Breaker.Record].
func (b *Breaker[K]) Gate(key K) Gate {
	return meter(func(context.Context) reading {
		b.mu.Lock()
		defer b.mu.Unlock()
		s := b.streak(key)
		if s == nil || s.reason == "" {
			return allow(unlimited)
		}
		now := time.Now()
		if now.Before(s.nextTrial) {
			r := deny(s.reason, s.message, s.nextTrial.Sub(now))
			r.until = s.nextTrial
			return r
		}
		s.nextTrial = now.Add(b.settings.coolDown)
		return allow(1)
	})
}

func (b *Breaker[K]) streak(key K) *streak {
	value, _ := b.keys.Get(key)
	s, _ := value.(*streak)
	return s
}

// add counts a failure, and reports whether that breaks a rule.
func (s *streak) add(now time.Time, rules *breakerSettings) bool {
	s.count++
	if rules.within > 0 {
		s.recent = append(s.recent, now)
		s.recent = s.recent[max(0, len(s.recent)-rules.within):]
	}
	return rules.inARow > 0 && s.count >= rules.inARow ||
		rules.within > 0 && len(s.recent) == rules.within && now.Sub(s.recent[0]) <= rules.period ||
		rules.sustained > 0 && now.Sub(s.first) >= rules.sustained
}
