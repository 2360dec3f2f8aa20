//go:build interop

package interop

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/internal/kubecloud"
	"github.com/cyclekit/kit/internal/rig"
	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/cloudsim"
	"github.com/cyclekit/kit/providers/providertest"
)

// listFromCache spares the API server decoding every check's machines for each list of one's. The
// sandbox's etcd is too old for it to do that by itself. Lists can then lag for a moment.
func listFromCache(next http.RoundTripper) http.RoundTripper {
	return rig.Transport(func(req *http.Request) (*http.Response, error) {
		if req.URL.Query().Has("limit") {
			req = req.Clone(req.Context())
			req.URL.RawQuery += "&resourceVersion=0"
		}
		return next.RoundTrip(req)
	})
}

// Each kind has one cluster, and each check a group of its own there.
func TestConformance(t *testing.T) {
	for _, kind := range []kubecloud.Kind{kubecloud.NodePool, kubecloud.StaticNodePool, kubecloud.MachineDeployment, kubecloud.MachineSet} {
		t.Run(string(kind), func(t *testing.T) {
			s := newStage(t, setting{kind: kind, sandbox: []sandbox.Option{sandbox.WithStandIn()}})
			var groups atomic.Int32
			backend := providertest.Backend{
				AnyProviderID: true, NoReplace: kind == kubecloud.NodePool, NoSurge: kind == kubecloud.StaticNodePool, Settle: 4 * time.Second,
				New: func(timing cloudsim.Timing) (providers.CloudProvider, cloudsim.Cloud, error) {
					cloud := s.world.NewCloud(kind, timing)
					cloud.Rename = fmt.Sprintf("g%03d", groups.Add(1))
					config := s.limited()
					config.Wrap(listFromCache)
					provider, err := cloud.Provider(config)
					return provider, cloud, err
				},
			}
			if kind.IsKarpenter() {
				backend.Zones = 3
			}
			providertest.Run(t, backend)
		})
	}
}
