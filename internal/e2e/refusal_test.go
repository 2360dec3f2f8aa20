package e2e

import (
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/client-go/rest"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/internal/rig"
)

// guardLastNode starts a controller whose patches of one node are denied while the
// result is set, as by an admission policy.
func guardLastNode(r *rig.Rig) *atomic.Bool {
	denying, path := &atomic.Bool{}, "/nodes/"+r.Nodes()[2].Name
	r.Start(func(cfg *rest.Config) {
		cfg.Wrap(func(next http.RoundTripper) http.RoundTripper {
			return rig.Transport(func(req *http.Request) (*http.Response, error) {
				if !denying.Load() || req.Method != http.MethodPatch || !strings.HasSuffix(req.URL.Path, path) {
					return next.RoundTrip(req)
				}
				body := `{"kind":"Status","apiVersion":"v1","status":"Failure","reason":"Forbidden","code":403,"message":"denied by policy"}`
				return &http.Response{
					StatusCode: http.StatusForbidden, Request: req,
					Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(strings.NewReader(body)),
				}, nil
			})
		})
	})
	return denying
}

func TestLastingRefusalByTheClusterFailsTheRequest(t *testing.T) {
	rig.Virtual(t, rig.Config{Stopped: true}, func(r *rig.Rig) {
		guardLastNode(r).Store(true)
		r.Apply("all")
		elapsed := took(r.Ends("all", v1.PhaseFailed, v1.ReasonClusterRefused, "denied by policy"))
		r.Expect(elapsed < 2*time.Minute, "it took %s", elapsed)
		untouched(r, 3)
	})
}

func TestCleanUpSaysWhatItIsWaitingFor(t *testing.T) {
	rig.Virtual(t, rig.Config{Stopped: true}, func(r *rig.Rig) {
		denying := guardLastNode(r)
		r.Apply("all")
		r.AwaitStep("all", v1.StepSurging)
		denying.Store(true)
		r.Edit("all", rig.Cancel)
		awaitMessage(r, "all", "denied by policy")
		denying.Store(false)
		message := r.Ends("all", v1.PhaseCancelled, v1.ReasonCancelled).Status.Message
		r.Expect(message == "The request was cancelled", "it ended with %q", message)
		untouched(r, 3)
	})
}
