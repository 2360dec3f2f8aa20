package v1_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/yaml"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/providers/cloudsim"
	"github.com/cyclekit/kit/providers/fake"
)

const (
	kindRequest   = "CycleNodeRequest"
	kindNodeGroup = "NodeGroup"
	kindFreeze    = "CycleFreeze"
)

// The tests share one real API server, which starts when the first needs it.
var (
	stopSandbox  = func() error { return nil }
	startSandbox = sync.OnceValues(func() (*sandbox.Sandbox, error) {
		box, err := sandbox.Start(context.Background(), fake.New(cloudsim.Timing{}), sandbox.WithStandIn())
		if err == nil {
			stopSandbox = box.Stop
		}
		return box, err
	})
)

func TestMain(m *testing.M) {
	log.SetLogger(logr.Discard())
	code := m.Run()
	if err := stopSandbox(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

// server returns a client that refuses unknown fields, as kubectl does.
func server(t *testing.T) client.Client {
	t.Helper()
	box, err := startSandbox()
	must(t, err)
	return client.WithFieldValidation(box.Client(), metav1.FieldValidationStrict)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantRefusal(t *testing.T, err error, message string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), message) {
		t.Errorf("got %v, want a refusal that says %q", err, message)
	}
}

func parse(t *testing.T, manifest string) *unstructured.Unstructured {
	t.Helper()
	obj := &unstructured.Unstructured{}
	must(t, yaml.Unmarshal([]byte(manifest), obj))
	return obj
}

func load(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	must(t, err)
	return string(data)
}

// object wraps the fields of a spec, in YAML's flow style.
func object(t *testing.T, kind, spec string) *unstructured.Unstructured {
	t.Helper()
	return parse(t, fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {generateName: test-, namespace: default}, spec: {%s}}", v1.GroupVersion, kind, spec))
}

// store creates obj and reads it back as a Go client would.
func store[T any, P interface {
	*T
	client.Object
}](t *testing.T, obj *unstructured.Unstructured) P {
	t.Helper()
	must(t, server(t).Create(t.Context(), obj))
	deleteAfter(t, obj)
	typed := P(new(T))
	must(t, server(t).Get(t.Context(), client.ObjectKeyFromObject(obj), typed))
	return typed
}

// deleteAfter frees obj's name for a repeat of the test.
func deleteAfter(t *testing.T, obj client.Object) {
	t.Cleanup(func() { must(t, server(t).Delete(context.WithoutCancel(t.Context()), obj)) })
}
