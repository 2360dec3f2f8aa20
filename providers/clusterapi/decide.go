package clusterapi

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/utils/ptr"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/providerkit"
)

// record is stored. How far a replacement has come is in the objects, and not here.
type record struct {
	New    string             `json:"new,omitempty"`
	Search providerkit.Search `json:"search,omitzero"`
	// Victim is the Machine that is being removed.
	Victim string `json:"victim,omitempty"`
	// Empty is since when the surge's replica has had no Machine to remove.
	Empty time.Time `json:"empty,omitzero"`
	// Lowering is the write to a set that was announced during the present pause.
	Lowering lowering `json:"lowering,omitzero"`
	// Lowered is a generation of the owner that no longer has the surge's replica.
	Lowered int64 `json:"lowered,omitempty"`
	// Lost is set once a Machine of this surge has gone.
	Lost bool `json:"lost,omitempty"`
	// Owed is the marked Machine of a scale-in that one of our writes has cancelled.
	Owed string `json:"owed,omitempty"`
	// Paid is set once it is we who have deleted that Machine.
	Paid bool `json:"paid,omitempty"`
}

type lowering struct {
	Set string `json:"set"`
	To  int    `json:"to"`
}

// decision is all that a step knows. Its methods do no I/O, and change only the record.
type decision struct {
	view
	record
	group *providers.Group
	goal  providers.Goal
	now   time.Time
	// old names this replacement in its annotations. oldMachine is nil once it has gone.
	old        string
	oldMachine *machine
	peers      []string
	// taken has the Machines that peers replace, have claimed or mean to remove.
	taken      map[string]bool
	candidates []string
	// unvetted is set if there is a Machine that the caller had not seen, and so could not offer.
	unvetted bool
	drained  func(machine string) bool
}

// outcome has at most one field set. With none, the goal is reached.
type outcome struct {
	write                *write
	wait, drain, refusal string
}

func waitFor(format string, args ...any) outcome { return outcome{wait: fmt.Sprintf(format, args...)} }

func (d *decision) next() outcome {
	if d.New != "" && !d.alive(d.New) {
		d.New, d.Search, d.Lost = "", providerkit.Search{}, true
	}
	d.followOwed()
	o := d.pursue()
	if s := d.needlesslyPaused(o); s != nil {
		return resumeSet(s)
	}
	switch w := o.write; {
	case w == nil || d.Ending:
	case d.Frozen:
		return waitFor("%s", d.group.Busy)
	case d.PausedFor == "" || d.PausedFor == d.old || w.resource == machines:
	case slices.Contains(d.peers, d.PausedFor):
		return waitFor("the replacement of %s is lowering the replicas", d.PausedFor)
	default:
		return d.editOwner("lift a pause that was left behind", nil, d.unpause())
	}
	return o
}

func (d *decision) pursue() outcome {
	hooked := d.hooked()
	switch {
	case d.Ending:
		return d.abandon()
	case d.PausedFor == d.old:
		return d.whilePaused(hooked)
	case hooked != nil && hooked.Deleting:
		return d.takePlaceOf(hooked)
	case hooked != nil && d.goal != providers.Retire && d.goal != providers.RollBack:
		return unhook(hooked)
	}
	switch d.goal {
	case providers.Surge:
		return d.surge()
	case providers.Replace:
		return d.replace()
	case providers.KeepBoth:
		if d.surged() {
			return d.keepReplica(nil)
		}
		return outcome{}
	default:
		return d.shrink(hooked)
	}
}

func (d *decision) surged() bool { return slices.Contains(d.Surged, d.old) }

func (d *decision) oldAlive() bool { return d.oldMachine != nil && !d.oldMachine.Deleting }

func (d *decision) hooked() *machine {
	return d.find(func(m machine) bool { return m.HookedFor == d.old })
}

// adopt reports whether there is a replacement, and claims one if it can.
func (d *decision) adopt() bool {
	if d.New == "" {
		d.New = d.Search.Pick(d.candidates, d.launched())
	}
	return d.New != ""
}

