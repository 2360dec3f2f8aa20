package rollout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/checks"
	"github.com/cyclekit/kit/cyclekit/internal/cloud"
	"github.com/cyclekit/kit/cyclekit/internal/loop"
	"github.com/cyclekit/kit/cyclekit/internal/marks"
	"github.com/cyclekit/kit/cyclekit/internal/replace"
	"github.com/cyclekit/kit/cyclekit/internal/settings"
	"github.com/cyclekit/kit/cyclekit/internal/text"
	"github.com/cyclekit/kit/providers"
)

// run is what is remembered of a request between passes.
type run struct {
	uid         types.UID
	span        trace.Span
	traceParent string
	// holds are the groups that a rollout has locked. The reconciler's lock guards it.
	holds []string

	// since is what a read for the current stage must be later than.
	since cloud.Moment
	// troubled is when the cloud began to fail, and verifying when the last node left.
	troubled, verifying time.Time
	// refused is when the API server began to say no.
	refused, saved time.Time
	selected       *selection
	initial        checks.Poll
	queue          *queue
	lifted         bool
}

// pass is one reconcile of a request that has not ended.
type pass struct {
	*Reconciler
	*run
	// request has the stored status, and status the one to be stored.
	request  *v1.CycleNodeRequest
	status   *v1.CycleNodeRequestStatus
	settings settings.Settings
	label    string
	flights  []replace.View
	next     time.Duration
	// cloudFailed is set if a read has failed in this pass.
	cloudFailed bool
	// err is what cut this pass short.
	err error
}

func (r *Reconciler) begin(ctx context.Context, request *v1.CycleNodeRequest) *pass {
	r.mu.Lock()
	defer r.mu.Unlock()
	state := r.runs[request.Name]
	if state == nil {
		state = &run{uid: request.UID, since: r.Groups.Now()}
		state.span, state.traceParent = r.Telemetry.Start(ctx, request.Status.TraceParent, "request",
			attribute.String("cyclekit.request", request.Name), attribute.Bool("cyclekit.resumed", request.Status.TraceParent != ""))
		r.runs[request.Name] = state
	}
	if request.Status.StartedAt != nil && request.Spec.Purpose != v1.PurposeRepair {
		state.holds = request.Status.Groups
	}
	p := &pass{
		Reconciler: r, run: state, request: request, status: request.Status.DeepCopy(),
		settings: settings.Of(request.Spec.DeepCopy()), label: marks.Label(request.Spec.Purpose),
	}
	p.status.Message = cause(p.status.Message)
	p.status.TraceParent = cmp.Or(p.status.TraceParent, state.traceParent)
	return p
}

// forget drops what is remembered under a name, unless it is of the request keep.
func (r *Reconciler) forget(name string, keep types.UID) {
	r.mu.Lock()
	defer r.mu.Unlock()
	state := r.runs[name]
	if state == nil || state.uid == keep {
		return
	}
	delete(r.runs, name)
	r.queued.Delete(name)
	r.Dismiss(state.uid)
	state.span.End()
	r.Requests.Wake(sweepKey) // its finalizer may have been removed by force
}

func (p *pass) advance(ctx context.Context) (time.Duration, error) {
	ctx = trace.ContextWithSpan(ctx, p.span)
	if p.status.Reason == "" {
		switch {
		case p.request.DeletionTimestamp != nil:
			p.halt(v1.ReasonCancelled, "The request was deleted")
		case p.request.Spec.Cancel:
			p.halt(v1.ReasonCancelled, "The request was cancelled")
		}
	}
	var err error
	if p.status.StartedAt == nil && !p.halted() {
		err = p.admit(ctx)
	}
	if err == nil && p.status.StartedAt != nil && p.status.ChosenAt == nil && !p.halted() {
		err = p.choose(ctx)
	}
	if err == nil && p.status.ChosenAt != nil {
		err = p.cycle(ctx)
	}
	if err == nil && p.halted() {
		err = p.heal(ctx)
	}

	var unsaved saveError
	if errors.As(err, &unsaved) {
		return unsaved.retry()
	}
	p.noteError(err)
	if errors.As(p.report(ctx), &unsaved) {
		return unsaved.retry()
	}
	return p.next, err
}

