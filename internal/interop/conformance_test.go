//go:build interop

package interop

import (
	"fmt"
	"net/http"
	"sync"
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

// Each kind has one cluster, where several checks run at a time, each on a group of its own. A
// deployment's take as long as all the others', and more clusters at once would starve each other.
func TestConformance(t *testing.T) {
	t.Parallel()
	var beside sync.WaitGroup
	defer beside.Wait()
	beside.Go(func() { conforms(t, kubecloud.MachineDeployment, 8) })
	conforms(t, kubecloud.NodePool, 9)
	conforms(t, kubecloud.StaticNodePool, 5)
	conforms(t, kubecloud.MachineSet, 7)
}

func conforms(t *testing.T, kind kubecloud.Kind, atOnce int) {
	t.Run(string(kind), func(t *testing.T) {
		s := newStage(t, setting{kind: kind, sandbox: []sandbox.Option{sandbox.WithStandIn()}, peer: []Option{PlainStatus}})
		l := &lender{stage: s, turns: make(chan struct{}, atOnce)}
		backend := providertest.Backend{
			New: l.lend, AnyProviderID: true, NoReplace: kind == kubecloud.NodePool, NoSurge: kind == kubecloud.StaticNodePool, Settle: 4 * time.Second,
		}
		if kind.IsKarpenter() {
			backend.Zones = 3
		}
		providertest.Run(t, backend)
	})
}

// lender passes a group on from check to check. To launch each one's machines would cost more
// than the checks do, and to leave them there would slow the peer down.
type lender struct {
	stage *stage
	turns chan struct{}

	mu    sync.Mutex
	added int
	free  []string
}

func (l *lender) lend(timing cloudsim.Timing) (providers.CloudProvider, cloudsim.Cloud, error) {
	l.turns <- struct{}{}
	cloud := l.stage.world.NewCloud(l.stage.kind, timing)
	config := l.stage.limited()
	config.Wrap(listFromCache)
	provider, err := cloud.Provider(config)
	return provider, &loan{Cloud: cloud, from: l}, err
}

// loan is a cloud for one group, to which one image is published.
type loan struct {
	*kubecloud.Cloud
	from      *lender
	id        string
	size      int
	published bool
}

func (c *loan) AddGroup(spec cloudsim.GroupSpec) string {
	l := c.from
	l.mu.Lock()
	if c.size = spec.Size; len(l.free) > 0 {
		c.id, l.free = l.free[0], l.free[1:]
	} else {
		l.added++
		spec.Name = fmt.Sprintf("g%03d", l.added)
	}
	l.mu.Unlock()
	if c.id == "" {
		c.id = c.Cloud.AddGroup(spec)
	} else {
		c.published = c.TakeOver(c.id)
	}
	return c.id
}

func (c *loan) Publish(id, image string) {
	if !c.published {
		c.Cloud.Publish(id, image)
	}
}

func (c *loan) Close() {
	c.Cloud.Close()
	if l := c.from; c.id != "" && c.AtRest(c.id, c.size) {
		l.mu.Lock()
		l.free = append(l.free, c.id)
		l.mu.Unlock()
	}
	<-c.from.turns
}
