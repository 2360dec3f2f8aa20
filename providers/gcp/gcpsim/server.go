package gcpsim

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/cyclekit/kit/providers/cloudsim"
	"github.com/cyclekit/kit/providers/internal/fleet"
	"github.com/cyclekit/kit/providers/internal/wire"
)

var pathPattern = regexp.MustCompile(`^/compute/v1/projects/([^/]+)/((?:zones|regions)/[^/]+)/(instanceGroupManagers|operations|autoscalers|instances)(?:/([^/]+)(/[^/]+)?)?$`)

// request is one call.
type request struct {
	project, location, name string
	query                   url.Values
	body                    []byte
}

func (r request) regional() bool { return strings.HasPrefix(r.location, "regions/") }

type apiError struct {
	status          int
	reason, message string
}

func notFound(resource string) *apiError {
	return &apiError{http.StatusNotFound, "notFound", fmt.Sprintf("The resource '%s' was not found", resource)}
}

func invalid(format string, args ...any) *apiError {
	return &apiError{http.StatusBadRequest, "invalid", fmt.Sprintf(format, args...)}
}

type method struct {
	name       string
	kind       cloudsim.CallKind
	permission string
	// handle runs with the fleet's lock held.
	handle func(*Cloud, request) (proto.Message, *apiError)
}

func methodFor(route string, regional bool) (method, bool) {
	operations, autoscalers := "zoneOperations", "autoscalers"
	if regional {
		operations, autoscalers = "regionOperations", "regionAutoscalers"
	}
	const groups = "instanceGroupManagers"
	m, ok := map[string]method{
		"GET autoscalers":   {autoscalers + ".get", cloudsim.OtherRead, "autoscalers.get", (*Cloud).getAutoscaler},
		"GET instances":     {"instances.get", cloudsim.OtherRead, "instances.get", (*Cloud).getInstance},
		"GET all instances": {"instances.list", cloudsim.OtherRead, "instances.list", (*Cloud).listInstances},
		"GET operations":    {operations + ".get", cloudsim.OtherRead, operations + ".get", (*Cloud).getOperation},
		"GET " + groups:     {groups + ".get", cloudsim.GroupRead, groups + ".get", (*Cloud).getGroup},
		"POST " + groups + "/listManagedInstances": {groups + ".listManagedInstances", cloudsim.GroupRead, groups + ".list", (*Cloud).listMembers},
		"POST " + groups + "/createInstances":      {groups + ".createInstances", cloudsim.Mutation, groups + ".update", (*Cloud).createInstances},
		"POST " + groups + "/deleteInstances":      {groups + ".deleteInstances", cloudsim.Mutation, groups + ".update", (*Cloud).deleteInstances},
		"POST " + groups + "/recreateInstances":    {groups + ".recreateInstances", cloudsim.Mutation, groups + ".update", (*Cloud).recreateInstances},
	}[route]
	return m, ok
}

// route finds the method that a request is for, with its permission in full.
func route(r *http.Request) (request, method, bool) {
	match := pathPattern.FindStringSubmatch(r.URL.Path)
	if match == nil {
		return routeGKE(r)
	}
	req := request{project: match[1], location: match[2], name: match[4], query: r.URL.Query()}
	resource := match[3] + match[5]
	if req.name == "" {
		resource = "all " + resource
	}
	m, ok := methodFor(r.Method+" "+resource, req.regional())
	m.permission = "compute." + m.permission
	return req, m, ok
}

// ServeHTTP answers one call to Compute Engine or GKE.
func (c *Cloud) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	req, m, ok := route(r)
	if !ok {
		writeError(w, notFound(r.URL.Path))
		return
	}
	var err error
	if req.body, err = io.ReadAll(r.Body); err != nil {
		writeError(w, invalid("%v", err))
		return
	}

	var result proto.Message
	var failure *apiError
	permission := m.permission
	switch c.fleet.Serve(cloudsim.Call{Name: m.name, Kind: m.kind, Permissions: []string{permission}}, func() {
		if req.project != Project && req.project != ProjectNumber {
			failure = notFound("projects/" + req.project)
		} else if _, place, _ := strings.Cut(req.location, "/"); !strings.HasPrefix(place, Region) {
			failure = invalid("Invalid value for the location: '%s'. Unknown zone or region.", place)
		} else {
			result, failure = m.handle(c, req)
		}
	}) {
	case cloudsim.Throttle:
		failure = &apiError{http.StatusForbidden, "rateLimitExceeded", "Rate Limit Exceeded"}
		if strings.HasPrefix(permission, "container.") {
			failure.status = http.StatusTooManyRequests
		}
	case cloudsim.Deny:
		failure = &apiError{http.StatusForbidden, "forbidden", fmt.Sprintf("Required '%s' permission", permission)}
	case cloudsim.LoseRequest:
		failure = &apiError{http.StatusServiceUnavailable, "backendError", "The service is currently unavailable."}
	case cloudsim.LoseReply:
		wire.Drop()
	}
	if failure != nil {
		writeError(w, failure)
		return
	}
	body, err := protojson.Marshal(result)
	if err != nil {
		writeError(w, &apiError{http.StatusInternalServerError, "internalError", err.Error()})
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(body) // An error means that the client has gone.
}

func writeError(w http.ResponseWriter, e *apiError) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(e.status)
	_ = json.NewEncoder(w).Encode(map[string]any{"error": map[string]any{
		"code": e.status, "message": e.message,
		"errors": []map[string]string{{"reason": e.reason, "message": e.message}},
	}})
}

func (c *Cloud) group(req request) (*fleet.Group, *apiError) {
	id := groupID(req.location, req.name)
	if g := c.fleet.Group(id); g != nil {
		return g, nil
	}
	return nil, notFound(id)
}
