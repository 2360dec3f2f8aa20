package awssim

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/cyclekit/kit/providers/cloudsim"
	"github.com/cyclekit/kit/providers/internal/fleet"
)

const (
	defaultDeregistration = 300 * time.Second
	hookTimeout           = time.Hour

	noCapacity = "We currently do not have sufficient capacity in the Availability Zone you requested."
	takenOut   = "an instance was taken out of service in response to "
)

// autoScalingGroup is a group and what AWS knows about it. The fleet's lock guards it.
type autoScalingGroup struct {
	*fleet.Group
	Settings

	// launched holds every instance, since EC2 shows them after they end.
	launched map[string]*fleet.Member
	warm     []fleet.Member
	swaps    []swap
	// settledAt is the desired capacity when the group last had nothing to scale in.
	settledAt int
	// stalled is set once the history says that protection holds up a scale-in.
	stalled bool

	// switches are the calls to suspend or resume that reads may not show yet, oldest first.
	switches []processSwitch

	refreshes []*refresh
	// updating is set during an update by EKS.
	updating bool
}

// processSwitch is a call to suspend or resume, and what was suspended before it.
type processSwitch struct {
	at     time.Time
	before []string
}

// readSuspended returns the suspended processes as a lagging read shows them.
func (a *autoScalingGroup) readSuspended() []string {
	a.switches = slices.DeleteFunc(a.switches, func(s processSwitch) bool { return a.Shows(s.at) })
	if len(a.switches) > 0 {
		return a.switches[0].before
	}
	return a.Suspended
}

// swap is an instance launched above the desired capacity, to take the place of another.
type swap struct {
	fresh *fleet.Member
	// atRisk is the Spot Instance to end. It is nil in a rebalance of the zones.
	atRisk *fleet.Member
	call   string
}

func (a *autoScalingGroup) setRules() {
	a.Rules = nil
	if a.VendorDefaults {
		a.Rules = &fleet.Rules{Act: a.act, Equip: a.equip, Delay: a.delay, Overlooks: a.overlooks}
	}
}

func (a *autoScalingGroup) suspends(processes ...string) bool {
	return a.VendorDefaults && slices.ContainsFunc(processes, func(p string) bool { return slices.Contains(a.Suspended, p) })
}

func (a *autoScalingGroup) checkProcess(process string) *apiError {
	if a.suspends(process) {
		return invalid("The %s process is suspended for Auto Scaling group %s.", process, a.Name)
	}
	return nil
}

func (a *autoScalingGroup) act() {
	a.replaceUnhealthy()
	a.replaceAged()
	for a.Capacity() < a.Bounds().Size {
		if a.launch("") == nil {
			break
		}
	}
	a.swaps = slices.DeleteFunc(a.swaps, a.finishSwap)
	a.scaleIn()
	a.rebalance()
	a.fillWarmPool()
}

func (a *autoScalingGroup) equip(m *fleet.Member) {
	if len(a.Weights) > 0 {
		m.Weight = a.Weights[len(a.launched)%len(a.Weights)]
	}
	if a.SpotPercent > 0 {
		// AWS rounds in favour of On-Demand.
		spot, all := a.markets()
		m.Spot = spot < (all+1)*a.SpotPercent/100
	}
	m.Protected = a.ProtectNewInstances
	a.launched[m.Name] = m
}

func (a *autoScalingGroup) markets() (spot, all int) {
	for _, m := range a.Members() {
		if m.Counts() {
			if all++; m.Spot {
				spot++
			}
		}
	}
	return spot, all
}

func (a *autoScalingGroup) delay(m *fleet.Member, next fleet.State) (d time.Duration) {
	if next == fleet.Booting && a.StuckLaunchHook {
		a.After(hookTimeout, func() { a.abandon(m) })
		return 2 * hookTimeout
	}
	if a.LoadBalancer && m.State == fleet.Serving {
		d = max(cmp.Or(a.DeregistrationDelay, defaultDeregistration), 0)
	}
	if next == fleet.Deleting {
		d += a.TerminationHook
	}
	return d
}

