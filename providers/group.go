package providers

import (
	"encoding/json"
	"time"
)

// Group is one read of a cloud's group of machines.
type Group struct {
	// ID is the same for every spelling of the group's name, and is itself a
	// name that ReadGroup accepts.
	ID string
	// Size is how many machines the cloud aims to keep in service.
	Size int
	// Zones are where the group can launch machines.
	Zones []string
	// Members are the group's machines by their ID. A machine that has been
	// terminated is not among them.
	Members map[string]Member

	// SurgeBlockers and ReplaceBlockers say why the goals [Surge] and [Replace]
	// must not be started on this group, and which setting to change.
	SurgeBlockers, ReplaceBlockers []string
	// Busy says what else is replacing the group's machines, such as a managed
	// service's own update. That ends by itself. Until then no node is started or
	// cordoned, no time limit runs on a surge, and Drift starts no rollout.
	Busy string
	// DriftHidden says why the members' Drift is left out: someone else's rollout causes it,
	// or may. Meanwhile no node is chosen or started, but those under way go on unless Busy is set.
	DriftHidden string
	// Full says why the group has no room for one more machine just now, as when an
	// autoscaler has taken it to its maximum. A surge waits for room, without limit.
	Full string
	// Warnings name settings that make a cycle riskier without ruling it out.
	Warnings []string

	// Parts are set if the name stands for other groups, as that of a node pool does for
	// one in each zone. They are those groups' IDs, and can change. Only ID is set beside them.
	Parts []string

	// Data carries what else the provider's steps need from this read.
	Data json.RawMessage
}

// Member is one machine of a group.
type Member struct {
	// ID names the member within its group.
	ID string
	// Incarnation tells apart machines that had the same ID in turn. It is empty
	// where IDs are never reused, and while the machine does not exist yet.
	Incarnation string
	// ProviderID is the canonical spec.providerID of the machine's Node. It may
	// be empty while the member is Pending.
	ProviderID string
	// Zone may be empty while the member is Pending.
	Zone string
	// State is where the machine is in its life.
	State MemberState
	// CloudState is the same in the cloud's own words.
	CloudState string
	// Drift says how the machine differs from one that the group would launch
	// now. It is empty for an up-to-date machine.
	Drift string
	// LaunchError is the cloud's reason for not having created the machine yet.
	LaunchError string
	// Maintenance is the earliest event for which the cloud will stop the machine. It
	// is zero unless the provider was asked to read such notices.
	Maintenance Maintenance
}

// Maintenance is the cloud's notice that it will stop a machine, with no drain.
type Maintenance struct {
	// Kind is the cloud's name for the event, such as instance-retirement.
	Kind string
	// Due is the earliest time at which that can happen.
	Due time.Time
}

// MemberState is where a machine is in its life.
type MemberState string

const (
	// Pending machines count toward the group's size but do not serve yet.
	Pending MemberState = "Pending"
	// InService machines are running and count toward the group's size.
	InService MemberState = "InService"
	// Parked machines still exist but do not count toward the group's size.
	Parked MemberState = "Parked"
	// Leaving machines are being terminated.
	Leaving MemberState = "Leaving"
)
