package startup_test

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/providers/cloudsim"
	"github.com/cyclekit/kit/providers/fake"
)

var (
	stopRealCluster = func() error { return nil }
	// startRealCluster is shared, since a start takes seconds.
	startRealCluster = sync.OnceValues(func() (*sandbox.Sandbox, error) {
		cloud := fake.New(cloudsim.Timing{})
		box, err := sandbox.Start(context.Background(), cloud, sandbox.WithStandIn(), sandbox.WithoutCRDs())
		if err == nil {
			stopRealCluster = func() error { defer cloud.Close(); return box.Stop() }
		}
		return box, err
	})
	apiGroups atomic.Int32
)

// widgets is a kind in an API group of its own, on a real API server.
type widgets struct {
	*sandbox.Sandbox
	kind schema.GroupVersionKind
	crd  *apiextensionsv1.CustomResourceDefinition
}

func newWidgets(t testing.TB) *widgets {
	t.Helper()
	box, err := startRealCluster()
	must(t, err)
	group := fmt.Sprintf("g%d.example.com", apiGroups.Add(1))
	return &widgets{
		Sandbox: box,
		kind:    schema.GroupVersionKind{Group: group, Version: "v1", Kind: "Widget"},
		crd: &apiextensionsv1.CustomResourceDefinition{
			ObjectMeta: metav1.ObjectMeta{Name: "widgets." + group},
			Spec: apiextensionsv1.CustomResourceDefinitionSpec{
				Group: group,
				Scope: apiextensionsv1.ClusterScoped,
				Names: apiextensionsv1.CustomResourceDefinitionNames{Plural: "widgets", Kind: "Widget"},
				Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
					Name: "v1", Served: true, Storage: true,
					Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object"}},
				}},
			},
		},
	}
}

func (w *widgets) needs() []client.Object { return []client.Object{object(w.kind, "")} }

func (w *widgets) install(t testing.TB) {
	t.Helper()
	must(t, w.Client().Create(t.Context(), w.crd.DeepCopy()))
}

func (w *widgets) uninstall(t testing.TB) {
	t.Helper()
	must(t, w.Client().Delete(t.Context(), w.crd.DeepCopy()))
	eventually(t, "the CRD is gone", func() bool {
		return apierrors.IsNotFound(w.Client().Get(t.Context(), client.ObjectKeyFromObject(w.crd), w.crd.DeepCopy()))
	})
}

func (w *widgets) create(t testing.TB, obj client.Object) {
	t.Helper()
	eventually(t, "a widget is created", func() bool { return w.Client().Create(t.Context(), obj) == nil })
}

// withoutCRDAccess returns the configuration of a user who may read widgets and
// core kinds, but not CRDs.
func (w *widgets) withoutCRDAccess(t testing.TB) *rest.Config {
	t.Helper()
	name := metav1.ObjectMeta{Name: w.kind.Group}
	must(t, w.Client().Create(t.Context(), &rbacv1.ClusterRole{ObjectMeta: name, Rules: []rbacv1.PolicyRule{
		{APIGroups: []string{"", w.kind.Group}, Resources: []string{"*"}, Verbs: []string{"get", "list", "watch"}},
	}}))
	must(t, w.Client().Create(t.Context(), &rbacv1.ClusterRoleBinding{
		ObjectMeta: name,
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: name.Name},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: name.Name}},
	}))
	cfg := w.Config()
	cfg.Impersonate.UserName = name.Name
	return cfg
}

// accessModes are the two ways in which a change is noticed.
var accessModes = map[string]func(*widgets, testing.TB) *rest.Config{
	"Watching": func(w *widgets, _ testing.TB) *rest.Config { return w.Config() },
	"Polling":  (*widgets).withoutCRDAccess,
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

// failWhile makes requests for one path fail while failing is true.
func failWhile(failing *atomic.Bool, path string) func(http.RoundTripper) http.RoundTripper {
	return func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(req *http.Request) (*http.Response, error) {
			if failing.Load() && req.URL.Path == path {
				return nil, errBoom
			}
			return next.RoundTrip(req)
		})
	}
}
