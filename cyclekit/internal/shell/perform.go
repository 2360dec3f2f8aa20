package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/drain"
	"github.com/cyclekit/kit/cyclekit/internal/cluster"
	"github.com/cyclekit/kit/cyclekit/internal/core"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
	"github.com/cyclekit/kit/cyclekit/internal/plan"
	"github.com/cyclekit/kit/providers"
)

const (
	// parallel bounds the calls that are made for many nodes at once.
	parallel     = 16
	cloudTimeout = 30 * time.Second
)

// perform does the I/O of an effect, and fills in its answer.
func (s *Shell) perform(ctx context.Context, key core.Key, effect fact.Effect) (err error) {
	c := s.Cluster
	switch e := effect.(type) {
	case *fact.Ping:
		err = c.Fence.Look(ctx)
	case *fact.SaveJournal:
		e.Journal.Spec.TraceParent = cmp.Or(e.Journal.Spec.TraceParent, s.traceParent(key))
		err = s.journals.Save(ctx, e.Journal)
	case *fact.RemoveJournal:
		err = s.journals.Remove(ctx, e.Journal)
	case *fact.ReadJournal:
		e.Journal, err = s.journals.Get(ctx, e.Name)

	case *fact.ReadNode:
		e.Node, err = c.LiveNode(ctx, e.Name)
	case *fact.ListNodes:
		err = s.listNodes(ctx, e)
	case *fact.Mark:
		err = s.mark(ctx, e)
	case *fact.DeleteNode:
		err = c.DeleteNode(ctx, e.Node)

	case *fact.ListPods:
		e.Pods, err = s.listPods(ctx, key, e)
	case *fact.Evict:
		err = s.evict(ctx, key, e)
	case *fact.EvictAgent:
		eviction := &policyv1.Eviction{DeleteOptions: metav1.NewPreconditionDeleteOptions(string(e.Pod.UID))}
		err = about(client.IgnoreNotFound(c.Live.SubResource("eviction").Create(ctx, e.Pod.DeepCopy(), eviction)), "renewing pod", e.Pod.Name)
	case *fact.RestoreLabels:
		err = c.Drainer().RestoreLabels(ctx, e.Pods)
	case *fact.Inspect:
		e.Findings, err = c.Drainer(e.Settings.Look()...).Inspect(ctx, e.Pods)
	case *fact.InspectNode:
		e.Findings, err = c.InspectNode(ctx, e.Node, e.After)
	case *fact.ReadVolumes:
		e.Volumes, err = c.ReadVolumes(ctx, e.Pod)
	case *fact.ListDrivers:
		e.Drivers, err = c.Drivers(ctx, e.Node)
	case *fact.CollectEvidence:
		err = c.CollectEvidence(ctx, e)
	case *fact.FindZonalPod:
		e.Message, err = c.ZonalPod(ctx, e.Pods)
	case *fact.ListVolumes:
		e.Volumes, err = c.Drainer().AttachedVolumes(ctx, e.Node, e.Pods)
	case *fact.ReadWorkload:
		err = c.ReadWorkload(ctx, e)
	case *fact.ReadDaemonSet:
		e.DaemonSet, err = get[appsv1.DaemonSet](ctx, c.Cache, "DaemonSet", e.Namespace, e.Name)
	case *fact.FindBehind:
		e.Behind, err = c.FindBehind(ctx, e.Node)
	case *fact.Plan:
		err = plan.Make(ctx, c, e)

	case *fact.ReadRequest:
		e.Request, err = get[v1.CycleNodeRequest](ctx, c.Live, "request", c.Namespace, e.Name)
	case *fact.ListRequests:
		err = s.listRequests(ctx, e)
	case *fact.PatchRequest:
		err = s.patchRequest(ctx, key, e)
	case *fact.CreateRequest:
		err = about(c.Live.Create(ctx, e.Request), "creating request", e.Request.Name)
	case *fact.DeleteRequest:
		err = about(c.Live.Delete(ctx, e.Request.DeepCopy(), client.Preconditions{UID: &e.Request.UID}), "deleting request", e.Request.Name)
	case *fact.ReadNodeGroup:
		e.NodeGroup, err = get[v1.NodeGroup](ctx, c.Live, "NodeGroup", "", e.Name)
	case *fact.PatchNodeGroup:
		err = about(c.Live.Status().Patch(ctx, e.After, lockedTo(e.Before)), "saving the status of NodeGroup", e.Before.Name)
	case *fact.ListFreezes:
		err = c.ListFreezes(ctx, e)
	case *fact.ReadVersion:
		e.Version, err = c.Version(ctx)

	case *fact.ValidateChecks:
		err = s.Prober.Validate(ctx, e.Settings.Spec.HealthChecks, e.Settings.PreTermination(), e.Settings.Spec.Gates)
	case *fact.Query:
		s.query(ctx, e)
	case *fact.AskGate:
		s.askGate(ctx, e)
	case *fact.RunHook:
		err = s.runHook(ctx, e)
	case *fact.Probe:
		err = s.probe(ctx, e)
	case *fact.ReadGroup:
		err = s.callCloud(ctx, "ReadGroup", func(ctx context.Context) (err error) {
			e.Group, err = s.Provider.ReadGroup(ctx, e.Name)
			return err
		})
	case *fact.SweepCloud:
		err = s.sweepCloud(ctx)
	case *fact.Step:
		err = s.step(ctx, e)
	default:
		err = fmt.Errorf("unknown effect %T", effect)
	}
	return err
}

