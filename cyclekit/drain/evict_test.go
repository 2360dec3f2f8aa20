package drain_test

import (
	"context"
	"errors"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/drain"
	"github.com/cyclekit/kit/cyclekit/sandbox"
)

type found = map[string]drain.Reason

// onEviction calls before ahead of each eviction, which an error replaces.
func (r *rig) onEviction(before func(pod client.Object) error) client.Client {
	return r.intercepted(interceptor.Funcs{
		SubResourceCreate: func(ctx context.Context, c client.Client, name string, obj, sub client.Object, opts ...client.SubResourceCreateOption) error {
			if err := before(obj); err != nil {
				return err
			}
			return c.SubResource(name).Create(ctx, obj, sub, opts...)
		},
	})
}

func TestCriticalPodsGoOnceTheOthersHaveStopped(t *testing.T) {
	virtual(t, func(r *rig) {
		r.pod("dns", func(p *corev1.Pod) { p.Spec.PriorityClassName = "system-cluster-critical" })
		r.pod("storage", func(p *corev1.Pod) { p.Spec.Priority = ptr.To(int32(2_000_001_000)) })
		r.pod("web", func(p *corev1.Pod) { p.Spec.Priority = ptr.To(int32(1_000_000_000)) })
		d, began := r.drainer(), time.Now()

		r.same(workloads(r.step(d)), []string{"web"})
		second := r.step(d)
		r.same(workloads(second), []string{})
		r.says(second.Waiting, "default/web has not stopped")
		r.same(time.Since(began), time.Duration(0))
		r.same(r.finish(d), []string{"dns", "storage"})
	})
}

func TestDaemonMirrorAndFinishedPodsStay(t *testing.T) {
	virtual(t, func(r *rig) {
		r.deploy(sandbox.Workload{Name: "agent", DaemonSet: true, Annotations: map[string]string{v1.AnnotationDoNotDisrupt: "true"}})
		r.pod("static", unmanaged, annotated(corev1.MirrorPodAnnotationKey, "hash"))
		r.pod("finished", unmanaged, annotated(sandbox.AnnotationFinishAfter, "1s"))
		r.pod("web")
		r.same(r.blockers(r.drainer()), found{})
		r.same(r.finish(r.drainer()), []string{"web"})
		r.same(r.left(), []string{"agent", "finished", "static"})
	})
}

func TestUnmanagedPodsNeedTheirOwnOption(t *testing.T) {
	virtual(t, func(r *rig) {
		r.pod("bare", unmanaged)
		for _, d := range []*drain.Drainer{r.drainer(), r.drainer(drain.WithForce())} {
			r.same(r.blockers(d), found{"bare": drain.Unmanaged})
			progress := r.step(d)
			r.same(workloads(progress), []string{})
			r.says(progress.Waiting, "default/bare has no controller")
		}
		r.same(r.finish(r.drainer(drain.WithUnmanagedPods())), []string{"bare"})
	})
}

func TestProtectedPodsBlockUnlessForced(t *testing.T) {
	virtual(t, func(r *rig) {
		r.pod("cyclops", annotated("cyclops.atlassian.com/do-not-disrupt", "true"))
		r.pod("karpenter", annotated("karpenter.sh/do-not-disrupt", "true"))
		r.pod("ours", annotated(v1.AnnotationDoNotDisrupt, "true"))
		r.pod("unprotected", annotated(v1.AnnotationDoNotDisrupt, "false"))
		r.same(r.blockers(r.drainer()), found{"cyclops": drain.Protected, "karpenter": drain.Protected, "ours": drain.Protected})
		r.same(workloads(r.step(r.drainer())), []string{"unprotected"})
		r.same(r.finish(r.drainer(drain.WithWaitForProtected(nil), drain.WithForce())), []string{"cyclops", "karpenter", "ours"})
	})
}

func TestWaitForProtected(t *testing.T) {
	virtual(t, func(r *rig) {
		protected := annotated(v1.AnnotationDoNotDisrupt, "true")
		r.pod("ignored", protected)
		r.pod("web")
		r.pod("job", protected, unmanaged, annotated(sandbox.AnnotationFinishAfter, "1h"))
		d := r.drainer(drain.WithWaitForProtected(func(p *corev1.Pod) bool { return p.Name == "ignored" }))
		r.same(r.blockers(d), found{})

		time.Sleep(59 * time.Minute)
		progress := r.step(d)
		r.same(workloads(progress), []string{})
		r.says(progress.Waiting, "default/job has not finished")
		time.Sleep(time.Minute)
		r.same(r.finish(d), []string{"ignored", "web"})
	})
}

func TestOnePodsErrorDoesNotStopTheRest(t *testing.T) {
	virtual(t, func(r *rig) {
		broken := errors.New("the webhook is down")
		answers := map[string]error{
			"broken": broken,
			"doomed": &apierrors.StatusError{ErrStatus: metav1.Status{
				Code: 403, Reason: metav1.StatusReasonForbidden,
				Details: &metav1.StatusDetails{Causes: []metav1.StatusCause{{Type: corev1.NamespaceTerminatingCause}}},
			}},
			"throttled": apierrors.NewTooManyRequests("slow down", 0),
			"web":       nil,
		}
		for name := range answers {
			r.pod(name)
		}
		progress, err := drain.New(r.onEviction(func(pod client.Object) error { return answers[pod.GetName()] })).Step(r.Context(), r.node)
		if !errors.Is(err, broken) {
			r.Fatalf("got %v, want %v", err, broken)
		}
		r.same(err.Error(), "moving pod default/broken: the webhook is down")
		r.same(workloads(progress), []string{"web"})
		r.says(progress.Waiting, "default/doomed is being deleted with its namespace")
	})
}

// successorsAreSpared drains from a list in which one pod is gone and another has
// been recreated under its name, as a StatefulSet's is.
func successorsAreSpared(r *rig) {
	serving := func(p *corev1.Pod) { p.Labels["serving"] = "yes" }
	stale := []corev1.Pod{*r.pod("gone", unmanaged, serving), *r.pod("db-0", unmanaged, serving)}
	for i := range stale {
		r.must(r.client.Delete(r.Context(), &stale[i], client.GracePeriodSeconds(0)))
	}
	successor := r.pod("db-0", unmanaged, serving)
	for _, opt := range []drain.Option{drain.WithUnmanagedPods(), drain.WithForce(), drain.WithLabelsRemoved("serving")} {
		progress, err := r.drainer(drain.WithUnmanagedPods(), opt).Evict(r.Context(), stale)
		r.must(err)
		r.same(workloads(progress), []string{})
	}
	r.must(r.client.Get(r.Context(), client.ObjectKeyFromObject(successor), successor))
	r.same(successor.Labels["serving"], "yes")
	r.same(drain.Ready(successor), true)
	r.must(r.client.Delete(r.Context(), successor, client.GracePeriodSeconds(0)))
}

func TestSuccessorsAreSpared(t *testing.T) { virtual(t, successorsAreSpared) }

func TestEmptyNodeNameIsRefused(t *testing.T) {
	virtual(t, func(r *rig) {
		if progress, err := r.drainer().Step(r.Context(), ""); err == nil || progress.Done {
			r.Errorf("got %+v and %v, want an error", progress, err)
		}
	})
}
