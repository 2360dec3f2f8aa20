package faults

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/cyclekit/kit/internal/rig"
	"github.com/cyclekit/kit/providers/cloudsim"
)

// call is one request of the controller's, to the cloud or to Kubernetes.
type call struct {
	// name is the cloud's operation, or a method and a resource: "PATCH nodes".
	name          string
	cloud, writes bool
	// from is known only for calls to Kubernetes.
	from *process
}

// fate is what becomes of a call. The zero value lets it through.
type fate struct {
	fault cloudsim.Fault
	// delay is how long the call is on its way. Kubernetes' caller gives up at once.
	delay time.Duration
	// slow is how long a call to Kubernetes takes while its caller waits.
	slow time.Duration
	// crash kills the controller as the call leaves it.
	crash bool
}

var errLost = errors.New("the connection was lost")

func (s *stage) fateOf(c call) fate {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.decide == nil {
		return fate{}
	}
	return s.decide(c)
}

func (s *stage) cloudFault(c cloudsim.Call) cloudsim.Fault {
	f := s.fateOf(call{name: c.Name, cloud: true, writes: c.Kind == cloudsim.Mutation})
	if f.crash {
		s.crash()
	}
	time.Sleep(f.delay)
	return f.fault
}

func (s *stage) transport(p *process, next http.RoundTripper) http.RoundTripper {
	return rig.Transport(func(req *http.Request) (*http.Response, error) {
		f := s.fateOf(call{name: req.Method + " " + resourceOf(req.URL.Path), writes: req.Method != http.MethodGet, from: p})
		if f.crash {
			defer s.kill(p)
		}
		time.Sleep(f.slow)
		if f.fault == cloudsim.NoFault && f.delay == 0 {
			resp, err := next.RoundTrip(req)
			if err == nil && req.URL.Query().Has("watch") {
				resp.Body = &laggingWatch{resp.Body, req.Context(), s}
			}
			return resp, err
		}

		var body []byte
		if req.Body != nil {
			var err error
			if body, err = io.ReadAll(req.Body); errors.Join(err, req.Body.Close()) != nil {
				return nil, errLost
			}
		}
		// What has left the process arrives whether or not the process still lives.
		again := func() *http.Request {
			clone := req.Clone(context.WithoutCancel(req.Context()))
			clone.Body = io.NopCloser(bytes.NewReader(body))
			return clone
		}
		unheard := func() {
			if resp, err := next.RoundTrip(again()); err == nil {
				_ = resp.Body.Close() // it is in memory
			}
		}
		switch {
		case f.delay > 0:
			s.late.Go(func() { time.Sleep(f.delay); unheard() })
		case f.fault == cloudsim.LoseReply:
			unheard()
		case f.fault == cloudsim.Double:
			unheard()
			return next.RoundTrip(again())
		case f.fault == cloudsim.Deny:
			return &http.Response{StatusCode: http.StatusForbidden, Header: http.Header{}, Body: http.NoBody, Request: req}, nil
		case f.fault == cloudsim.Throttle:
			return &http.Response{StatusCode: http.StatusTooManyRequests, Header: http.Header{}, Body: http.NoBody, Request: req}, nil
		}
		return nil, errLost
	})
}

// resourceOf returns "pods/eviction" for /api/v1/namespaces/a/pods/b/eviction.
func resourceOf(path string) string {
	_, rest, _ := strings.Cut(path, "/v1/")
	parts := strings.Split(rest, "/")
	if len(parts) > 2 && parts[0] == "namespaces" {
		parts = parts[2:]
	}
	if len(parts) > 2 {
		return parts[0] + "/" + parts[2]
	}
	return parts[0]
}

// stall holds back what every watch has to tell, for d.
func (s *stage) stall(d time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.staleUntil = time.Now().Add(d)
}

type laggingWatch struct {
	io.ReadCloser
	ctx   context.Context
	stage *stage
}

func (w *laggingWatch) Read(p []byte) (int, error) {
	n, err := w.ReadCloser.Read(p)
	w.stage.mu.Lock()
	left := time.Until(w.stage.staleUntil)
	w.stage.mu.Unlock()
	if left > 0 {
		select {
		case <-time.After(left):
		case <-w.ctx.Done():
		}
	}
	return n, err
}
