package kubecloud

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
)

// RoundTrip serves what the providers ask, with no socket.
func (m *memory) RoundTrip(req *http.Request) (*http.Response, error) {
	if err := req.Context().Err(); err != nil {
		return nil, err
	}
	body, err := m.serve(req)
	if status := (*apierrors.StatusError)(nil); errors.As(err, &status) {
		return failure(status), nil
	}
	if err != nil {
		return nil, err
	}
	return respond(http.StatusOK, body), nil
}

func (m *memory) serve(req *http.Request) ([]byte, error) {
	plural, name := target(req.URL.Path)
	served := []Resource{Nodes, events, NodePools, NodeClaims, Clusters, MachineDeployments, MachineSets, Machines}
	r := served[slices.IndexFunc(served, func(r Resource) bool { return r.Plural == plural })]
	if req.Method == http.MethodGet {
		return m.read(r, name, req)
	}
	sent := &Object{}
	if err := json.NewDecoder(req.Body).Decode(&sent.Object); err != nil {
		return nil, err
	}
	switch req.Method {
	case http.MethodPost:
		return nil, m.Create(r, sent.GetName(), sent.Object)
	case http.MethodPatch:
		return nil, m.Patch(r, name, sent.Object)
	default:
		return nil, m.deleteIf(r, name, field[string](sent, "preconditions", "uid"), field[string](sent, "preconditions", "resourceVersion"))
	}
}

func (m *memory) read(r Resource, name string, req *http.Request) ([]byte, error) {
	query := req.URL.Query()
	byLabel, err := labels.Parse(query.Get("labelSelector"))
	if err != nil {
		return nil, err
	}
	byField, err := fields.ParseSelector(query.Get("fieldSelector"))
	if err != nil {
		return nil, err
	}
	var items [][]byte
	for _, s := range m.all(r) {
		if name == s.GetName() {
			return s.encoded(), nil
		}
		if name == "" && byLabel.Matches(labels.Set(s.GetLabels())) && (byField.Empty() || byField.Matches(eventFields(s.Object))) {
			items = append(items, s.encoded())
		}
	}
	if name != "" {
		return nil, meets(r, name, nil, "", "")
	}
	return slices.Concat([]byte(`{"items":[`), bytes.Join(items, []byte(",")), []byte("]}")), nil
}

func eventFields(o *Object) fields.Set {
	return fields.Set{
		"type": field[string](o, "type"), "involvedObject.kind": field[string](o, "involvedObject", "kind"), "involvedObject.name": field[string](o, "involvedObject", "name"),
	}
}

func failure(err *apierrors.StatusError) *http.Response {
	return respond(int(err.ErrStatus.Code), encode(err.ErrStatus))
}

func respond(code int, body []byte) *http.Response {
	return &http.Response{StatusCode: code, Body: io.NopCloser(bytes.NewReader(body))}
}
