// Package cloudsim is how tests steer and inspect a simulated cloud, whichever
// cloud it imitates. A test that is written against [Cloud] runs unchanged on
// the fake provider and on the AWS and GCP simulators.
//
// Simulators keep time with package time alone, so they also run in the
// virtual time of testing/synctest.
package cloudsim

import "time"

// Observer shows what really exists in a cloud, with no lag.
type Observer interface {
	// Machines returns every machine that has not been terminated.
	Machines() []Machine
	// Watch calls fn for each machine that exists, and then for every change, in
	// order and before the change can be seen in any other way. fn must not block
	// or call back into the cloud.
	Watch(fn func(Machine)) (stop func())
	// Size returns the size that a group has now, and the size that it would have
	// if no provider had touched it.
	Size(group string) (actual, undisturbed int)
}

// Cloud is a simulated cloud. Its methods act as people, autoscalers and bad
// luck do, outside any provider. They are safe for concurrent use, and panic
// when given a group that AddGroup did not return.
type Cloud interface {
	Observer

	// AddGroup creates a group whose machines are already running, and returns
	// its canonical ID.
	AddGroup(GroupSpec) string
	// Publish makes the group launch image from now on, which outdates the
	// machines that run any other.
	Publish(group, image string)
	// Grow raises the group's size by n, as an autoscaler does.
	Grow(group string, n int)
	// Remove terminates a machine and lowers its group's size, as an autoscaler
	// does. It reports false if the cloud would refuse.
	//
	// The undisturbed size always falls by one. But a provider takes the removal
	// of either machine of a surge as the undoing of that surge, so the group may
	// then end one above it.
	Remove(machineID string) bool
	// Kill terminates a machine as a hardware fault does. Its group refills the
	// place if it counted toward the size.
	Kill(machineID string)
	// FailLaunches makes the group's launches fail for the given reason, until it
	// is called with "".
	FailLaunches(group, reason string)
	// Intercept lets fn choose the fate of each API call from now on; nil ends
	// that. fn may block, and may call back into the cloud.
	Intercept(fn func(Call) Fault)
	// Calls returns the API calls received so far, oldest first.
	Calls() []Call
	// Close stops the cloud's timers and servers.
	Close()
}

// Timing is how slow a simulated cloud is. The zero value is instant.
type Timing struct {
	// Boot is the time from a launch until the machine is Running.
	Boot time.Duration
	// Transition is how long other changes take, such as a termination.
	Transition time.Duration
	// ReadLag is how far reads trail behind the truth.
	ReadLag time.Duration
}

// GroupSpec describes a group to create.
type GroupSpec struct {
	// Name is a short lower-case name.
	Name string
	// Size is the number of machines, spread evenly over the zones.
	Size int
	// Zones is the number of zones. The default is 1.
	Zones int
	// Image is what the machines run. The default is "v1".
	Image string
}

// Machine is one simulated machine.
type Machine struct {
	// ID is never reused, even where the cloud reuses names.
	ID string
	// ProviderID and NodeName are what the machine's kubelet registers.
	ProviderID, NodeName string
	// Group is the canonical ID of the group that the machine belongs to.
	Group string
	// Zone is where it runs.
	Zone string
	// Image is what it was launched from.
	Image string
	// Phase is where it is in its life.
	Phase Phase
	// Parked is set while it does not count toward its group's size.
	Parked bool
	// EndedByProvider is set from Terminating on, if an API call caused that,
	// directly or by making the cloud choose a victim.
	EndedByProvider bool
	// ChosenFor is set from Terminating on, if the cloud itself chose to end the
	// machine. It is empty if a call or a method of [Cloud] named the machine.
	ChosenFor Reason
	// ProvokedBy is the Name of the [Call] that led to that choice, if one did.
	ProvokedBy string
}

// Reason is why a cloud chose to end a machine.
type Reason string

const (
	// ScaleIn is for a group that had more machines than places.
	ScaleIn Reason = "ScaleIn"
	// Rebalance is for a group whose zones were uneven.
	Rebalance Reason = "Rebalance"
	// Update is for the cloud's own rollout, or its limit on a machine's age.
	Update Reason = "Update"
	// Repair is for a machine that the cloud judged unfit.
	Repair Reason = "Repair"
	// Interruption is for spare capacity that the cloud took back.
	Interruption Reason = "Interruption"
	// Maintenance is for scheduled work on the machine's host.
	Maintenance Reason = "Maintenance"
)

// Phase is where a machine is in its life. None is skipped but Running.
type Phase string

// The phases, in order.
const (
	Booting     Phase = "Booting"
	Running     Phase = "Running"
	Terminating Phase = "Terminating"
	Terminated  Phase = "Terminated"
)

// Call is one API call that a cloud received.
type Call struct {
	// Name is the operation, in the cloud's own words.
	Name string
	// Kind says what sort of call it is.
	Kind CallKind
	// Permissions are what the caller needs for it, in the cloud's own words.
	Permissions []string
	// At is when it arrived.
	At time.Time
}

// CallKind sorts API calls.
type CallKind string

const (
	// GroupRead reads a group or a page of its members.
	GroupRead CallKind = "GroupRead"
	// OtherRead reads anything else, such as a template or an operation.
	OtherRead CallKind = "OtherRead"
	// Mutation changes something.
	Mutation CallKind = "Mutation"
)

// Fault is the fate of one API call.
type Fault string

const (
	// NoFault lets the call through.
	NoFault Fault = ""
	// Throttle refuses the call for its rate.
	Throttle Fault = "Throttle"
	// Deny refuses the call for lack of permission.
	Deny Fault = "Deny"
	// LoseRequest fails the call with no effect and no word on its outcome.
	LoseRequest Fault = "LoseRequest"
	// LoseReply carries the call out and then fails it like LoseRequest.
	LoseReply Fault = "LoseReply"
	// Double carries the call out twice and returns the second answer.
	Double Fault = "Double"
)
