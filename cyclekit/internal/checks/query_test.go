package checks

import (
	"context"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/providers/cloudsim"
	"github.com/cyclekit/kit/providers/fake"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// startPrometheus has a real one scrape target, and returns its URL.
func startPrometheus(t *testing.T, target string) *url.URL {
	t.Helper()
	dir := t.TempDir()
	config := fmt.Sprintf("scrape_configs: [{job_name: shop, scrape_interval: 200ms, static_configs: [{targets: [%q], labels: {instance: web}}]}]", target)
	must(t, os.WriteFile(filepath.Join(dir, "config.yaml"), []byte(config), 0o600))
	free, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	must(t, free.Close())
	server := exec.CommandContext(t.Context(), "prometheus", "--config.file=config.yaml", "--log.level=error", "--web.listen-address="+free.Addr().String())
	server.Dir, server.Stderr = dir, t.Output()
	if err := server.Start(); err != nil {
		t.Fatalf("%v; make test installs it", err)
	}
	t.Cleanup(func() { _ = server.Wait() }) // the end of the test has killed it
	return &url.URL{Scheme: "http", Host: free.Addr().String()}
}

func TestQueriesOfARealPrometheus(t *testing.T) {
	var failures atomic.Int64
	shop := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain; version=0.0.4")
		_, _ = fmt.Fprintf(w, "errors{path=\"/a\"} %d\nerrors{path=\"/b\"} 0\n", failures.Load())
	}))
	defer shop.Close()
	prometheus := startPrometheus(t, shop.Listener.Addr().String())

	// This is how one is usually guarded: by a proxy, under a path.
	proxy := http.StripPrefix("/metrics", httputil.NewSingleHostReverseProxy(prometheus))
	guarded := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if req.Header.Get("Authorization") != "Bearer s3cret" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		proxy.ServeHTTP(w, req)
	}))
	defer guarded.Close()
	cloud := fake.New(cloudsim.Timing{})
	defer cloud.Close()
	box, err := sandbox.Start(t.Context(), cloud, sandbox.InMemory())
	must(t, err)
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: guarded.Certificate().Raw})
	for name, token := range map[string]string{"right": "s3cret\n", "wrong": "s3cret2", "torn": "s3cret\nmore"} {
		must(t, box.Client().Create(t.Context(), &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name}, Data: map[string][]byte{"ca.crt": ca, "token": []byte(token)},
		}))
	}

	p, plain := &Prober{AllowedHosts: []string{"127.0.0.1"}, Secrets: box.Client(), Namespace: "default"}, prometheus.String()
	await := func(query, want string) {
		t.Helper()
		var got string
		var err error
		if wait.PollUntilContextTimeout(t.Context(), 100*time.Millisecond, 2*time.Minute, true, func(ctx context.Context) (bool, error) {
			got, err = p.Query(ctx, &v1.PrometheusQuery{URL: plain, Query: query})
			return err == nil && got == want, nil
		}) != nil {
			t.Fatalf("%s gives %q and %v, want %q", query, got, err, want)
		}
	}
	await("count(errors) == 2", "{}")
	await("errors > 0", "")
	failures.Store(3)
	const firing = `errors{instance="web", job="shop", path="/a"}`
	await("errors > 0", firing)

	for name, c := range map[string]struct {
		query        v1.PrometheusQuery
		series, says string
	}{
		"Several":      {query: v1.PrometheusQuery{URL: plain + "/", Query: "errors"}, series: firing + " and more"},
		"Range":        {query: v1.PrometheusQuery{URL: plain, Query: `errors{path="/a"}[1m]`}, series: firing},
		"Escaped":      {query: v1.PrometheusQuery{URL: plain, Query: "errors{path=\"&a=b%\"} + 1 # none"}},
		"Scalar":       {query: v1.PrometheusQuery{URL: plain, Query: "0"}, series: "a number, which counts as a series; write a comparison such as errors > 0"},
		"Malformed":    {query: v1.PrometheusQuery{URL: plain, Query: "errors >"}, says: "parse error"},
		"WrongPath":    {query: v1.PrometheusQuery{URL: plain + "/nowhere", Query: "up"}, says: "404"},
		"Token":        {query: v1.PrometheusQuery{URL: guarded.URL + "/metrics", Query: "errors > 0", SecretName: "right"}, series: firing},
		"WrongToken":   {query: v1.PrometheusQuery{URL: guarded.URL + "/metrics", Query: "up", SecretName: "wrong"}, says: "401"},
		"TornToken":    {query: v1.PrometheusQuery{URL: guarded.URL + "/metrics", Query: "up", SecretName: "torn"}, says: "not one line"},
		"UnknownCA":    {query: v1.PrometheusQuery{URL: guarded.URL + "/metrics", Query: "up"}, says: "certificate"},
		"NoSuchSecret": {query: v1.PrometheusQuery{URL: plain, Query: "up", SecretName: "none"}, says: "not found"},
	} {
		series, err := p.Query(t.Context(), &c.query)
		if expect(t, name, err, c.says); series != c.series {
			t.Errorf("%s gives the series %q, want %q", name, series, c.series)
		}
	}
	_, err = new(Prober).Query(t.Context(), &v1.PrometheusQuery{URL: plain, Query: "up"})
	expect(t, "a host that is not allowed", err, "--allowed-check-hosts")

	check := &v1.HealthCheck{Endpoint: guarded.URL + "/metrics/-/ready", SecretName: "right"}
	expect(t, "a check with a token", p.Health(t.Context(), check, nodeAt("127.0.0.1")), "")
}

func TestAPartialAnswerIsNone(t *testing.T) {
	for warning, says := range map[string]string{"no store matched": "may be partial", "PromQL info: metric might not be a counter": ""} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			_, _ = fmt.Fprintf(w, `{"status":"success","warnings":[%q],"data":{"resultType":"vector","result":[]}}`, warning)
		}))
		_, err := (&Prober{AllowedHosts: []string{"127.0.0.1"}}).Query(t.Context(), &v1.PrometheusQuery{URL: server.URL, Query: "errors > 0"})
		server.Close()
		expect(t, warning, err, says)
	}
}
