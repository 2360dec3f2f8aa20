package progress

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/term"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
)

// Width returns the number of columns that out has, or 0 if it is no terminal.
func Width(out io.Writer) int {
	width, _ := size(out)
	return width
}

func size(out io.Writer) (width, height int) {
	if f, ok := out.(*os.File); ok {
		width, height, _ = term.GetSize(int(f.Fd())) // anything but a terminal has no size
	}
	return max(width, 0), height
}

// View follows requests. On a terminal it redraws one picture in place. Anywhere
// else it appends a line for each change. It sets no terminal mode, so there is
// nothing to undo. It is not safe for concurrent use.
type View struct {
	out  io.Writer
	size func() (width, height int)

	drawn    []string
	logged   sets.Set[string]
	lastDone map[types.NamespacedName]milestone
}

type milestone struct {
	done int32
	at   time.Time
}

// NewView returns a View that writes to out. Write nothing else to that terminal
// between calls to [View.Show].
func NewView(out io.Writer) *View {
	v := &View{out: out, lastDone: map[types.NamespacedName]milestone{}}
	v.size = func() (int, int) {
		if os.Getenv("TERM") == "dumb" {
			return 0, 0
		}
		return size(out)
	}
	return v
}

// Show brings the view up to date. Call it at each change, and once a second to
// keep the clocks going.
func (v *View) Show(requests ...*v1.CycleNodeRequest) error {
	var text string
	if width, height := v.size(); width > 1 && height > 2 {
		text = v.redraw(requests, width, height)
	} else {
		text = v.log(requests)
	}
	_, err := io.WriteString(v.out, text)
	return err
}

func (v *View) doneAt(r *v1.CycleNodeRequest) time.Time {
	key := types.NamespacedName{Namespace: r.Namespace, Name: r.Name}
	if m, found := v.lastDone[key]; !found || m.done != r.Status.Progress.Done {
		v.lastDone[key] = milestone{r.Status.Progress.Done, time.Now()}
	}
	return v.lastDone[key].at
}

func (v *View) redraw(requests []*v1.CycleNodeRequest, width, height int) string {
	// Terminals disagree on where the cursor is after a write to the last column.
	p := page{width: width - 1}
	ended := true
	for i, r := range requests {
		if i > 0 {
			p.add("", "")
		}
		p.status(r, v.doneAt(r))
		ended = ended && r.Status.Phase.Ended()
	}
	// What scrolls off the top cannot be redrawn, so only the last picture may.
	if keep := height - 2; len(p.lines) > keep+1 && !ended {
		rest, _ := split(fmt.Sprintf("(%d more lines)", len(p.lines)-keep), p.width)
		p.lines = append(p.lines[:keep], rest)
	}

	var b strings.Builder
	up := 0
	for _, line := range v.drawn {
		up += max(1, (columns(line)+width-1)/width) // the window may have narrowed
	}
	if up > 0 {
		fmt.Fprintf(&b, "\r\x1b[%dA", up)
	}
	for _, line := range p.lines {
		b.WriteString(line + "\x1b[K\n")
	}
	v.drawn = p.lines
	return b.String() + "\x1b[J"
}

// log returns a line for each fact that did not hold at the last call.
func (v *View) log(requests []*v1.CycleNodeRequest) string {
	var b strings.Builder
	holding := sets.New[string]()
	for _, r := range requests {
		say := func(fact, detail string) {
			fact = r.Name + ": " + fact
			if holding.Insert(fact); !v.logged.Has(fact) {
				fmt.Fprintf(&b, "%s %s\n", time.Now().Format(time.TimeOnly), Clean(fact+detail))
			}
		}
		for _, n := range r.Status.CurrentNodes {
			say(join(": ", n.Name+" "+string(n.Step), string(n.Waiting)), "")
		}
		for _, n := range notes(&r.Status) {
			say(n.label+": "+n.text, "")
		}
		summary := phase(r)
		if r.Status.Progress.Total > 0 && !r.Spec.DryRun {
			summary += ", " + counts(r.Status.Progress)
		}
		summary = join(": ", summary, message(r))
		if t := times(r, v.doneAt(r)); t != "" {
			say(summary, " ("+t+")")
		} else {
			say(summary, "")
		}
	}
	v.logged = holding
	return b.String()
}

func join(separator, head, tail string) string {
	if tail == "" {
		return head
	}
	return head + separator + tail
}
