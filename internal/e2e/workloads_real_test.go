package e2e

import (
	"fmt"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/internal/rig"
)

// These rest on the real scheduler, the real disruption controller and the real workload controllers.
func TestWorkloadsOnTheRealControlPlane(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Config{Nodes: 2, Sandbox: []sandbox.Option{sandbox.WithPodTiming(300*time.Millisecond, 100*time.Millisecond)}})
	for i, test := range []func(*rig.Rig){hardSpreadGetsItsPlace, aTolerantPodIsEvictedOnce, surgedPodsKeepTheirBudgetFull, aScaleDuringASurgeOfPodsStands, aFinishedJobIsNoFailure, anOperatorsOwnKindHaltsABadImage} {
		if test(r); r.Check().Err() != nil || t.Failed() {
			t.Fatalf("case %d has failed", i+1)
		}
		for _, kind := range []client.Object{&appsv1.Deployment{}, &policyv1.PodDisruptionBudget{}} {
			r.Must(r.Client.DeleteAllOf(r.Ctx, kind, client.InNamespace("default")))
		}
	}
}

func deploy(r *rig.Rig, name string, replicas int32, edit func(*corev1.PodSpec, *metav1.LabelSelector)) *appsv1.Deployment {
	like := statefulSet(name, replicas)
	like.Spec.Template.Spec.Affinity = nil
	edit(&like.Spec.Template.Spec, like.Spec.Selector)
	d := &appsv1.Deployment{ObjectMeta: like.ObjectMeta, Spec: appsv1.DeploymentSpec{Replicas: &replicas, Selector: like.Spec.Selector, Template: like.Spec.Template}}
	r.Must(r.Client.Create(r.Ctx, d))
	r.Until("the pods of "+name, func() bool { return exists(r, d) && d.Status.ReadyReplicas == replicas })
	return d
}

func hardSpreadGetsItsPlace(r *rig.Rig) {
	d := deploy(r, "spread", 6, func(spec *corev1.PodSpec, selector *metav1.LabelSelector) {
		spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
			MaxSkew: 1, TopologyKey: corev1.LabelHostname, WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: selector,
		}}
	})
	r.Must(r.Client.Create(r.Ctx, &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Namespace: d.Namespace, Name: d.Name},
		Spec:       policyv1.PodDisruptionBudgetSpec{Selector: d.Spec.Selector, MaxUnavailable: ptr.To(intstr.FromInt32(1))},
	}))
	first := r.Nodes()[0].Name
	r.Apply("spread-undone", rig.Named(first), linger)
	r.AwaitStep("spread-undone", v1.StepConfirming)
	r.Edit("spread-undone", rig.Cancel)
	r.Ends("spread-undone", v1.PhaseCancelled, v1.ReasonCancelled)
	r.Expect(r.Node(first).Labels[corev1.LabelHostname] == first, "the node has not got its hostname back")
	r.Apply("spread", rig.Named(first))
	r.Succeeds("spread")
}

func aTolerantPodIsEvictedOnce(r *rig.Rig) {
	node := r.Nodes()[0].Name
	deploy(r, "tolerant", 1, func(spec *corev1.PodSpec, _ *metav1.LabelSelector) {
		spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
		spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{PreferredDuringSchedulingIgnoredDuringExecution: []corev1.PreferredSchedulingTerm{{
			Weight:     100,
			Preference: corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn, Values: []string{node}}}},
		}}}}
	})
	r.Until("the other pods to go", func() bool { return len(r.Pods()) == 1 })
	before := r.Check().Evictions
	r.Apply("tolerant", rig.Named(node))
	r.Succeeds("tolerant")
	r.Expect(r.Check().Evictions-before == 1, "it was evicted %d times", r.Check().Evictions-before)
}

func surgedPodsKeepTheirBudgetFull(r *rig.Rig) {
	r.Deploy(sandbox.Workload{Name: "pair", Replicas: 2, MinAvailable: "2"})
	d := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "pair"}}
	r.Apply("surge", with(func(s *v1.CycleSettings) { s.SurgePods = true }))
	r.Until("the extra pod", func() bool { return len(podsOf(r, "pair")) > 2 })
	r.Restart()
	r.Succeeds("surge")
	r.Until("two pods", func() bool { return len(podsOf(r, "pair")) == 2 })
	lowest := r.Check().LowestReady["default/pair"]
	r.Expect(lowest == 2 && exists(r, d) && d.Generation == 1, "it had %d Ready pods, and the Deployment is at generation %d", lowest, d.Generation)
}