func (a *autoScalingGroup) abandon(m *fleet.Member) {
	if m.State == fleet.Booting {
		a.Note(fleet.Event{Kind: fleet.Cancelled, Member: m.Name, LaunchError: "Instance failed to complete user's Lifecycle Action: " +
			"Lifecycle Action was abandoned: Heartbeat Timeout"})
		a.Evict(m, fleet.Event{Reason: cloudsim.Repair, Text: takenOut + "a launch failure"})
	}
}

func (a *autoScalingGroup) overlooks(m *fleet.Member) bool {
	return m.State == fleet.Parking || m.State == fleet.Parked ||
		m.State == fleet.Serving && a.suspends("HealthCheck", "ReplaceUnhealthy", "Terminate")
}

func (a *autoScalingGroup) replaceUnhealthy() {
	for _, m := range a.Members() {
		if m.Dead && m.Counts() && !a.overlooks(m) {
			a.Evict(m, fleet.Event{Cause: fleet.Failure})
		}
	}
}

func (a *autoScalingGroup) replaceAged() {
	if a.MaxInstanceLifetime <= 0 || !a.Steady() || a.suspends("Launch", "Terminate") {
		return
	}
	left := a.batch()
	for _, m := range a.Members() {
		if left > 0 && m.State == fleet.Serving && !m.Protected && a.Reached(m.Born.Add(a.MaxInstanceLifetime)) {
			a.Evict(m, fleet.Event{Reason: cloudsim.Update, Text: takenOut + "a maximum instance lifetime"})
			left--
		}
	}
}

// batch is how many instances can go at once with 90% of the group healthy.
func (a *autoScalingGroup) batch() int {
	_, all := a.markets()
	return max(all/10, 1)
}

func (a *autoScalingGroup) hasCapacity(zone string) bool {
	return !a.VendorDefaults || !slices.Contains(a.FullZones, zone)
}

// emptiestZone returns the emptiest zone that has capacity, or "".
func (a *autoScalingGroup) emptiestZone() (best string) {
	for _, zone := range a.Zones {
		if a.hasCapacity(zone) && (best == "" || a.InZone(zone) < a.InZone(best)) {
			best = zone
		}
	}
	return best
}

// launch starts an instance in the emptiest zone, and returns nil if it cannot.
func (a *autoScalingGroup) launch(cause string) *fleet.Member {
	if a.suspends("Launch") {
		return nil
	}
	zone := a.emptiestZone()
	if zone == "" || a.LaunchError != "" {
		a.Note(fleet.Event{Kind: fleet.LaunchFailed, LaunchError: cmp.Or(a.LaunchError, noCapacity)})
		return nil
	}
	if warm, ok := a.takeWarm(zone); ok {
		return a.Launch(warm.Name, zone, warm.Version, cause)
	}
	return a.Launch("", zone, a.launchVersion(), cause)
}

func (a *autoScalingGroup) rebalance() {
	since, call, uneven := a.Uneven()
	if !uneven || len(a.swaps) > 0 || a.suspends("AZRebalance") || a.Capacity() < a.Bounds().Size {
		return
	}
	victim, zone := a.victim(false), a.emptiestZone()
	if victim == nil || zone == "" || a.InZone(victim.Zone)-a.InZone(zone) < 2 || !a.Reached(since.Add(a.RebalanceDelay)) {
		return
	}
	a.Attribute(call)
	if fresh := a.launch(fmt.Sprintf("availability zones %s %s had %d %d instances respectively. An instance was launched to aid in balancing the group's zones",
		zone, victim.Zone, a.InZone(zone), a.InZone(victim.Zone))); fresh != nil {
		a.swaps = append(a.swaps, swap{fresh: fresh, call: call})
	}
}

