package node

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
	"github.com/cyclekit/kit/cyclekit/internal/journal"
)

// linger is how long a step may go unsaved. Most steps are over sooner, and can be worked
// out again, so they cost no write.
const linger = 3 * time.Second

// storeState is how the journal in memory stands to the stored one.
type storeState struct {
	stored *v1.CycleNodeStatus
	saving *fact.SaveJournal
	// stale counts the signs, since the last reload, that the two may differ.
	stale int
	// unsure is set if a save has failed, and may still land.
	unsure bool
	// removed is set if someone has removed the stored one.
	removed bool
	// uncalled is set from Confirming's end until a call to end the old machine is stored, or may be.
	uncalled bool
	// crossChecked is set once its names have been compared with the cloud's and the cluster's.
	crossChecked bool
	// damage is why a journal that looked sound cannot be used.
	damage error
}

// JournalChanged notes that someone else may have changed or deleted the stored journal.
func (s *State) JournalChanged() { s.store.stale++ }

// save stores the journal, which ends the decision.
func (p *pass) save() error {
	if p.store.removed {
		return errAgain
	}
	p.Status.Clocks = p.Clocks.Store()
	p.store.saving = &fact.SaveJournal{Journal: p.DeepCopy()}
	return p.Do(p.store.saving)
}

func (p *pass) saved(e *fact.SaveJournal) error {
	switch {
	case e != p.store.saving:
	case e.Err != nil:
		p.store.unsure = fact.Unavailable(e.Err)
		p.store.stale++
		return e.Err
	default:
		p.store.stored, p.store.saving = e.Journal, nil
		p.ObjectMeta, p.Spec.TraceParent = *e.Journal.ObjectMeta.DeepCopy(), e.Journal.Spec.TraceParent
	}
	return nil
}

func (p *pass) isStored() bool { return journal.Stored(p.CycleNodeStatus) && !p.store.removed }

// saveTurns stores a failure or a change of direction before it is acted on.
func (p *pass) saveTurns() error {
	now, was := &p.Status, &p.store.stored.Status
	turned := now.Step != was.Step && (now.Step == v1.StepRollingBack || now.Step == v1.StepKeepingBoth)
	if p.isStored() && (turned || !ptr.Equal(now.Failure, was.Failure) || now.Leftover != was.Leftover || now.Lost != was.Lost ||
		len(now.ForcedPods) != len(was.ForcedPods)) {
		return p.save()
	}
	return nil
}

// saveIfLingering stores a step that lasts, and clocks that have come far.
func (p *pass) saveIfLingering() error {
	switch left := linger - p.Since(p.Status.Since.Time); {
	case !p.isStored() || p.Over:
	case p.Clocks.WorthSaving() || p.Status.Step != p.store.stored.Status.Step && left <= 0:
		return p.save()
	case p.Status.Step != p.store.stored.Status.Step:
		p.WakeIn(left)
	}
	return nil
}

// reload goes back to what is stored, just as a restart would.
func (p *pass) reload() error {
	s := &p.store
	if s.stale == 0 {
		return nil
	}
	read, err := fact.Ask(&p.Pass, strconv.Itoa(s.stale), &fact.ReadJournal{Name: p.Name})
	if err != nil {
		return err
	}
	j, err := p.fence(read.Journal)
	if err != nil {
		return err
	}
	s.stale, s.unsure, s.uncalled, p.pass = 0, false, false, passState{}
	p.Forget()
	p.cloud = cloudState{after: p.Now, sent: p.cloud.sent}
	switch {
	case j != nil:
		p.adopt(j)
	case p.Unreadable != nil:
		return p.depart()
	case !journal.Stored(s.stored):
		p.CycleNodeStatus = s.stored.DeepCopy()
	default:
		if s.removed = true; p.Status.Step != v1.StepFinished {
			_ = p.giveUp("its journal was removed by force") // the step runs next anyway
		}
	}
	if p.newOwner == nil {
		p.Owner = p.Spec.RequestUID
	}
	return nil
}

