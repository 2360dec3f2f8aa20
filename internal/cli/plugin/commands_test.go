package plugin

import (
	"strings"
	"testing"
	"unicode"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/yaml"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/sandbox"
)

func TestCommands(t *testing.T) {
	r := start(t, sandbox.WithStandIn(), sandbox.WithoutCRDs())
	r.cycle("status").exits(exitError, "CRDs installed")
	r.cycle("start", "workers").exits(exitError, "CRDs installed")
	_, err := envtest.InstallCRDs(r.box.Config(), envtest.CRDInstallOptions{CRDs: v1.CRDs()})
	r.must(err)

	r.sub("StartCopiesTheNodeGroup", startCopiesTheNodeGroup)
	r.sub("StartByLabelOrAll", startByLabelOrAll)
	r.sub("BadCommandsCreateNothing", badCommandsCreateNothing)
	r.sub("StartAndWait", startAndWait)
	r.sub("Plan", plan)
	r.sub("PlanCleansUpWithoutAnAnswer", planCleansUpWithoutAnAnswer)
	r.sub("Status", status)
	r.sub("WatchEndings", watchEndings)
	r.sub("WatchWithoutPermission", watchWithoutPermission)
	r.sub("PauseResumeCancel", pauseResumeCancel)
	r.sub("NodeGroupNames", nodeGroupNames)
	r.sub("Approve", approve)
	r.sub("Freeze", freeze)
	r.sub("Replace", replace)
	r.sub("StatusShowsEvidence", statusShowsEvidence)
	r.sub("PlanShowsTheOutline", planShowsTheOutline)
	r.sub("ClusterTextStaysText", clusterTextStaysText)
	r.sub("Completion", completion)
	r.sub("WatchOutlivesTheAPIServer", watchOutlivesTheAPIServer)
}

func in(phase v1.Phase) v1.CycleNodeRequestStatus { return v1.CycleNodeRequestStatus{Phase: phase} }

func draining(waiting v1.Message) v1.CycleNodeRequestStatus {
	return v1.CycleNodeRequestStatus{
		Phase: v1.PhaseCycling, Progress: v1.Progress{Total: 4, Done: 1, InFlight: 1},
		CurrentNodes: []v1.NodeProgress{{Name: "node-2", Step: v1.StepDraining, Since: metav1.Now(), Waiting: waiting}},
	}
}

func decode[T any](r *rig, text string) (v T) {
	r.Helper()
	r.must(yaml.UnmarshalStrict([]byte(text), &v))
	return v
}

func startCopiesTheNodeGroup(r *rig) {
	group := r.nodeGroup(strings.Repeat("a.", 126)+"a", func(g *v1.NodeGroup) {
		g.Spec.NodeSelector = &metav1.LabelSelector{MatchLabels: map[string]string{"role": "web"}}
		g.Spec.CycleSettings.Method, g.Spec.Automation.MaxNodeAge, g.Spec.Automation.MaxKubeletSkew = v1.MethodWait, "720h", 2
		g.Spec.HealthChecks = []v1.HealthCheck{{Endpoint: "http://{{ .NodeIP }}/ready"}}
	})
	args := []string{"start", group.Name, "--nodes", "a,b", "--only-outdated", "--concurrency", "25%", "--max-surge", "4"}
	want := v1.CycleNodeRequestSpec{
		CycleSpec: group.Spec.CycleSpec, Selector: group.Spec.NodeSelector,
		NodeNames: []string{"a", "b"}, OnlyOutdated: true, MaxNodeAge: "720h", MaxKubeletSkew: 2,
	}
	want.CycleSettings.Concurrency, want.CycleSettings.MaxSurge = ptr.To(intstr.FromString("25%")), ptr.To(intstr.FromInt32(4))

	r.same(decode[v1.CycleNodeRequest](r, r.cycle(append(args, "--dry-run", "-o", "yaml")...).exits(0)).Spec, want)
	r.stored(0)
	out := r.cycle(args...).exits(0)
	request := r.stored(1)[0]
	want.Purpose = v1.PurposeRollout
	r.same(request.Spec, want)
	r.same(out, "cyclenoderequest.cyclekit.dev/"+request.Name+" created\n")
}

func startByLabelOrAll(r *rig) {
	r.nodeGroup("db", func(g *v1.NodeGroup) { g.Spec.Priority = 5 })
	r.nodeGroup("web", func(g *v1.NodeGroup) { g.Labels = map[string]string{"tier": "front"} })
	started := func(args ...string) (groups []string) {
		for _, item := range decode[v1.CycleNodeRequestList](r, r.cycle(append(args, "-o", "json")...).exits(0)).Items {
			groups = append(groups, item.Namespace+"/"+item.Spec.NodeGroupName)
		}
		return groups
	}
	r.same(started("start", "-l", "tier=front"), []string{"kube-system/web"})
	r.same(started("start", "--all"), []string{"kube-system/web", "kube-system/db"})
	r.same(started("start", "db", "db", "-n", "default"), []string{"default/db"})
	r.cycle("start", "db", "--name", "once").exits(0, "/once created")
	r.cycle("start", "db", "--name", "once").exits(exitError, "already exists")
}

