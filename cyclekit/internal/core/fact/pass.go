package fact

import (
	"errors"
	"fmt"
	"hash/crc32"
	"net/url"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/cyclekit/kit/cyclekit/internal/marks"
)

// A pass is the work on one node, request or NodeGroup from a wake-up to the next wait.
// It is made of decisions. Each runs the same code from the top, as far as the first
// question that has no answer yet. It returns that as an effect, and the next decision
// finds the answer. Answers are dropped when the pass ends, so none grows old.

var (
	// ErrAsked ends a decision that has an effect to be performed.
	ErrAsked = errors.New("an effect is outstanding")
	// ErrReading ends a pass that waits for a read of a cloud group.
	ErrReading = errors.New("waiting for the next read of the cloud group")
)

// Decision is what the caller has to do next.
type Decision struct {
	// Effect has to be performed and answered before the next decision. If it is nil,
	// the pass has ended.
	Effect Effect
	// Background effects are answered whenever they end.
	Background []Effect
	Reports    []Report
	// Needs are the reads of cloud groups that it waits for, or will soon.
	Needs []Need
	// Wake is when to decide again if nothing happens, or 0 for never.
	Wake time.Duration
}

// Memory is what one decision leaves to the next. Losing it costs time and nothing else.
type Memory struct {
	Clocks Clocks

	answers []answer
	// reads are those that this pass has used. It keeps to them, or a slow API client
	// would find each too old by the time that its other questions are answered.
	reads   []usedRead
	pending Effect
	// asked is when that was. Stalls counts the answers in this pass that were very late.
	asked    time.Time
	stalls   int
	wake     time.Duration
	failures int
	// blind is set until a Ping is answered, so that no clock starts again in an outage.
	blind bool
}

type usedRead struct {
	*Read
	at time.Time
}

type answer struct {
	about  string
	effect Effect
}

// Pass is one decision in the making.
type Pass struct {
	*Facts
	*Memory
	Decision
}

// Answered returns the effect that the last decision asked for, or nil.
func (p *Pass) Answered() Effect {
	e := p.pending
	p.pending = nil
	return e
}

// Stalled drops what the pass has found out if the last answer took so long that all of it
// may have changed, as when the process was frozen. It reports whether it did. Each stall
// doubles the time allowed, or an effect that is only slow would be asked for without end.
func (p *Pass) Stalled() bool {
	if p.asked.IsZero() || p.Since(p.asked) <= 3*Heartbeat<<min(p.stalls, 10) {
		return false
	}
	p.answers, p.reads, p.asked = nil, nil, time.Time{}
	p.stalls++
	return true
}

// Tick lets the running clocks gain, if the API server is known to be up. Without that,
// an outage in which no call happens to be made would count.
func (p *Pass) Tick() error {
	if (p.blind || p.Clocks.running()) && p.Now.Time.Sub(p.Contact) >= Heartbeat {
		if _, err := Ask(p, "", &Ping{}); err != nil {
			p.blind = true
			return err
		}
	}
	p.blind = false
	p.Clocks.gain(p.Now.Time, p.Contact)
	return nil
}

// Do has an effect performed that is not looked up again. It returns ErrAsked.
func (p *Pass) Do(e Effect) error {
	p.Effect, p.pending, p.asked = e, e, p.Now.Time
	return ErrAsked
}

// Ask returns this pass's answer to an effect of e's type about the same thing. If there
// is none yet, it has e performed and returns ErrAsked.
func Ask[E Effect](p *Pass, about string, e E) (E, error) {
	for _, a := range p.answers {
		if known, ok := a.effect.(E); ok && a.about == about {
			return known, known.Result().Err
		}
	}
	p.answers = append(p.answers, answer{about, e})
	return e, p.Do(e)
}

// Forget drops the answers so far, so that what is asked next is asked anew.
func (p *Pass) Forget() { p.answers = nil }

// WakeIn asks for another pass after d at the latest.
func (p *Pass) WakeIn(d time.Duration) { p.wake = Sooner(p.wake, max(d, time.Millisecond)) }

// WakeAt is WakeIn for a time.
func (p *Pass) WakeAt(t time.Time) { p.WakeIn(t.Sub(p.Now.Time)) }

// Since returns the wall-clock time since t.
func (p *Pass) Since(t time.Time) time.Duration { return p.Now.Time.Sub(t) }

// Tell adds a report.
func (p *Pass) Tell(r Report) { p.Reports = append(p.Reports, r) }

