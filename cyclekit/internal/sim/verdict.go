package sim

import (
	"fmt"
	"slices"
)

// Invariant is something that must hold in every history.
type Invariant string

const (
	// Pods says that no machine is ended with movable pods on it, unless the settings allow that.
	Pods Invariant = "Pods"
	// Data says that no machine is ended with a local volume on it, unless the settings allow that.
	Data Invariant = "Data"
	// Gates says that no node starts behind a closed gate, a stage or an unfinished zone.
	Gates Invariant = "Gates"
	// Budgets says that a pod is deleted against its budget only under forceAfterTimeout.
	Budgets Invariant = "Budgets"
	// Reachable says that a rollout does not end a machine that is cut off with its pods.
	Reachable Invariant = "Reachable"
	// Capacity says that a surge drains a Ready node only while another serves in its place.
	Capacity Invariant = "Capacity"
	// Checks says that health checks, pre-termination checks and recovery are waited for.
	Checks Invariant = "Checks"
	// Width says that concurrency and maxSurge are kept.
	Width Invariant = "Width"
	// Cordoned says that a machine which is being terminated keeps its cordon.
	Cordoned Invariant = "Cordoned"
	// Size says that the group ends with as many machines as it would have had without us.
	Size Invariant = "Size"
	// NoResidue says that no mark, journal or finalizer is left, nor the Node of a machine
	// that we ended, and that no other machine has lost its Node.
	NoResidue Invariant = "NoResidue"
	// OneOwner says that one rollout works on the group at a time.
	OneOwner Invariant = "OneOwner"
	// TrueEnding says that Successful means every chosen machine gone and every moved workload
	// back, and that a request names what it leaves behind.
	TrueEnding Invariant = "TrueEnding"
	// Deadlines says that no limit fires, and no soak passes, before its time has been observed.
	Deadlines Invariant = "Deadlines"
	// Halts says that no node starts after a pause, and none is confirmed after a cancel.
	Halts Invariant = "Halts"
	// Contract says that the provider is called as it may expect, and sends only what has
	// been stored, from a step that may send.
	Contract Invariant = "Contract"
	// Ends says that every request ends once the faults stop.
	Ends Invariant = "Ends"
	// Outcome says that a request ends as its script expects, and well if nothing stood in its way.
	Outcome Invariant = "Outcome"
)

// Violation is a breach of an invariant.
type Violation struct {
	Invariant Invariant
	At        instant
	Message   string
}

func (v *Violation) Error() string { return fmt.Sprintf("%s at %s: %s", v.Invariant, v.At, v.Message) }

// Limit is how a limit begins in docs/safety.md.
type Limit string

// The limits that faults can run into.
const (
	NoFencing    Limit = "Clouds have no fencing"
	KeptBoth     Limit = "A replacement that cannot be drained is kept"
	Autoscaler   Limit = "An autoscaler that removes either machine of a surge"
	ReadsLag     Limit = "Reads of a cloud are taken to lag"
	Reopened     Limit = "A Node that is uncordoned, or registers anew, after its termination was sent"
	NoWayBack    Limit = "A termination cannot be taken back"
	NoNode       Limit = "A machine with no Node is not chosen"
	NeedsAPerson Limit = "A cloud that refuses for good"
)

// Excuse waives one invariant for one machine, because a fault has run into a limit.
type Excuse struct {
	Fault     string
	Invariant Invariant
	Machine   string
	Limit     Limit
}

func (j *judge) excuse(fault string, limit Limit, m *machine, invariants ...Invariant) {
	for _, invariant := range invariants {
		if m == nil {
			return
		}
		if e := (Excuse{fault, invariant, m.name, limit}); !slices.Contains(j.excuses, e) {
			j.excuses = append(j.excuses, e)
		}
	}
}

func (j *judge) use(e Excuse) {
	if !slices.Contains(j.Excused, e) {
		j.note("excused: %v", e)
		j.Excused = append(j.Excused, e)
	}
}

// violate ends the run, unless there is an excuse. M is nil if it is about no one machine.
func (j *judge) violate(invariant Invariant, m *machine, format string, args ...any) {
	for _, e := range j.excuses {
		if m != nil && e.Invariant == invariant && e.Machine == m.name {
			j.use(e)
			return
		}
	}
	if j.Violation == nil {
		j.Violation = &Violation{invariant, j.now, fmt.Sprintf(format, args...)}
		j.note("VIOLATION: %v", j.Violation)
	}
}

// excuseExtra reports whether there are excuses for n machines too many. Nobody can say which
// of a group's machines those are, so each excuse for the invariant stands for one.
func (j *judge) excuseExtra(invariant Invariant, n int) bool {
	usable := slices.DeleteFunc(slices.Clone(j.excuses), func(e Excuse) bool { return e.Invariant != invariant })
	if len(usable) < n {
		return false
	}
	for _, e := range usable[:n] {
		j.use(e)
	}
	return true
}