// noteError shows an error in status, and halts on a refusal that has outlasted the
// time that a new permission or policy takes to spread.
func (p *pass) noteError(err error) {
	const spread = 30 * time.Second
	if p.err = err; err != nil {
		p.waitFor("the API server: %v", err)
	}
	switch {
	case !apierrors.IsForbidden(err) && !apierrors.IsInvalid(err) && !apierrors.IsBadRequest(err):
		p.refused = time.Time{}
	case p.refused.IsZero():
		p.refused = time.Now()
	case time.Since(p.refused) >= spread:
		p.halt(v1.ReasonClusterRefused, "%v", err)
	}
}

func (p *pass) runAgain(d time.Duration) { p.next = loop.Sooner(p.next, max(d, time.Millisecond)) }

// waitFor says in status what holds the request up, unless that has a reason to keep.
func (p *pass) waitFor(format string, args ...any) {
	if !p.halted() {
		p.status.Phase = cmp.Or(p.status.Phase, v1.PhasePending)
		p.status.Message = text.Long("Waiting for " + fmt.Sprintf(format, args...))
	}
}

// halt stops the request, for the first reason that is given.
func (p *pass) halt(reason v1.Reason, format string, args ...any) {
	if !p.halted() {
		p.status.Phase, p.status.Reason, p.status.Message = v1.PhaseHealing, reason, text.Long(fmt.Sprintf(format, args...))
	}
}

func (p *pass) halted() bool { return p.status.Reason != "" }

// read reads cloud groups. If it cannot, it has halted the request or arranged
// another pass.
func (p *pass) read(ctx context.Context, names []string, need cloud.Need) (reads []*cloud.Read, ok bool) {
	reads, wait, err := p.Groups.Read(ctx, names, need)
	if err == nil && wait == 0 {
		p.troubled = time.Time{}
		return reads, true
	}
	p.runAgain(wait)
	if err == nil || ctx.Err() != nil {
		return nil, false
	}
	if p.cloudFailed = true; p.troubled.IsZero() {
		p.troubled = time.Now()
	}
	switch kind := providers.KindOf(err); {
	case kind == providers.NotFound && p.status.ChosenAt == nil:
		p.halt(v1.ReasonInvalidRequest, "%v", err)
	case kind.Permanent():
		p.halt(v1.ReasonCloudRefused, "%v", err)
	case time.Since(p.troubled) >= p.settings.ScaleUp:
		p.halt(v1.ReasonCloudRefused, "The cloud has been failing for %s: %v", p.settings.ScaleUp, err)
	default:
		p.waitFor("the cloud: %v", err)
	}
	return nil, false
}

// windowClosed reports whether the request may start no more nodes. It halts one
// that gives a time which cannot be read.
func (p *pass) windowClosed() bool {
	value, limited := p.request.Annotations[v1.AnnotationNotAfter]
	if !limited {
		return false
	}
	notAfter, err := time.Parse(time.RFC3339, value)
	if err != nil {
		p.halt(v1.ReasonInvalidRequest, "The annotation %s is not an RFC 3339 time: %v", v1.AnnotationNotAfter, err)
		return true
	}
	if left := time.Until(notAfter); left > 0 {
		p.runAgain(left)
		return false
	}
	return true
}

func (r *Reconciler) setFinalizer(ctx context.Context, request *v1.CycleNodeRequest, on bool) error {
	if controllerutil.ContainsFinalizer(request, v1.Finalizer) == on {
		return nil
	}
	before := request.DeepCopy()
	if on {
		controllerutil.AddFinalizer(request, v1.Finalizer)
	} else {
		controllerutil.RemoveFinalizer(request, v1.Finalizer)
	}
	if err := r.Cluster.Live.Patch(ctx, request, locked(before)); err != nil && (on || client.IgnoreNotFound(err) != nil) {
		return saveError{fmt.Errorf("changing the finalizer of request %q: %w", request.Name, err)}
	}
	return nil
}
