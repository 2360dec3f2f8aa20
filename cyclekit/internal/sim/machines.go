package sim

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cyclekit/kit/providers"
)

const (
	groupID, groupAlias = "pool", "zones/pool"
	providerPrefix      = "sim://"

	launchTime, bootTime, shutdownTime = 2 * time.Second, 30 * time.Second, 10 * time.Second
)

// group is the truth about the cloud group.
type group struct {
	// size is what it aims at, and expected what that would be without the controller.
	size, expected int
	// members have not gone yet. All has those that have too.
	members, all []*machine
	ids          int
	// flaws has each image's. The last is the one that is launched.
	flaws []Flaw
	// past has what reads may still show, oldest first.
	past []snapshot
	// done are the calls that have taken effect, as the cloud's activities would tell.
	done map[string]bool
}

type snapshot struct {
	at    instant
	group *providers.Group
}

// machine is one incarnation of a member.
type machine struct {
	// id is the member's, and name the machine's own.
	id, name, nodeName, zone string
	incarnation, image       int
	state                    providers.MemberState
	// launched is unset while the cloud has no machine to give.
	launched, gone bool
	// dropped is set if its place goes with it.
	dropped bool
	kubelet kubelet
	record  machineRecord
}

func (m *machine) counts() bool {
	return m.state == providers.Pending || m.state == providers.InService
}
func (m *machine) alive() bool { return !m.gone && m.state != providers.Leaving }

func canonicalProviderID(id string) (string, error) {
	if !strings.HasPrefix(id, providerPrefix) {
		return "", fmt.Errorf("%q is not of this cloud", id)
	}
	return id, nil
}

func (g *group) member(id string) *machine {
	if i := slices.IndexFunc(g.members, func(m *machine) bool { return m.id == id }); i >= 0 {
		return g.members[i]
	}
	return nil
}

// places counts the machines that the group has or will have.
func (g *group) places() int {
	n := g.size
	for _, m := range g.members {
		if m.state == providers.Parked {
			n++
		}
	}
	return n
}

func (g *group) shortfall() int {
	n := g.size
	for _, m := range g.members {
		if m.counts() {
			n--
		}
	}
	return n
}

func (w *world) newMemberID() string {
	w.group.ids++
	return "n" + strconv.Itoa(w.group.ids)
}

func (w *world) addMachine(id string) *machine {
	g := &w.group
	m := &machine{id: id, name: id, incarnation: 1, state: providers.Pending, zone: string(rune('a' + len(g.all)%2)), record: newMachineRecord()}
	for _, earlier := range g.all {
		if earlier.id == id {
			m.incarnation, m.zone = earlier.incarnation+1, earlier.zone
			m.name = fmt.Sprint(id, "-", m.incarnation)
		}
	}
	if m.nodeName = m.name; w.setup.Cloud == InPlace {
		m.nodeName = id
	}
	g.members, g.all = append(g.members, m), append(g.all, m)
	w.publish()
	return m
}

// launchSoon has the group fill its places.
func (w *world) launchSoon() {
	w.after(w.about(launchTime), func() {
		if w.during(NoCapacity) {
			return
		}
		if w.setup.Cloud == ByCount && w.group.shortfall() > 0 {
			w.addMachine(w.newMemberID())
			w.launchSoon()
		}
		for _, m := range w.group.members {
			if !m.launched && m.alive() {
				w.launch(m)
				w.after(w.about(bootTime), func() { w.boot(m) })
			}
		}
	})
}

func (w *world) launch(m *machine) {
	m.launched, m.image, m.record.launched = true, len(w.group.flaws)-1, w.now
	w.publish()
}

func (w *world) boot(m *machine) {
	if m.state == providers.Pending {
		w.setState(m, providers.InService)
		w.after(w.about(3*time.Second), func() { w.join(m) })
	}
}

func (w *world) setState(m *machine, state providers.MemberState) {
	if m.state = state; state == providers.Leaving {
		m.record.left = w.now
	}
	w.publish()
	w.launchSoon()
}

// terminate ends a machine. A lifecycle hook keeps it running meanwhile.
func (w *world) terminate(m *machine) {
	if !m.alive() {
		return
	}
	w.setState(m, providers.Leaving)
	if w.during(SlowShutdown) {
		w.after(time.Second, func() { m.kubelet.notReadyUntil = forever; w.report(m) })
	}
	w.after(max(w.about(shutdownTime), max(w.until[Hook], w.until[SlowShutdown])-w.now), func() { w.remove(m) })
}

// drop terminates a machine, and gives up its place.
func (w *world) drop(m *machine) {
	m.dropped = true
	w.group.size--
	w.terminate(m)
	w.publish()
}

func (w *world) remove(m *machine) {
	if m.gone {
		return
	}
	w.judge.machineGoes(m)
	m.gone, m.state, m.record.left = true, providers.Leaving, min(m.record.left, w.now)
	w.group.members = slices.DeleteFunc(w.group.members, func(other *machine) bool { return other == m })
	if w.setup.Cloud != ByCount && !m.dropped {
		w.addMachine(m.id)
	}
	w.note("machine %s is gone", m.name)
	w.publish()
	w.launchSoon()
	w.fallSilent(m)
}

func (w *world) flaw(m *machine) Flaw { return w.group.flaws[m.image] }

func (w *world) describe(m *machine) providers.Member {
	member := providers.Member{ID: m.id, Zone: m.zone, State: m.state, CloudState: string(m.state)}
	if m.launched || w.setup.Cloud == InPlace {
		member.ProviderID = providerPrefix + m.nodeName
	}
	if m.launched && w.setup.Cloud != ByCount {
		member.Incarnation = strconv.Itoa(m.incarnation)
	}
	if m.launched && m.image != len(w.group.flaws)-1 {
		member.Drift = "runs an old image"
	}
	return member
}

// publish lets reads see the group as it is now, once their lag has passed.
func (w *world) publish() {
	g := &w.group
	read := &providers.Group{ID: groupID, Size: g.size, Members: make(map[string]providers.Member, len(g.members))}
	if w.now >= 0 && w.during(Busy) {
		read.Busy = "it is being updated"
	}
	for _, m := range g.members {
		read.Members[m.id] = w.describe(m)
	}
	g.past, w.changed = append(g.past, snapshot{w.now, read}), w.now
}

func (w *world) readGroup() *providers.Group {
	g := &w.group
	for len(g.past) > 1 && g.past[1].at <= w.now-w.setup.Lag {
		g.past = g.past[1:]
	}
	return g.past[0].group
}