// Rest ends the pass. After a failure, the next comes with a back-off.
func (p *Pass) Rest(name string, failed, cutShort bool) {
	if failed {
		p.failures++
		p.WakeIn(Backoff(100*time.Millisecond, 20*time.Second, p.failures, name))
	} else if !cutShort {
		p.failures = 0
	}
	p.Wake = Sooner(p.wake, p.Clocks.rest(cutShort, p.Now.Time))
	if ping := Heartbeat - p.Since(p.Contact); p.Clocks.running() && ping > 0 && !p.Contact.IsZero() {
		p.Wake = Sooner(p.Wake, ping) // or an outage of nearly two heartbeats could go unnoticed
	}
	p.answers, p.reads, p.wake, p.asked, p.stalls = nil, nil, 0, time.Time{}, 0
}

// Read returns a read that meets need. If there is none, it returns why the group cannot
// be read, or else ErrReading.
func (p *Pass) Read(need Need) (*Read, error) {
	g := p.Groups.Get(need.Group)
	for _, used := range slices.Backward(p.reads) {
		if used.ID == g.Name && g.Meets(used.Read, need, used.at) {
			return used.Read, nil
		}
	}
	if g.Meets(g.Latest, need, p.Now.Time) {
		p.reads = append(p.reads, usedRead{g.Latest, p.Now.Time})
		return g.Latest, nil
	}
	p.Needs = append(p.Needs, need)
	if err := g.Failure(need, p.Now.Time); err != nil {
		return nil, ReadError{need.Group, err}
	}
	return nil, ErrReading
}

// ReadAll is Read for each of some groups, which it returns once however they are spelt.
// A name that stands for several groups gives those.
func (p *Pass) ReadAll(names []string, need Need) (reads []*Read, err error) {
	for i := 0; i < len(names); i++ {
		need.Group = names[i]
		read, failure := p.Read(need)
		switch {
		case failure == nil && len(read.Parts) > 0:
			names = slices.Concat(names, slices.DeleteFunc(slices.Clone(read.Parts), func(part string) bool { return slices.Contains(names, part) }))
		case failure != nil && (err == nil || errors.Is(err, ErrReading)):
			err = failure
		case failure == nil && !slices.ContainsFunc(reads, func(r *Read) bool { return r.ID == read.ID }):
			reads = append(reads, read)
		}
	}
	if err != nil {
		return nil, err
	}
	return reads, nil
}

// ReadError is why a cloud group cannot be read.
type ReadError struct {
	Group string
	Err   error
}

func (e ReadError) Error() string { return fmt.Sprintf("reading group %q: %v", e.Group, e.Err) }
func (e ReadError) Unwrap() error { return e.Err }

// Unread returns the ReadError in err, if there is one.
func Unread(err error) (e ReadError, ok bool) {
	ok = errors.As(err, &e)
	return e, ok
}

// LiveNode reads a Node from the API server. It returns nil if there is none.
func (p *Pass) LiveNode(name string) (*corev1.Node, error) {
	e := &ReadNode{Name: name}
	if cached := p.Nodes.Get(name); cached != nil {
		e.Cached = cached.UID
	}
	e, err := Ask(p, name, e)
	return e.Node, err
}

// Mark edits the marks of a Node, which may be nil, once in this pass for each purpose.
// Live says that it was read in this pass.
func (p *Pass) Mark(purpose string, node *corev1.Node, live bool, edit marks.Edit) error {
	if node == nil {
		return nil
	}
	if live {
		after := node.DeepCopy()
		if edit.Apply(after); marks.Same(node, after) {
			return nil
		}
	}
	_, err := Ask(p, purpose+" "+node.Name, &Mark{Nodes: []*corev1.Node{node}, Edit: edit})
	return err
}

// Unavailable reports whether err says that the API server could not answer, rather than
// that it said no.
func Unavailable(err error) bool {
	var status apierrors.APIStatus
	if errors.As(err, &status) {
		return apierrors.IsTooManyRequests(err) || status.Status().Code >= 500
	}
	var call *url.Error
	return errors.As(err, &call) && call.Op != "parse"
}

// Backoff doubles from first to last with each failure. Up to a fifth is taken off, by a
// hash of name, so that those who fail together do not retry together.
func Backoff(first, last time.Duration, failures int, name string) time.Duration {
	wait := min(first<<min(failures-1, 20), last)
	return wait - wait/5*time.Duration(crc32.ChecksumIEEE(fmt.Append(nil, name, failures))%100)/100
}

// Sooner returns the shorter of two delays, where 0 means never.
func Sooner(a, b time.Duration) time.Duration {
	if a == 0 || b == 0 {
		return max(a, b)
	}
	return min(a, b)
}
