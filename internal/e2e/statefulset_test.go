package e2e

import (
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/internal/rig"
)

// statefulSet has one pod on each node, so that a moved one lands on the replacement.
func statefulSet(name string, replicas int32) *appsv1.StatefulSet {
	labels := map[string]string{sandbox.LabelWorkload: name}
	selector := &metav1.LabelSelector{MatchLabels: labels}
	return &appsv1.StatefulSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name},
		Spec: appsv1.StatefulSetSpec{Replicas: &replicas, Selector: selector, Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: labels},
			Spec: corev1.PodSpec{
				Containers: []corev1.Container{{Name: "main", Image: "none"}},
				Affinity: &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
					RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{TopologyKey: corev1.LabelHostname, LabelSelector: selector}},
				}},
			},
		}},
	}
}

func TestStatefulSetThatCrashesOnTheNewImageHaltsTheRollout(t *testing.T) {
	r := rig.New(t, rig.Config{Sandbox: []sandbox.Option{sandbox.WithPodTiming(200*time.Millisecond, 200*time.Millisecond)}})
	db := statefulSet("db", 3)
	r.Must(r.Client.Create(r.Ctx, db))
	r.Until("the pods to be Ready", func() bool { return exists(r, db) && db.Status.ReadyReplicas == 3 })

	r.Box.SetImage("v2", sandbox.ImageBehavior{PodsCrash: true})
	r.Cloud.Publish(r.Group, "v2")
	r.Apply("bad", with(func(s *v1.CycleSettings) { s.RecoveryTimeout = "4s" }))
	r.Ends("bad", v1.PhaseFailed, v1.ReasonWorkloadsNotRecovered, "StatefulSet default/db")
	r.Expect(len(r.Originals()) == 3, "%d of 3 good machines are left", len(r.Originals()))
	r.Until("the pods to be Ready again", func() bool { return exists(r, db) && db.Status.ReadyReplicas == 3 })

	r.Cloud.Publish(r.Group, "v3")
	r.Apply("good")
	r.Succeeds("good")
	r.Check()
}

// Nothing runs StatefulSets in memory, so this one's status stays behind for good.
func TestStatefulSetIsJudgedByItsPodsAndNotByItsStatus(t *testing.T) {
	rig.Virtual(t, rig.Config{Nodes: 1}, func(r *rig.Rig) {
		db := statefulSet("db", 1)
		r.Must(r.Client.Create(r.Ctx, db))
		db.Status.ReadyReplicas = 1
		r.Must(r.Client.Status().Update(r.Ctx, db))
		place(r, "db-0", r.Nodes()[0].Name, func(p *corev1.Pod) {
			p.Labels = db.Spec.Template.Labels
			p.OwnerReferences[0] = *metav1.NewControllerRef(db, appsv1.SchemeGroupVersion.WithKind("StatefulSet"))
		})
		// A pod that only has its labels is not one of its own.
		r.AddGroup("other", 1)
		for _, m := range r.Cloud.Machines() {
			if m.Group != r.Group {
				place(r, "backup", m.NodeName, func(p *corev1.Pod) { p.Labels = db.Spec.Template.Labels })
			}
		}
		r.Apply("all")
		r.Ends("all", v1.PhaseFailed, v1.ReasonWorkloadsNotRecovered, "StatefulSet default/db")
		untouched(r, 2)
	})
}
