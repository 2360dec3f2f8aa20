package providers

import "context"

// CloudProvider replaces machines in a cloud's groups. Its methods are safe for
// concurrent use, and their errors carry a [Kind] where one applies.
//
// The interface will not grow; later abilities are separate, optional
// interfaces.
type CloudProvider interface {
	// ReadGroup reads the group that name spells. The read begins after the
	// call does, although the cloud's answer may lag behind recent mutations.
	// Callers share the result and must not change it.
	ReadGroup(ctx context.Context, name string) (*Group, error)

	// Step moves one replacement a step toward its goal. It can be repeated,
	// and it makes at most one mutation: the one that step.Intent names.
	//
	// A failed step may still return a State, such as the record of a call that
	// the cloud refused. The rest of its result is ignored.
	Step(ctx context.Context, step Step) (Result, error)

	// CanonicalProviderID rewrites any spelling of a Node's spec.providerID as
	// the one that [Member.ProviderID] uses. It makes no cloud call, and fails
	// for an id that cannot name a member of a group in this cloud.
	CanonicalProviderID(providerID string) (string, error)
}
