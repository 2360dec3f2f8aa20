package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/drain"
)

const members, leader, follower = 3, "leader", "follower"

func database(ctx context.Context, s *stage) error {
	fmt.Println("A database has three members, and a budget of zero for its leader. Its operator steps the leader down when it sees a cordon.")
	db := &operator{client: s.client, failovers: map[string]int{}}
	if err := db.install(ctx); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	var running errgroup.Group
	running.Go(func() error {
		err := wait.PollUntilContextCancel(ctx, 200*time.Millisecond, true, func(ctx context.Context) (bool, error) { return false, db.reconcile(ctx) })
		if errors.Is(err, context.Canceled) {
			return nil
		}
		return err
	})
	r := s.request("database")
	err := s.submit(ctx, r)
	stop()
	if err := errors.Join(err, running.Wait(), s.expect(r, v1.PhaseSuccessful, "", 0)); err != nil {
		return err
	}
	fmt.Println()
	for node, n := range db.failovers {
		fmt.Printf("Failovers from node %s: %d\n", node, n)
		if n > 1 {
			return errors.New("there should be at most one for each node")
		}
	}
	if len(db.failovers) == 0 || db.lost {
		return errors.New("the leader was evicted before it had stepped down")
	}
	return nil
}

// operator is as much of a database's as a drain meets.
type operator struct {
	client    client.Client
	leader    types.UID
	lost      bool
	failovers map[string]int
}

func (o *operator) install(ctx context.Context) error {
	named := func(name string) metav1.ObjectMeta {
		return metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: name}
	}
	selector := &metav1.LabelSelector{MatchLabels: map[string]string{"app": "db"}}
	set := &appsv1.StatefulSet{ObjectMeta: named("db"), Spec: appsv1.StatefulSetSpec{
		Replicas: ptr.To[int32](members), Selector: selector, PodManagementPolicy: appsv1.ParallelPodManagement,
		Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": "db", "role": follower}},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "db", Image: "simulated"}}},
		},
	}}
	budget := func(role string) *policyv1.PodDisruptionBudget {
		return &policyv1.PodDisruptionBudget{ObjectMeta: named("db-" + role), Spec: policyv1.PodDisruptionBudgetSpec{
			MinAvailable: ptr.To(intstr.FromInt32(1)), Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": "db", "role": role}},
		}}
	}
	ofLeader := budget(leader)
	if err := errors.Join(o.client.Create(ctx, set), o.client.Create(ctx, ofLeader), o.client.Create(ctx, budget(follower))); err != nil {
		return err
	}
	err := wait.PollUntilContextTimeout(ctx, 200*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		err := errors.Join(o.reconcile(ctx), o.client.Get(ctx, client.ObjectKeyFromObject(set), set), o.client.Get(ctx, client.ObjectKeyFromObject(ofLeader), ofLeader))
		return set.Status.ReadyReplicas == members && ofLeader.Status.CurrentHealthy == 1, err
	})
	if err != nil {
		return fmt.Errorf("waiting for the database, which needs a real kube-controller-manager: %w", err)
	}
	return nil
}

func (o *operator) reconcile(ctx context.Context) error {
	var pods corev1.PodList
	var nodes corev1.NodeList
	if err := errors.Join(o.client.List(ctx, &pods, client.MatchingLabels{"app": "db"}), o.client.List(ctx, &nodes)); err != nil {
		return err
	}
	settled := func(pod corev1.Pod) bool {
		return drain.Ready(&pod) && pod.DeletionTimestamp == nil &&
			slices.ContainsFunc(nodes.Items, func(n corev1.Node) bool { return n.Name == pod.Spec.NodeName && !n.Spec.Unschedulable })
	}
	old := slices.IndexFunc(pods.Items, func(pod corev1.Pod) bool { return pod.UID == o.leader && pod.DeletionTimestamp == nil })
	o.lost = o.lost || old < 0 && o.leader != ""
	next := slices.IndexFunc(pods.Items, settled)
	if next < 0 || old >= 0 && settled(pods.Items[old]) {
		return nil
	}
	// The old leader goes first, or the budget would see two and let one go.
	if old >= 0 {
		o.failovers[pods.Items[old].Spec.NodeName]++
		if err := o.setRole(ctx, &pods.Items[old], follower); err != nil {
			return err
		}
	}
	o.leader = pods.Items[next].UID
	return o.setRole(ctx, &pods.Items[next], leader)
}

func (o *operator) setRole(ctx context.Context, pod *corev1.Pod, role string) error {
	return o.client.Patch(ctx, pod, client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"labels":{"role":"`+role+`"}}}`)))
}
