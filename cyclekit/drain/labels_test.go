package drain_test

import (
	"context"
	"errors"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cyclekit/kit/cyclekit/drain"
	"github.com/cyclekit/kit/cyclekit/sandbox"
)

var removal = drain.WithLabelsRemoved("example.com/serving", "empty", "absent")

func serving(p *corev1.Pod) { p.Labels["example.com/serving"], p.Labels["empty"] = "yes", "" }

func TestLabelsAreOffAtTheEviction(t *testing.T) {
	virtual(t, func(r *rig) {
		r.pod("web", serving)
		var stale []corev1.Pod
		d := drain.New(r.onEviction(func(client.Object) error { stale = r.pods(); return nil }), removal)
		r.same(workloads(r.step(d)), []string{"web"})
		bare := map[string]string{sandbox.LabelWorkload: "web"}
		r.same(stale[0].Labels, bare)

		// A cache that shows the patch but not yet the eviction changes nothing.
		progress, err := d.Evict(r.Context(), stale)
		r.must(errors.Join(err, d.RestoreLabels(r.Context(), r.pods())))
		r.same(workloads(progress), []string{})
		r.same(r.pods()[0].Labels, bare)
	})
}

func TestRefusalPutsLabelsBackAndKeepsOthersChanges(t *testing.T) {
	virtual(t, func(r *rig) {
		pod := r.pod("web", serving)
		r.step(drain.New(r.onEviction(func(client.Object) error {
			r.patch(pod.DeepCopy(), `{"metadata":{"annotations":{"theirs":"kept"}}}`)
			return apierrors.NewTooManyRequests("not now", 0)
		}), removal))
		r.same(r.pods()[0].Labels, pod.Labels)
		r.same(r.pods()[0].Annotations, map[string]string{"theirs": "kept"})
	})
}

func TestLabelsComeBackAfterAnInterruptedCall(t *testing.T) {
	for name, resume := range map[string]func(*rig){
		"GivingUp": func(r *rig) { r.must(r.drainer().RestoreLabels(r.Context(), r.pods())) },
		"GoingOn":  func(r *rig) { r.step(r.drainer(removal)) },
	} {
		t.Run(name, func(t *testing.T) {
			virtual(t, func(r *rig) {
				pod := r.pod("web", serving)
				ctx, stop := context.WithCancel(r.Context())
				_, err := drain.New(r.onEviction(func(client.Object) error { stop(); return ctx.Err() }), removal).Step(ctx, r.node)
				r.same(errors.Is(err, context.Canceled), true)
				r.same(len(r.pods()[0].Labels), 1)

				r.budget("strict", "web", ptr.To(intstr.FromInt32(1)), nil)
				resume(r)
				r.same(r.pods()[0].Labels, pod.Labels)
				r.same(r.pods()[0].Annotations, pod.Annotations)
			})
		})
	}
}

func TestSpoiltRecordDoesNotStopTheDrain(t *testing.T) {
	virtual(t, func(r *rig) {
		r.pod("web", annotated("cyclekit.dev/removed-labels", "not a label"))
		r.same(r.finish(r.drainer()), []string{"web"})
	})
}

func TestSelectedLabelsBlock(t *testing.T) {
	virtual(t, func(r *rig) {
		r.deploy(sandbox.Workload{Name: "owned"})
		r.pod("budgeted")
		r.budget("loose", "budgeted", ptr.To(intstr.FromInt32(0)), nil)
		d := r.drainer(drain.WithLabelsRemoved(sandbox.LabelWorkload))
		r.same(r.blockers(d), found{"owned": drain.LabelInUse, "budgeted": drain.LabelInUse})
		r.same(workloads(r.step(d)), []string{})
		r.same(r.left(), []string{"budgeted", "owned"})
	})
}
