package sandbox

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/sandbox/internal/apiserver"
	"github.com/cyclekit/kit/cyclekit/sandbox/internal/store"
)

// sharedCRDs is only read. Decoding the CRDs costs more than all the rest of a start.
var sharedCRDs = sync.OnceValue(v1.CRDs)

func startInMemory(ctx context.Context, s *store.Store, crds []*apiextensionsv1.CustomResourceDefinition) (*plane, error) {
	server := apiserver.New(s, crds)
	for _, name := range []string{metav1.NamespaceDefault, metav1.NamespaceSystem} {
		if err := server.Create(ctx, "Namespace", &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}); err != nil {
			return nil, err
		}
	}
	// The host is never dialled.
	config := &rest.Config{Host: "http://127.0.0.1:0", Transport: server, QPS: -1}
	c, err := newClient(config)
	if err != nil {
		return nil, err
	}
	port := &loopbackPort{server: server}
	return &plane{
		config: config, client: c, writer: server, standIn: true, kubelets: 1, kubeconfig: port.kubeconfig,
		restart: func() error { server.Restart(); return nil },
		stop:    func() error { server.Close(); return port.close() },
	}, nil
}

// loopbackPort serves the in-memory API server to other processes, on demand.
type loopbackPort struct {
	server http.RoundTripper

	mu      sync.Mutex
	http    *http.Server
	serving sync.WaitGroup
	closed  bool
}

func (p *loopbackPort) kubeconfig(wrap func(http.RoundTripper) http.RoundTripper) ([]byte, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil, errStopped
	}
	if p.http == nil {
		listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
		if err != nil {
			return nil, fmt.Errorf("serving the sandbox: %w", err)
		}
		p.http = &http.Server{Addr: listener.Addr().String(), Handler: apiserver.Handler(wrap(p.server)), ReadHeaderTimeout: time.Minute}
		p.serving.Go(func() { _ = p.http.Serve(listener) }) // it ends with close
	}
	const name = "sandbox"
	return clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: "http://" + p.http.Addr}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name}},
		CurrentContext: name,
	})
}

func (p *loopbackPort) close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	if p.http == nil {
		return nil
	}
	defer p.serving.Wait()
	return p.http.Close()
}