func about(err error, doing, name string) error {
	if err != nil {
		return fmt.Errorf("%s %q: %w", doing, name, err)
	}
	return nil
}

// get returns nil for an object that does not exist.
func get[T any, P interface {
	*T
	client.Object
}](ctx context.Context, from client.Reader, kind, namespace, name string) (P, error) {
	object := P(new(T))
	if err := from.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, object); err != nil {
		return nil, about(client.IgnoreNotFound(err), "reading "+kind, name)
	}
	object.SetManagedFields(nil)
	return object, nil
}

func lockedTo(before client.Object) client.Patch {
	return client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})
}

func (s *Shell) listNodes(ctx context.Context, e *fact.ListNodes) (err error) {
	var opts []client.ListOption
	if e.Label != "" {
		opts = append(opts, client.MatchingLabels{e.Label: e.Value})
	}
	e.Nodes, err = s.Cluster.LiveNodes(ctx, func(name string) (cached *corev1.Node) {
		s.locked(func(time.Time) { cached = s.core.Facts().Nodes.Get(name) })
		return cached
	}, opts...)
	return err
}

func (s *Shell) mark(ctx context.Context, e *fact.Mark) error {
	var edits errgroup.Group
	var mu sync.Mutex
	edits.SetLimit(parallel)
	for _, node := range e.Nodes {
		edits.Go(func() error {
			left, err := s.Cluster.EditNode(ctx, node, e.Edit, e.Exact)
			if left != nil && len(e.Nodes) <= parallel {
				mu.Lock()
				defer mu.Unlock()
				e.Marked = append(e.Marked, left)
			}
			return err
		})
	}
	return edits.Wait()
}

func (s *Shell) listPods(ctx context.Context, key core.Key, e *fact.ListPods) ([]corev1.Pod, error) {
	var f *following
	var watch *cluster.PodWatch
	s.locked(func(time.Time) {
		if f = s.follows[key]; f != nil {
			watch = f.pods[e.Node]
		}
	})
	if !e.Watched || f == nil {
		return s.Cluster.LivePods(ctx, e.Node)
	}
	if watch == nil {
		var err error
		if watch, err = s.Cluster.WatchPods(ctx, e.Node, s.waker(key)); err != nil {
			return nil, err
		}
		s.locked(func(time.Time) { f.pods[e.Node] = watch })
	}
	return watch.Pods(), nil
}

func (s *Shell) evict(ctx context.Context, key core.Key, e *fact.Evict) (err error) {
	opts := e.Settings.Drain()
	if e.Gentle {
		opts = e.Settings.GentleDrain()
	}
	if e.Force {
		opts = append(opts, drain.WithForce())
	}
	if e.StuckAfter != nil {
		opts = append(opts, drain.WithStuckPodsGoneAfter(*e.StuckAfter))
	}
	reader := s.Cluster.DrainClient()
	s.locked(func(time.Time) {
		if f := s.follows[key]; f != nil {
			reader = f.owners
		}
	})
	e.Progress, err = drain.New(reader, append(opts, drain.WithDrainingSince(e.Since), drain.WithTurns(&s.turns))...).Evict(ctx, e.Pods)
	s.Telemetry.Evicted(ctx, len(e.Progress.Moved))
	return err
}

