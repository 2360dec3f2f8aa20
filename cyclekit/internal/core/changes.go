package core

import (
	"cmp"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
	"github.com/cyclekit/kit/cyclekit/internal/core/node"
	"github.com/cyclekit/kit/cyclekit/internal/marks"
)

// These take in what the watches show. An object must not be changed afterwards.

// WatchedNode takes in a version of a Node, or its deletion.
func (s *State) WatchedNode(n *corev1.Node, deleted bool, now time.Time) {
	if s.tick(now); deleted {
		s.dropNode(n.Name, n.UID)
	} else {
		s.putNode(n, true)
	}
}

// WatchedRequest takes in a version of a request of any namespace, or its deletion.
func (s *State) WatchedRequest(r *v1.CycleNodeRequest, deleted bool, now time.Time) {
	s.tick(now)
	switch key := r.Namespace + "/" + r.Name; {
	case r.Namespace != s.facts.Namespace && deleted:
		delete(s.foreign, key)
	case r.Namespace != s.facts.Namespace:
		s.foreign[key] = r
		s.wake(Request, key, 0)
	case deleted:
		s.dropRequest(r.Name, r.UID)
	default:
		s.putRequest(r, true)
	}
}

// WatchedNodeGroup takes in a version of a NodeGroup, or its deletion.
func (s *State) WatchedNodeGroup(g *v1.NodeGroup, deleted bool, now time.Time) {
	if s.tick(now); deleted {
		s.facts.NodeGroups.Delete(g.Name)
		s.fleet.NodeGroupChanged(g, nil, s.facts.Now)
	} else {
		s.putNodeGroup(g, true)
	}
}

// WatchedJournal takes in the metadata of a version of a journal, or its deletion.
func (s *State) WatchedJournal(j *metav1.ObjectMeta, deleted bool) {
	switch n := s.nodes.Get(j.Name); {
	// Other updates are this process's own, or else will make its next write fail.
	case n != nil && (deleted || j.DeletionTimestamp != nil || n.Unreadable != nil):
		n.JournalChanged()
	// One without a finalizer is a late sight of one that this process has just removed.
	case n == nil && !deleted && len(j.Finalizers) > 0:
		s.strays[j.Name] = nil
	default:
		return
	}
	s.wake(Node, j.Name, 0)
}

// BudgetEased notes that a disruption budget may allow more than it did.
func (s *State) BudgetEased() { s.wakeNodes((*node.State).AwaitsBudget) }

// VolumeDetached notes that a volume has left a node.
func (s *State) VolumeDetached(name string) {
	s.wakeNodes(func(n *node.State) bool { return n.Status.Step == v1.StepDetaching && n.Spec.Node.Name == name })
}

// DaemonSetsChanged notes that a DaemonSet may have begun or ceased to have old pods.
func (s *State) DaemonSetsChanged() { s.fleet.DaemonSetsChanged() }

// FreezesChanged notes that a CycleFreeze has come, gone or been edited.
func (s *State) FreezesChanged() {
	s.facts.Freezes.Stale = true
	s.fleet.FreezesChanged()
	for r := range s.requests.All {
		if r.Behind == "" {
			s.wake(Request, r.Name, 0)
		}
	}
}

// learn moves the caches ahead by what an effect has shown.
func (s *State) learn(effect fact.Effect) {
	failed := effect.Result().Err != nil
	switch e := effect.(type) {
	case *fact.Mark:
		for _, n := range e.Marked {
			s.putNode(n, false)
		}
	case *fact.ReadNode:
		if !failed && (e.Node == nil || e.Node.UID != e.Cached) {
			s.dropNode(e.Name, e.Cached)
		} else if !failed {
			s.putNode(e.Node, false)
		}
	case *fact.Evict:
		if len(e.Progress.Moved) > 0 {
			s.wakeNodes(func(n *node.State) bool { return n.AwaitsEviction(e.Progress.Moved) })
		}
	case *fact.DeleteNode:
		if !failed {
			s.dropNode(e.Node.Name, e.Node.UID)
		}
	case *fact.ReadRequest:
		if !failed && (e.Request == nil || e.Request.UID != e.Cached) {
			s.dropRequest(e.Name, e.Cached)
		}
		if !failed && e.Request != nil {
			s.putRequest(e.Request, false)
		}
	case *fact.PatchRequest:
		if !failed && e.After.Namespace == s.facts.Namespace {
			s.putRequest(e.After, false)
		}
	case *fact.ListFreezes:
		if !failed && e.Began.After(s.facts.Freezes.Began) {
			s.facts.Freezes = fact.Freezes{ListFreezes: *e}
		}
	case *fact.ReadVersion:
		if !failed {
			s.facts.Server = fact.Server{Minor: fact.Minor(e.Version), At: e.At}
		}
	case *fact.PatchNodeGroup:
		if !failed {
			s.putNodeGroup(e.After, false)
		}
	}
}

