package sim

import (
	"errors"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
	"github.com/cyclekit/kit/cyclekit/internal/marks"
)

// perform carries out an effect as its comment in package fact says.
func (p *process) perform(j *job, effect fact.Effect, then func(error)) {
	w, api := p.w, &p.w.api
	switch e := effect.(type) {
	case *fact.Ping:
		p.read(func() {}, then)
	case *fact.ReadJournal:
		p.read(func() { e.Journal = api.journals.Get(e.Name).DeepCopy() }, then)
	case *fact.ReadNode:
		p.read(func() { e.Node = api.nodes.Get(e.Name) }, then)
	case *fact.ListNodes:
		p.read(func() {
			e.Nodes = slices.DeleteFunc(slices.Collect(api.nodes.All), func(n *corev1.Node) bool { return n.Labels[e.Label] != e.Value })
		}, then)
	case *fact.ReadRequest:
		p.read(func() { e.Request = api.requests.Get(e.Name) }, then)
	case *fact.ListRequests:
		p.read(func() { e.Requests = slices.Collect(api.requests.All) }, then)
	case *fact.ReadNodeGroup:
		p.read(func() { e.NodeGroup = api.nodeGroups.Get(e.Name) }, then)
	case *fact.ReadWorkload:
		p.read(func() {
			o := w.workload(e.Workload)
			e.Version, e.Replicas, e.Pods, e.Ready = o.version, int32(o.replicas), int32(o.replicas), int32(o.ready)
			if e.Uncounted = w.is(o, Database); e.Uncounted {
				e.Replicas = int32(w.countPods(func(p *pod) bool { return p.owner == o && p.deleted == nil }))
				e.Stopping = int32(w.countPods(func(p *pod) bool { return p.owner == o && p.deleted != nil }))
			}
		}, then)
	case *fact.ListPods:
		p.listPods(j, e, then)
	case *fact.ListVolumes:
		if m := w.behind(e.Node); m != nil && w.now < m.record.detached {
			e.Volumes = []string{"data"}
		}
		p.local(then)
	case *fact.ReadDaemonSet:
		e.DaemonSet = &appsv1.DaemonSet{}
		p.local(then)
	case *fact.Inspect:
		w.inspect(e)
		p.local(then)
	case *fact.InspectNode:
		p.read(func() { w.inspectNode(e) }, then)
	case *fact.ListFreezes:
		p.read(func() { w.listFreezes(e) }, then)
	case *fact.Query:
		takes := 50 * time.Millisecond
		if w.during(QueryOutage) {
			takes = 10 * time.Second
		}
		p.after(w.about(takes), func() { w.query(e); then(nil) })
	case *fact.ValidateChecks, *fact.CollectEvidence, *fact.FindZonalPod, *fact.FindBehind, *fact.RestoreLabels:
		p.local(then) // the model has nothing that these could find
	case *fact.Probe:
		p.after(w.about(50*time.Millisecond), func() { then(w.probe(p.origin(j), e)) })
	case *fact.ReadGroup:
		p.readGroup(e, then)
	case *fact.Step:
		p.step(j, e, then)
	case *fact.Mark:
		p.mark(j, e, 0, nil, then)
	case *fact.Evict:
		p.evict(j, e, then)
	case *fact.RemoveJournal:
		p.removeJournal(j, e.Journal, then)
	default:
		p.performWrite(j, effect, then)
	}
}

// performWrite carries out an effect that is one write.
func (p *process) performWrite(j *job, effect fact.Effect, then func(error)) {
	w := p.w
	var apply func() error
	answer := func() {}
	switch e := effect.(type) {
	case *fact.SaveJournal:
		var stored *v1.CycleNodeStatus
		apply = func() (err error) { stored, err = w.saveJournal(e.Journal); return err }
		answer = func() { stored.ObjectMeta.DeepCopyInto(&e.Journal.ObjectMeta) }
	case *fact.PatchRequest:
		var stored *v1.CycleNodeRequest
		apply = func() (err error) { stored, err = w.patchRequest(e, e.After); return err }
		answer = func() { *e.After = *stored }
	case *fact.CreateRequest:
		stored := e.Request.DeepCopy()
		apply = func() error {
			if w.api.requests.Get(stored.Name) != nil {
				return errExists
			}
			w.putRequest(stored)
			return nil
		}
		answer = func() { *e.Request = *stored }
	case *fact.DeleteRequest:
		apply = func() error {
			stored := w.api.requests.Get(e.Request.Name)
			if stored == nil || stored.UID != e.Request.UID {
				return errNotFound
			}
			w.judge.requestTidied(stored)
			w.deleteRequest(stored)
			return nil
		}
	case *fact.PatchNodeGroup:
		stored := e.After.DeepCopy()
		apply = func() error {
			err := unchanged(w.api.nodeGroups.Get(stored.Name), e.Before.ResourceVersion)
			if err == nil {
				w.putNodeGroup(stored)
			}
			return err
		}
		answer = func() { *e.After = *stored }
	case *fact.DeleteNode:
		apply = func() error {
			stored := w.api.nodes.Get(e.Node.Name)
			if stored == nil {
				return nil
			}
			err := unchanged(stored, e.Node.ResourceVersion)
			if err == nil {
				w.judge.nodeDeleted(stored)
				w.deleteNode(stored.Name)
			}
			return err
		}
	default:
		panic(fmt.Sprintf("the model has no effect %T", effect))
	}
	p.write(j, Point(nameOf(effect)), apply, func(err error) {
		if err == nil {
			answer()
		}
		then(err)
	})
}

