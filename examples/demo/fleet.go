package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/providers/cloudsim"
)

// These stand for the day and the hour that a real fleet would wait.
const groupSoak, stageSoak = 5 * time.Second, 3 * time.Second

func fleet(ctx context.Context, s *stage) error {
	staging, production := &v1.NodeGroup{ObjectMeta: metav1.ObjectMeta{Name: "staging"}}, &v1.NodeGroup{ObjectMeta: metav1.ObjectMeta{Name: "production"}}
	staging.Spec.NodeGroupName = s.cloud.AddGroup(cloudsim.GroupSpec{Name: "staging", Size: 1})
	staging.Spec.CycleSettings.ScaleUpTimeout = "10s"
	staging.Spec.Automation = v1.Automation{Outdated: v1.ActionCycle, Soak: v1.Duration(groupSoak.String())}
	production.Spec.NodeGroupName, production.Spec.Priority, production.Spec.Automation.Outdated = s.group, 1, v1.ActionCycle
	production.Spec.CycleSettings = v1.CycleSettings{
		Concurrency: ptr.To(intstr.FromInt32(6)), ZoneOrder: v1.ZoneOrderOneAtATime,
		Stages: []v1.Stage{{Nodes: intstr.FromInt32(1), Soak: v1.Duration(stageSoak.String())}},
	}
	if err := s.box.WaitForNodes(ctx); err != nil {
		return err
	}
	if err := s.stopsInStaging(ctx, staging, production); err != nil {
		return err
	}
	return s.reachesProduction(ctx, staging, production)
}

func (s *stage) stopsInStaging(ctx context.Context, staging, production *v1.NodeGroup) error {
	fmt.Println("Publishing an image on which the log agent crashes, to staging and to production.")
	s.box.SetImage("v2", sandbox.ImageBehavior{DaemonPodsCrash: true})
	for _, group := range []*v1.NodeGroup{staging, production} {
		s.cloud.Publish(group.Spec.NodeGroupName, "v2")
		if err := s.client.Create(ctx, group); err != nil {
			return err
		}
	}
	failed, err := s.followNext(staging)
	if err == nil {
		err = s.await(production, "name the failure", func() bool { return strings.Contains(string(production.Status.Message), failed.Name+" failed") })
	}
	if err != nil {
		return err
	}
	var requests v1.CycleNodeRequestList
	if err := s.client.List(ctx, &requests); err != nil {
		return err
	}
	if failed.Status.Reason != v1.ReasonReplacementFailed || len(requests.Items) != 1 || s.originalsLeft() != nodes {
		return errors.New("the bad image should have failed in staging, with production untouched")
	}
	return nil
}

func (s *stage) reachesProduction(ctx context.Context, staging, production *v1.NodeGroup) error {
	fmt.Println("\nPublishing a good image, and deleting the failed request.")
	zones := map[string]string{}
	for _, m := range s.cloud.Machines() {
		zones[m.NodeName] = m.Zone
	}
	s.cloud.Publish(staging.Spec.NodeGroupName, "v3")
	s.cloud.Publish(s.group, "v3")
	patient := client.RawPatch(types.MergePatchType, []byte(`{"spec":{"cycleSettings":{"scaleUpTimeout":"2m"}}}`))
	if err := errors.Join(s.client.Patch(ctx, staging, patient), s.client.DeleteAllOf(ctx, &v1.CycleNodeRequest{}, client.InNamespace(namespace))); err != nil {
		return err
	}
	first, err := s.followNext(staging)
	if err != nil {
		return err
	}
	second, err := s.followNext(production)
	if err == nil {
		err = s.await(production, "have its history", func() bool { return len(production.Status.History) == nodes })
	}
	if err != nil {
		return err
	}
	history := production.Status.History
	var order []string
	for _, r := range history {
		order = append(order, zones[r.Node])
	}
	order = slices.Compact(order)
	fmt.Println("\nThe zones went in the order", strings.Join(order, ", "))
	switch {
	case first.Status.Phase != v1.PhaseSuccessful || second.Status.Phase != v1.PhaseSuccessful || s.originalsLeft() > 0:
		return errors.New("the good image should have reached every node")
	case second.CreationTimestamp.Sub(first.Status.FinishedAt.Time) < groupSoak:
		return errors.New("production did not wait for the soak of staging")
	case history[1].At.Sub(history[0].At.Time) < stageSoak:
		return errors.New("the second node did not wait for the soak of the first")
	case len(order) != len(slices.Compact(slices.Sorted(slices.Values(order)))):
		return errors.New("a zone was begun before another was finished")
	}
	return nil
}
