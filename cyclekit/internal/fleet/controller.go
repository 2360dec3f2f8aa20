// Package fleet looks after NodeGroups: it reports their outdated and broken nodes,
// decides when to generate a request for them, and tidies finished requests away.
//
// Whatever must outlast a restart, such as a count of failures or the time of a
// retry, is worked out from the stored requests on each pass.
package fleet

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/gates"
	"github.com/cyclekit/kit/cyclekit/internal/loop"
	"github.com/cyclekit/kit/cyclekit/internal/outdated"
	"github.com/cyclekit/kit/cyclekit/internal/replace"
	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/ratelimiters"
)

// There are enough workers that a few groups whose cloud hangs delay no other.
const workers = 16

// Config is what holds for all NodeGroups.
type Config struct {
	// MaxUnhealthy is the cut-off for outages that cross NodeGroups.
	MaxUnhealthy intstr.IntOrString
	// Retention is how long a generated request is kept once it has ended.
	Retention time.Duration
}

// Check says why c cannot be used, or returns nil.
func (c Config) Check() error {
	if c.Retention <= 0 {
		return fmt.Errorf("the time to keep finished requests is not above zero: %s", c.Retention)
	}
	if err := checkLimit(c.MaxUnhealthy); err != nil {
		return fmt.Errorf("the cluster's cut-off for repairs: %w", err)
	}
	return nil
}

// Controller runs the NodeGroups. Its keys are their names.
type Controller struct {
	*replace.Engine
	config Config
	loop   *loop.Loop
	behind *outdated.Shared
	// pace spaces the cloud reads that are not on the schedule.
	pace workqueue.TypedRateLimiter[string]
	// unreadable keeps a passing error of the cloud's out of status.
	unreadable *gates.Breaker[types.UID]
	// outage is the cluster-wide cut-off.
	outage *gates.Cache

	mu     sync.Mutex
	groups map[string]*group
	// stirred is when any node last fell sick or got well.
	stirred time.Time
}

// New returns a controller that is woken by the cluster's changes. It must be called
// before the cache starts.
func New(ctx context.Context, engine *replace.Engine, config Config) (*Controller, error) {
	c := &Controller{Engine: engine, config: config, behind: outdated.NewShared(engine.Cluster), groups: map[string]*group{}}
	var errs [4]error
	c.loop, errs[0] = loop.New(ctx, "cyclekit-nodegroups")
	c.pace, errs[1] = ratelimiters.BuildFor[string](ratelimiters.Exponential(unpaced, unpaced).WithBucket(readsASecond, readBurst))
	c.unreadable, errs[2] = gates.NewBreaker[types.UID](gates.InARow(3),
		gates.WithPermanent(func(err error) bool { return providers.KindOf(err).Permanent() }))
	c.outage, errs[3] = c.cutOff(config.MaxUnhealthy, c.clusterHealth)
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	return c, c.observe(ctx)
}

// Run works until ctx ends. The cache must have synced, and the engine resumed.
func (c *Controller) Run(ctx context.Context) error {
	// The handlers may lag, and the first pass has to know of every other group.
	groups, err := c.nodeGroups(ctx)
	if err != nil {
		return err
	}
	for i := range groups {
		c.track(&groups[i])
		c.loop.Wake(groups[i].Name)
	}
	gauge, err := c.Telemetry.ObserveRequests(c.countRequests)
	if err != nil {
		return err
	}
	return errors.Join(c.loop.Run(ctx, workers, c.reconcile), gauge.Unregister())
}

func (c *Controller) reconcile(ctx context.Context, name string) (time.Duration, error) {
	if name == tidyKey {
		return c.tidy(ctx)
	}
	object := &v1.NodeGroup{}
	err := c.Cluster.Cache.Get(ctx, client.ObjectKey{Name: name}, object)
	if apierrors.IsNotFound(err) || object.DeletionTimestamp != nil {
		c.forget(name)
		return 0, nil
	}
	if err != nil {
		return 0, fmt.Errorf("reading NodeGroup %q: %w", name, err)
	}
	p, wait := c.begin(object)
	if wait > 0 {
		return wait, nil
	}
	return p.run(ctx)
}

// nodeGroups lists the cached NodeGroups, which must not be changed.
func (c *Controller) nodeGroups(ctx context.Context) ([]v1.NodeGroup, error) {
	var list v1.NodeGroupList
	if err := c.Cluster.Cache.List(ctx, &list, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing NodeGroups: %w", err)
	}
	return list.Items, nil
}

// requests lists those that are obeyed, which must not be changed.
func (c *Controller) requests(ctx context.Context, from client.Reader) ([]request, error) {
	var list v1.CycleNodeRequestList
	if err := from.List(ctx, &list, client.InNamespace(c.Cluster.Namespace), client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing requests: %w", err)
	}
	all := make([]request, len(list.Items))
	for i := range list.Items {
		r := &list.Items[i]
		all[i] = request{r, targetOf(&r.Spec.CycleSpec, r.Status.Groups, c.Groups.Canonical)}
	}
	return all, nil
}
