package sim

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/cyclekit/kit/providers"
)

// maxLag is the longest that a read of the cloud may be behind.
const maxLag = 20 * time.Second

// record is a model provider's State.
type record struct {
	// Token is chosen with the first call. It tells this replacement's calls from others'.
	Token string `json:"token,omitempty"`
	New   string `json:"new,omitempty"`
	// Accepted is the last call that the cloud took, At a time. Reads may not show it yet.
	Accepted string  `json:"accepted,omitempty"`
	At       instant `json:"at,omitempty"`
	// Full is since when the group has had no machine for it and no vacancy.
	Full instant `json:"full,omitempty"`
	// Restarting is set once its place is taken to be gone.
	Restarting bool `json:"restarting,omitempty"`
}

func recordOf(state providers.State) (r record) {
	if len(state) > 0 {
		if err := json.Unmarshal(state, &r); err != nil {
			panic(err)
		}
	}
	return r
}

// move is one step of a model provider. It goes by the read that it is given, except where
// a real provider would ask the cloud about one machine or about its activities.
type move struct {
	providers.Step
	record
	w *world
	// result is the answer, unless mutation is set: that has to be sent first.
	result   providers.Result
	mutation *mutation
}

// mutation is a call that changes the cloud.
type mutation struct {
	// member is the id that it names.
	member string
	// apply reports whether the cloud took it. It gets that member, or nil.
	apply func(*machine) bool
}

func (w *world) step(step providers.Step) *move {
	m := &move{Step: step, record: recordOf(step.State), w: w}
	if w.setup.Cloud == ByCount {
		m.result = m.byCount()
	} else {
		m.result = m.byName()
	}
	if member, listed := m.Group.Members[m.New]; listed && member.State != providers.Leaving && m.result.Replacement == "" {
		m.result.Replacement = m.New
	}
	return m
}

// answer returns the result with the record as it stands.
func (m *move) answer() providers.Result {
	if m.record != (record{}) || len(m.State) > 0 {
		m.result.State, _ = json.Marshal(m.record) // it has only strings and numbers
	}
	return m.result
}

var done = providers.Result{Next: providers.Done}

func wait(format string, args ...any) providers.Result {
	return providers.Result{Next: providers.Wait, Message: fmt.Sprintf(format, args...)}
}

// mutate asks for an intent, or else makes the call that it permits.
func (m *move) mutate(verb, member string, apply func(*machine) bool) providers.Result {
	intent := verb + " " + member
	if m.Accepted == intent && m.w.now-m.At <= maxLag {
		return wait("waiting for reads to show %q", intent)
	}
	if m.Token == "" {
		m.Token = m.w.uid("token")
	}
	if m.Intent != intent {
		return providers.Result{Next: providers.Call, Intent: intent}
	}
	g, activity := &m.w.group, m.Token+verb
	m.mutation = &mutation{member, func(target *machine) bool {
		if !apply(target) {
			return false
		}
		if g.done == nil {
			g.done = map[string]bool{}
		}
		g.done[activity] = true
		return true
	}}
	return wait("waiting for reads to show %q", intent)
}

// did asks the cloud whether a call of this replacement's has taken effect.
func (m *move) did(verb string) bool { return m.w.group.done[m.Token+verb] }

// behind asks the cloud whether the read is out of date about a member.
func (m *move) behind(id string) bool {
	live, read := m.w.group.member(id), m.Group.Members[id]
	if live == nil {
		return read.ID != ""
	}
	return live.state != read.State
}

func await(member providers.Member) providers.Result {
	if member.State == providers.InService {
		return done
	}
	return wait("%s is %s", member.ID, member.State)
}