func (s *Shell) listRequests(ctx context.Context, e *fact.ListRequests) error {
	namespace := s.Cluster.Namespace
	if e.AllNamespaces {
		namespace = metav1.NamespaceAll
	}
	return cluster.Each(ctx, s.Cluster.Live, func(page *v1.CycleNodeRequestList) error {
		for i := range page.Items {
			e.Requests = append(e.Requests, &page.Items[i])
		}
		return nil
	}, client.InNamespace(namespace))
}

func (s *Shell) patchRequest(ctx context.Context, key core.Key, e *fact.PatchRequest) (err error) {
	patch := lockedTo(e.Before)
	if e.Unlocked {
		patch = client.MergeFrom(e.Before)
	}
	// Decoding into what was sent would hide a field that the server has pruned.
	sent := e.After
	if e.Status {
		sent.Status.TraceParent = cmp.Or(sent.Status.TraceParent, s.traceParent(key))
	}
	data, err := patch.Data(sent)
	if err != nil {
		return err
	}
	stored := &v1.CycleNodeRequest{ObjectMeta: metav1.ObjectMeta{Namespace: sent.Namespace, Name: sent.Name}}
	if e.Status {
		err = s.Cluster.Live.Status().Patch(ctx, stored, client.RawPatch(patch.Type(), data))
	} else {
		err = s.Cluster.Live.Patch(ctx, stored, client.RawPatch(patch.Type(), data))
	}
	stored.ManagedFields = nil
	*e.After = *stored
	return about(err, "saving request", e.Before.Name)
}

func (s *Shell) probe(ctx context.Context, e *fact.Probe) error {
	if e.Trigger != nil {
		return s.Prober.Trigger(ctx, e.Trigger, e.Nodes[0])
	}
	var first sync.Once
	var failure error
	calls, ctx := errgroup.WithContext(ctx)
	calls.SetLimit(parallel)
	for n, node := range e.Nodes {
		for i := range e.Health {
			calls.Go(func() error {
				err := s.Prober.Health(ctx, &e.Health[i], node)
				if err != nil {
					first.Do(func() { e.Node, e.Check, failure = n, i, err })
				}
				return err
			})
		}
	}
	_ = calls.Wait() // failure is the one that goes with the indexes
	return failure
}

func (s *Shell) query(ctx context.Context, e *fact.Query) {
	e.Answers = make([]fact.QueryAnswer, len(e.Gates))
	var queries sync.WaitGroup
	for i := range e.Gates {
		queries.Go(func() { e.Answers[i].Series, e.Answers[i].Err = s.Prober.Query(ctx, &e.Gates[i].Prometheus) })
	}
	queries.Wait()
}

func (s *Shell) step(ctx context.Context, e *fact.Step) error {
	step := func(ctx context.Context) (err error) {
		e.Answer, err = s.Provider.Step(ctx, e.Step)
		return err
	}
	if e.Step.Intent == "" {
		ctx, cancel := context.WithTimeout(ctx, cloudTimeout)
		defer cancel()
		return step(ctx)
	}
	ctx, cancel := context.WithDeadline(ctx, e.Expires)
	defer cancel()
	if err := cmp.Or(s.Cluster.Fence.Check(ctx), ctx.Err()); err != nil {
		e.Unsent = true
		return err
	}
	return s.callCloud(ctx, string(e.Step.Goal), step)
}

func (s *Shell) sweepCloud(ctx context.Context) error {
	return s.callCloud(ctx, "Sweep", func(ctx context.Context) error {
		var unsure atomic.Bool
		err := s.Provider.(providers.Sweeper).Sweep(ctx, func(old string) (underWay bool) {
			s.locked(func(time.Time) { underWay = s.core.Facts().UnderWay(old) })
			// A successor has journals that we know nothing of.
			if !underWay && s.Cluster.Fence.Check(ctx) != nil {
				unsure.Store(true)
			}
			return underWay || unsure.Load()
		})
		if err == nil && unsure.Load() {
			return errors.New("not sweeping, as this controller may no longer be the writer")
		}
		return err
	})
}

func (s *Shell) callCloud(ctx context.Context, name string, call func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, cloudTimeout)
	defer cancel()
	ctx, done := s.Telemetry.CloudCall(ctx, name)
	err := call(ctx)
	done(err)
	return err
}