// removeJournal makes journal.Store's two writes.
func (p *process) removeJournal(j *job, journal *v1.CycleNodeStatus, then func(error)) {
	w := p.w
	remove := func(err error) {
		if errors.Is(err, errNotFound) {
			then(nil)
			return
		}
		if err != nil {
			then(err)
			return
		}
		p.write(j, "DeleteJournal", func() error {
			if stored := w.api.journals.Get(journal.Name); stored != nil && stored.UID == journal.UID {
				w.deleteJournal(stored)
			}
			return nil
		}, then)
	}
	if len(journal.Finalizers) == 0 {
		remove(nil)
		return
	}
	journal.Status.Step, journal.Finalizers = v1.StepFinished, nil
	p.write(j, "RemoveJournal", func() error { _, err := w.saveJournal(journal); return err }, remove)
}

// mark edits the Nodes from the ith on.
func (p *process) mark(j *job, e *fact.Mark, i int, failed error, then func(error)) {
	if i == len(e.Nodes) {
		p.after(0, func() { then(failed) })
		return
	}
	p.markNode(j, e, e.Nodes[i], 0, func(err error) { p.mark(j, e, i+1, errors.Join(failed, err), then) })
}

func (p *process) markNode(j *job, e *fact.Mark, node *corev1.Node, reads int, then func(error)) {
	w, from := p.w, p.origin(j)
	again := func(err error) {
		if e.Exact || reads >= 5 {
			then(err)
			return
		}
		var live *corev1.Node
		p.read(func() { live = w.api.nodes.Get(node.Name) }, func(err error) {
			if err != nil || live == nil || live.UID != node.UID {
				then(err)
				return
			}
			p.markNode(j, e, live, reads+1, then)
		})
	}
	after := node.DeepCopy()
	if e.Edit.Apply(after); marks.Same(node, after) {
		if reads == 0 {
			again(nil)
			return
		}
		e.Marked = append(e.Marked, node)
		then(nil)
		return
	}
	p.write(j, "Mark", func() error {
		err := unchanged(w.api.nodes.Get(node.Name), node.ResourceVersion)
		if err == nil {
			w.judge.marked(from, node, after)
			w.putNode(after)
		}
		return err
	}, func(err error) {
		switch {
		case err == nil:
			e.Marked = append(e.Marked, after)
			then(nil)
		case errors.Is(err, errNotFound):
			then(nil)
		case errors.Is(err, errConflict):
			again(err)
		default:
			then(err)
		}
	})
}

func (w *world) probe(from origin, e *fact.Probe) error {
	for i, n := range e.Nodes {
		e.Node = i
		if n == nil {
			return errors.New("there is no Node to call")
		}
		m := w.behind(n.Name)
		switch {
		case m.gone || w.now < m.kubelet.cutOffUntil:
			return errors.New("no route to the node")
		case e.Trigger != nil:
			if m.kubelet.triggered == nil {
				m.kubelet.triggered = ptr.To(w.now)
			}
		case e.Health[0].Endpoint == healthEndpoint:
			if w.flaw(m) == FailsChecks || w.now < m.kubelet.failsChecksUntil {
				return errors.New("it is unhealthy")
			}
			m.record.passedHealth = true
		case m.kubelet.triggered == nil || w.now < *m.kubelet.triggered+from.request.settings.PreTermination:
			return errors.New("it is not done")
		default:
			m.record.passedPreTermination = true
		}
	}
	return nil
}