func (p *pass) adopt(j *v1.CycleNodeStatus) {
	s := &p.store
	if !journal.Stored(s.stored) && j.Spec.RequestUID != s.stored.Spec.RequestUID {
		journal.Unsent(j)
	}
	// An answer is not worth a write of its own, but is worth keeping: it spares a rollback the wait.
	if seen, stored := p.Status.Intent, j.Status.Intent; seen != nil && stored != nil && seen.Expires.UnixMicro() == stored.Expires.UnixMicro() {
		stored.Answered = seen.Answered
	}
	if j.Status.ProviderState != s.stored.Status.ProviderState || j.Spec.Node != s.stored.Spec.Node {
		s.damage, s.crossChecked = nil, false
	}
	p.CycleNodeStatus, s.stored, s.removed, p.Over = j, j.DeepCopy(), false, false
	p.Unreadable = cmp.Or(journal.Check(j), s.damage)
}

// fence writes over the version that a save of unknown outcome was based on. Otherwise:
//
//  1. The save that takes a place under concurrency times out.
//  2. The reload finds the old journal, and the place goes to another node.
//  3. The save lands, and after a restart both nodes are cordoned.
func (p *pass) fence(found *v1.CycleNodeStatus) (*v1.CycleNodeStatus, error) {
	stored := p.store.stored
	if !p.store.unsure || found == nil && journal.Stored(stored) || found != nil && found.ResourceVersion != stored.ResourceVersion {
		return found, nil
	}
	e, err := fact.Ask(&p.Pass, strconv.Itoa(p.store.stale), &fact.SaveJournal{Journal: cmp.Or(found, stored).DeepCopy()})
	switch {
	case err == nil:
		return e.Journal, nil
	case errors.Is(err, fact.ErrAsked) || fact.Unavailable(err) || apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err):
		return nil, err
	}
	return found, nil // where the server refuses outright, it has refused the earlier write too
}

// changeOwner stores a takeover. The new owner's orders come with the next decision.
func (p *pass) changeOwner() error {
	repair := p.newOwner
	if repair == nil {
		return nil
	}
	if p.Spec.RequestUID != repair.UID && Transferable(&p.Journal) {
		p.Spec.RequestName, p.Spec.RequestUID, p.Spec.Canary, p.haltSeen = repair.Name, repair.UID, false, false
		p.restartDrain() // under the repair's own limits
		if p.isStored() {
			return p.save()
		}
		p.store.stored.Spec = *p.Spec.DeepCopy()
	}
	p.newOwner, p.FormerOwner, p.Owner = nil, "", p.Spec.RequestUID
	p.WakeIn(0)
	return errIdle
}

// unusable marks an error as being about the journal's content. Providers return one for
// a state that they cannot read.
type unusable interface {
	error
	UnreadableState()
}

type contradiction struct{ error }

func (contradiction) UnreadableState() {}

// crossCheck makes sure, once, that the names in a stored journal are those of one machine.
// If they were not, one node would be drained and another's machine terminated.
func (p *pass) crossCheck(read *fact.Read) error {
	if p.store.crossChecked {
		return nil
	}
	id := &p.Spec.Node
	_, present := read.Present(id)
	for m := range fact.Members([]*fact.Read{read}) {
		if m.ID == id.MachineID && present && m.ProviderID != "" && m.ProviderID != id.ProviderID || m.ID != id.MachineID && m.ProviderID == id.ProviderID {
			return contradiction{fmt.Errorf("it pairs machine %s with providerID %s, and the cloud does not", id.MachineID, id.ProviderID)}
		}
	}
	if node := p.Nodes.Of(id.ProviderID); node != nil && node.UID == id.UID && node.Name != id.Name {
		return contradiction{fmt.Errorf("it calls node %s by the name %s", node.Name, id.Name)}
	}
	p.store.crossChecked = true
	return nil
}

// markUnreadable leaves the journal alone from now on if err is about its content. Giving
// up instead would delete the only record of the surge.
func (p *pass) markUnreadable(err error) bool {
	damaged := errors.As(err, new(unusable))
	if damaged {
		p.store.damage = fmt.Errorf("journal %s: %w", p.Name, err)
		p.Unreadable = p.store.damage
	}
	return damaged
}
