package shell

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/cluster"
	"github.com/cyclekit/kit/cyclekit/internal/core"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
	"github.com/cyclekit/kit/cyclekit/internal/telemetry"
	"github.com/cyclekit/kit/cyclekit/notify"
)

// following is the spans and watches of one request or node.
type following struct {
	span, step trace.Span
	// stored is the trace context to store, and own that of span. They differ after a restart.
	stored, own string
	pods        map[string]*cluster.PodWatch
	unwatch     func()
	// owners spares a drain from reading the same Deployments at each change of a pod.
	owners client.Client
}

func (f *following) end(problem string) {
	for _, w := range f.pods {
		w.Stop()
	}
	f.unwatch()
	if f.step != nil {
		f.step.End()
	}
	telemetry.End(f.span, problem)
}

// follow keeps a key's spans and watches in step with its reports, and returns the span
// that its effects belong to. It needs the lock.
func (s *Shell) follow(ctx context.Context, key core.Key, reports []fact.Report) trace.Span {
	f := s.follows[key]
	enter := func(step v1.Step) { f.step, _ = s.Telemetry.Start(ctx, f.own, string(step)) }
	for _, report := range reports {
		if r, began := report.(fact.Began); began {
			f = s.begin(ctx, r)
			if s.follows[key] = f; r.Node != "" {
				enter(r.Step)
			}
		}
		if f == nil {
			continue
		}
		switch r := report.(type) {
		case fact.Stepped:
			f.step.End()
			enter(r.To)
		case fact.Watch:
			if f.unwatch(); r != (fact.Watch{}) {
				f.unwatch = s.Cluster.WatchWorkload(r, s.waker(key))
			}
		case fact.Ended:
			f.end(r.Problem)
			delete(s.follows, key)
			f = nil
		}
	}
	if f == nil {
		return trace.SpanFromContext(ctx)
	}
	return cmp.Or(f.step, f.span)
}

// begin starts a span, which after a restart is beneath the first one.
func (s *Shell) begin(ctx context.Context, r fact.Began) *following {
	f := &following{pods: map[string]*cluster.PodWatch{}, unwatch: func() {}, owners: cluster.RecentOwners(s.Cluster.DrainClient())}
	name, about, parent := "request", attribute.String("cyclekit.request", r.Request), r.TraceParent
	if r.Node != "" {
		name, about = "node", attribute.String("k8s.node.name", r.Node)
		if request := s.follows[core.Key{Kind: core.Request, Name: r.Request}]; request != nil {
			parent = cmp.Or(parent, request.stored)
		}
	}
	f.span, f.own = s.Telemetry.Start(ctx, parent, name, about, attribute.Bool("cyclekit.resumed", r.TraceParent != ""))
	f.stored = cmp.Or(r.TraceParent, f.own)
	return f
}

func (s *Shell) traceParent(key core.Key) (stored string) {
	s.locked(func(time.Time) {
		if f := s.follows[key]; f != nil {
			stored = f.stored
		}
	})
	return stored
}

// report passes on what is for people and their dashboards.
func (s *Shell) report(ctx context.Context, report fact.Report) {
	switch r := report.(type) {
	case fact.Event:
		kind := corev1.EventTypeNormal
		if r.Warning {
			kind = corev1.EventTypeWarning
		}
		s.Events.Eventf(r.Object, r.Related, kind, r.Reason, r.Action, "%s", r.Note)
		time.Sleep(time.Microsecond) // an Event is named by the clock, so two in one tick would be one
	case fact.Notice:
		s.Notify(r.Notice)
	case fact.Replaced:
		log.FromContext(ctx).Info("Replaced a node", "record", r.Record)
		if r.Request != nil {
			message := fmt.Sprintf("Replaced node %s with %s", r.Record.Node, cmp.Or(r.Record.NewNode, "no other"))
			s.Notify(notify.Notice{Kind: notify.Replaced, Request: r.Request, Message: message, Record: r.Record.DeepCopy()})
		}
	case fact.Log:
		logger := log.FromContext(ctx)
		for i := 1; i < len(r.Values); i += 2 {
			logger = logger.WithValues(r.Values[i-1], r.Values[i])
		}
		if r.Err != nil {
			logger.Error(r.Err, r.Message)
		} else {
			logger.Info(r.Message)
		}
	case fact.Stepped:
		s.Telemetry.StepTook(ctx, r.From, r.Took)
	case fact.Denied:
		s.Telemetry.Denied(ctx, r.NodeGroup, r.Purpose, r.Reason)
	case fact.HealthComputed:
		s.Telemetry.HealthComputed(ctx)
	}
}
