// Package apiserver is a small Kubernetes API server that lives in memory. It
// starts no goroutine and no timer, so it runs inside a testing/synctest bubble.
// It has no authorization, admission or schema validation.
package apiserver

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"sync"

	policyv1 "k8s.io/api/policy/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cyclekit/kit/cyclekit/sandbox/internal/apipath"
	"github.com/cyclekit/kit/cyclekit/sandbox/internal/store"
)

// Server serves a store. It is an http.RoundTripper and a store.Writer.
type Server struct {
	store     *store.Store
	byPath    map[string]*resource
	byKind    map[store.Kind]*resource
	discovery map[string]any

	// mu makes each request atomic, and guards the resources' feeds.
	mu      sync.Mutex
	version uint64
	created uint64
	pages   pages
	closed  bool
}

// New serves the built-in kinds and those of crds. Nothing else may write to s.
func New(s *store.Store, crds []*apiextensionsv1.CustomResourceDefinition) *Server {
	all := resources(crds)
	server := &Server{
		store: s, discovery: discovery(all), version: 1,
		byPath: map[string]*resource{}, byKind: map[store.Kind]*resource{},
	}
	for _, r := range all {
		server.byPath[r.groupPath()+"/"+r.plural] = r
		server.byKind[r.kind] = r
	}
	return server
}

// Restart ends every watch and forgets past events, as a real restart does.
func (s *Server) Restart() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range s.byKind {
		r.feed.reset(s.version)
	}
}

// Close ends every watch and refuses later requests.
func (s *Server) Close() {
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	s.Restart()
}

// RoundTrip answers a request on the caller's goroutine.
func (s *Server) RoundTrip(req *http.Request) (*http.Response, error) {
	var body []byte
	if req.Body != nil {
		var err error
		body, err = io.ReadAll(req.Body)
		if err = errors.Join(err, req.Body.Close()); err != nil {
			return nil, err
		}
	}
	if err := req.Context().Err(); err != nil {
		return nil, err
	}
	resp, err := s.route(req, body)
	if err != nil {
		var known apierrors.APIStatus
		if !errors.As(err, &known) {
			known = apierrors.NewBadRequest(err.Error())
		}
		resp = statusResponse(known.Status())
	}
	resp.Request = req
	return resp, nil
}

func (s *Server) route(req *http.Request, body []byte) (*http.Response, error) {
	if doc, ok := s.discovery[req.URL.Path]; ok {
		data, err := json.Marshal(doc)
		return response(http.StatusOK, runtime.ContentTypeJSON, data), err
	}
	path, _ := apipath.Parse(req.URL.Path)
	r := s.byPath[path.Group+"/"+path.Resource]
	if r == nil {
		return nil, apierrors.NewGenericServerResponse(http.StatusNotFound, req.Method, schema.GroupResource{}, "", "", 0, false)
	}
	format := negotiate(r, req.Header.Get("Accept"))
	if req.Method == http.MethodGet && path.Name == "" {
		return s.collection(req, r, path.Namespace, format)
	}
	obj, err := s.single(req, r, path, body)
	if err != nil {
		return nil, err
	}
	code := http.StatusOK
	if req.Method == http.MethodPost {
		code = http.StatusCreated
	}
	if obj == nil {
		return statusResponse(metav1.Status{Status: metav1.StatusSuccess, Code: int32(code)}), nil
	}
	data, err := format.object(obj)
	return response(code, format.contentType(), data), err
}

// single serves a request about one object. It returns nil for a bare success.
func (s *Server) single(req *http.Request, r *resource, path apipath.Path, body []byte) (client.Object, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, errClosed()
	}
	key := types.NamespacedName{Namespace: path.Namespace, Name: path.Name}
	w := write{Server: s, resource: r, dryRun: req.URL.Query().Has("dryRun")}
	status := path.Subresource == "status" && r.is(hasStatus)
	switch {
	case req.Method == http.MethodPost && r.kind == store.Pod && path.Subresource == "eviction":
		var eviction policyv1.Eviction
		if err := decode(body, &eviction); err != nil {
			return nil, err
		}
		return nil, w.evict(key, eviction.DeleteOptions)
	case path.Subresource != "" && !status:
		return nil, apierrors.NewNotFound(r.groupResource(), path.Name+"/"+path.Subresource)
	case req.Method == http.MethodGet:
		return w.get(key)
	case req.Method == http.MethodPatch:
		return w.patch(key, types.PatchType(req.Header.Get("Content-Type")), body, status)
	case req.Method == http.MethodDelete && key.Name != "":
		var options metav1.DeleteOptions
		if len(body) > 0 {
			if err := decode(body, &options); err != nil {
				return nil, err
			}
		}
		w.dryRun = w.dryRun || len(options.DryRun) > 0
		return w.delete(key, &options)
	case req.Method == http.MethodPost, req.Method == http.MethodPut:
		obj := r.newObject()
		if err := decode(body, obj); err != nil {
			return nil, err
		}
		obj.SetNamespace(key.Namespace)
		if req.Method == http.MethodPost {
			return w.create(obj)
		}
		if obj.GetName() != key.Name {
			return nil, errors.New("the name of the object does not match the name on the URL")
		}
		return w.update(obj, status)
	}
	return nil, apierrors.NewMethodNotSupported(r.groupResource(), req.Method)
}

func errClosed() error { return apierrors.NewServiceUnavailable("the sandbox has stopped") }

func response(code int, contentType string, body []byte) *http.Response {
	return &http.Response{
		StatusCode: code, Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1, ContentLength: -1,
		Header: http.Header{"Content-Type": {contentType}},
		Body:   io.NopCloser(bytes.NewReader(body)),
	}
}

func statusResponse(status metav1.Status) *http.Response {
	status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
	data, _ := json.Marshal(status) // a Status always encodes
	return response(int(status.Code), runtime.ContentTypeJSON, data)
}
