package sandbox

import (
	"errors"
	"net/http"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/client-go/rest"

	"github.com/cyclekit/kit/cyclekit/sandbox/internal/controlplane"
	"github.com/cyclekit/kit/cyclekit/sandbox/internal/mirror"
	"github.com/cyclekit/kit/cyclekit/sandbox/internal/store"
)

func startReal(s *store.Store, crds []*apiextensionsv1.CustomResourceDefinition, standIn bool) (*plane, error) {
	processes, err := controlplane.Start(crds, !standIn)
	if err != nil {
		return nil, err
	}
	config := rest.CopyConfig(processes.Config)
	config.QPS = -1
	c, err := newClient(config)
	if err != nil {
		return nil, errors.Join(err, processes.Stop())
	}
	m := mirror.New(s, c)
	return &plane{
		config: config, client: c, writer: m, catchUp: m.CatchUp, follow: m.Follow,
		standIn: !processes.Complete, kubelets: 16,
		kubeconfig: func(func(http.RoundTripper) http.RoundTripper) ([]byte, error) {
			return slices.Clone(processes.Kubeconfig), nil
		},
		restart: processes.RestartAPIServer, stop: processes.Stop,
	}, nil
}