func (s *State) putNode(n *corev1.Node, fromWatch bool) {
	if before := s.facts.Nodes.Get(n.Name); s.facts.Nodes.Accepts(n, fromWatch) {
		s.facts.Nodes.Replace(n.Name, n)
		s.nodeChanged(before, n)
	}
}

func (s *State) dropNode(name string, uid types.UID) {
	if before := s.facts.Nodes.Get(name); before != nil && before.UID == uid {
		s.facts.Nodes.Replace(name, nil)
		s.nodeChanged(before, nil)
	}
}

func (s *State) nodeChanged(before, after *corev1.Node) {
	s.fleet.NodeChanged(&s.facts, before, after)
	if before != nil && after != nil {
		was, is := fact.Condition(before, corev1.NodeReady), fact.Condition(after, corev1.NodeReady)
		ready := was.Status == is.Status && was.LastTransitionTime.Equal(&is.LastTransitionTime)
		if ready && marks.Same(before, after) && before.UID == after.UID && before.Spec.ProviderID == after.Spec.ProviderID &&
			before.Status.NodeInfo.BootID == after.Status.NodeInfo.BootID && before.DeletionTimestamp.Equal(after.DeletionTimestamp) &&
			maps.EqualFunc(before.Status.Allocatable, after.Status.Allocatable, resource.Quantity.Equal) {
			return // a heartbeat
		}
		if s.markedLate(before, after) {
			s.wake(Request, sweepKey, time.Second)
		}
	}
	if id := s.facts.Nodes.ProviderID(cmp.Or(after, before)); id != "" {
		known := s.facts.Holder(id) != nil
		s.wakeNodes(func(n *node.State) bool { return n.NodeChanged(id, known, before, after, s.facts.Now) })
	}
}

// markedLate notices a write that was given up on, and landed after the end of its request
// or journal.
func (s *State) markedLate(before, after *corev1.Node) bool {
	late := slices.DeleteFunc(marks.Choosers(after), func(uid types.UID) bool { return slices.Contains(marks.Choosers(before), uid) })
	for r := range s.requests.All {
		if len(late) == 0 {
			break
		}
		late = slices.DeleteFunc(late, r.Runs)
	}
	if len(late) > 0 || len(marks.Added(after)) <= len(marks.Added(before)) {
		return len(late) > 0
	}
	j := s.facts.Holder(s.facts.Nodes.ProviderID(after))
	return j == nil || j.Status.Step == v1.StepFinished // that one may have lifted its marks already
}

func (s *State) putRequest(r *v1.CycleNodeRequest, fromWatch bool) {
	if before := s.facts.Requests.Get(r.Name); s.facts.Requests.Accepts(r, fromWatch) {
		s.facts.Requests.Set(r.Name, r)
		s.requestChanged(before, r)
	}
}

func (s *State) dropRequest(name string, uid types.UID) {
	if before := s.facts.Requests.Get(name); before != nil && before.UID == uid {
		s.facts.Requests.Delete(name)
		s.requestChanged(before, nil)
	}
}

func (s *State) requestChanged(a, b *v1.CycleNodeRequest) {
	s.fleet.RequestChanged(a, b)
	// Its own reports of progress are left out.
	if a == nil || b == nil || a.UID != b.UID || a.Generation != b.Generation || !a.DeletionTimestamp.Equal(b.DeletionTimestamp) ||
		a.Annotations[v1.AnnotationNotAfter] != b.Annotations[v1.AnnotationNotAfter] || !slices.Equal(a.Finalizers, b.Finalizers) ||
		a.Status.Phase != b.Status.Phase || !slices.Equal(a.Status.Groups, b.Status.Groups) || !a.Status.StartedAt.Equal(b.Status.StartedAt) {
		s.wake(Request, cmp.Or(a, b).Name, 0)
		s.wakeBehind(cmp.Or(a, b).Name)
	}
}

func (s *State) putNodeGroup(g *v1.NodeGroup, fromWatch bool) {
	if before := s.facts.NodeGroups.Get(g.Name); s.facts.NodeGroups.Accepts(g, fromWatch) {
		s.facts.NodeGroups.Set(g.Name, g)
		s.fleet.NodeGroupChanged(before, g, s.facts.Now)
	}
}
