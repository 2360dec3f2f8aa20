package plugin

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/cyclekit/kit/cyclekit"
	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/internal/cli/survey"
	"github.com/cyclekit/kit/providers/cloudsim"
)

func TestLocalPlanOnlyReadsAndAgreesWithTheController(t *testing.T) {
	r := start(t, sandbox.WithStandIn(), sandbox.WithoutCRDs())
	ctx, c := t.Context(), r.box.Client()
	r.cloud.AddGroup(cloudsim.GroupSpec{Name: "workers", Size: 3})
	r.must(r.box.WaitForNodes(ctx))
	var nodes []string
	for _, m := range r.cloud.Machines() {
		nodes = append(nodes, m.NodeName)
	}
	slices.Sort(nodes)
	on := func(i int) map[string]string { return map[string]string{corev1.LabelHostname: nodes[i]} }
	for _, w := range []sandbox.Workload{
		{Name: "web", Replicas: 3, MaxUnavailable: "1"},
		{Name: "db", Replicas: 2, MinAvailable: "2", NodeSelector: on(0)},
		{Name: "batch", NodeSelector: on(1), Annotations: map[string]string{v1.AnnotationDoNotDisrupt: "true"}},
		{Name: "agent", DaemonSet: true},
	} {
		r.must(r.box.Deploy(ctx, w))
	}

	local := func(args ...string) *invocation {
		return r.cycle(append([]string{"plan", "--local", "--as=reader"}, args...)...)
	}
	local().exits(exitError, "nodes is forbidden")
	reader := metav1.ObjectMeta{Name: "reader"}
	r.must(c.Create(ctx, &rbacv1.ClusterRole{ObjectMeta: reader, Rules: []rbacv1.PolicyRule{{
		APIGroups: []string{"", "apps", "batch", "policy"}, Resources: []string{"*"}, Verbs: []string{"list"},
	}}}))
	r.must(c.Create(ctx, &rbacv1.ClusterRoleBinding{
		ObjectMeta: reader, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "reader"}, Subjects: []rbacv1.Subject{{Kind: "User", Name: "reader"}},
	}))
	r.eventually("the grant", func() bool { return <-local("--nodes", nodes[2]).code == 0 })

	text := local().exits(exitBadOutcome, "1 of 3 nodes can be drained, 6 pods to move", "budget default/db", "Remedy: ")
	for i, reason := range []string{"BudgetNeverAllows, PinnedPod", "PinnedPod, ProtectedPod"} {
		if !slices.ContainsFunc(strings.Split(text, "\n"), func(l string) bool { return strings.HasPrefix(l, "  "+nodes[i]) && strings.HasSuffix(l, reason) }) {
			t.Errorf("no row says that %s is blocked by %s:\n%s", nodes[i], reason, text)
		}
	}
	local("-l", fmt.Sprintf("%s notin (%s, %s)", corev1.LabelHostname, nodes[0], nodes[1])).exits(0, "1 of 1 node can be drained")
	local("-o", "yaml").exits(exitBadOutcome, "blockedBy:")
	local("--timeout=1ns").exits(exitTimeout)
	for args, says := range map[string]string{
		"workers": "knows no NodeGroups", "-l pool=typo": "no node matches", "-l a=b=c": "--selector",
		"--nodes nobody": "nobody", "--nodes=": "--nodes is empty", "--only-outdated": "needs the controller",
	} {
		local(strings.Fields(args)...).exits(exitError, says)
	}

	var got survey.Survey
	r.must(json.Unmarshal([]byte(local("-o", "json").exits(exitBadOutcome)), &got))
	_, err := envtest.InstallCRDs(r.box.Config(), envtest.CRDInstallOptions{CRDs: v1.CRDs()})
	r.must(err)
	r.nodeGroup("workers")
	mgr, err := manager.New(r.box.ControllerConfig(), manager.Options{
		Metrics: server.Options{BindAddress: "0"}, Controller: config.Controller{SkipNameValidation: ptr.To(true)},
	})
	r.must(err)
	r.must(cyclekit.Setup(mgr, r.cloud))
	running, stop := context.WithCancel(ctx)
	stopped := make(chan error)
	go func() { stopped <- mgr.Start(running) }()
	defer func() { stop(); r.must(<-stopped) }()
	var dryRun v1.CycleNodeRequest
	r.must(json.Unmarshal([]byte(r.cycle("plan", "workers", "-o", "json").exits(exitBadOutcome)), &dryRun))

	want := dryRun.Status.Plan
	slices.SortFunc(want.Nodes, func(a, b v1.PlannedNode) int { return strings.Compare(a.Name, b.Name) })
	r.same([]any{got.Pods, len(got.Nodes)}, []any{want.Pods, len(want.Nodes)})
	for i, n := range got.Nodes {
		r.same(n.PlannedNode, want.Nodes[i])
	}
	// The controller also knows of the cloud and of scheduling, so it may find more.
	for _, f := range got.Findings {
		if !slices.Contains(want.Findings, f.Finding) {
			t.Errorf("the controller does not find %+v", f)
		}
	}

	r.must(r.box.StopKubelet(ctx, nodes[2]))
	r.eventually("the node to be cut off", func() bool { return <-local("--nodes", nodes[2]).code == exitBadOutcome })
	local("--nodes", nodes[2]).exits(exitBadOutcome, "CutOff")
}
