package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/providers/cloudsim"
)

// scenario plays on a stage, and returns an error unless it saw what it should.
type scenario func(context.Context, *stage) error

func scenarios() map[string]scenario {
	return map[string]scenario{
		"cycle": cycle, "bad-image": badImage, "blocked": blocked, "drift": drift, "repair": repair, "database": database, "fleet": fleet,
	}
}

func (s *stage) spec() v1.CycleSpec {
	return v1.CycleSpec{NodeGroupName: s.group, CycleSettings: v1.CycleSettings{Concurrency: ptr.To(intstr.FromInt32(3))}}
}

func (s *stage) request(name string) *v1.CycleNodeRequest {
	return &v1.CycleNodeRequest{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Spec: v1.CycleNodeRequestSpec{CycleSpec: s.spec()}}
}

// expect checks how a request ended, and what the cloud itself says is left.
func (s *stage) expect(r *v1.CycleNodeRequest, phase v1.Phase, reason v1.Reason, originals int) error {
	if r.Status.Phase != phase || r.Status.Reason != reason {
		return fmt.Errorf("request %s should have ended %s %s, but is %s %s: %s", r.Name, phase, reason, r.Status.Phase, r.Status.Reason, r.Status.Message)
	}
	if left, all := s.originalsLeft(), len(s.cloud.Machines()); left != originals || all != nodes {
		return fmt.Errorf("%d of %d machines should be old ones, but %d of %d are", originals, nodes, left, all)
	}
	return nil
}

func cycle(ctx context.Context, s *stage) error {
	fmt.Println("Replacing every node, three at a time.")
	r := s.request("demo")
	if err := s.submit(ctx, r); err != nil {
		return err
	}
	return s.expect(r, v1.PhaseSuccessful, "", 0)
}

func badImage(ctx context.Context, s *stage) error {
	fmt.Println("Rolling out an image whose nodes are Ready, but on which workloads crash.")
	s.box.SetImage("v2", sandbox.ImageBehavior{PodsCrash: true})
	s.cloud.Publish(s.group, "v2")
	r := s.request("bad-image")
	r.Spec.CycleSettings.Canary, r.Spec.CycleSettings.RecoveryTimeout = &v1.Canary{Nodes: 1, Soak: "10s"}, "8s"
	if err := s.submit(ctx, r); err != nil {
		return err
	}
	return s.expect(r, v1.PhaseFailed, v1.ReasonCanaryFailed, nodes)
}

func blocked(ctx context.Context, s *stage) error {
	fmt.Println("Planning a cycle while a database has a budget that never allows an eviction.")
	if err := s.deploy(ctx, sandbox.Workload{Name: "db", Replicas: 1, MinAvailable: "1"}); err != nil {
		return err
	}
	r := s.request("plan")
	r.Spec.DryRun = true
	if err := s.submit(ctx, r); err != nil {
		return err
	}
	if err := s.expect(r, v1.PhasePlanned, "", nodes); err != nil {
		return err
	}
	named := slices.ContainsFunc(r.Status.Plan.Findings, func(f v1.Finding) bool {
		return f.Blocks && strings.Contains(string(f.Message), "pod default/db-") && strings.Contains(string(f.Message), "budget default/db")
	})
	if !named {
		return errors.New("the plan does not name the pod and its budget")
	}
	report, err := s.box.Report(ctx)
	if report.WritesByKind["patch nodes"] > 0 || slices.ContainsFunc(s.cloud.Calls(), func(c cloudsim.Call) bool { return c.Kind == cloudsim.Mutation }) {
		return errors.New("the plan touched a node or a machine")
	}
	return err
}
