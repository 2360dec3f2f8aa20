package clusterapi

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/providerkit"
)

// write is one mutation: a patch of one version, or the deletion of one Machine.
type write struct {
	intent        string
	resource      resource
	name, version string
	annotations   map[string]any
	replicas      *int
	deletes       types.UID
}

// Step implements [providers.CloudProvider].
func (p *Provider) Step(ctx context.Context, step providers.Step) (providers.Result, error) {
	t, err := providerkit.Begin[record]("clusterapi", step)
	if err != nil {
		return providers.Result{}, err
	}
	d, err := decisionFor(t, step.Group)
	if err != nil {
		return t.Fail(err)
	}
	next := d.next()
	*t.Record = d.record
	if d.alive(d.New) {
		t.Replacement = d.New
	}
	switch {
	case next.refusal != "":
		return t.Fail(providers.Errorf(providers.Blocked, "%s", next.refusal))
	case next.drain != "":
		return t.Drain(step.Group.Members[next.drain])
	case next.wait != "":
		return t.Wait("%s", next.wait)
	case next.write == nil:
		return t.Done()
	}
	return t.Mutate(next.write.intent, func() error { return p.confirmAndSend(ctx, t, next.write.intent) })
}

func decisionFor(t *providerkit.Turn[record], group *providers.Group) (*decision, error) {
	d := &decision{goal: t.Goal, old: t.Old.ID, group: group, record: *t.Record, now: time.Now().UTC()}
	if err := json.Unmarshal(group.Data, &d.view); err != nil {
		return nil, providers.Errorf(providers.Blocked, "the read of group %s is not this provider's: %w", group.ID, err)
	}
	d.drained = func(name string) bool { return t.IsDrained(group.Members[name]) }
	// A Machine that has been made anew under the old one's name is not the old one.
	if m := d.machine(d.old); m != nil && string(m.UID) == t.Old.Incarnation {
		d.oldMachine = m
	}
	d.taken = map[string]bool{}
	for _, peer := range t.Peers {
		theirs := t.RecordOf(peer)
		d.peers = append(d.peers, peer.Old)
		d.taken[peer.Old], d.taken[peer.Replacement], d.taken[theirs.Victim], d.taken[theirs.Owed] = true, true, true, true
	}
	d.candidates = slices.DeleteFunc(slices.Clone(t.Candidates), func(name string) bool {
		m := d.machine(name)
		return m == nil || m.Deleting || m.Marked || d.taken[name] || m.HookedFor != "" && m.HookedFor != d.old
	})
	d.unvetted = d.find(func(m machine) bool { return !m.Deleting && t.Group.Members[m.Name].ID == "" }) != nil
	return d, nil
}

// confirmAndSend decides again on a live read. A resourceVersion guards only the object
// that is written, and each write rests on others too.
func (p *Provider) confirmAndSend(ctx context.Context, t *providerkit.Turn[record], intent string) error {
	group, err := p.ReadGroup(ctx, t.Group.ID)
	if err != nil && providers.KindOf(err) == "" {
		err = providers.Errorf(providers.Conflict, "not sent: %w", err)
	}
	if err != nil {
		return err
	}
	d, err := decisionFor(t, group)
	if err != nil {
		return err
	}
	w := d.next().write
	if w == nil || w.intent != intent {
		return providers.Errorf(providers.Conflict, "group %s changed before the call to %s", group.ID, intent)
	}
	return p.send(ctx, w)
}

func (p *Provider) send(ctx context.Context, w *write) error {
	path := p.path(w.resource) + "/" + w.name
	if w.deletes != "" {
		return p.api.Delete(ctx, path, metav1.Preconditions{UID: &w.deletes, ResourceVersion: &w.version})
	}
	var spec map[string]any
	if w.replicas != nil {
		spec = map[string]any{"replicas": *w.replicas}
	}
	return p.api.Patch(ctx, path, w.version, w.annotations, spec)
}