// scaledIn reports, of a replacement with no Machine to take, that none is to come. A set
// that has not seen its replicas may still be creating one.
func (d *decision) scaledIn() bool {
	return d.full() && !d.unvetted && !d.shrinking() && !slices.ContainsFunc(d.Sets, func(s set) bool { return !s.Seen })
}

func (d *decision) surge() outcome {
	switch {
	case d.New != "" || d.surged() && d.adopt():
		return d.awaitService()
	case d.group.Busy != "":
		return waitFor("%s", d.group.Busy)
	case d.surged() && d.scaledIn():
		return d.giveUp() // The surge then starts again.
	case d.surged():
		return d.awaitLaunch()
	case len(d.group.SurgeBlockers) > 0:
		return outcome{refusal: strings.Join(d.group.SurgeBlockers, "; ")}
	case d.shrinking():
		return d.awaitScaleIn()
	}
	d.record = record{Search: providerkit.NewSearch(d.candidates), Owed: d.Owed, Paid: d.Paid}
	return d.editOwner("add a replica", ptr.To(d.Replicas+1), map[string]any{token(d.old): d.old})
}

func (d *decision) replace() outcome {
	switch {
	case d.oldAlive() && d.group.Busy != "":
		return waitFor("%s", d.group.Busy)
	case d.oldAlive() && len(d.group.ReplaceBlockers) > 0:
		return outcome{refusal: strings.Join(d.group.ReplaceBlockers, "; ")}
	case d.oldAlive():
		d.Search = providerkit.NewSearch(d.candidates)
		return remove(d.oldMachine)
	case d.oldMachine != nil:
		return awaitEnd(d.oldMachine)
	case d.adopt():
		return d.awaitService()
	case d.scaledIn():
		return outcome{}
	}
	return d.awaitLaunch()
}

// abandon takes off what would hold up the group's deletion.
func (d *decision) abandon() outcome {
	switch hooked := d.hooked(); {
	case hooked != nil:
		return unhook(hooked)
	case d.PausedFor == d.old:
		return d.resume()
	case d.goal == providers.Surge || d.goal == providers.Replace:
		return outcome{refusal: strings.Join(d.group.ReplaceBlockers, "; ")}
	case d.goal == providers.Retire && d.oldMachine != nil:
		return awaitEnd(d.oldMachine)
	}
	return outcome{}
}

func (d *decision) awaitService() outcome {
	if m := d.group.Members[d.New]; m.State != providers.InService {
		return waitFor("Machine %s has no Node yet: %s", m.ID, cmp.Or(m.LaunchError, m.CloudState))
	}
	return outcome{}
}

func (d *decision) awaitLaunch() outcome {
	if m := d.find(func(m machine) bool { return m.Deleting }); m != nil && d.Stalled == "" {
		return waitFor("Cluster API launches no Machine until %s has gone", m.Name)
	}
	return waitFor("Cluster API has not created the Machine yet: %s", cmp.Or(d.Stalled, "it has not scaled a set up"))
}

func awaitEnd(m *machine) outcome { return waitFor("Cluster API is deleting Machine %s", m.Name) }

func (d *decision) editOwner(intent string, replicas *int, annotations map[string]any) outcome {
	w := &write{intent: intent, resource: deployments, name: d.Name, version: d.Version, replicas: replicas, annotations: annotations}
	if d.Lone {
		w.resource = machineSets
	}
	return outcome{write: w}
}

func setHook(intent string, m *machine, value any) outcome {
	return outcome{write: &write{intent: intent + m.Name, resource: machines, name: m.Name, version: m.Version, annotations: map[string]any{hook: value}}}
}

func unhook(m *machine) outcome { return setHook("release Machine ", m, nil) }

func remove(m *machine) outcome {
	return outcome{write: &write{intent: "delete Machine " + m.Name, resource: machines, name: m.Name, version: m.Version, deletes: m.UID}}
}
