package sim

import (
	"time"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
)

// History is all that a run depends on.
type History struct {
	Setup  Setup
	Events []Event
	// Expect, if it is set, is how the first request has to end.
	Expect Ending
}

// Ending is how a request ends. An empty Reason stands for any.
type Ending struct {
	Phase  v1.Phase
	Reason v1.Reason
}

// Cloud is a way to replace machines.
type Cloud string

const (
	// ByCount parks the old machine and does not say which it has launched, as AWS does.
	ByCount Cloud = "byCount"
	// ByName launches members by name. One that is rebuilt gets a new Node.
	ByName Cloud = "byName"
	// InPlace is ByName, but a rebuilt member takes over its Node, as on GCP.
	InPlace Cloud = "inPlace"
)

// Setup is the world at the start: one cloud group in two zones, and a Node outside it.
type Setup struct {
	Cloud    Cloud
	Machines int
	// Replicas and Stateful are the sizes of a ReplicaSet and a StatefulSet, and Budget the
	// maxUnavailable of each. With 0 there is none.
	Replicas, Stateful, Budget int
	// Agent runs a DaemonSet.
	Agent bool
	// Tenant is one more workload, if it is set.
	Tenant Tenant
	// Lag is how far reads of the cloud are behind, and WatchLag the watches.
	Lag, WatchLag time.Duration
	// Latency is added to each API call, and QPS limits their rate.
	Latency time.Duration
	QPS     int
	// Seed varies every delay. With 0 none varies.
	Seed int
}

// Event is something that a user does, or a fault.
type Event struct {
	At   Trigger
	Kind Kind
	// Target is a member's id, "zone" for all in the first zone, or "old" or "new" for
	// a machine of the journal that set the event off.
	Target string
	// For is how long it lasts.
	For  time.Duration
	Flaw Flaw
	Settings
}

// Trigger is a time After the Nth passing of a Point, or after the start if there is none.
type Trigger struct {
	Point Point
	Nth   int
	After time.Duration
}

// Point is a step that a node enters, or a write that the controller sends. A write is known
// by its effect's name, and by these.
type Point string

const (
	// AnyWrite is a call that changes the cluster or the cloud.
	AnyWrite Point = "write"
	// Send is a call that changes the cloud.
	Send Point = "Send"
	// Move is a write, or a node's entry into a step.
	Move Point = "move"
)

// Flaw is what is wrong with an image.
type Flaw string

// The flaws.
const (
	NeverJoins  Flaw = "neverJoins"
	NeverReady  Flaw = "neverReady"
	CrashesPods Flaw = "crashesPods"
	FailsChecks Flaw = "failsChecks"
)

// Settings are those of a request or a NodeGroup.
type Settings struct {
	TerminateFirst, Force, Canary, Health, Grace bool
	// Alias spells the group's name another way.
	Alias                 bool
	Concurrency, MaxSurge int
	// PreTermination is how long a pre-termination check takes to pass.
	PreTermination time.Duration
	// Stages is 1 for one node and a soak, and 2 for half of the nodes and an approval after that.
	Stages int
	// Zones goes one at a time, and AllowLocal gives up local volumes.
	Zones, AllowLocal bool
	// Gate is the onFailure of a query, if there is one.
	Gate v1.OnFailure
}

// Every request has these limits. They are shorter than the defaults, so that runs are too.
const (
	scaleUpTimeout  = 5 * time.Minute
	cyclingTimeout  = 8 * time.Minute
	recoveryTimeout = 3 * time.Minute
	repairDrain     = 3 * time.Minute
	detachTimeout   = time.Minute
	waitPeriod      = 2 * time.Minute
	soak            = 2 * time.Minute
	balancerGrace   = 30 * time.Second
	// approvalTime is how long after its creation a request is approved.
	approvalTime = 15 * time.Minute
	// unhealthyFor is how long a NodeGroup leaves a node before it is repaired.
	unhealthyFor = 2 * time.Minute
)
