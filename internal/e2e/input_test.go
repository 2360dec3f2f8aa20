package e2e

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/internal/rig"
	"github.com/cyclekit/kit/providers/cloudsim"
)

func TestBadInputTouchesNothing(t *testing.T) {
	selects := func(s metav1.LabelSelector) rig.Spec {
		return func(spec *v1.CycleNodeRequestSpec) { spec.Selector = &s }
	}
	checks := func(c v1.HealthCheck) rig.Spec {
		return func(spec *v1.CycleNodeRequestSpec) { spec.HealthChecks = []v1.HealthCheck{c} }
	}
	rig.OnEachCloud(t, rig.Config{}, func(r *rig.Rig) {
		r.AddGroup("other", 1)
		var outsider string
		for _, m := range r.Cloud.Machines() {
			if m.Group != r.Group {
				outsider = m.NodeName
			}
		}
		r.Must(r.Client.Create(r.Ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "bare", Labels: map[string]string{"bare": "yes"}}}))

		for name, c := range map[string]struct {
			spec rig.Spec
			says string
		}{
			"unknown-group":   {func(s *v1.CycleNodeRequestSpec) { s.NodeGroupName += "x" }, "workersx"},
			"malformed-group": {func(s *v1.CycleNodeRequestSpec) { s.NodeGroupName = "projects/p/what?" }, "projects/p/what?"},
			"blank-group":     {func(s *v1.CycleNodeRequestSpec) { s.NodeGroupName = " " }, "Name a cloud group"},
			"no-match":        {selects(metav1.LabelSelector{MatchLabels: map[string]string{"tier": "none"}}), "tier=none matches no node"},
			"bad-selector":    {selects(metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: "a", Operator: "Near"}}}), "Near"},
			"no-nodes":        {rig.Named([]string{}...), "nodeNames is empty"},
			"missing-node":    {rig.Named(r.Nodes()[1].Name, "ghost"), "no such node: ghost"},
			"outside-node":    {rig.Named(outsider), outsider + " is not in group"},
			"outside-unmatched": {func(s *v1.CycleNodeRequestSpec) {
				s.NodeNames, s.Selector = []string{outsider}, &metav1.LabelSelector{MatchLabels: map[string]string{"tier": "none"}}
			}, outsider + " is not in group"},
			"named-bare":    {rig.Named("bare"), "no spec.providerID"},
			"selected-bare": {selects(metav1.LabelSelector{MatchLabels: map[string]string{"bare": "yes"}}), "no spec.providerID"},
			"foreign-host":  {checks(v1.HealthCheck{Endpoint: "http://elsewhere.invalid/"}), "elsewhere.invalid"},
			"bad-pattern":   {checks(v1.HealthCheck{Endpoint: "http://{{ .NodeIP }}/", RegexMatch: "("}), "healthChecks[0]"},
		} {
			r.Apply(name, c.spec)
			r.Ends(name, v1.PhaseFailed, v1.ReasonInvalidRequest, c.says)
		}
		r.Expect(r.Calls(cloudsim.Mutation) == 0 && r.Check().WritesByKind["patch nodes"] == 0, "something was touched: %v", r.Check().WritesByKind)
	})
}

func TestMissingNamedNodesCanBeSkipped(t *testing.T) {
	rig.Virtual(t, rig.Config{}, func(r *rig.Rig) {
		r.Apply("one", rig.Named("ghost", r.Nodes()[0].Name), func(s *v1.CycleNodeRequestSpec) { s.ValidationOptions.SkipMissingNamedNodes = true })
		r.Succeeds("one")
		r.Expect(len(r.Originals()) == 2, "left are %v", r.Originals())
	})
}

func TestDeniedCredentialsGiveOneMessageAndCanBePutRight(t *testing.T) {
	rig.OnEachCloud(t, rig.Config{Nodes: 1}, func(r *rig.Rig) {
		r.Cloud.Intercept(func(cloudsim.Call) cloudsim.Fault { return cloudsim.Deny })
		r.Apply("denied")
		r.Expect(took(r.Ends("denied", v1.PhaseFailed, v1.ReasonCloudRefused, "workers")) < 5*time.Second, "it did not fail at once")
		untouched(r, 1)
		r.Cloud.Intercept(nil)
		r.Apply("allowed")
		r.Succeeds("allowed")
	})
}

func TestDeniedMutationFailsAtOnce(t *testing.T) {
	rig.OnEachCloud(t, rig.Config{}, func(r *rig.Rig) {
		r.Cloud.Intercept(func(c cloudsim.Call) cloudsim.Fault {
			if c.Kind == cloudsim.Mutation {
				return cloudsim.Deny
			}
			return cloudsim.NoFault
		})
		for name, strategy := range map[string]v1.Strategy{"surge": v1.StrategySurge, "terminate": v1.StrategyTerminateFirst} {
			r.Apply(name, with(func(s *v1.CycleSettings) { s.Strategy = strategy }))
			elapsed := took(r.Ends(name, v1.PhaseFailed, v1.ReasonCloudRefused))
			r.Expect(elapsed < 6*time.Minute, "%s took %s", name, elapsed)
			untouched(r, 3)
		}
	})
}

func TestLongDottedName(t *testing.T) {
	rig.Virtual(t, rig.Config{Nodes: 1}, func(r *rig.Rig) {
		name := strings.Repeat("v1.2.", 50) + "end"
		r.Apply(name)
		r.Succeeds(name)
	})
}

func TestRequestInAnotherNamespaceIsOnlyRefused(t *testing.T) {
	rig.Virtual(t, rig.Config{}, func(r *rig.Rig) {
		request := &v1.CycleNodeRequest{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "astray"}}
		request.Spec.NodeGroupName = r.Group
		r.Must(r.Client.Create(r.Ctx, request))
		time.Sleep(time.Hour)
		exists(r, request)
		status := request.Status
		r.Expect(meta.IsStatusConditionFalse(status.Conditions, v1.ConditionAccepted) && len(status.Conditions) == 1, "conditions are %v", status.Conditions)
		r.Expect(status.Phase == "" && len(request.Finalizers) == 0 && len(r.Cloud.Calls()) == 0, "it was acted on: %+v", request)
	})
}

func TestNodeThatIsStillJoiningIsNoBadInput(t *testing.T) {
	rig.Virtual(t, rig.Config{Nodes: 1}, func(r *rig.Rig) {
		labels := r.Nodes()[0].Labels
		r.Must(r.Client.Create(r.Ctx, &corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: "joining", Labels: labels},
			Spec:       corev1.NodeSpec{Taints: []corev1.Taint{{Key: "node.cloudprovider.kubernetes.io/uninitialized", Effect: corev1.TaintEffectNoSchedule}}},
		}))
		r.Apply("some", func(s *v1.CycleNodeRequestSpec) { s.Selector = &metav1.LabelSelector{MatchLabels: labels} })
		r.Ends("some", v1.PhaseSuccessful, "", "1 node")
	})
}
