package sim

import (
	"slices"
	"strconv"
	"time"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
)

// judge is told of each change to the models, and checks it against their truth.
type judge struct {
	*world
	Result
	excuses []Excuse
	// harmed is set once something has given a request a reason not to end well.
	harmed bool
	// published is when the last image was.
	published instant

	// seen is the time in which a controller ran and could reach the API server, and
	// seenWithCloud the time in which it could reach the cloud too.
	seen, seenWithCloud observed

	// requests are by UID, and made has them in order.
	requests map[string]*requestRecord
	made     []*requestRecord
	// template is the NodeGroup's.
	template Settings
	journals map[string]*journalRecord
}

// observed is a clock that stands still while the controller is blind.
type observed struct{ total, blind time.Duration }

// add allows the controller a while to notice that it has gone blind.
func (o *observed) add(d time.Duration, sees bool, notice time.Duration) {
	if sees {
		o.total, o.blind = o.total+d, 0
		return
	}
	o.total += min(d, max(notice-o.blind, 0))
	o.blind += d
}

// observe lets time pass. Nothing changes in it, except that faults may come to their end.
func (j *judge) observe(d time.Duration) {
	const notice, poll = 11 * time.Second, 20 * time.Second
	blind := d
	if p := j.leader; !p.dead && p.core != nil {
		blind = min(d, max(0, max(p.thaws, j.until[APIOutage])-j.now))
	}
	cloudBlind := max(blind, min(d, j.until[CloudOutage]-j.now))
	if j.seen.add(blind, false, notice); blind < d {
		j.seen.add(d-blind, true, 0)
	}
	if j.seenWithCloud.add(cloudBlind, false, notice+poll); cloudBlind < d {
		j.seenWithCloud.add(d-cloudBlind, true, 0)
	}
}

// spell follows a condition.
type spell struct {
	// until is when it last held, or forever while it does. Since is when it last began to.
	since, until instant
}

func (s *spell) set(holds bool, now instant) {
	if holds && s.until != forever {
		s.since, s.until = now, forever
	} else if !holds {
		s.until = min(s.until, now)
	}
}

// machineRecord is what the judge remembers of a machine.
type machineRecord struct {
	// left is when it began to be terminated, and detached when its last volume comes off.
	launched, joined, left, detached instant
	// ended is set if it was the controller that terminated it.
	ended bool

	ready, unready, serving, reachable spell
	// unreadyFrom is the observed time at which its Node stopped being Ready, and waivedUntil
	// the end of the last such spell that was long enough for a repair to give up on its pods.
	unreadyFrom time.Duration
	waivedUntil instant
	// outOfService adds up the observed time of earlier spells in which it did not serve.
	outOfService, servedUntil time.Duration

	// scaledIn is when an autoscaler removed it, and labelled when a request last chose its Node.
	scaledIn, labelled instant

	// uncordoned is when the controller last lifted its cordon.
	uncordoned instant
	// reopened is when a fault last made its Node schedulable.
	reopened   instant
	reopenedBy Kind

	// firstUnready is when its Node first was, other than for a moment as it joined.
	firstUnready instant

	ranAgent, passedHealth, passedPreTermination, chosenForRepair, offeredDevice, hasData bool
}

func newMachineRecord() machineRecord {
	never := spell{longAgo, longAgo}
	return machineRecord{
		left: forever, firstUnready: forever, joined: forever, detached: longAgo, waivedUntil: longAgo, reopened: longAgo, scaledIn: longAgo,
		ready: never, unready: spell{longAgo, forever}, serving: never, reachable: never,
	}
}

func (j *judge) nodeChanged(name string) {
	for _, m := range j.group.all {
		if m.nodeName != name {
			continue
		}
		n, r := j.nodeOf(m), &m.record
		switch ready, was := fact.Ready(n), r.ready.until == forever; {
		case was && !ready:
			r.unreadyFrom = j.seen.total
		case !was && ready && r.ready.until != longAgo && j.seen.total-r.unreadyFrom >= repairDrain:
			r.waivedUntil = j.now
		}
		switch serving, was := fact.Serving(n), r.serving.until == forever; {
		case was && !serving:
			r.servedUntil = j.seen.total
		case !was && serving && r.serving.until != longAgo:
			r.outOfService += j.seen.total - r.servedUntil
		}
		if !fact.Ready(n) && m.kubelet.joined {
			r.firstUnready = min(r.firstUnready, j.now)
		} else if r.ready.until == longAgo {
			r.firstUnready = forever
		}
		r.ready.set(fact.Ready(n), j.now)
		r.unready.set(!fact.Ready(n), j.now)
		r.serving.set(fact.Serving(n), j.now)
		r.reachable.set(!fact.CutOff(n), j.now)
	}
}

// origin is the pass that a call comes from.
type origin struct {
	// since is the earliest that what it goes by may have been true. No controller can help
	// what changes between its last look and its write.
	since instant
	// step is where its node is, and journal what was stored of that. Both may be empty.
	step    v1.Step
	journal *v1.CycleNodeStatus
	record  *journalRecord
	request *requestRecord
}

// longestPass is how long the reads of one pass may be relied on, however slow the client.
const longestPass = 3 * time.Minute

func (p *process) origin(job *job) origin {
	j := &p.w.judge
	o := origin{since: max(job.began, j.now-longestPass), journal: j.api.journals.Get(job.Name), record: j.journals[job.Name]}
	if ahead := p.inFlight(job.Name); ahead != nil {
		o.step, o.request = ahead.Status.Step, j.requests[string(ahead.Spec.RequestUID)]
	}
	return o
}

// machine returns the one that id, which may be nil, names, or nil.
func (j *judge) machine(id *v1.NodeIdentity) *machine {
	for _, m := range slices.Backward(j.group.all) {
		if id != nil && m.id == id.MachineID && (id.Incarnation == "" || id.Incarnation == strconv.Itoa(m.incarnation)) {
			return m
		}
	}
	return nil
}
