package gcp

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"strings"
	"time"

	"cloud.google.com/go/compute/apiv1/computepb"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/internal/turn"
)

// record is the State of one replacement.
type record struct {
	// Name is chosen before the VM is created, so the member is the receipt.
	Name string `json:"name,omitempty"`
	// Seen is set once a read has listed that name.
	Seen bool `json:"seen,omitempty"`
	// Recreating is set once a read has shown the old VM being recreated.
	Recreating bool `json:"recreating,omitempty"`
	// Refused is when its recreation was first refused.
	Refused time.Time `json:"refused,omitzero"`

	Create   request `json:"create,omitzero"`
	Delete   request `json:"delete,omitzero"`
	Recreate request `json:"recreate,omitzero"`
}

// move is one step of one replacement.
type move struct {
	*turn.Turn[record]
	api api
}

// Step implements [providers.CloudProvider].
func (p *Provider) Step(ctx context.Context, step providers.Step) (providers.Result, error) {
	t, err := turn.Begin[record]("gcp", step)
	if err != nil {
		return providers.Result{}, err
	}
	a, err := p.api(step.Group.ID)
	if err != nil {
		return providers.Result{}, err
	}
	m := move{t, a}
	if member, listed := m.Group.Members[m.Record.Name]; listed {
		m.Record.Seen = true
		if !isRemoved(member.CloudState) {
			m.Replacement = member.ID
		}
	}
	switch step.Goal {
	case providers.Surge:
		return m.surge(ctx)
	case providers.Retire:
		return m.retire(ctx)
	case providers.Replace:
		return m.replace(ctx)
	case providers.RollBack:
		return m.rollBack(ctx)
	default:
		return m.Done() // KeepBoth: neither VM ever left service.
	}
}

func (m move) surge(ctx context.Context) (providers.Result, error) {
	r := &m.Record
	var f facts
	if err := json.Unmarshal(m.Group.Data, &f); err != nil {
		return m.Fail(providers.Errorf(providers.Blocked, "group %q was not read by the GCP provider: %w", m.Group.ID, err))
	}
	if member, listed := m.Group.Members[r.Name]; listed {
		if f.ScalesIn && len(m.Group.SurgeBlockers) > 0 {
			// It was turned on since. A rollback takes the extra VM before it picks one itself.
			return m.Fail(providers.Errorf(providers.Blocked, "%s", strings.Join(m.Group.SurgeBlockers, "; ")))
		}
		return m.await(member)
	}
	if m.goneForGood() {
		// Its place went with it, so start again under a new name.
		*r = record{}
		clear(m.Calls)
	}
	switch {
	case m.Calls[m.createIntent()].MayHaveLanded():
	case m.Group.Busy != "":
		return m.Wait("%s", m.Group.Busy)
	case f.Unsurveyed:
		return m.Wait("checking that nothing else is replacing the group's VMs")
	case len(m.Group.SurgeBlockers) > 0:
		return m.Fail(providers.Errorf(providers.Blocked, "%s", strings.Join(m.Group.SurgeBlockers, "; ")))
	}
	if r.Name == "" {
		r.Name = instanceName(f.BaseName, strings.ToLower(rand.Text()[:8]))
	}
	return m.create(ctx)
}

func (m move) createIntent() string { return "create " + m.Record.Name }

func (m move) create(ctx context.Context) (providers.Result, error) {
	if m.Record.Seen || !m.Record.Create.Finished.IsZero() {
		return m.Wait("the group does not list %s", m.Record.Name)
	}
	return m.operate(ctx, m.createIntent(), &m.Record.Create, func(requestID string) (*computepb.Operation, error) {
		return m.api.create(ctx, requestID, m.Record.Name)
	})
}

// goneForGood reports whether a replacement that is not listed never will be.
func (m move) goneForGood() bool {
	r := m.Record
	if r.Seen {
		return m.Calls["delete "+r.Name].MayHaveLanded() || time.Since(m.Calls[m.createIntent()].At) > turn.Lag
	}
	return !r.Create.Finished.IsZero() && time.Since(r.Create.Finished) > turn.Lag
}

