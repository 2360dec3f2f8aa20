package sim

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
)

type watchKind int

const (
	nodeWatch watchKind = iota
	requestWatch
	journalWatch
	nodeGroupWatch
	// podWatch has the workloads, their budgets and their volumes too.
	podWatch
	watchKinds
)

// stream is one watch. It keeps its own order, and none with the others.
type stream struct {
	changes []change
	// broken is set until it has listed anew, which shows only how each object ended up.
	broken bool
}

type change struct {
	at      instant
	name    string
	deliver func(*process)
}

func (w *world) broadcast(kind watchKind, name string, deliver func(*process)) {
	for _, p := range w.processes {
		if p.core == nil || p.dead {
			continue
		}
		s, lag := &p.streams[kind], w.about(5*time.Millisecond+w.setup.WatchLag)
		if s.changes = append(s.changes, change{w.now + lag, name, deliver}); len(s.changes) == 1 {
			p.after(lag, func() { p.receive(kind) })
		}
	}
}

func (p *process) receive(kind watchKind) {
	w, s := p.w, &p.streams[kind]
	for len(s.changes) > 0 {
		c, mended := s.changes[0], max(w.until[APIOutage], w.mended[kind])
		if due := max(c.at, mended); due > w.now {
			s.broken = s.broken || mended > w.now
			p.after(due-w.now, func() { p.receive(kind) })
			return
		}
		s.changes = s.changes[1:]
		if !s.broken || c.name == "" || !slices.ContainsFunc(s.changes, func(later change) bool { return later.name == c.name && later.at <= w.now }) {
			c.deliver(p)
		}
	}
	s.broken = false
}

func (p *process) addWatcher(j *job) {
	if !slices.Contains(p.watchers, j) {
		p.watchers = append(p.watchers, j)
	}
}

func (p *process) sawPods(node string, pods []*corev1.Pod) {
	for _, j := range p.watchers {
		if slices.Contains(j.nodes, node) {
			p.pods[node] = pods
			p.wake(j, 0)
		}
	}
}

func (p *process) watchWorkload(j *job, r fact.Watch) {
	j.workload = r.Workload
	p.addWatcher(j)
	if o := p.w.workload(r.Workload); o != nil && o.version != r.Version {
		p.wake(j, 5*time.Millisecond+p.w.setup.WatchLag)
	}
}

func (p *process) sawWorkload(key fact.Workload, budgetEased bool) {
	if budgetEased {
		p.core.BudgetEased()
	}
	for _, j := range p.watchers {
		if j.workload == key {
			p.wake(j, 0)
		}
	}
}

func (w *world) workload(key fact.Workload) *workload {
	if i := slices.IndexFunc(w.workloads, func(o *workload) bool { return o.Workload == key }); i >= 0 {
		return w.workloads[i]
	}
	return nil
}

func (w *world) breakWatch(e Event, _ []*machine) {
	only, named := map[string]watchKind{"nodes": nodeWatch, "requests": requestWatch, "pods": podWatch}[e.Target]
	for kind := range watchKinds {
		if !named || kind == only {
			w.mended[kind] = max(w.mended[kind], w.now+e.For)
		}
	}
}
