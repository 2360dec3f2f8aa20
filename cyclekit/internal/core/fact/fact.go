// Package fact is the vocabulary of the core: what a decision may know, and the
// effects by which it learns more or changes something.
package fact

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
)

// Moment is a time that also orders happenings within one tick of the clock.
type Moment struct {
	Tick uint64
	Time time.Time
}

// After reports whether m is later than other.
func (m Moment) After(other Moment) bool { return m.Tick > other.Tick }

// IsZero reports whether m is before everything.
func (m Moment) IsZero() bool { return m.Tick == 0 }

// Facts are what is known without asking. A decision must not change them.
type Facts struct {
	Now Moment
	// Namespace is where requests are obeyed.
	Namespace string
	// Contact is when the API server last answered. It is zero after a call that got
	// no answer.
	Contact time.Time

	Nodes *Nodes
	// Requests are those of the namespace.
	Requests   *Cache[*v1.CycleNodeRequest]
	NodeGroups *Cache[*v1.NodeGroup]
	Groups     *Groups
	// Journals are the nodes in flight, in the order of their names.
	Journals []*Journal
	Freezes  Freezes
	Server   Server
	// Embedder is what the program that embeds the controller has added to it.
	Embedder Embedder
	Provider Provider
}

// Provider is what the provider's optional interfaces say.
type Provider struct {
	// Shields are annotations to set along with marks.Shield.
	Shields []string
	// Sweeps is set if it takes SweepCloud.
	Sweeps bool
}

// Embedder says whether there are gates to ask, and which hooks to run.
type Embedder struct {
	Gate  bool
	Hooks []Hook
}

// Journal is a node in flight, as every decision sees it. It may be ahead of what is
// stored.
type Journal struct {
	*v1.CycleNodeStatus
	// Owner is the request that it counts for, which changes with a takeover.
	Owner types.UID
	// FormerOwner is set until a takeover has been stored.
	FormerOwner types.UID
	// Waiting says what its step waits for.
	Waiting string
	// Unreadable says why it is left alone for a person, if it is.
	Unreadable error
	// Used are the machines that have replaced other nodes since it began.
	Used []string
	// ClaimUnsaved is set while a failed save would lose its replacement.
	ClaimUnsaved bool
	// Evicting is set while an eviction of its pods is under way.
	Evicting bool
	// Over is set once all is done but the storing of its record.
	Over bool
	// ShutDown is set once its old machine has, and only reads of the cloud are awaited.
	ShutDown bool
}

// TakesPlace reports whether j counts against concurrency and maxSurge.
func (j *Journal) TakesPlace() bool { return !j.Over && !j.ShutDown }

// Machines returns those that j names: the old one, its replacement and the surplus.
func (j *Journal) Machines() []*v1.NodeIdentity {
	all := []*v1.NodeIdentity{&j.Spec.Node, j.Status.Replacement, j.Status.Surplus}
	return slices.DeleteFunc(all, func(id *v1.NodeIdentity) bool { return id == nil })
}

// Involves reports whether j is about the machine with a canonical providerID.
func (j *Journal) Involves(providerID string) bool {
	is := func(id *v1.NodeIdentity) bool { return id != nil && id.ProviderID == providerID }
	return providerID != "" && (is(&j.Spec.Node) || is(j.Status.Replacement) || is(j.Status.Surplus))
}

// Halts reports whether this node stops its request. A blocked one does not.
func (j *Journal) Halts() bool {
	return j.Unreadable != nil || j.Status.Leftover != "" || j.Status.Failure != nil && j.Status.Failure.Reason != v1.ReasonNodesBlocked
}

// PassedCanary reports whether j is a canary that has finished well.
func (j *Journal) PassedCanary() bool {
	return j.Spec.Canary && j.Status.Step == v1.StepFinished && j.Status.Retired && j.Status.Failure == nil && j.Status.Leftover == ""
}

// HasOutcome reports whether j has come to something that its request must store.
func (j *Journal) HasOutcome() bool {
	return j.Status.Failure != nil || j.Status.Leftover != "" || j.PassedCanary() || j.Spec.Staged && j.Status.Retired
}

// Holder returns the journal that is about a machine, or nil.
func (f *Facts) Holder(providerID string) *Journal {
	for _, j := range f.Journals {
		if j.Involves(providerID) {
			return j
		}
	}
	return nil
}

// UnderWay reports whether a journal may be replacing the member with this ID.
func (f *Facts) UnderWay(member string) bool {
	return slices.ContainsFunc(f.Journals, func(j *Journal) bool { return j.Unreadable != nil || j.Spec.Node.MachineID == member })
}

// Overlap reports whether two lists of groups have one in common.
func Overlap(a, b []string) bool {
	return slices.ContainsFunc(a, func(id string) bool { return slices.Contains(b, id) })
}

// Fails reports whether a request that has halted for a reason is to end Failed.
func Fails(reason v1.Reason) bool {
	return reason != v1.ReasonCancelled && reason != v1.ReasonWindowClosed && reason != v1.ReasonTemplateChanged
}
