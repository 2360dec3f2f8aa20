package main

import (
	"context"
	"errors"
	"fmt"
	"os"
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
	r, err := s.followNext(group)
	if err != nil {
		return err
	}
	if err := s.expect(r, v1.PhaseSuccessful, "", originals); err != nil {
		return err
	}
	err = s.await(group, "come to rest", func() bool {
		return group.Status.Nodes == nodes && group.Status.Outdated+group.Status.Unhealthy == 0 && group.Status.ActiveRequest == ""
	})
	var requests v1.CycleNodeRequestList
	if err = errors.Join(err, s.client.List(ctx, &requests)); err == nil && len(requests.Items) != 1 {
		return fmt.Errorf("the NodeGroup generated %d requests, not one", len(requests.Items))
	}
	return err
}

// followNext returns the next request that a NodeGroup generates, once it has ended.
func (s *stage) followNext(group *v1.NodeGroup) (*v1.CycleNodeRequest, error) {
	r := &v1.CycleNodeRequest{}
	err := s.await(group, "generate a request", func() bool {
		key := client.ObjectKey{Namespace: namespace, Name: group.Status.ActiveRequest}
		return key.Name != "" && s.client.Get(s.running, key, r) == nil && !r.Status.Phase.Ended()
	})
	if err != nil {
		return nil, err
	}
	return r, s.follow(r)
}

// await reads group again until done, and prints its status.
func (s *stage) await(group *v1.NodeGroup, what string, done func() bool) error {
	err := wait.PollUntilContextTimeout(s.running, 200*time.Millisecond, 2*time.Minute, true, func(ctx context.Context) (bool, error) {
		var now v1.NodeGroup
		if err := s.client.Get(ctx, client.ObjectKeyFromObject(group), &now); err != nil {
			return false, err
		}
		*group = now
		return done(), nil
	})
	if err != nil {
		return fmt.Errorf("waiting for NodeGroup %s to %s: %w; it says: %s", group.Name, what, err, group.Status.Message)
	}
	fmt.Print("\n", progress.NodeGroup(group, progress.Width(os.Stdout)))
	return nil
}
