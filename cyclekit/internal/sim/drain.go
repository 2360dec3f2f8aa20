package sim

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/cyclekit/kit/cyclekit/drain"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
)

func (p *process) listPods(j *job, e *fact.ListPods, then func(error)) {
	answer := func(pods []*corev1.Pod) {
		e.Pods = make([]corev1.Pod, len(pods))
		for i, pod := range pods {
			e.Pods[i] = *pod
		}
	}
	if e.Watched && slices.Contains(j.nodes, e.Node) {
		answer(p.pods[e.Node])
		p.local(then)
		return
	}
	p.read(func() {
		pods := p.w.podObjects(e.Node)
		if answer(pods); e.Watched {
			j.nodes, p.pods[e.Node] = append(j.nodes, e.Node), pods
			p.addWatcher(j)
		}
	}, then)
}

// evict is drain.Drainer's Evict. Like that, it makes no call that a budget would refuse.
func (p *process) evict(j *job, e *fact.Evict, then func(error)) {
	w, from := p.w, p.origin(j)
	w.judge.drainTried(from, e)
	var present, movable, back []*corev1.Pod
	for i := range e.Pods {
		object := &e.Pods[i]
		deleted := object.DeletionTimestamp
		if !drain.Movable(object) || e.StuckAfter != nil && deleted != nil && w.time().Sub(deleted.Time) >= *e.StuckAfter {
			continue
		}
		if pod := w.pod(object.Name); pod != nil && w.is(pod.owner, Tolerant) && deleted == nil && (e.Force || w.allowsEviction(pod)) &&
			!e.Since.IsZero() && !object.CreationTimestamp.Time.Before(e.Since.Truncate(time.Second)) {
			back = append(back, object)
			continue
		}
		if present = append(present, object); deleted != nil {
			continue
		}
		if pod := w.pod(object.Name); pod != nil && !e.Force && !w.allowsEviction(pod) {
			e.Progress.Refused, e.Progress.Held = true, append(e.Progress.Held, object)
		} else {
			movable = append(movable, object)
		}
	}
	if e.Progress.Done = len(present) == 0; e.Progress.Done {
		e.Progress.Left = back
	} else {
		e.Progress.RetryAfter, e.Progress.Waiting = 5*time.Second, "pods have not stopped"
	}
	if e.Progress.Refused {
		e.Progress.Waiting = "a budget refuses"
	}
	if len(movable) == 0 {
		p.local(then)
		return
	}
	var moved []*corev1.Pod
	p.write(j, "Evict", func() error {
		for _, object := range movable {
			if pod := w.pod(object.Name); pod != nil && (e.Force || pod.deleted != nil || w.allowsEviction(pod)) {
				w.judge.podMoved(from, e, pod)
				w.deletePod(pod)
				moved = append(moved, object)
			}
		}
		w.tendPods()
		return nil
	}, func(err error) {
		if err == nil {
			e.Progress.Moved, e.Progress.Refused = moved, e.Progress.Refused || len(moved) < len(movable)
		}
		then(err)
	})
}

func (w *world) pod(name string) *pod {
	if i := slices.IndexFunc(w.pods, func(p *pod) bool { return p.name == name }); i >= 0 {
		return w.pods[i]
	}
	return nil
}
