package checks

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/providers/cloudsim"
	"github.com/cyclekit/kit/providers/fake"
)

func nodeAt(ip string) *corev1.Node {
	return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "node-1"}, Status: corev1.NodeStatus{Addresses: []corev1.NodeAddress{
		{Type: corev1.NodeHostName, Address: "name"}, {Type: corev1.NodeInternalIP, Address: ip},
	}}}
}

func expect(t *testing.T, what string, err error, says string) {
	t.Helper()
	if (err == nil) != (says == "") || err != nil && !strings.Contains(err.Error(), says) {
		t.Errorf("%s gives %v, want %q", what, err, says)
	}
	if err != nil && strings.Contains(err.Error(), "s3cret") {
		t.Errorf("%s echoes a secret: %v", what, err)
	}
}

// Nothing is dialled here.
func TestEndpoints(t *testing.T) {
	p := &Prober{AllowedHosts: []string{"Allowed.invalid"}}
	for _, c := range []struct{ endpoint, ip, want, refusal string }{
		{endpoint: "http://{{ .NodeIP }}:80/a", ip: "127.0.0.1", want: "http://127.0.0.1:80/a"},
		{endpoint: " https://{{.NodeIP}}/ ", ip: "::1", want: "https://[::1]/"},
		{endpoint: "http://[{{ .NodeIP }}]:80", ip: "::1", want: "http://[::1]:80"},
		{endpoint: "http://lb.ns.svc/drain/{{ .NodeIP }}?ip={{ .NodeIP }}", ip: "::1", want: "http://lb.ns.svc/drain/::1?ip=%3A%3A1"},
		{endpoint: "http://allowed.invalid/", want: "http://allowed.invalid/"},
		{endpoint: "http://{{ .NodeIP }}/", ip: "none", refusal: "no internal IP"},
		{endpoint: "http://other.invalid/", refusal: "other.invalid"},
		{endpoint: "http://{{ .NodeIP }}@other.invalid/", refusal: "other.invalid"},
		{endpoint: "http://{{ .NodeIP }}.other.invalid/", refusal: "other.invalid"},
		{endpoint: "http://{{ .NodeName }}:80/{{.NodeName}}?n={{ .NodeName }}", want: "http://node-1:80/node-1?n=node-1"},
		{endpoint: "http://{{ .NodeName }}.agent.ns.svc/", want: "http://node-1.agent.ns.svc/"},
		{endpoint: "http://{{ .NodeName }}.other.invalid/", refusal: "other.invalid"},
		{endpoint: "http://{{ .Zone }}/", refusal: "only placeholders"},
		{endpoint: "ftp://{{ .NodeIP }}/", refusal: "not an http"},
		{endpoint: "http://me:s3cret@{{ .NodeIP }}:port/", refusal: "not a URL"},
	} {
		u, err := p.resolve(c.endpoint, nodeAt(c.ip))
		expect(t, c.endpoint, err, c.refusal)
		if err == nil && u.String() != c.want {
			t.Errorf("%s is %s, want %s", c.endpoint, u, c.want)
		}
	}
}

func TestAnswers(t *testing.T) {
	mux := http.NewServeMux()
	mux.HandleFunc("/ok", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("s3cret is ready")) })
	mux.HandleFunc("/huge", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write([]byte(strings.Repeat(" ", maxBody) + "ready"))
	})
	mux.HandleFunc("/count", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("0\n")) })
	mux.Handle("/moved", http.RedirectHandler("/ok", http.StatusFound))
	server := httptest.NewServer(mux)
	defer server.Close()
	base := strings.Replace(server.URL, "127.0.0.1", "me:s3cret@{{ .NodeIP }}", 1)
	for name, c := range map[string]struct {
		check v1.HealthCheck
		says  string
	}{
		"Matches":     {v1.HealthCheck{Endpoint: base + "/ok", RegexMatch: "ready$"}, ""},
		"Differs":     {v1.HealthCheck{Endpoint: base + "/ok?token=s3cret", RegexMatch: "^ready"}, "does not match"},
		"LastNewline": {v1.HealthCheck{Endpoint: base + "/count", RegexMatch: "^0$"}, ""},
		"BodyIsBound": {v1.HealthCheck{Endpoint: base + "/huge", RegexMatch: "ready"}, "does not match"},
		"NoRedirect":  {v1.HealthCheck{Endpoint: base + "/moved"}, "answered 302"},
		"OtherCodes":  {v1.HealthCheck{Endpoint: base + "/none", ValidStatusCodes: v1.StatusCodes{404}}, ""},
	} {
		expect(t, name, new(Prober).Health(t.Context(), &c.check, nodeAt("127.0.0.1")), c.says)
	}
}

func TestMutualTLS(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	server.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert}
	server.StartTLS()
	defer server.Close()
	der, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	crt := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	key := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})
	t.Setenv("CRT", string(crt))
	t.Setenv("KEY", string(key))
	t.Setenv("OTHER", "s3cret")

	cloud := fake.New(cloudsim.Timing{})
	defer cloud.Close()
	box, err := sandbox.Start(t.Context(), cloud, sandbox.InMemory())
	if err != nil {
		t.Fatal(err)
	}
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "pair"}, Data: map[string][]byte{"ca.crt": crt, "tls.crt": crt, "tls.key": key}}
	if err := box.Client().Create(t.Context(), secret); err != nil {
		t.Fatal(err)
	}

	p := &Prober{Secrets: box.Client(), Namespace: "default"}
	for name, c := range map[string]struct {
		tls  v1.TLS
		says string
	}{
		"Variables":     {v1.TLS{RootCA: "CRT", Certificate: "CRT", Key: "KEY"}, ""},
		"Secret":        {v1.TLS{SecretName: "pair"}, ""},
		"NoClientCert":  {v1.TLS{RootCA: "CRT"}, "GET https://"},
		"Untrusted":     {v1.TLS{Certificate: "CRT", Key: "KEY"}, "certificate"},
		"NoSuchSecret":  {v1.TLS{SecretName: "none"}, "not found"},
		"PastedKey":     {v1.TLS{Certificate: "CRT", Key: "s3cret"}, "tls.key names"},
		"VariableNotCA": {v1.TLS{RootCA: "OTHER"}, "no PEM certificate"},
		"VariableNoKey": {v1.TLS{Certificate: "CRT", Key: "OTHER"}, "not a matching"},
	} {
		check := &v1.HealthCheck{Endpoint: strings.Replace(server.URL, "127.0.0.1", "{{ .NodeIP }}", 1), TLS: &c.tls}
		expect(t, name, p.Health(t.Context(), check, nodeAt("127.0.0.1")), c.says)
	}
}
