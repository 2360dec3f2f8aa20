package main

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/internal/cli/progress"
)

func drift(ctx context.Context, s *stage) error {
	fmt.Println("Publishing a new image. A NodeGroup says that outdated nodes are to be cycled.")
	s.cloud.Publish(s.group, "v2")
	return s.automate(ctx, v1.Automation{Outdated: v1.ActionCycle}, 0)
}

func repair(ctx context.Context, s *stage) error {
	node := s.cloud.Machines()[0].NodeName
	fmt.Printf("The kernel of node %s deadlocks. A NodeGroup says that such nodes are to be cycled.\n", node)
	if err := s.box.SetNodeCondition(ctx, node, "KernelDeadlock", corev1.ConditionTrue); err != nil {
		return err
	}
	sick := []v1.UnhealthyCondition{{Type: "KernelDeadlock", Status: corev1.ConditionTrue, For: "3s"}}
	if err := s.automate(ctx, v1.Automation{Unhealthy: v1.ActionCycle, UnhealthyConditions: sick}, nodes-1); err != nil {
		return err
	}
	if s.client.Get(ctx, client.ObjectKey{Name: node}, &corev1.Node{}) == nil {
		return fmt.Errorf("node %s is still there", node)
	}
	return nil
}

// automate creates a NodeGroup, follows the one request that it should generate,
// and waits for it to report that all is well.
func (s *stage) automate(ctx context.Context, automation v1.Automation, originals int) error {
	group := &v1.NodeGroup{ObjectMeta: metav1.ObjectMeta{Name: groupName}, Spec: v1.NodeGroupSpec{CycleSpec: s.spec(), Automation: automation}}
	if err := s.client.Create(ctx, group); err != nil {
		return err
	}
	var requests v1.CycleNodeRequestList
	await := func(what string, done func() bool) error {
		err := wait.PollUntilContextTimeout(s.running, 200*time.Millisecond, 2*time.Minute, true, func(ctx context.Context) (bool, error) {
			now := &v1.NodeGroup{}
			if err := s.client.Get(ctx, client.ObjectKeyFromObject(group), now); err != nil {
				return false, err
			}
			group = now
			err := s.client.List(ctx, &requests)
			return done(), err
		})
		if err != nil {
			return fmt.Errorf("waiting for the NodeGroup to %s: %w; it says: %s", what, err, group.Status.Message)
		}
		fmt.Printf("\nNodeGroup %s: %d nodes, %d outdated, %d unhealthy. %s\n",
			group.Name, group.Status.Nodes, group.Status.Outdated, group.Status.Unhealthy, progress.Clean(string(group.Status.Message)))
		return nil
	}
	if err := await("generate a request", func() bool { return len(requests.Items) > 0 && group.Status.ActiveRequest != "" }); err != nil {
		return err
	}
	r := requests.Items[0].DeepCopy()
	if err := s.follow(r); err != nil {
		return err
	}
	if err := s.expect(r, v1.PhaseSuccessful, "", originals); err != nil {
		return err
	}
	err := await("come to rest", func() bool {
		return group.Status.Nodes == nodes && group.Status.Outdated+group.Status.Unhealthy == 0 && group.Status.ActiveRequest == ""
	})
	if err == nil && len(requests.Items) != 1 {
		return fmt.Errorf("the NodeGroup generated %d requests, not one", len(requests.Items))
	}
	return err
}