func badCommandsCreateNothing(r *rig) {
	r.nodeGroup("web")
	for command, want := range map[string]string{
		"start":                           "in one way",
		"start web --all":                 "in one way",
		"start --selector=":               "in one way",
		"start -l tier=none":              "no NodeGroup matches",
		"start -l =":                      "--selector",
		"start web missing":               `"missing" not found`,
		"start web --nodes=":              "--nodes is empty",
		"start web --nodes=,":             "--nodes is empty",
		"plan web --nodes=":               "--nodes is empty",
		"start --all --nodes a":           "needs one NodeGroup",
		"start --all --name x":            "needs one NodeGroup",
		"start web --concurrency 0":       "write 100% for all nodes at once",
		"plan web --max-surge 4294967297": "must be a count",
		"start web -o wide":               "must be json or yaml",
		"start web --timeout 1m":          "needs --wait",
		"start web -n nowhere":            `namespaces "nowhere" not found`,
		"stats web":                       "Did you mean",
		"pause":                           "name a request",
		"watch":                           "no request is under way",
		"status missing":                  `"missing" not found`,
	} {
		in := r.cycle(strings.Fields(command)...)
		r.same(in.exits(exitError, want), "")
		r.same(strings.Contains(in.errOut.String(), "CRDs"), false)
	}
	r.stored(0)
}

func startAndWait(r *rig) {
	r.nodeGroup("a")
	r.nodeGroup("b")
	run := r.cycle("start", "--all", "--wait", "-o", "json")
	requests := r.stored(2)
	run.awaits("no controller has picked it up yet")
	r.report(&requests[0], in(v1.PhaseFailed))
	r.report(&requests[1], draining("pod shop/web has not stopped"))
	run.awaits("node-2 Draining: pod shop/web has not stopped")
	r.report(&requests[1], in(v1.PhaseSuccessful))
	list := decode[v1.CycleNodeRequestList](r, run.exits(exitBadOutcome, "1/4 done", requests[0].Name+" ended Failed"))
	r.same(list.Items[1].Status.Phase, v1.PhaseSuccessful)
}

func plan(r *rig) {
	r.nodeGroup("web")
	planned := func(blocks bool) v1.CycleNodeRequestStatus {
		return v1.CycleNodeRequestStatus{Phase: v1.PhasePlanned, Plan: &v1.Plan{
			Pods: 7, Nodes: []v1.PlannedNode{{Name: "node-1", Pods: 7}},
			Findings: []v1.Finding{{Reason: "Something", Blocks: blocks, Count: 1, Message: "about a pod", Remedy: "mend it"}},
		}}
	}
	answer := func(status v1.CycleNodeRequestStatus, args ...string) *invocation {
		run := r.cycle(append([]string{"plan", "web"}, args...)...)
		request := &r.stored(1)[0]
		r.same(request.Spec.DryRun, true)
		r.report(request, status)
		r.stored(0)
		return run
	}
	answer(planned(false)).exits(0, "NodeGroup web\n1 node to replace, 7 pods to move", "Risk: Something")
	answer(planned(true)).exits(exitBadOutcome, "Blocker: Something", "Remedy: mend it", "has blockers")
	answer(v1.CycleNodeRequestStatus{Phase: v1.PhaseFailed, Message: "no such cloud group"}).exits(exitBadOutcome, "no such cloud group")
	r.same(decode[v1.CycleNodeRequest](r, answer(planned(true), "-o", "yaml").exits(exitBadOutcome)).Status, planned(true))
}

func planCleansUpWithoutAnAnswer(r *rig) {
	r.nodeGroup("web")
	r.cycle("plan", "web", "--timeout", "100ms").exits(exitTimeout, "is a controller running for namespace kube-system?")
	r.stored(0)
	run := r.cycle("plan", "web")
	r.stored(1)
	run.interrupt()
	run.exits(exitInterrupted)
	r.stored(0)
}

func status(r *rig) {
	r.cycle("status").exits(0, "no requests in namespace kube-system")
	r.cycle("status", "-o", "json").exits(0, `"items": []`)
	r.request("busy", draining("budget shop/web"))
	r.request("broken", in(v1.PhaseFailed))
	r.cycle("status").exits(0, "busy  Cycling", "broken  Failed")
	r.cycle("status", "cnr/busy").exits(0, "1/4 done, 1 in flight", "node-2", "Draining", "budget shop/web")
	r.cycle("status", "broken").exits(exitBadOutcome)
	r.same(decode[v1.CycleNodeRequest](r, r.cycle("status", "busy", "-o", "yaml").exits(0)).Kind, "CycleNodeRequest")
}

