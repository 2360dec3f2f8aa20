package main

import (
	"os"
	"slices"
	"testing"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/providers/cloudsim"
	"github.com/cyclekit/kit/providers/fake"
)

func TestOnARealAPIServer(t *testing.T) {
	ctrl.SetLogger(logr.Discard())
	ctx := t.Context()
	cloud := fake.New(cloudsim.Timing{})
	t.Cleanup(cloud.Close)
	box, err := sandbox.Start(ctx, cloud, sandbox.WithStandIn(), sandbox.WithoutCRDs())
	must(t, err)
	t.Cleanup(func() { must(t, box.Stop()) })
	scheme := runtime.NewScheme()
	must(t, corev1.AddToScheme(scheme))
	addQuarantine(scheme)
	c, err := client.New(box.Config(), client.Options{Scheme: scheme})
	must(t, err)
	for _, name := range []string{"a", "b", "c"} {
		must(t, c.Create(ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}))
	}

	done := make(chan error, 1)
	go func() { done <- run(ctx, box.Config()) }()
	t.Cleanup(func() { must(t, <-done) })

	deadlock := func(name string, status corev1.ConditionStatus) {
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}
		patch := client.MergeFrom(node.DeepCopy())
		node.Status.Conditions = []corev1.NodeCondition{{Type: "KernelDeadlock", Status: status}}
		must(t, c.Status().Patch(ctx, node, patch))
	}
	awaitTainted := func(want ...string) {
		t.Helper()
		eventually(t, func() bool {
			var nodes corev1.NodeList
			must(t, c.List(ctx, &nodes))
			var got []string
			for _, node := range nodes.Items {
				if slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == apiGroup+"/kernel-deadlock" }) {
					got = append(got, node.Name)
				}
			}
			return slices.Equal(got, want)
		})
	}
	awaitReason := func(want string) {
		t.Helper()
		eventually(t, func() bool {
			var q Quarantine
			must(t, c.Get(ctx, client.ObjectKey{Name: "kernel-deadlock"}, &q))
			enforced := meta.FindStatusCondition(q.Status.Conditions, "Enforced")
			return enforced != nil && enforced.Reason == want
		})
	}
	install := func() {
		must(t, c.Create(ctx, manifest(t, "crd.yaml")))
		eventually(t, func() bool { return c.Create(ctx, manifest(t, "sample.yaml")) == nil })
		awaitReason("WithinLimit")
	}

	install()
	deadlock("a", corev1.ConditionTrue)
	awaitTainted("a")

	deadlock("b", corev1.ConditionTrue)
	awaitReason("TooManyUnhealthy")
	awaitTainted("a")

	deadlock("a", corev1.ConditionFalse)
	awaitTainted("b")

	must(t, c.Delete(ctx, manifest(t, "sample.yaml")))
	awaitTainted()

	must(t, c.Delete(ctx, manifest(t, "crd.yaml")))
	eventually(t, func() bool {
		crd := manifest(t, "crd.yaml")
		return apierrors.IsNotFound(c.Get(ctx, client.ObjectKeyFromObject(crd), crd))
	})
	install()
	awaitTainted("b")
}

func manifest(t *testing.T, path string) *unstructured.Unstructured {
	data, err := os.ReadFile(path)
	must(t, err)
	obj := &unstructured.Unstructured{}
	must(t, yaml.Unmarshal(data, obj))
	return obj
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("timed out")
		}
	}
}