func (m move) retire(ctx context.Context) (providers.Result, error) {
	old, listed := m.Group.Members[m.Old.ID]
	if !listed {
		return m.Done()
	}
	// A VM that was recreated under the old name has not been drained.
	return m.remove(ctx, old, old.Incarnation == m.Old.Incarnation)
}

func (m move) replace(ctx context.Context) (providers.Result, error) {
	member, listed := m.Group.Members[m.Old.ID]
	intent := "recreate " + m.Old.ID
	recreating := member.CloudState == "RECREATING"
	m.Record.Recreating = m.Record.Recreating || recreating
	switch {
	case !listed:
		return m.Done()
	case member.Incarnation != m.Old.Incarnation, m.Record.Recreating && !recreating:
		// Google does not promise that a recreated VM has a new ID.
		m.Replacement = member.ID
		return m.await(member)
	case recreating, member.State == providers.Leaving:
		return m.await(member)
	case !m.Calls[intent].MayHaveLanded() && len(m.Group.ReplaceBlockers) > 0:
		return m.Fail(providers.Errorf(providers.Blocked, "%s", strings.Join(m.Group.ReplaceBlockers, "; ")))
	}
	if finished := m.Record.Recreate.Finished; !finished.IsZero() && time.Since(finished) > turn.Lag {
		// A recreation can fall between two reads. It may also be queued still, so this is no proof.
		return m.Wait("the group has accepted the call to recreate %s, which still has its ID: either that has not begun, "+
			"or a rebuilt machine cannot be told from the old one", member.ID)
	}
	if time.Since(m.Record.Refused) < turn.Lag {
		return m.Wait("waiting to see whether %s is leaving the group", member.ID)
	}
	result, err := m.operate(ctx, intent, &m.Record.Recreate, func(requestID string) (*computepb.Operation, error) {
		return m.api.recreate(ctx, requestID, instanceRef(member))
	})
	if kind := providers.KindOf(err); (kind == providers.Blocked || kind == providers.NotFound) && m.Record.Refused.IsZero() {
		// That is also the answer for a VM whose deletion reads do not show yet.
		m.Record.Refused = time.Now().UTC()
		return m.Wait("%v", err)
	}
	return result, err
}

func (m move) rollBack(ctx context.Context) (providers.Result, error) {
	if member, listed := m.Group.Members[m.Record.Name]; listed {
		return m.remove(ctx, member, false)
	}
	if !m.Calls[m.createIntent()].MayHaveLanded() || m.goneForGood() {
		return m.Done()
	}
	// Only a repeat fences a request that may still be on its way.
	result, err := m.create(ctx)
	if !m.Calls[m.createIntent()].MayHaveLanded() {
		return m.Wait("the creation of %s had failed", m.Record.Name)
	}
	return result, err
}

func (m move) await(member providers.Member) (providers.Result, error) {
	if member.State == providers.InService {
		return m.Done()
	}
	return m.Wait("%s is not in service yet: %s", member.ID, cmp.Or(member.LaunchError, member.CloudState))
}

func (m move) remove(ctx context.Context, member providers.Member, drained bool) (providers.Result, error) {
	if member.State == providers.Leaving {
		return m.Wait("%s is %s", member.ID, member.CloudState)
	}
	if !drained && !m.IsDrained(member) {
		return m.Drain(member)
	}
	intent, req := "delete "+member.ID, &m.Record.Delete
	if !req.Finished.IsZero() && time.Since(req.Finished) > turn.Lag {
		// The call skipped it, and the same request ID would only replay that.
		*req = request{}
		delete(m.Calls, intent)
	}
	return m.operate(ctx, intent, req, func(requestID string) (*computepb.Operation, error) {
		return m.api.delete(ctx, requestID, instanceRef(member))
	})
}

// instanceRef names a member in a request. One that is still queued has no zone.
func instanceRef(member providers.Member) string {
	if member.Zone == "" {
		return member.ID
	}
	return "zones/" + member.Zone + "/instances/" + member.ID
}