// finishSwap ends the instance that a launch was to replace, and reports whether the swap is over.
func (a *autoScalingGroup) finishSwap(s swap) bool {
	switch {
	case !s.fresh.Counts() || a.Capacity() <= a.Bounds().Size:
		return true
	case s.fresh.State != fleet.Serving || a.suspends("Terminate"):
		return false
	case s.atRisk != nil:
		if s.atRisk.Counts() {
			a.Evict(s.atRisk, fleet.Event{Reason: cloudsim.Interruption, Text: takenOut + "an EC2 instance rebalance recommendation"})
		}
		return true
	}
	victim := a.victim(false)
	if victim != nil {
		a.Evict(victim, fleet.Event{
			Reason: cloudsim.Rebalance, Call: s.call,
			Text: "instances were launched to balance instances in zones " + s.fresh.Zone + " with other zones " +
				"resulting in more than desired number of instances in the group. " + a.shrinking(victim),
		})
	}
	return victim != nil
}

func (a *autoScalingGroup) shrinking(victim *fleet.Member) string {
	return fmt.Sprintf("%sa difference between desired and actual capacity, shrinking the capacity from %d to %d. instance %s was selected for termination",
		takenOut, a.Capacity(), a.Capacity()-victim.Units(), victim.Name)
}

func (a *autoScalingGroup) scaleIn() {
	desired, call := a.Bounds().Size, a.SurplusBy()
	surplus := a.Capacity() - desired
	for _, s := range a.swaps {
		surplus -= s.fresh.Units()
	}
	// A weighted launch may overshoot, which by itself starts no scale-in.
	if len(a.Weights) > 0 && desired >= a.settledAt && surplus < slices.Max(a.Weights) {
		surplus = 0
	}
	for surplus > 0 {
		victim := a.victim(true)
		if victim == nil {
			if !a.stalled && !a.suspends("Terminate") {
				a.stalled = true
				a.Note(fleet.Event{
					Kind: fleet.Cancelled, Text: a.desiredChanged(),
					LaunchError: "Could not scale to desired capacity because all remaining instances are protected from scale-in.",
				})
			}
			return
		}
		if surplus -= victim.Units(); surplus >= 0 {
			a.Evict(victim, fleet.Event{Reason: cloudsim.ScaleIn, Call: call, Text: a.desiredChanged() + ". " + a.shrinking(victim)})
		}
	}
	a.settledAt, a.stalled = desired, false
}

func (a *autoScalingGroup) desiredChanged() string {
	desired := a.Bounds().Size
	return fmt.Sprintf("a user request explicitly set group desired capacity changing the desired capacity from %d to %d", max(a.settledAt, desired+1), desired)
}

// victim returns the instance that the termination policy takes next, or nil.
// A scale-in first chooses the market that is above its share.
func (a *autoScalingGroup) victim(scaleIn bool) *fleet.Member {
	candidates := slices.DeleteFunc(a.Members(), func(m *fleet.Member) bool {
		// Neither protection nor a suspension covers an instance that is not in service yet.
		return !m.Counts() || m.State == fleet.Serving && (m.Protected || scaleIn && a.suspends("Terminate"))
	})
	if len(candidates) == 0 {
		return nil
	}
	spot, all := a.markets()
	takeSpot := spot > (all-1)*a.SpotPercent/100
	return slices.MinFunc(candidates, func(x, y *fleet.Member) int {
		if scaleIn && x.Spot != y.Spot {
			if x.Spot == takeSpot {
				return -1
			}
			return 1
		}
		// AWS breaks ties by the billing hour. The oldest is the worst choice, as it has pods.
		order := cmp.Compare(x.Serial, y.Serial)
		if a.TerminationPolicy == "NewestInstance" {
			order = -order
		} else if a.TerminationPolicy != "OldestInstance" {
			order = cmp.Or(cmp.Compare(x.Version, y.Version), order)
		}
		return cmp.Or(cmp.Compare(a.InZone(y.Zone), a.InZone(x.Zone)), order)
	})
}
