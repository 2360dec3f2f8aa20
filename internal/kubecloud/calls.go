package kubecloud

import (
	"context"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/cyclekit/kit/providers/cloudsim"
)

// Intercept implements [cloudsim.Cloud].
func (c *Cloud) Intercept(fn func(cloudsim.Call) cloudsim.Fault) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.intercept = fn
}

// Calls implements [cloudsim.Cloud].
func (c *Cloud) Calls() []cloudsim.Call {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.calls)
}

func (c *Cloud) lastMutation() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.mutation
}

// Wrap returns a transport for a provider, which logs its calls and gives each its fate.
func (c *Cloud) Wrap(next http.RoundTripper) http.RoundTripper { return &transport{c, next} }

type transport struct {
	*Cloud
	next http.RoundTripper
}

// target splits a path into its resource and the name, if it has one.
func target(path string) (plural, name string) {
	parts := strings.Split(strings.TrimPrefix(path, "/"), "/")
	if parts[0] == "apis" {
		parts = parts[1:]
	}
	if parts = parts[2:]; parts[0] == "namespaces" {
		parts = parts[2:]
	}
	return parts[0], strings.Join(parts[1:], "/")
}

func (t *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	if err := req.Context().Err(); err != nil {
		return nil, err
	}
	plural, name := target(req.URL.Path)
	call := cloudsim.Call{Name: req.Method + " " + plural, Kind: cloudsim.OtherRead, At: time.Now()}
	if req.Method != http.MethodGet {
		call.Kind = cloudsim.Mutation
	} else if plural == t.kind.member().Plural && name == "" {
		call.Kind = cloudsim.GroupRead
	}
	call.Permissions = []string{call.Name}
	t.mu.Lock()
	t.calls = append(t.calls, call)
	intercept := t.intercept
	t.mu.Unlock()

	fault := cloudsim.NoFault
	if intercept != nil {
		fault = intercept(call)
	}
	switch fault {
	case cloudsim.Throttle:
		return failure(apierrors.NewTooManyRequests("rate exceeded", 1)), nil
	case cloudsim.Deny:
		return failure(apierrors.NewUnauthorized("permission denied")), nil
	case cloudsim.LoseRequest:
		return nil, io.ErrUnexpectedEOF
	case cloudsim.LoseReply, cloudsim.Double:
		if resp, err := t.deliver(req, call); err == nil {
			_ = resp.Body.Close() // nobody hears of it
		}
		if fault == cloudsim.LoseReply {
			return nil, io.ErrUnexpectedEOF
		}
	}
	return t.deliver(req, call)
}

// deliver sends a copy of req. A mutation arrives even if its sender has died meanwhile.
func (t *transport) deliver(req *http.Request, call cloudsim.Call) (resp *http.Response, err error) {
	if call.Kind != cloudsim.Mutation {
		return t.next.RoundTrip(req)
	}
	sent := req.Clone(context.WithoutCancel(req.Context()))
	if sent.Body, err = req.GetBody(); err != nil {
		return nil, err
	}
	w := t.world
	plural, name := target(req.URL.Path)
	deletes, named := req.Method == http.MethodDelete, false
	w.locked(func() { named, w.named[name] = w.named[name], w.named[name] || deletes })
	t.mu.Lock()
	t.mutation = call.Name
	t.mu.Unlock()

	resp, err = t.next.RoundTrip(sent)
	// A watch would bring this too late for the provider's next read.
	w.locked(func() {
		switch done := err == nil && resp.StatusCode < http.StatusMultipleChoices; {
		case deletes && done:
			w.doom(name)
		case deletes:
			w.named[name] = named && w.named[name]
		case done && plural == NodeClaims.Plural && w.hosts[name] != nil:
			w.unshield(w.hosts[name])
		}
	})
	return resp, err
}
