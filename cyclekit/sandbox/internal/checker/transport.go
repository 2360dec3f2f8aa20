package checker

import (
	"net/http"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/cyclekit/kit/cyclekit/sandbox/internal/apipath"
	"github.com/cyclekit/kit/cyclekit/sandbox/internal/store"
)

// Wrap returns a transport for the controller under test. It counts writes, and
// judges deletions, whose author no watch reveals.
func (c *Checker) Wrap(next http.RoundTripper) http.RoundTripper {
	return &transport{checker: c, next: next}
}

type transport struct {
	checker *Checker
	next    http.RoundTripper
}

func (t *transport) WrappedRoundTripper() http.RoundTripper { return t.next }

func (t *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Method == http.MethodGet {
		return t.next.RoundTrip(req)
	}
	c := t.checker
	path, _ := apipath.Parse(req.URL.Path)
	verb := strings.ToLower(req.Method)
	switch req.Method {
	case http.MethodPost:
		verb = "create"
	case http.MethodPut:
		verb = "update"
	}
	judged := req.Method == http.MethodDelete && (path.Resource == "pods" || path.Resource == "nodes")
	if judged && path.Resource == "pods" && c.catchUp != nil {
		judged = c.catchUp(req.Context(), store.Pod, store.Node, store.Request) == nil
	}

	var violation *Violation
	c.mu.Lock()
	c.measures.writes[strings.TrimSuffix(verb+" "+path.Resource+"/"+path.Subresource, "/")]++
	if judged && path.Resource == "pods" {
		violation = c.podDeletion(types.NamespacedName{Namespace: path.Namespace, Name: path.Name})
	} else if n := c.nodes[path.Name]; judged && n != nil && n.machine != nil && !n.machine.gone() {
		violation = &Violation{Capacity, "node " + n.Name + " was deleted while its machine was running"}
	}
	c.mu.Unlock()

	resp, err := t.next.RoundTrip(req)
	if violation != nil && err == nil && resp.StatusCode < http.StatusMultipleChoices {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.violate(violation.Invariant, "%s", violation.Message)
	}
	return resp, err
}
