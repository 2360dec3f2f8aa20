package main

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/cyclekit/kit/cyclekit/gates"
	"github.com/cyclekit/kit/predicates"
	"github.com/cyclekit/kit/ratelimiters"
)

func setup(_ context.Context, mgr ctrl.Manager) error {
	limiter, err := ratelimiters.Exponential(500*time.Millisecond, time.Minute).WithJitter(0.2).Build()
	if err != nil {
		return err
	}
	r := &reconciler{client: mgr.GetClient(), live: mgr.GetAPIReader()}
	return ctrl.NewControllerManagedBy(mgr).
		For(&Quarantine{}, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		// Without the predicate, each heartbeat of each node would wake every Quarantine.
		Watches(&corev1.Node{}, handler.EnqueueRequestsFromMapFunc(r.everyQuarantine), builder.WithPredicates(predicates.NodeConditionsChanged())).
		WithOptions(controller.Options{RateLimiter: limiter}).
		Complete(r)
}

type reconciler struct {
	client client.Client
	// live reads nodes, since the cache may not yet show the last pass's taints,
	// and the predicate will not wake us when it does.
	live client.Reader
}

func (r *reconciler) everyQuarantine(ctx context.Context, _ client.Object) []ctrl.Request {
	var list QuarantineList
	if err := r.client.List(ctx, &list); err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Cannot list quarantines")
	}
	requests := make([]ctrl.Request, len(list.Items))
	for i := range list.Items {
		requests[i].Name = list.Items[i].Name
	}
	return requests
}

func (r *reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	var nodes corev1.NodeList
	if err := r.live.List(ctx, &nodes); err != nil {
		return ctrl.Result{}, err
	}
	taint := corev1.Taint{Key: apiGroup + "/" + req.Name, Effect: corev1.TaintEffectNoSchedule}
	var q Quarantine
	if err := r.client.Get(ctx, req.NamespacedName, &q); apierrors.IsNotFound(err) {
		return ctrl.Result{}, r.setTaint(ctx, nodes.Items, taint, false)
	} else if err != nil {
		return ctrl.Result{}, err
	}

	sick, well := partition(nodes.Items, q.Spec.Condition)
	if err := r.setTaint(ctx, well, taint, false); err != nil {
		return ctrl.Result{}, err
	}
	gate, err := gates.UnhealthyShare(q.Spec.MaxUnhealthy, func(context.Context) (int, int, error) {
		return len(sick), len(nodes.Items), nil
	})
	if err != nil {
		return ctrl.Result{}, reconcile.TerminalError(err)
	}
	decision, err := gate.Check(ctx)
	if err != nil {
		return ctrl.Result{}, err
	}
	if decision.Allowed {
		if err := r.setTaint(ctx, sick, taint, true); err != nil {
			return ctrl.Result{}, err
		}
	}
	if err := r.report(ctx, &q, decision); err != nil {
		return ctrl.Result{}, err
	}
	// A denial is no failure, so it is not returned as an error.
	return ctrl.Result{RequeueAfter: decision.RetryAfter}, nil
}

func partition(nodes []corev1.Node, condition corev1.NodeConditionType) (sick, well []corev1.Node) {
	isTrue := func(c corev1.NodeCondition) bool { return c.Type == condition && c.Status == corev1.ConditionTrue }
	for _, node := range nodes {
		if slices.ContainsFunc(node.Status.Conditions, isTrue) {
			sick = append(sick, node)
		} else {
			well = append(well, node)
		}
	}
	return sick, well
}

func (r *reconciler) setTaint(ctx context.Context, nodes []corev1.Node, taint corev1.Taint, want bool) error {
	isOurs := func(t corev1.Taint) bool { return t.MatchTaint(&taint) }
	for _, node := range nodes {
		if slices.ContainsFunc(node.Spec.Taints, isOurs) == want {
			continue
		}
		// The patch replaces the whole list, so it must not overwrite a newer one.
		patch := client.MergeFromWithOptions(node.DeepCopy(), client.MergeFromWithOptimisticLock{})
		node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, isOurs)
		if want {
			node.Spec.Taints = append(node.Spec.Taints, taint)
		}
		if err := r.client.Patch(ctx, &node, patch); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}

func (r *reconciler) report(ctx context.Context, q *Quarantine, decision gates.Decision) error {
	enforced := metav1.Condition{Type: "Enforced", Status: metav1.ConditionTrue, Reason: "WithinLimit", ObservedGeneration: q.Generation}
	if !decision.Allowed {
		enforced.Status, enforced.Reason, enforced.Message = metav1.ConditionFalse, decision.Reason, decision.Message
	}
	// It is sent even if nothing seems to change, so that a stale q causes a retry.
	meta.SetStatusCondition(&q.Status.Conditions, enforced)
	return r.client.Status().Update(ctx, q)
}
