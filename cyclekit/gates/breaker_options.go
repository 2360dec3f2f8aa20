package gates

import (
	"errors"
	"fmt"
	"time"
)

// BreakerOption is a rule or a setting of a [Breaker]. Any one rule trips it. If
// an option is given twice, the later one counts.
type BreakerOption interface{ apply(*breakerSettings) error }

type breakerOption func(*breakerSettings) error

func (o breakerOption) apply(s *breakerSettings) error { return o(s) }

// InARow trips a key at its nth failure.
func InARow(n int) BreakerOption {
	return breakerOption(func(s *breakerSettings) error {
		s.inARow = n
		return positive("InARow", n)
	})
}

// Within trips a key when n of its failures lie within one period.
func Within(n int, period time.Duration) BreakerOption {
	return breakerOption(func(s *breakerSettings) error {
		s.within, s.period = n, period
		return errors.Join(positive("Within's count", n), positive("Within's period", period))
	})
}

// Sustained trips a key at a failure that comes d or more after its first. One
// failure never trips it, however long ago.
func Sustained(d time.Duration) BreakerOption {
	return breakerOption(func(s *breakerSettings) error {
		s.sustained = d
		return positive("Sustained", d)
	})
}

// WithCoolDown sets how long a tripped key is denied before each trial. It should
// be longer than an attempt takes. The default is a minute.
func WithCoolDown(d time.Duration) BreakerOption {
	return breakerOption(func(s *breakerSettings) error {
		s.coolDown = d
		return positive("WithCoolDown", d)
	})
}

// WithPermanent says which errors trip a key at once, besides those that hold a
// reconcile.TerminalError, which always do.
func WithPermanent(isPermanent func(error) bool) BreakerOption {
	return breakerOption(func(s *breakerSettings) error {
		s.isPermanent = isPermanent
		return nil
	})
}

// WithMaxKeys bounds how many failing keys are remembered. Beyond that, the one
// that was least recently checked or recorded starts afresh. The default is 10,000.
func WithMaxKeys(n int) BreakerOption {
	return breakerOption(func(s *breakerSettings) error {
		s.maxKeys = n
		return positive("WithMaxKeys", n)
	})
}

type breakerSettings struct {
	inARow, within, maxKeys     int
	period, sustained, coolDown time.Duration
	isPermanent                 func(error) bool
}

func newBreakerSettings(opts []BreakerOption) (breakerSettings, error) {
	s := breakerSettings{coolDown: time.Minute, maxKeys: 10_000}
	for _, opt := range opts {
		if opt == nil {
			return s, errors.New("an option is nil")
		}
		if err := opt.apply(&s); err != nil {
			return s, err
		}
	}
	if s.inARow == 0 && s.within == 0 && s.sustained == 0 {
		return s, errors.New("it needs a rule: InARow, Within or Sustained")
	}
	return s, nil
}

func positive[N int | time.Duration](what string, n N) error {
	if n <= 0 {
		return fmt.Errorf("%s is %v, which is not above zero", what, n)
	}
	return nil
}
