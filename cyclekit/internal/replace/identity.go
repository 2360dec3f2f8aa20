package replace

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/cloud"
	"github.com/cyclekit/kit/cyclekit/internal/cluster"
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

// Present returns the very machine that id names, if it still exists. A member of
// the same name that has no machine yet, or a later one, is not it.
func Present(read *cloud.Read, id *v1.NodeIdentity) (providers.Member, bool) {
	m, found := read.Members[id.MachineID]
	return m, found && (id.Incarnation == "" || m.Incarnation == id.Incarnation)
}

// rebuilt reports whether the member of id's name has become another node, as it can
// in some clouds.
func rebuilt(read *cloud.Read, id *v1.NodeIdentity) bool {
	now := read.Members[id.MachineID].ProviderID
	return id.ProviderID != "" && now != "" && now != id.ProviderID
}

// Alive is Present, for a machine that is not on its way out either.
func Alive(read *cloud.Read, id *v1.NodeIdentity) bool {
	m, found := Present(read, id)
	return found && m.State != providers.Leaving
}

// reborn reports whether a member has the name of id's machine and may come to have
// its Node too.
func reborn(read *cloud.Read, id *v1.NodeIdentity) bool {
	m, found := read.Members[id.MachineID]
	return found && (m.ProviderID == id.ProviderID || m.ProviderID == "")
}

// cachedOld returns the Node of the old machine, or nil. It may have registered anew.
func (f *flight) cachedOld() *corev1.Node {
	return f.ifOld(f.e.Cluster.Node(f.j.Spec.Node.Name))
}

// readLag is the longest that a read of the cloud is taken to be behind, as in the built-in providers.
const readLag = 20 * time.Second

// stranger is a Node that has the old one's name and providerID, and another UID or boot id.
type stranger struct {
	id   v1.NodeIdentity
	seen time.Time
}

// followOld saves that the old machine, which read shows alive, has rebooted or
// registered anew. Where its replacement is to have its name, node may be that one's,
// so it returns a wait until a read would have had to show the rebuild.
func (f *flight) followOld(ctx context.Context, read *cloud.Read, node *corev1.Node) (*wait, error) {
	old := &f.j.Spec.Node
	if node == nil || recognises(old, node) {
		return nil, nil
	}
	if !recognises(&f.stranger.id, node) {
		recognise(&f.stranger.id, node)
		f.stranger.seen = time.Now()
	}
	if inPlace := !f.surges() && old.Incarnation != ""; inPlace && read.Began().Time().Sub(f.stranger.seen) < readLag {
		f.runAgain(launchPoll)
		return waitFor("the cloud to show whether node %s is still the old machine's", node.Name), nil
	}
	recognise(old, node)
	f.drain.cordoned = false
	return nil, f.save(ctx)
}

func (f *flight) liveOld(ctx context.Context) (*corev1.Node, error) {
	node, err := f.e.Cluster.LiveNode(ctx, f.j.Spec.Node.Name)
	return f.ifOld(node), err
}

func (f *flight) ifOld(node *corev1.Node) *corev1.Node {
	if node == nil || f.e.Cluster.ProviderID(node) != f.j.Spec.Node.ProviderID {
		return nil
	}
	return node
}

// cachedReplacement returns the Node of the new machine, once it has joined.
func (f *flight) cachedReplacement() *corev1.Node {
	if f.j.Status.Replacement == nil {
		return nil
	}
	node := f.e.Cluster.NodeOf(f.j.Status.Replacement.ProviderID)
	// Where the new machine has the old one's name, the Node is the old one's until
	// the new kubelet reports.
	if recognises(&f.j.Spec.Node, node) {
		return nil
	}
	return node
}

// live reads again a Node that came from the cache. It returns nil for nil.
func (f *flight) live(ctx context.Context, cached *corev1.Node) (*corev1.Node, error) {
	if cached == nil {
		return nil, nil
	}
	node, err := f.e.Cluster.LiveNode(ctx, cached.Name)
	if node == nil || node.Spec.ProviderID != cached.Spec.ProviderID {
		return nil, err
	}
	return node, nil
}

// liveNodeOf returns the live Node of a machine, or nil. That the cache has none proves
// something only if it had one before: it may be too far behind to know of a new one.
func (f *flight) liveNodeOf(ctx context.Context, id *v1.NodeIdentity) (*corev1.Node, error) {
	if cached := f.e.Cluster.NodeOf(id.ProviderID); cached != nil || id.ProviderID == "" || id.UID != "" {
		return f.live(ctx, cached)
	}
	nodes, err := f.e.Cluster.LiveNodes(ctx)
	for _, node := range nodes {
		if f.e.Cluster.ProviderID(node) == id.ProviderID {
			return node, nil
		}
	}
	return nil, err
}

// edit changes the marks of the live counterpart of a cached Node.
func (f *flight) edit(ctx context.Context, cached *corev1.Node, change func(*corev1.Node)) error {
	node, err := f.live(ctx, cached)
	if err != nil {
		return err
	}
	return f.e.Cluster.EditNode(ctx, node, change)
}

// forget deletes the Node of a machine that read shows gone. Where a machine still
// stands behind the Node, that one or a new one of its name, it lifts marks instead.
func (f *flight) forget(ctx context.Context, read *cloud.Read, id *v1.NodeIdentity) error {
	// A Node changes often just after its machine has gone.
	return retry.RetryOnConflict(retry.DefaultRetry, func() error { return f.forgetOnce(ctx, read, id) })
}

func (f *flight) forgetOnce(ctx context.Context, read *cloud.Read, id *v1.NodeIdentity) error {
	node, err := f.liveNodeOf(ctx, id)
	if node == nil {
		return err
	}
	_, same := Present(read, id)
	switch {
	case same:
		return f.e.Cluster.EditNode(ctx, node, marks.LiftShared)
	// A kubelet that we do not know may be that of a machine which read does not show yet.
	case reborn(read, id) || id.UID != "" && !recognises(id, node) && cluster.Ready(node):
		return f.e.Cluster.EditNode(ctx, node, marks.LiftAll)
	}
	err = f.e.Cluster.Live.Delete(ctx, node, client.Preconditions{UID: &node.UID, ResourceVersion: &node.ResourceVersion})
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting node %q: %w", node.Name, err)
	}
	return nil
}
