package fleettest

import (
	"bytes"
	"context"
	"errors"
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

// through sends the controller's calls on the collection of requests to fn.
func through(fn func(*http.Request, http.RoundTripper) (*http.Response, error)) func(*rest.Config) {
	return func(cfg *rest.Config) {
		cfg.Wrap(func(next http.RoundTripper) http.RoundTripper {
			return rig.Transport(func(req *http.Request) (*http.Response, error) {
				if !strings.HasSuffix(req.URL.Path, "/cyclenoderequests") {
					return next.RoundTrip(req)
				}
				return fn(req, next)
			})
		})
	}
}

func TestACreateWithoutAReplyMakesNoDuplicate(t *testing.T) {
	for name, c := range map[string]struct {
		landsAfter time.Duration
		crash      bool
	}{
		"LostReply": {}, "LandsLate": {landsAfter: 20 * time.Second}, "Crash": {crash: true}, "CrashAndLandsLate": {20 * time.Second, true},
	} {
		t.Run(name, func(t *testing.T) {
			rig.Virtual(t, rig.Config{Stopped: true}, func(r *rig.Rig) {
				outdate(r, r.Group)
				var lost atomic.Bool
				r.Start(through(func(req *http.Request, next http.RoundTripper) (*http.Response, error) {
					if req.Method != http.MethodPost || lost.Swap(true) {
						return next.RoundTrip(req)
					}
					body, err := io.ReadAll(req.Body)
					late := req.Clone(context.WithoutCancel(req.Context()))
					late.Body = io.NopCloser(bytes.NewReader(body))
					time.AfterFunc(c.landsAfter, func() {
						if resp, err := next.RoundTrip(late); err == nil {
							_ = resp.Body.Close() // nobody is listening
						}
					})
					return nil, errors.Join(err, errors.New("the connection was lost"))
				}))
				declare(r, "workers", rollsOut)
				r.Until("the create", lost.Load)
				if c.crash {
					r.Restart()
				}
				time.Sleep(time.Hour)
				r.Succeeds(expectRequests(r, 1)[0].Name)
			})
		})
	}
}

// laggingBody delays each read of a watch while it is on.
type laggingBody struct {
	io.ReadCloser
	on   *atomic.Bool
	done <-chan struct{}
}

func (b laggingBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if !b.on.Load() {
		return n, err
	}
	select {
	case <-time.After(3 * time.Minute):
	case <-b.done:
	}
	return n, err
}

func TestAStaleCacheMakesNoDuplicate(t *testing.T) {
	rig.Virtual(t, rig.Config{Stopped: true}, func(r *rig.Rig) {
		var lagging atomic.Bool
		r.Start(through(func(req *http.Request, next http.RoundTripper) (*http.Response, error) {
			resp, err := next.RoundTrip(req)
			if err == nil && req.URL.Query().Get("watch") == "true" {
				resp.Body = laggingBody{resp.Body, &lagging, req.Context().Done()}
			}
			return resp, err
		}))
		outdate(r, r.Group)
		lagging.Store(true)
		declare(r, "workers", rollsOut)
		time.Sleep(150 * time.Second)
		r.Expect(expectRequests(r, 1)[0].Status.Phase == "", "the cache did not lag")
		expectReason(r, "workers", v1.ConditionRollingOut, "InProgress")
		lagging.Store(false)
		time.Sleep(time.Hour)
		r.Succeeds(expectRequests(r, 1)[0].Name)
	})
}

func TestRestartsAndANewLeaderMakeNoDuplicate(t *testing.T) {
	rig.Virtual(t, rig.Config{Nodes: 6}, func(r *rig.Rig) {
		outdate(r, r.Group)
		declare(r, "workers", rollsOut)
		deposed := r.Controller
		r.Start(nil)
		name := active(r, "workers")
		for range 4 {
			r.Restart()
			time.Sleep(20 * time.Second)
		}
		r.Succeeds(name)
		r.Expect(deposed.Stop() != nil, "the earlier controller did not notice")
		time.Sleep(time.Hour)
		expectRequests(r, 1)
	})
}
