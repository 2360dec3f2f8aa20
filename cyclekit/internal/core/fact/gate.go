package fact

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/gates"
	"github.com/cyclekit/kit/cyclekit/internal/text"
)

// The reasons of gates that both requests and NodeGroups have.
const (
	ReasonFrozen = "Frozen"
	ReasonBusy   = "GroupBusy"
)

// freezePoll is how often a freeze is read again, in case its watch is not working.
const freezePoll = time.Minute

// Freezes are those that were last listed. The zero value has none.
type Freezes struct {
	ListFreezes
	// Stale is set if they have changed since.
	Stale bool
}

// ReadFreezes brings Facts.Freezes up to date.
func (p *Pass) ReadFreezes() error {
	_, err := Ask(p, "", &ListFreezes{Began: p.Now})
	return err
}

// RefreshFreezes is ReadFreezes if they have changed, or if one that holds may have. That
// none holds has to be confirmed before a node starts.
func (p *Pass) RefreshFreezes() error {
	if f := &p.Freezes; f.Stale || p.Freeze(false) != nil && p.Since(f.At) >= freezePoll {
		return p.ReadFreezes()
	}
	return nil
}

// Freeze returns the known one that holds for longest, or nil.
func (f *Facts) Freeze(repair bool) (longest *v1.CycleFreeze) {
	for i := range f.Freezes.Items {
		freeze := &f.Freezes.Items[i]
		until := freeze.Spec.Until
		holds := (until == nil || f.Now.Time.Before(until.Time)) && (!repair || freeze.Spec.IncludeRepairs)
		if holds && (longest == nil || longest.Spec.Until != nil && (until == nil || until.After(longest.Spec.Until.Time))) {
			longest = freeze
		}
	}
	return longest
}

// Thaw is the gate of freezes.
func (f *Facts) Thaw(repair bool) gates.Decision {
	freeze := f.Freeze(repair)
	if freeze == nil {
		return gates.Decision{Allowed: true}
	}
	d := gates.Decision{Reason: ReasonFrozen, Message: "CycleFreeze " + freeze.Name + " holds", RetryAfter: freezePoll}
	if until := freeze.Spec.Until; until != nil {
		d.Message += " until " + Stamp(until.Time)
		d.RetryAfter = min(d.RetryAfter, until.Sub(f.Now.Time))
	}
	d.Message += ": " + cmp.Or(freeze.Spec.Reason, "it gives no reason")
	return d
}

// Idle is the gate of a group that something else may be working on.
func Idle(reads ...*Read) gates.Decision {
	for _, read := range reads {
		if why := cmp.Or(read.Busy, read.DriftHidden); why != "" {
			return gates.Decision{Reason: ReasonBusy, Message: fmt.Sprintf("group %s is busy: %s", read.ID, why), RetryAfter: 30 * time.Second}
		}
	}
	return gates.Decision{Allowed: true}
}

// Closed describes a denial for a status. Until may be zero.
func Closed(d gates.Decision, name string, every time.Duration, until time.Time) *v1.ClosedGate {
	gate := &v1.ClosedGate{Reason: fmt.Sprintf("%.128s", text.Short(d.Reason)), Name: name, Message: text.Short(d.Message), AskedEvery: Duration(every)}
	if !until.IsZero() {
		gate.Until = &metav1.Time{Time: until.Truncate(time.Second)}
	}
	return gate
}

// Duration writes d in whole seconds, as a person would.
func Duration(d time.Duration) v1.Duration {
	s := min(max(d.Round(time.Second), time.Second), 99_999*time.Hour).String()
	if strings.HasSuffix(s, "m0s") {
		s = strings.TrimSuffix(s, "0s")
	}
	if strings.HasSuffix(s, "h0m") {
		s = strings.TrimSuffix(s, "0m")
	}
	return v1.Duration(s)
}

// Stamp writes a time for a message or an annotation.
func Stamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }
