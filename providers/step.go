package providers

import (
	"encoding/json"
	"time"
)

// Goal is where a replacement is headed. It starts with Surge or Replace, and
// changes only along these lines:
//
//	Surge -> Retire
//	Surge -> RollBack
//	Retire, RollBack -> KeepBoth   (only after the provider asked for a drain)
type Goal string

const (
	// Surge adds one machine while the old one keeps running. It is Done while
	// the new machine is in service. The caller goes on asking until it changes
	// the goal, so a provider can report that the machine was lost.
	Surge Goal = "Surge"
	// Retire removes the old machine, which has been drained or has gone by
	// itself. It is Done once that machine is gone and the group has the size
	// that it would have had without the surge.
	Retire Goal = "Retire"
	// Replace terminates the old machine, which has been drained, and has the
	// group refill its place. It is Done once the old machine is gone and the
	// new one is in service. The new one may have the old one's ID. If a scale-in
	// has taken the place away, it is Done with no replacement.
	Replace Goal = "Replace"
	// RollBack undoes a surge from any point, including one whose call may or
	// may not have been made. It is Done once the old machine, if it still
	// exists, is in service, the extra one is gone, and the group has the size
	// and settings that it would have had without the surge. Where that would make the
	// cloud end another machine, it may remove one of Step.Candidates in the extra one's
	// place, or else it keeps both and fails as [Blocked].
	RollBack Goal = "RollBack"
	// KeepBoth gives up on removing the extra machine, because it could not be
	// drained. It is Done once both machines are in service. Where that would make
	// the cloud end another machine, it fails as [Blocked], and one stays Parked.
	KeepBoth Goal = "KeepBoth"
)

// State is a provider's record of one replacement: a small JSON document with
// a version in it. It is empty at first. A provider opens every version that it
// ever wrote, and refuses any other with an error of kind [Blocked].
// If that error also has a method UnreadableState(), the journal is kept for a person.
//
// A State that comes with [Call], or with a new Result.Replacement, is stored
// before anything else happens. Any other may be lost in a crash, and the next
// step then gets an earlier one.
type State = json.RawMessage

// Step asks a provider to move one replacement toward its goal. Steps for one
// group are never run concurrently.
type Step struct {
	// Goal is where the replacement is headed.
	Goal Goal
	// Group is the caller's latest read. It began after this replacement's last
	// mutation returned, but it may predate those of Peers, and it may lag.
	Group *Group
	// Old is the machine being replaced, as it was at the start. Only its ID,
	// Incarnation, ProviderID and Zone are set.
	Old Member
	// State is from the previous step.
	State State
	// Intent permits one mutation: it repeats the Result.Intent that the caller
	// has just stored along with State. Where it is empty, or no longer what the
	// provider would do next, the step must not mutate.
	Intent string
	// Drained is the ID of the member that the provider asked to have drained,
	// once that is done.
	Drained string

	// Candidates serve clouds that do not say which machine they launched. They
	// are the IDs of the Pending and InService members that the group may have
	// launched for this replacement and that none under way has claimed, the
	// likeliest first. The later ones may have replaced other machines already,
	// so adopt one only when the group's count shows that the place was refilled. Beside
	// a replacement that is alive, a rollback gets them only if that one is fit to stay.
	Candidates []string
	// Peers are the other replacements under way in the group. A provider that
	// changes a group's setting records that in its own State, and finds here
	// what the others have changed.
	Peers []Peer
}

// Peer is another replacement under way in the same group.
type Peer struct {
	// Old is the ID of the member that it replaces.
	Old string
	// Replacement is the ID of the member that it has claimed, if any.
	Replacement string
	// Goal is where it is headed.
	Goal Goal
	// State is its latest record.
	State State
}

// Action is what a provider wants of its caller next.
type Action string

const (
	// Wait asks for another step with a later read of the group.
	Wait Action = "Wait"
	// Call asks the caller to store State and Intent, and then to repeat the step
	// with both.
	Call Action = "Call"
	// Drain asks the caller to empty the member Result.Drain, and then to go on
	// with Step.Drained set. The member may have no Node, or no machine yet.
	Drain Action = "Drain"
	// Done reports that the goal is reached.
	Done Action = "Done"
)

// Result is what came of a step.
type Result struct {
	// Next is what the caller should do. After a mutation it is Wait.
	Next Action
	// State replaces the previous one, unless it is empty.
	State State
	// Replacement is the ID of the new machine, in every result from the time
	// that it is known until it is lost or removed.
	Replacement string
	// Intent names the mutation that comes next, with Call.
	Intent string
	// Drain is the ID of the member to empty, with Drain.
	Drain string
	// Message says what is awaited, with Wait, in the cloud's own words if a
	// launch is failing.
	Message string
	// RetryAfter, with Wait, is how long another step would be pointless. Zero
	// leaves the pace to the caller.
	RetryAfter time.Duration
	// Final, with the last mutation of a Retire, says that the cloud has begun to terminate
	// the old machine and cannot fail to. The next replacement may then start as soon as that
	// machine's kubelet has stopped. Leave it unset if the machine keeps anything that the
	// next one needs, such as a host.
	Final bool
}