func watchEndings(r *rig) {
	r.request("old", in(v1.PhaseFailed))
	r.cycle("watch", "old").exits(exitBadOutcome, "old: Failed")

	request := r.request("new", in(v1.PhaseCycling))
	watching := func(args ...string) *invocation {
		r.report(request, in(v1.PhaseCycling))
		run := r.cycle(append([]string{"watch"}, args...)...)
		run.awaits("new: Cycling")
		return run
	}
	watching("--timeout", "2s").exits(exitTimeout, "timed out after 2s; only the watching has stopped")
	run := watching()
	run.interrupt()
	run.exits(exitInterrupted)
	r.same(r.refresh(request).Spec.Cancel, false)

	run = watching()
	r.report(request, in(v1.PhaseSuccessful))
	run.exits(0, "new: Successful")

	run = watching()
	r.report(request, in(v1.PhaseCancelled))
	run.exits(exitBadOutcome, "ended Cancelled")

	run = watching()
	r.report(request, v1.CycleNodeRequestStatus{Conditions: []metav1.Condition{{
		Type: v1.ConditionAccepted, Status: metav1.ConditionFalse, Reason: "Elsewhere", Message: "use namespace ops", LastTransitionTime: metav1.Now(),
	}}})
	run.exits(exitBadOutcome, "use namespace ops")

	run = watching()
	r.must(r.box.Client().Delete(r.Context(), request))
	r.request("new", in(v1.PhaseSuccessful)) // another of the same name
	run.exits(exitBadOutcome, "deleted before it ended")
}

func watchWithoutPermission(r *rig) {
	r.request("busy", in(v1.PhaseCycling))
	name := metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: "reader"}
	r.must(r.box.Client().Create(r.Context(), &rbacv1.Role{ObjectMeta: name, Rules: []rbacv1.PolicyRule{{
		APIGroups: []string{v1.GroupVersion.Group}, Resources: []string{"cyclenoderequests"}, Verbs: []string{"get", "list"},
	}}}))
	r.must(r.box.Client().Create(r.Context(), &rbacv1.RoleBinding{
		ObjectMeta: name, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: "reader"}, Subjects: []rbacv1.Subject{{Kind: "User", Name: "reader"}},
	}))
	r.eventually("the role to apply", func() bool { return <-r.cycle("status", "--as", "reader").code == 0 })
	r.cycle("watch", "--as", "reader").exits(exitError, "cannot watch")
}

func pauseResumeCancel(r *rig) {
	request := r.request("busy", in(v1.PhaseCycling))
	r.request("over", in(v1.PhaseSuccessful))
	r.cycle("pause", "missing", "over", "busy").exits(exitError, "not found", "already ended Successful", "/busy paused")
	r.same(r.refresh(request).Spec.Paused, true)
	r.cycle("resume", "cyclenoderequest.cyclekit.dev/busy").exits(0, "/busy resumed")
	r.same(r.refresh(request).Spec.Paused, false)
	r.cycle("cancel", "over").exits(exitError, "already ended")

	for ending, code := range map[v1.Phase]int{v1.PhaseCancelled: 0, v1.PhaseFailed: exitBadOutcome} {
		r.report(request, in(v1.PhaseCycling))
		run := r.cycle("cancel", "busy", "--wait")
		run.awaits("told to cancel")
		r.same(r.refresh(request).Spec.Cancel, true)
		r.cycle("resume", "busy").exits(exitError, "stopping for good")
		r.report(request, in(ending))
		run.exits(code)
	}
}

func clusterTextStaysText(r *rig) {
	const text = "\x1b]0;title\a\x1b[2J\u009b31m\x7f\rfine"
	status := draining(text)
	status.Phase, status.Reason, status.Message = v1.PhaseFailed, text, text
	r.request("odd", status)
	for _, command := range []string{"status odd", "watch odd", "status odd -o json", "status odd -o yaml"} {
		run := r.cycle(strings.Fields(command)...)
		out := run.exits(exitBadOutcome, "fine")
		if strings.ContainsFunc(out+run.errOut.String(), func(c rune) bool { return c != '\n' && unicode.IsControl(c) }) {
			r.Errorf("%s printed a control character: %q", command, out)
		}
		if strings.Contains(command, "-o") {
			r.same(decode[v1.CycleNodeRequest](r, out).Status.Message, v1.Message(text))
		}
	}
}

func completion(r *rig) {
	r.nodeGroup("web")
	r.nodeGroup("workers")
	r.request("over", in(v1.PhaseSuccessful))
	r.request("busy", in(v1.PhaseCycling))
	r.request("held", in(v1.PhasePaused))
	r.cycle("pause", "held").exits(0)
	for typed, want := range map[string]string{
		"start w": "web workers", "plan web ": "workers", "status o": "over", "pause ": "busy", "resume ": "held", "cancel o": "", "status -o ": "json yaml",
	} {
		offers, _, _ := strings.Cut(r.cycle(append([]string{"__complete"}, strings.Split(typed, " ")...)...).exits(0), ":")
		r.same(strings.Join(strings.Fields(offers), " "), want)
	}
}

func watchOutlivesTheAPIServer(r *rig) {
	request := r.request("busy", in(v1.PhaseCycling))
	run := r.cycle("watch")
	run.awaits("busy: Cycling")
	r.must(r.box.RestartAPIServer())
	r.report(request, in(v1.PhaseSuccessful))
	run.exits(0, "busy: Successful")
}