// An autoscaler and a GitOps tool both do no more than write the replicas.
func aScaleDuringASurgeOfPodsStands(r *rig.Rig) {
	r.Deploy(sandbox.Workload{Name: "scaled", Replicas: 2, MaxUnavailable: "0"})
	d := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "scaled"}}
	r.Apply("scaled", rig.Named(podsOf(r, "scaled")[0].Spec.NodeName), with(func(s *v1.CycleSettings) { s.SurgePods = true }))
	r.Until("the extra pod", func() bool { return len(podsOf(r, "scaled")) > 2 })
	r.Change(d, func() { d.Spec.Replicas = ptr.To[int32](4) })
	r.Succeeds("scaled")
	r.Until("four pods", func() bool { return len(podsOf(r, "scaled")) == 4 })
	lowest := r.Check().LowestReady["default/scaled"]
	r.Expect(lowest == 2 && exists(r, d) && d.Generation == 2, "it had %d Ready pods, and the Deployment is at generation %d", lowest, d.Generation)
}

func aFinishedJobIsNoFailure(r *rig.Rig) {
	job := &batchv1.Job{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "report"}, Spec: batchv1.JobSpec{Template: statefulSet("report", 1).Spec.Template}}
	job.Spec.Template.Spec.RestartPolicy, job.Spec.Template.Spec.Affinity = corev1.RestartPolicyNever, nil
	job.Spec.BackoffLimit = ptr.To[int32](0)
	r.Must(r.Client.Create(r.Ctx, job))
	r.Until("its pod", func() bool { return exists(r, job) && ptr.Deref(job.Status.Ready, 0) == 1 })
	r.Apply("job-plan", dryRun)
	finding(r, r.Ends("job-plan", v1.PhasePlanned, "").Status.Plan, "LastAttempt")
	r.Change(job, func() { job.Spec.BackoffLimit = ptr.To[int32](6) })
	first := podsOf(r, "report")[0]
	r.Apply("job", rig.Named(first.Spec.NodeName), with(func(s *v1.CycleSettings) { s.RecoveryTimeout = "1m" }))
	r.Until("the Job to end", func() bool {
		for _, pod := range podsOf(r, "report") {
			if pod.UID != first.UID && !metav1.HasAnnotation(pod.ObjectMeta, sandbox.AnnotationFinishAfter) {
				r.Change(&pod, func() { metav1.SetMetaDataAnnotation(&pod.ObjectMeta, sandbox.AnnotationFinishAfter, "1ms") })
			}
		}
		return exists(r, job) && job.Status.Succeeded == 1
	})
	r.Succeeds("job")
}

// The test is the operator here, and keeps one pod on the youngest node that serves.
func anOperatorsOwnKindHaltsABadImage(r *rig.Rig) {
	owner := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "queue"}}
	r.Must(r.Client.Create(r.Ctx, owner))
	made := 0
	tend := func() {
		var youngest *corev1.Node
		for _, node := range r.Nodes() {
			if !node.Spec.Unschedulable && (youngest == nil || node.Labels[sandbox.LabelImage] == "v2") {
				youngest = &node
			}
		}
		if len(podsOf(r, "queue")) == 0 {
			made++
			place(r, fmt.Sprint("queue-", made), youngest.Name, func(p *corev1.Pod) {
				p.Labels = map[string]string{sandbox.LabelWorkload: "queue"}
				p.OwnerReferences[0] = *metav1.NewControllerRef(owner, corev1.SchemeGroupVersion.WithKind("ConfigMap"))
			})
		}
	}
	tend()
	node := podsOf(r, "queue")[0].Spec.NodeName
	r.Box.SetImage("v2", sandbox.ImageBehavior{PodsCrash: true})
	r.Cloud.Publish(r.Group, "v2")
	r.Apply("queue", rig.Named(node), with(func(s *v1.CycleSettings) { s.RecoveryTimeout = "5s" }))
	r.Until("the end", func() bool { tend(); return r.Request("queue").Status.Phase.Ended() })
	e := r.Ends("queue", v1.PhaseFailed, v1.ReasonWorkloadsNotRecovered, "default/queue").Status.Evidence
	r.Expect(e != nil && e.Pod != nil && e.Pod.State == "CrashLoopBackOff" && machineOf(r, node).ID != "", "the evidence is %+v, or the old machine is gone", e)
}
