package bench

import (
	"context"
	"path"
	"slices"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cyclekit/kit/cyclekit/drain"
	"github.com/cyclekit/kit/internal/rig"
	"github.com/cyclekit/kit/providers/aws/awssim"
)

// A bare loop looks at its caches every glance, and tries a refused eviction again after retry.
const glance, retry = 10 * time.Millisecond, 100 * time.Millisecond

// bareLoop replaces the instances of an Auto Scaling group as a good script would. It
// keeps no journal, checks nothing twice and cannot roll back, so its time is the yardstick
// for what those cost.
type bareLoop struct {
	group string
	cloud *autoscaling.Client
	kube  kubernetes.Interface
	// nodes are indexed by their instance, and pods by their node.
	nodes, pods cache.Indexer
	// cordons has room for as many nodes as may be cordoned.
	cordons chan struct{}
	// taken are the old instances, and the new ones that stand in for one.
	taken sync.Map
}

const byHost = "host"

// timedBare returns how long a bare loop takes. Its caches are filled before the clock
// starts, as the engine's are.
func timedBare(r *rig.Rig, s shape) time.Duration {
	cfg := r.Box.Config()
	cfg.QPS = -1
	kube, err := kubernetes.NewForConfig(cfg)
	r.Must(err)
	factory := informers.NewSharedInformerFactory(kube, 0)
	nodes, pods := factory.Core().V1().Nodes().Informer(), factory.Core().V1().Pods().Informer()
	r.Must(nodes.AddIndexers(cache.Indexers{byHost: func(o any) ([]string, error) { return []string{path.Base(o.(*corev1.Node).Spec.ProviderID)}, nil }}))
	r.Must(pods.AddIndexers(cache.Indexers{byHost: func(o any) ([]string, error) { return []string{o.(*corev1.Pod).Spec.NodeName}, nil }}))
	ctx, cancel := context.WithTimeout(r.Ctx, 10*time.Minute)
	defer factory.Shutdown()
	defer cancel()
	factory.Start(ctx.Done())
	factory.WaitForCacheSync(ctx.Done())

	l := &bareLoop{
		group: r.Group, cloud: autoscaling.NewFromConfig(r.Cloud.(*awssim.Cloud).Config()), kube: kube,
		nodes: nodes.GetIndexer(), pods: pods.GetIndexer(), cordons: make(chan struct{}, s.concurrency),
	}
	began := time.Now()
	r.Must(l.run(ctx, int(s.surge)))
	elapsed := time.Since(began)
	r.Expect(len(r.Originals()) == 0 && len(r.Cloud.Machines()) == int(s.nodes),
		"the bare loop left %d machines, %d of them old", len(r.Cloud.Machines()), len(r.Originals()))
	return elapsed
}

func (l *bareLoop) run(ctx context.Context, surge int) error {
	old, err := l.instances(ctx)
	if err != nil {
		return err
	}
	for _, instance := range old {
		l.taken.Store(*instance.InstanceId, true)
	}
	workers, ctx := errgroup.WithContext(ctx)
	workers.SetLimit(surge)
	for _, instance := range old {
		workers.Go(func() error { return l.replace(ctx, *instance.InstanceId) })
	}
	return workers.Wait()
}

func (l *bareLoop) instances(ctx context.Context) ([]astypes.Instance, error) {
	out, err := l.cloud.DescribeAutoScalingGroups(ctx, &autoscaling.DescribeAutoScalingGroupsInput{AutoScalingGroupNames: []string{l.group}})
	if err != nil {
		return nil, err
	}
	return out.AutoScalingGroups[0].Instances, nil
}

func (l *bareLoop) replace(ctx context.Context, old string) error {
	node := l.nodeOf(old).Name
	if err := l.surge(ctx, old); err != nil {
		return err
	}
	l.cordons <- struct{}{}
	defer func() { <-l.cordons }()
	if _, err := l.kube.CoreV1().Nodes().Patch(ctx, node, types.MergePatchType, []byte(`{"spec":{"unschedulable":true}}`), metav1.PatchOptions{}); err != nil {
		return err
	}
	if err := l.empty(ctx, node); err != nil {
		return err
	}
	if _, err := l.cloud.TerminateInstanceInAutoScalingGroup(ctx, &autoscaling.TerminateInstanceInAutoScalingGroupInput{
		InstanceId: &old, ShouldDecrementDesiredCapacity: ptr.To(false),
	}); err != nil {
		return err
	}
	return client.IgnoreNotFound(l.kube.CoreV1().Nodes().Delete(ctx, node, metav1.DeleteOptions{}))
}

// surge has the group launch an instance for old, and waits until its Node is Ready. It
// reads the group while that instance boots, so a slow read costs it no time.
func (l *bareLoop) surge(ctx context.Context, old string) error {
	if _, err := l.cloud.EnterStandby(ctx, &autoscaling.EnterStandbyInput{
		AutoScalingGroupName: &l.group, InstanceIds: []string{old}, ShouldDecrementDesiredCapacity: ptr.To(false),
	}); err != nil {
		return err
	}
	var launched string
	if err := wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (bool, error) {
		instances, err := l.instances(ctx)
		for _, instance := range instances {
			if _, taken := l.taken.LoadOrStore(*instance.InstanceId, true); !taken {
				launched = *instance.InstanceId
				break
			}
		}
		return launched != "", err
	}); err != nil {
		return err
	}
	return wait.PollUntilContextCancel(ctx, glance, true, func(context.Context) (bool, error) {
		node := l.nodeOf(launched)
		// Pods can go there once its start-up taints are off.
		return node != nil && len(node.Spec.Taints) == 0 && slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
			return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
		}), nil
	})
}

func (l *bareLoop) nodeOf(instance string) *corev1.Node {
	if found, _ := l.nodes.ByIndex(byHost, instance); len(found) > 0 { // the index exists
		return found[0].(*corev1.Node)
	}
	return nil
}

// empty evicts a node's pods, and waits until they are gone.
func (l *bareLoop) empty(ctx context.Context, node string) error {
	tried := map[types.UID]time.Time{}
	return wait.PollUntilContextCancel(ctx, glance, true, func(ctx context.Context) (bool, error) {
		pods, err := l.pods.ByIndex(byHost, node)
		pods = slices.DeleteFunc(pods, func(o any) bool { return !drain.Movable(o.(*corev1.Pod)) })
		for _, o := range pods {
			pod := o.(*corev1.Pod)
			if pod.DeletionTimestamp != nil || time.Since(tried[pod.UID]) < retry {
				continue
			}
			tried[pod.UID] = time.Now()
			// Left to itself, client-go would sleep for seconds on a refusal.
			err := l.kube.CoreV1().RESTClient().Post().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("eviction").
				MaxRetries(0).Body(&policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name}}).Do(ctx).Error()
			if client.IgnoreNotFound(err) != nil && !apierrors.IsTooManyRequests(err) {
				return false, err
			}
		}
		return len(pods) == 0, err
	})
}
