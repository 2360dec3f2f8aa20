package node

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
	"github.com/cyclekit/kit/cyclekit/internal/marks"
	"github.com/cyclekit/kit/providers"
)

// Identify names a machine and its Node.
func Identify(m providers.Member, node *corev1.Node) v1.NodeIdentity {
	id := v1.NodeIdentity{MachineID: m.ID, Incarnation: m.Incarnation, ProviderID: m.ProviderID, Zone: m.Zone}
	recognise(&id, node)
	return id
}

func recognise(id *v1.NodeIdentity, node *corev1.Node) {
	id.Name, id.UID, id.BootID = node.Name, node.UID, node.Status.NodeInfo.BootID
}

func recognises(id *v1.NodeIdentity, node *corev1.Node) bool {
	return node != nil && id.UID == node.UID && id.BootID == node.Status.NodeInfo.BootID
}

func describe(id *v1.NodeIdentity) string {
	if id.Name == "" || id.Name == id.MachineID {
		return "machine " + id.MachineID
	}
	return fmt.Sprintf("machine %s (node %s)", id.MachineID, id.Name)
}

// rebuilt reports whether the member of id's name has become another machine, as it can
// in some clouds.
func rebuilt(read *fact.Read, id *v1.NodeIdentity) bool {
	differ := func(was, now string) bool { return was != "" && now != "" && was != now }
	m := read.Members[id.MachineID]
	return differ(id.ProviderID, m.ProviderID) || differ(id.Incarnation, m.Incarnation)
}

// reborn reports whether a member has the name of id's machine and may come to have its
// Node too.
func reborn(read *fact.Read, id *v1.NodeIdentity) bool {
	m, found := read.Members[id.MachineID]
	return found && (m.ProviderID == id.ProviderID || m.ProviderID == "")
}

// old returns the cached Node of the old machine, or nil. It may have registered anew.
func (p *pass) old() *corev1.Node { return p.ifOld(p.Nodes.Get(p.Spec.Node.Name)) }

func (p *pass) liveOld() (*corev1.Node, error) {
	node, err := p.LiveNode(p.Spec.Node.Name)
	return p.ifOld(node), err
}

func (p *pass) ifOld(node *corev1.Node) *corev1.Node {
	if node == nil || p.Nodes.ProviderID(node) != p.Spec.Node.ProviderID {
		return nil
	}
	return node
}

// replacement returns the cached Node of the new machine, once it has joined.
func (p *pass) replacement() *corev1.Node {
	if p.Status.Replacement == nil {
		return nil
	}
	node := p.Nodes.Of(p.Status.Replacement.ProviderID)
	// Where the new machine has the old one's name, the Node is the old one's until the
	// new kubelet reports.
	if recognises(&p.Spec.Node, node) {
		return nil
	}
	return node
}

// live reads again a Node that came from the cache. It returns nil for nil.
func (p *pass) live(cached *corev1.Node) (*corev1.Node, error) {
	if cached == nil {
		return nil, nil
	}
	node, err := p.LiveNode(cached.Name)
	if node == nil || node.Spec.ProviderID != cached.Spec.ProviderID {
		return nil, err
	}
	return node, nil
}

// nodeOf returns the Node of a machine, or nil. That the cache has none proves something
// only if it had one before: it may be too far behind to know of a new one, or of one
// that has registered anew.
func (p *pass) nodeOf(id *v1.NodeIdentity) (*corev1.Node, error) {
	if cached := p.Nodes.Of(id.ProviderID); cached != nil || id.ProviderID == "" || id.UID != "" && !slices.Contains(p.uncached, id.UID) {
		return cached, nil
	}
	all, err := fact.Ask(&p.Pass, "", &fact.ListNodes{})
	for _, node := range all.Nodes {
		if p.Nodes.ProviderID(node) == id.ProviderID {
			if !slices.Contains(p.uncached, node.UID) {
				p.uncached = append(p.uncached, node.UID)
			}
			return node, nil
		}
	}
	return nil, err
}

func (p *pass) liveNodeOf(id *v1.NodeIdentity) (*corev1.Node, error) {
	node, err := p.nodeOf(id)
	if err != nil {
		return nil, err
	}
	return p.live(node)
}

// readLag is the longest that a read of the cloud is taken to be behind, as in the built-in providers.
const readLag = 20 * time.Second

// stranger is a Node that has the old one's name and providerID, and another UID or boot id.
type stranger struct {
	id   v1.NodeIdentity
	seen time.Time
}

// followOld saves that the old machine, which read shows alive, has rebooted or registered
// anew. Where its replacement is to have its name, node may be that one's, so it waits
// until a read would have had to show the rebuild.
func (p *pass) followOld(read *fact.Read, node *corev1.Node) error {
	old := &p.Spec.Node
	if node == nil || recognises(old, node) {
		return nil
	}
	if !recognises(&p.stranger.id, node) {
		recognise(&p.stranger.id, node)
		p.stranger.seen = p.Now.Time
	}
	if inPlace := !p.surges() && old.Incarnation != ""; inPlace && read.Began.Time.Sub(p.stranger.seen) < readLag {
		p.WakeIn(launchPoll)
		return holdFor("the cloud to show whether node %s is still the old machine's", node.Name)
	}
	recognise(old, node)
	p.uncached = append(p.uncached, node.UID)
	p.drain.reopened()
	return p.save()
}

// forget deletes the Node of a machine that read shows gone. Where a machine still stands
// behind the Node, that one or a new one of its name, it lifts marks instead.
func (p *pass) forget(read *fact.Read, id *v1.NodeIdentity) error {
	node, err := p.nodeOf(id)
	if err == nil && p.pass.conflicts > 0 {
		node, err = p.live(node)
	}
	if node == nil {
		return err
	}
	_, same := read.Present(id)
	switch {
	case same:
		return p.Mark("forget", node, false, liftingFor(read, id))
	// It has landed late, so the next machine's Node may have been chosen by another request since.
	case p.stray && reborn(read, id):
		return p.Mark("forget", node, false, marks.Edit{LiftShared: true, Release: []types.UID{p.Spec.RequestUID}})
	// A kubelet that we do not know may be that of a machine which read does not show yet.
	case reborn(read, id) || id.UID != "" && !recognises(id, node) && fact.Ready(node):
		return p.Mark("forget", node, false, marks.Edit{LiftAll: true})
	}
	_, err = fact.Ask(&p.Pass, node.Name, &fact.DeleteNode{Node: node})
	// A Node changes often just after its machine has gone.
	if apierrors.IsConflict(err) && p.pass.conflicts < 5 {
		p.pass.conflicts++
		p.Forget()
		return errAgain
	}
	return err
}

// liftingFor returns the edit that lifts a journal's marks from a machine's Node. One that
// is being terminated keeps its cordon, or pods would land on it and die undrained.
func liftingFor(read *fact.Read, id *v1.NodeIdentity) marks.Edit {
	if read != nil && read.Leaving(id) {
		return keepCordon()
	}
	return marks.Edit{LiftShared: true}
}

func keepCordon() marks.Edit {
	return marks.Edit{Disown: []marks.Shared{marks.Cordon, marks.Exclude}, LiftShared: true}
}
