package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cyclekit/kit/cyclekit/sandbox/internal/checker"
	"github.com/cyclekit/kit/cyclekit/sandbox/internal/kubelet"
	"github.com/cyclekit/kit/cyclekit/sandbox/internal/store"
)

// Marks on pods. The annotations work on any pod, and can be changed while it runs.
const (
	// LabelWorkload holds the name of the [Workload] that a pod belongs to.
	LabelWorkload = checker.LabelWorkload
	// AnnotationNeverReady, set to "true", keeps a running pod from being Ready.
	AnnotationNeverReady = kubelet.AnnotationNeverReady
	// AnnotationFinishAfter, set to a duration such as "90s", makes a pod succeed
	// that long after it started.
	AnnotationFinishAfter = kubelet.AnnotationFinishAfter
)

// Workload describes a Deployment or a DaemonSet, and its disruption budget.
type Workload struct {
	// Name names the objects. It is required.
	Name string
	// Namespace is created if need be. The default is "default".
	Namespace string
	// Replicas is the size of a Deployment. The default is 1.
	Replicas int
	// MaxUnavailable or MinAvailable, a count or a percentage such as "1" or
	// "25%", gives a Deployment a budget. The default is none.
	MaxUnavailable, MinAvailable string
	// Labels and Annotations go on the pods.
	Labels, Annotations map[string]string
	// NodeSelector and Tolerations say where the pods may run.
	NodeSelector map[string]string
	Tolerations  []corev1.Toleration
	// DaemonSet runs a pod on each node.
	DaemonSet bool
	// OnDelete makes a DaemonSet leave its pods alone when its template changes.
	OnDelete bool
}

// Deploy creates a workload, and waits until its pods are Ready and its status
// and its budget's say so. Pods with [AnnotationNeverReady] need only be running.
// From then on the [Report] measures it.
func (s *Sandbox) Deploy(ctx context.Context, w Workload) error {
	ctx, release := s.bound(ctx)
	defer release()
	w.Namespace, w.Replicas = cmp.Or(w.Namespace, metav1.NamespaceDefault), cmp.Or(w.Replicas, 1)
	if err := s.deploy(ctx, w); err != nil {
		return fmt.Errorf("deploying %s/%s: %w", w.Namespace, w.Name, err)
	}
	return nil
}

func (s *Sandbox) deploy(ctx context.Context, w Workload) error {
	objects, err := w.objects()
	if err != nil {
		return err
	}
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: w.Namespace}}
	if err := s.Client().Create(ctx, namespace); client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	for _, obj := range objects {
		if err := s.Client().Create(ctx, obj); err != nil {
			return err
		}
	}
	// The pace slackens, since pods may take virtual hours or never come.
	pace := wait.Backoff{Duration: time.Millisecond, Factor: 1.3, Steps: 100, Cap: time.Second}.DelayFunc()
	err = pace.Until(ctx, true, true, func(ctx context.Context) (bool, error) {
		for _, obj := range objects {
			if err := s.Client().Get(ctx, client.ObjectKeyFromObject(obj), obj); err != nil || !s.settled(w, obj) {
				return false, err
			}
		}
		return true, nil
	})
	if err != nil {
		return err
	}
	if w.DaemonSet {
		w.Replicas = 0
	}
	s.checker.Track(w.Namespace, w.Name, w.Replicas)
	return nil
}

func (w Workload) objects() ([]client.Object, error) {
	budgeted := w.MaxUnavailable != "" || w.MinAvailable != ""
	switch {
	case w.Name == "":
		return nil, errors.New("a workload needs a name")
	case w.Replicas < 0:
		return nil, errors.New("replicas cannot be negative")
	case w.MaxUnavailable != "" && w.MinAvailable != "":
		return nil, errors.New("a budget takes MaxUnavailable or MinAvailable, not both")
	case w.DaemonSet && budgeted:
		return nil, errors.New("a DaemonSet takes no budget")
	}
	meta := metav1.ObjectMeta{Namespace: w.Namespace, Name: w.Name}
	selector := func() *metav1.LabelSelector {
		return &metav1.LabelSelector{MatchLabels: map[string]string{LabelWorkload: w.Name}}
	}
	// A copy, since the client decodes its answers into these maps.
	template := *(&corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: labels.Merge(w.Labels, selector().MatchLabels), Annotations: w.Annotations},
		Spec: corev1.PodSpec{
			Containers: []corev1.Container{{Name: "main", Image: "simulated"}}, NodeSelector: w.NodeSelector, Tolerations: w.Tolerations,
		},
	}).DeepCopy()
	if w.DaemonSet {
		ds := &appsv1.DaemonSet{ObjectMeta: meta, Spec: appsv1.DaemonSetSpec{Selector: selector(), Template: template}}
		ds.Spec.UpdateStrategy.Type = appsv1.RollingUpdateDaemonSetStrategyType
		if w.OnDelete {
			ds.Spec.UpdateStrategy.Type = appsv1.OnDeleteDaemonSetStrategyType
		}
		return []client.Object{ds}, nil
	}
	objects := []client.Object{&appsv1.Deployment{ObjectMeta: meta, Spec: appsv1.DeploymentSpec{
		Replicas: ptr.To(int32(w.Replicas)), Selector: selector(), Template: template,
		Strategy: appsv1.DeploymentStrategy{Type: appsv1.RollingUpdateDeploymentStrategyType},
	}}}
	if !budgeted {
		return objects, nil
	}
	limit := intstr.Parse(cmp.Or(w.MaxUnavailable, w.MinAvailable))
	if _, err := intstr.GetScaledValueFromIntOrPercent(&limit, w.Replicas, true); err != nil {
		return nil, fmt.Errorf("the budget %q is neither a count nor a percentage", limit.String())
	}
	budget := &policyv1.PodDisruptionBudget{ObjectMeta: meta, Spec: policyv1.PodDisruptionBudgetSpec{Selector: selector(), MaxUnavailable: &limit}}
	if w.MinAvailable != "" {
		budget.Spec.MaxUnavailable, budget.Spec.MinAvailable = nil, &limit
	}
	return append(objects, budget), nil
}

// settled reports whether one of a workload's objects has come to rest.
func (s *Sandbox) settled(w Workload, obj client.Object) bool {
	neverReady := w.Annotations[AnnotationNeverReady] == "true"
	// The checker has to have seen the pods too, or it would start from too few.
	up := func(want, ready int32) bool {
		var seen int32
		s.store.Read(func(v store.View) {
			for _, obj := range v.Narrow(store.Pod, labels.SelectorFromValidatedSet(labels.Set{LabelWorkload: w.Name})) {
				pod := obj.(*corev1.Pod)
				if pod.Namespace == w.Namespace && pod.Labels[LabelWorkload] == w.Name &&
					(store.PodReady(pod) || neverReady && pod.Status.Phase == corev1.PodRunning) {
					seen++
				}
			}
		})
		return seen >= want && (neverReady || ready >= want)
	}
	switch obj := obj.(type) {
	case *appsv1.Deployment:
		return obj.Status.Replicas == int32(w.Replicas) && up(obj.Status.Replicas, obj.Status.ReadyReplicas)
	case *appsv1.DaemonSet:
		return obj.Status.ObservedGeneration > 0 && up(obj.Status.DesiredNumberScheduled, obj.Status.NumberReady)
	case *policyv1.PodDisruptionBudget:
		return obj.Status.ExpectedPods == int32(w.Replicas) && (neverReady || obj.Status.CurrentHealthy == obj.Status.ExpectedPods)
	}
	return true
}
