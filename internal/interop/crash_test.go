//go:build interop

package interop

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"k8s.io/client-go/rest"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/internal/kubecloud"
	"github.com/cyclekit/kit/internal/rig"
	"github.com/cyclekit/kit/providers/cloudsim"
)

// crasher kills the controller as soon as a write has landed, before it hears of that. Only a
// write that repeats an earlier one is let through, or an intent could never be followed by its call.
type crasher struct {
	*stage
	mu         sync.Mutex
	seen       map[string]bool
	current    *rig.Controller
	dead       bool
	cloud, own int
}

// gist is what tells one write of a journal or a request from another.
var gist = regexp.MustCompile(`"(step|call|phase|machineID|reason|finalizers)":("[^"]*"|\[|null)`)

func (c *crasher) start() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.dead = false
	c.current = c.Start(func(config *rest.Config) { config.Wrap(c.wrap) })
}

func (c *crasher) wrap(next http.RoundTripper) http.RoundTripper {
	return rig.Transport(func(req *http.Request) (*http.Response, error) {
		path := req.URL.Path
		if req.Method == http.MethodGet || strings.Contains(path, "/leases") || strings.Contains(path, "/events") {
			return next.RoundTrip(req)
		}
		copied, err := req.GetBody()
		if err != nil {
			return nil, err
		}
		body, _ := io.ReadAll(copied) // it is in memory
		key := fmt.Sprint(req.Method, path, gist.FindAllString(string(body), -1))
		if strings.Contains(path, "/nodes/") {
			key += regexp.MustCompile(`"resourceVersion":"\d+"`).ReplaceAllString(string(body), "")
		}
		resp, err := next.RoundTrip(req)
		c.mu.Lock()
		defer c.mu.Unlock()
		if err != nil || resp.StatusCode >= http.StatusMultipleChoices || c.seen[key] {
			return resp, err
		}
		c.seen[key], c.dead = true, true
		c.own++
		c.current.Crash()
		return nil, errors.Join(errors.New("crashed"), resp.Body.Close())
	})
}

func (c *crasher) cloudFault(call cloudsim.Call) cloudsim.Fault {
	if call.Kind != cloudsim.Mutation {
		return cloudsim.NoFault
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.cloud++
	c.dead = true
	c.current.Crash()
	return cloudsim.LoseReply
}

// see restarts the controller until a request has ended.
func (c *crasher) see(name string) {
	c.Until("the end of request "+name, func() bool {
		c.mu.Lock()
		dead, current := c.dead, c.current
		c.mu.Unlock()
		if dead {
			_ = current.Wait() // a crash has no result
			c.start()
		}
		request := c.Request(name)
		return request.Status.Phase.Ended() && len(request.Finalizers) == 0
	})
	c.mu.Lock()
	defer c.mu.Unlock()
	c.Logf("%s: crashed after %d writes to the peer's objects, and %d others", name, c.cloud, c.own)
	c.Expect(c.cloud >= 2 && c.own >= 10, "that is too few")
	c.cloud, c.own = 0, 0
}

func TestACrashAfterEveryWrite(t *testing.T) {
	each(t, func(t *testing.T, kind kubecloud.Kind) {
		c := &crasher{stage: newStage(t, setting{kind: kind, nodes: 1, stopped: true, long: true}), seen: map[string]bool{}}
		c.Patience = 25 * time.Minute // a rollback waits 30 seconds after each call that a crash leaves in doubt
		c.Deploy(sandbox.Workload{Name: "web"})
		c.Cloud.Intercept(c.cloudFault)
		c.Cloud.Publish(c.Group, "v2")
		c.start()
		c.Apply("forward")
		c.see("forward")
		c.Succeeds("forward")
		c.ends(1, 0)

		kept := c.Cloud.Machines()[0]
		c.Box.SetImage("bad", sandbox.ImageBehavior{PodsCrash: true})
		c.Cloud.Publish(c.Group, "bad")
		c.Apply("back", settings(func(s *v1.CycleSettings) { s.RecoveryTimeout = "5s" }))
		c.see("back")
		c.Ends("back", v1.PhaseFailed, v1.ReasonWorkloadsNotRecovered)
		c.ends(1, 0)
		c.Expect(c.Cloud.Machines()[0].ID == kept.ID, "the rollback kept the wrong machine")
	})
}
