package sandbox_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/sandbox"
)

// likeKubernetes holds on the real control plane, and so must hold in memory.
var likeKubernetes = map[string]func(*hand){
	"Preconditions": func(h *hand) {
		node := h.node(h.nodes[0])
		patch := func(body string) error {
			return h.c.Patch(h.ctx, bare(node.Name), client.RawPatch(types.MergePatchType, []byte(body)))
		}
		h.expect(apierrors.IsConflict(patch(`{"metadata":{"resourceVersion":"1","labels":{"a":"b"}}}`)), "a stale patch did not conflict")
		err := patch(`{"metadata":{"uid":"other","labels":{"a":"b"}}}`)
		h.expect(apierrors.IsInvalid(err), "a patch for another UID: %v", err)
		other := types.UID("other")
		h.expect(apierrors.IsConflict(h.c.Delete(h.ctx, node, client.Preconditions{UID: &other})), "a delete for another UID did not conflict")
	},
	"StatusGenerationAndFinalizers": func(h *hand) {
		r := &v1.CycleNodeRequest{ObjectMeta: metav1.ObjectMeta{Namespace: "default", GenerateName: "r-", Finalizers: []string{v1.Finalizer}}}
		r.Spec.NodeGroupName, r.Status.Message = h.group, "dropped"
		h.must(h.c.Create(h.ctx, r))
		h.expect(r.Status.Message == "" && r.Generation == 1, "created as %+v", r)
		r.Spec.Paused, r.Status.Message = true, "kept"
		h.must(h.c.Status().Update(h.ctx, r))
		h.expect(!r.Spec.Paused && r.Status.Message == "kept" && r.Generation == 1, "after a status update: %+v", r)
		h.patch(r, `{"spec":{"paused":true},"status":{"message":"dropped"}}`)
		h.expect(r.Status.Message == "kept" && r.Generation == 2, "after a patch: %+v", r)
		version := r.ResourceVersion
		h.patch(r, `{"spec":{"paused":true}}`)
		h.expect(r.ResourceVersion == version, "a patch that changed nothing made a new version")
		h.must(h.c.Delete(h.ctx, r))
		h.expect(!h.absent(r) && r.DeletionTimestamp != nil, "a finalizer did not hold the deletion")
		h.patch(r, `{"metadata":{"finalizers":null}}`)
		h.expect(h.absent(r), "the object outlived its finalizer")
	},
	"PagesAndWatches": func(h *hand) {
		mine := client.MatchingLabels{"paged": "yes"}
		for i := range 3 {
			h.must(h.c.Create(h.ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: fmt.Sprint("page-", i), Labels: mine}}))
		}
		var first, second corev1.ConfigMapList
		h.must(h.c.List(h.ctx, &first, mine, client.Limit(2)))
		last := &corev1.ConfigMap{ObjectMeta: named("page-2")}
		h.must(h.c.Patch(h.ctx, last, client.RawPatch(types.StrategicMergePatchType, []byte(`{"metadata":{"labels":{"paged":"no"}}}`))))
		h.must(h.c.List(h.ctx, &second, mine, client.Limit(2), client.Continue(first.Continue)))
		h.expect(len(first.Items) == 2 && len(second.Items) == 1, "pages of %d and %d", len(first.Items), len(second.Items))

		w, err := h.box.Client().(client.WithWatch).Watch(h.ctx, &first, mine, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: first.ResourceVersion}})
		h.must(err)
		defer w.Stop()
		e := <-w.ResultChan()
		h.expect(e.Type == watch.Deleted && e.Object.(client.Object).GetResourceVersion() == last.ResourceVersion, "leaving the selector gave %+v", e)

		metadata := &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMapList"}}
		h.must(h.c.List(h.ctx, metadata, mine))
		h.expect(len(metadata.Items) == 2, "metadata of %d objects", len(metadata.Items))
		h.expect(apierrors.IsBadRequest(h.c.List(h.ctx, &first, client.MatchingFields{"data": "x"})), "an unknown field was selectable")
	},
	"Eviction": func(h *hand) {
		h.must(h.box.Deploy(h.ctx, sandbox.Workload{Name: "strict", Replicas: 2, MinAvailable: "100%"}))
		pod := &h.podsOf("strict")[0]
		err := h.evict(pod)
		cause, _ := apierrors.StatusCause(err, policyv1.DisruptionBudgetCause)
		h.expect(apierrors.IsTooManyRequests(err) && strings.Contains(cause.Message, "budget strict needs 2"), "over budget: %v, %v", err, cause)

		budget := &policyv1.PodDisruptionBudget{ObjectMeta: named("strict")}
		h.patch(pod, `{"metadata":{"annotations":{"`+sandbox.AnnotationNeverReady+`":"true"}}}`)
		h.await("an unhealthy pod", func() bool { h.reload(budget); return budget.Status.CurrentHealthy == 1 })
		h.expect(apierrors.IsTooManyRequests(h.evict(pod)), "an unready pod left a broken budget")

		second := &policyv1.PodDisruptionBudget{ObjectMeta: named("second"), Spec: budget.Spec}
		h.must(h.c.Create(h.ctx, second))
		h.expect(apierrors.IsInternalError(h.evict(pod)), "two budgets were no error")
		h.must(h.c.Delete(h.ctx, second))

		h.patch(budget, `{"spec":{"unhealthyPodEvictionPolicy":"AlwaysAllow"}}`)
		h.must(h.evict(pod))
		h.await("a new pod", func() bool { h.reload(budget); return h.absent(pod) && budget.Status.CurrentHealthy == 2 })
	},
	"EvictionForAnotherUID": func(h *hand) {
		h.must(h.box.Deploy(h.ctx, sandbox.Workload{Name: "free"}))
		impostor := &h.podsOf("free")[0]
		impostor.UID = "other"
		h.expect(apierrors.IsConflict(h.evict(impostor)), "it did not conflict")
	},
	"RollingUpdateSurgesFirst": func(h *hand) {
		h.must(h.box.Deploy(h.ctx, sandbox.Workload{Name: "single"}))
		old, d := &h.podsOf("single")[0], &appsv1.Deployment{ObjectMeta: named("single")}
		h.patch(d, `{"spec":{"template":{"metadata":{"annotations":{"restart":"1"}}}}}`)
		h.await("the rollout", func() bool {
			h.reload(d)
			return h.absent(old) && d.Status.Replicas == 1 && d.Status.UpdatedReplicas == 1 && d.Status.ReadyReplicas == 1
		})
		h.expect(h.report().LowestReady["default/single"] == 1, "the old pod went before the new one was Ready")
	},
	"OnDeleteDaemonSet": func(h *hand) {
		h.must(h.box.Deploy(h.ctx, sandbox.Workload{Name: "lazy", DaemonSet: true, OnDelete: true}))
		ds := &appsv1.DaemonSet{ObjectMeta: named("lazy")}
		h.patch(ds, `{"spec":{"template":{"metadata":{"annotations":{"restart":"1"}}}}}`)
		h.await("the new template", func() bool { h.reload(ds); return ds.Status.ObservedGeneration == ds.Generation })
		h.expect(ds.Status.UpdatedNumberScheduled == 0 && ds.Status.NumberReady == 3, "old pods were touched: %+v", ds.Status)
		h.must(h.box.Client().Delete(h.ctx, &h.podsOf("lazy")[0]))
		h.await("one new pod", func() bool { h.reload(ds); return ds.Status.UpdatedNumberScheduled == 1 })
		var revisions appsv1.ControllerRevisionList
		h.must(h.c.List(h.ctx, &revisions, client.MatchingLabels{sandbox.LabelWorkload: "lazy"}))
		for _, r := range revisions.Items {
			pods := slices.DeleteFunc(h.podsOf("lazy"), func(p corev1.Pod) bool {
				return p.Labels[appsv1.ControllerRevisionHashLabelKey] != r.Labels[appsv1.ControllerRevisionHashLabelKey]
			})
			h.expect(len(pods) == 3-int(r.Revision), "revision %d has %d pods", r.Revision, len(pods))
		}
		h.expect(len(revisions.Items) == 2, "%d revisions", len(revisions.Items))
	},
}

func TestInMemoryIsLikeKubernetes(t *testing.T) {
	for name, test := range likeKubernetes {
		t.Run(name, func(t *testing.T) { virtually(t, test) })
	}
}
