package sim

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/core"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
	"github.com/cyclekit/kit/cyclekit/internal/core/nodegroup"
	"github.com/cyclekit/kit/cyclekit/internal/journal"
)

// trust is how long the fence lets a process write after another has taken the Lease.
const trust = time.Second

// process is one life of the controller: the core, and a model of its shell.
type process struct {
	w *world
	// core is nil until it has started.
	core *core.State
	dead bool
	// thaws is when it runs again, and deposed when another took the Lease.
	thaws, deposed instant
	started        instant

	jobs    map[core.Key]*job
	streams [watchKinds]stream
	// pods is the cache of each node that is watched.
	pods map[string][]*corev1.Pod
	// watchers are the jobs that have asked for a watch.
	watchers []*job
	// nextCall is the earliest that its rate limit allows.
	nextCall instant
	stepping bool
}

// job is a key's place in its work queue, and its pass.
type job struct {
	core.Key
	// due is when it is to be woken, or forever.
	due instant
	// began is when its pass did, if running is set.
	began   instant
	running bool
	// nodes and workload are what it watches.
	nodes    []string
	workload fact.Workload
	// mutated is when its last call to change the cloud returned.
	mutated instant
	// expires is when the effect under way may write no more.
	expires instant
}

// startProcess takes the Lease as soon as the API server allows, and then fences the journals.
func (w *world) startProcess() {
	if w.during(APIOutage) {
		w.after(w.until[APIOutage]-w.now, w.startProcess)
		return
	}
	if w.leader != nil {
		w.leader.deposed = min(w.leader.deposed, w.now)
	}
	p := &process{w: w, started: w.now, deposed: forever, jobs: map[core.Key]*job{}, pods: map[string][]*corev1.Pod{}}
	w.leader, w.processes = p, append(slices.DeleteFunc(w.processes, func(p *process) bool { return p.dead }), p)
	p.after(trust+trust/2, p.open)
}

func (p *process) open() {
	w := p.w
	if p.deposed <= w.now {
		p.dead = true
		return
	}
	if w.during(APIOutage) {
		p.after(w.until[APIOutage]-w.now, p.open)
		return
	}
	var stored []v1.CycleNodeStatus
	for _, j := range slices.Collect(w.api.journals.All) {
		if journal.Check(j) == nil {
			j, _ = w.saveJournal(j) // nothing can have come between the read and this
		}
		stored = append(stored, *j.DeepCopy())
	}
	w.note("the controller starts")
	p.core = core.New(core.Config{
		Namespace: namespace, CanonicalProviderID: canonicalProviderID,
		Fleet: nodegroup.Config{MaxUnhealthy: intstr.FromString("100%"), Retention: time.Hour},
	})
	for n := range w.api.nodes.All {
		p.core.WatchedNode(n, false, w.time())
	}
	for r := range w.api.requests.All {
		p.core.WatchedRequest(r, false, w.time())
	}
	for g := range w.api.nodeGroups.All {
		p.core.WatchedNodeGroup(g, false, w.time())
	}
	p.core.Resume(stored)
}

// after is the agenda's, for what needs the process to be running.
func (p *process) after(d time.Duration, do func()) {
	p.w.after(d, func() {
		switch {
		case p.dead:
		case p.w.now < p.thaws:
			p.after(p.thaws-p.w.now, do)
		default:
			if do(); p.core != nil {
				for _, wake := range p.core.Wakes() {
					p.wake(p.job(wake.Key), wake.After)
				}
			}
		}
	})
}

func (p *process) job(key core.Key) *job {
	if p.jobs[key] == nil {
		p.jobs[key] = &job{Key: key, due: forever, mutated: longAgo}
	}
	return p.jobs[key]
}

// wake keeps only a key's earliest wake-up, which is the least that a work queue may do.
func (p *process) wake(j *job, after time.Duration) {
	due := p.w.now + after
	if due >= j.due {
		return
	}
	j.due = due
	p.after(after, func() {
		if j.due != due {
			return
		}
		if j.due = forever; !j.running {
			j.running, j.began = true, p.w.now
			p.decide(j)
		} else {
			p.core.Decide(j.Key, p.w.time()) // it notes that another pass has to follow
		}
	})
}

func (p *process) decide(j *job) {
	w := p.w
	d := p.core.Decide(j.Key, w.time())
	w.transcript.decided(p, j, d)
	for _, r := range d.Reports {
		p.report(j, r)
	}
	for _, e := range d.Background {
		p.perform(j, e, func(err error) { p.core.Record(j.Key, e, err, w.time()) })
	}
	if d.Effect == nil {
		if j.running = false; d.Wake > 0 {
			p.wake(j, d.Wake)
		}
		return
	}
	j.expires = w.now + fact.Timeout(d.Effect)
	p.perform(j, d.Effect, func(err error) {
		w.transcript.answered(j, err)
		p.core.Record(j.Key, d.Effect, err, w.time())
		p.decide(j)
	})
}

func (p *process) report(j *job, report fact.Report) {
	switch r := report.(type) {
	case fact.Stepped:
		p.w.judge.stepped(p.origin(j), Transition{r.From, r.To, r.Exit})
		p.w.pass(j.Name, Point(r.To), Move)
	case fact.Began:
		// One that has been deposed may still take up a node that it chose before, but can write nothing.
		if p == p.w.leader {
			p.w.judge.nodeBegan(p.origin(j), p.inFlight(j.Name))
		}
	case fact.Watch:
		p.watchWorkload(j, r)
	case fact.Ended:
		j.nodes, j.workload, j.mutated = nil, fact.Workload{}, longAgo
	}
}

// inFlight returns the journal of a name as the process has it, or nil.
func (p *process) inFlight(name string) *fact.Journal {
	if p.core != nil {
		for _, j := range p.core.Facts().Journals {
			if j.Name == name {
				return j
			}
		}
	}
	return nil
}
