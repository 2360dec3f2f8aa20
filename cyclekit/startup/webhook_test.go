package startup_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"golang.org/x/sync/errgroup"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/util/cert"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/cyclekit/kit/cyclekit/startup"
)

// Each start has a CRD of its own, so the API server has converted nothing yet.
func TestCacheThatNeedsItsOwnConversionWebhook(t *testing.T) {
	certPEM, keyPEM, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	must(t, err)
	var starts [20]*widgets
	var creating sync.WaitGroup
	for i := range starts {
		w := newWidgets(t)
		v2 := w.crd.Spec.Versions[0]
		v2.Name, v2.Storage = "v2", false
		w.crd.Spec.Versions = append(w.crd.Spec.Versions, v2)
		w.crd.Spec.Conversion = conversionAt(0, nil)
		w.install(t)
		starts[i] = w
		creating.Go(func() { w.create(t, object(w.kind, "stored-as-v1")) })
	}
	creating.Wait()

	// The starts mostly wait, so they need not be limited to a core each.
	var running errgroup.Group
	running.SetLimit(5)
	for i, w := range starts {
		running.Go(func() error {
			t.Run(fmt.Sprint(i), func(t *testing.T) { startWithOwnWebhook(t, w, certPEM, keyPEM) })
			return nil
		})
	}
	must(t, running.Wait())
}

func startWithOwnWebhook(t *testing.T, w *widgets, certPEM, keyPEM []byte) {
	dir, port, probes := t.TempDir(), freePort(t), fmt.Sprint("127.0.0.1:", freePort(t))
	server := webhook.NewServer(webhook.Options{Host: "127.0.0.1", Port: port, CertDir: dir})
	h := newHost(t, w.Config(), manager.Options{WebhookServer: server, HealthProbeBindAddress: probes})
	must(t, h.AddHealthzCheck("ping", healthz.Ping))
	must(t, h.AddReadyzCheck("webhook", server.StartedChecker()))

	mayIssue, maySetUp := make(chan struct{}), make(chan struct{})
	certificates := startup.After("certificates", func(ctx context.Context) error {
		await(ctx, mayIssue)
		if err := errors.Join(
			os.WriteFile(filepath.Join(dir, "tls.crt"), certPEM, 0o600),
			os.WriteFile(filepath.Join(dir, "tls.key"), keyPEM, 0o600)); err != nil {
			return err
		}
		h.GetWebhookServer().Register("/convert", http.HandlerFunc(convert))
		trusting := w.crd.DeepCopy()
		trusting.Spec.Conversion = conversionAt(port, certPEM)
		return w.Client().Patch(ctx, trusting, client.MergeFrom(w.crd))
	})
	v2 := func() client.Object { return object(w.kind.GroupKind().WithVersion("v2"), "") }
	var ours seen
	_, err := startup.Add(h, "widgets", []client.Object{v2()}, func(ctx context.Context, mgr manager.Manager) error {
		await(ctx, maySetUp)
		return errors.Join(
			mgr.GetFieldIndexer().IndexField(ctx, v2(), "name", func(obj client.Object) []string { return []string{obj.GetName()} }),
			builder.ControllerManagedBy(mgr).For(v2()).Complete(&ours))
	}, certificates)
	must(t, err)
	h.start(t)

	eventually(t, "it is live without certificates", func() bool { return answers(t, probes+"/healthz") })
	close(mayIssue)
	eventually(t, "it is ready without a cache", func() bool { return answers(t, probes+"/readyz") })
	close(maySetUp)
	ours.await(t, "stored-as-v1")
	must(t, h.stop())
}

func conversionAt(port int, caBundle []byte) *apiextensionsv1.CustomResourceConversion {
	return &apiextensionsv1.CustomResourceConversion{
		Strategy: apiextensionsv1.WebhookConverter,
		Webhook: &apiextensionsv1.WebhookConversion{
			ConversionReviewVersions: []string{"v1"},
			ClientConfig:             &apiextensionsv1.WebhookClientConfig{URL: ptr.To(fmt.Sprintf("https://127.0.0.1:%d/convert", port)), CABundle: caBundle},
		},
	}
}

func convert(w http.ResponseWriter, req *http.Request) {
	var review apiextensionsv1.ConversionReview
	if err := json.NewDecoder(req.Body).Decode(&review); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	review.Response = &apiextensionsv1.ConversionResponse{UID: review.Request.UID, Result: metav1.Status{Status: metav1.StatusSuccess}}
	for _, raw := range review.Request.Objects {
		obj := &unstructured.Unstructured{}
		if err := obj.UnmarshalJSON(raw.Raw); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		obj.SetAPIVersion(review.Request.DesiredAPIVersion)
		review.Response.ConvertedObjects = append(review.Response.ConvertedObjects, runtime.RawExtension{Object: obj})
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(review)
}

func await(ctx context.Context, signal <-chan struct{}) {
	select {
	case <-signal:
	case <-ctx.Done():
	}
}

func freePort(t *testing.T) int {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	must(t, listener.Close())
	return listener.Addr().(*net.TCPAddr).Port
}

func answers(t *testing.T, address string) bool {
	req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+address, nil)
	must(t, err)
	resp, err := http.DefaultClient.Do(req)
	return err == nil && resp.Body.Close() == nil && resp.StatusCode == http.StatusOK
}
