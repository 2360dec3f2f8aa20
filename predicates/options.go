package predicates

import "slices"

// Option changes what a predicate passes. Options add up, in any order.
type Option interface{ apply(*settings) }

type option func(*settings)

func (o option) apply(s *settings) { o(s) }

// OnlyTypes looks at conditions of these types alone. The default is all types.
func OnlyTypes[S ~string](types ...S) Option {
	only := toStrings(types)
	return option(func(s *settings) { s.hasOnly, s.only = true, append(s.only, only...) })
}

// ExceptTypes overlooks conditions of these types, even if [OnlyTypes] names them.
func ExceptTypes[S ~string](types ...S) Option {
	except := toStrings(types)
	return option(func(s *settings) { s.except = append(s.except, except...) })
}

// OnReason also passes a change to a condition's reason.
func OnReason() Option { return option(func(s *settings) { s.reason = true }) }

// OnMessage also passes a change to a condition's message.
func OnMessage() Option { return option(func(s *settings) { s.message = true }) }

// OnObservedGeneration also passes a change to a condition's observedGeneration.
// A Node's conditions have none.
func OnObservedGeneration() Option { return option(func(s *settings) { s.generation = true }) }

// TransitionTo passes only a change that leaves the condition with this status,
// which includes appearing with it, and never vanishing. With [OnReason] and the
// like, a new reason counts while the condition has this status. Give the option
// twice for either of two statuses.
func TransitionTo[S ~string](status S) Option {
	return option(func(s *settings) { s.targets = append(s.targets, string(status)) })
}

// IgnoreCreate drops create events, those for objects that exist when the
// controller starts included.
func IgnoreCreate() Option { return option(func(s *settings) { s.ignoreCreate = true }) }

// IgnoreDelete drops delete events.
func IgnoreDelete() Option { return option(func(s *settings) { s.ignoreDelete = true }) }

// IgnoreGeneric drops generic events, such as those from a source.Channel.
func IgnoreGeneric() Option { return option(func(s *settings) { s.ignoreGeneric = true }) }

type settings struct {
	hasOnly               bool
	only, except, targets []string

	reason, message, generation               bool
	ignoreCreate, ignoreDelete, ignoreGeneric bool
}

func newSettings(opts []Option) *settings {
	s := &settings{}
	for _, opt := range opts {
		if opt != nil {
			opt.apply(s)
		}
	}
	return s
}

func (s *settings) watches(conditionType string) bool {
	return (!s.hasOnly || slices.Contains(s.only, conditionType)) && !slices.Contains(s.except, conditionType)
}

func toStrings[S ~string](in []S) []string {
	out := make([]string, len(in))
	for i, s := range in {
		out[i] = string(s)
	}
	return out
}
