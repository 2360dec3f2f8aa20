package apiserver

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cyclekit/kit/cyclekit/sandbox/internal/store"
)

// filter is the part of a resource that a list or a watch asks for.
type filter struct {
	namespace string
	labels    labels.Selector
	fields    fields.Selector
}

func newFilter(r *resource, namespace string, options *metav1.ListOptions) (f filter, err error) {
	f.namespace = namespace
	if f.labels, err = labels.Parse(options.LabelSelector); err != nil {
		return f, err
	}
	if f.fields, err = fields.ParseSelector(options.FieldSelector); err != nil {
		return f, err
	}
	for _, requirement := range f.fields.Requirements() {
		if !selectable(r.newObject()).Has(requirement.Field) {
			return f, fmt.Errorf("field label not supported: %s", requirement.Field)
		}
	}
	return f, nil
}

func selectable(obj client.Object) fields.Set {
	set := fields.Set{"metadata.name": obj.GetName(), "metadata.namespace": obj.GetNamespace()}
	switch o := obj.(type) {
	case *corev1.Pod:
		set["spec.nodeName"], set["status.phase"] = o.Spec.NodeName, string(o.Status.Phase)
	case *corev1.Event:
		set["involvedObject.uid"] = string(o.InvolvedObject.UID)
	}
	return set
}

func (f filter) matches(obj client.Object) bool {
	return obj != nil && (f.namespace == "" || f.namespace == obj.GetNamespace()) &&
		(f.labels.Empty() || f.labels.Matches(labels.Set(obj.GetLabels()))) &&
		(f.fields.Empty() || f.fields.Matches(selectable(obj)))
}

// index returns the index key that covers the filter.
func (f filter) index() store.Index {
	if node, ok := f.fields.RequiresExactMatch("spec.nodeName"); ok {
		return store.OnNode(node)
	}
	return store.All()
}

func (s *Server) find(r *resource, f filter) (found []client.Object) {
	s.store.Read(func(v store.View) {
		bucket := v.Find(r.kind, f.index())
		if b := v.Narrow(r.kind, f.labels); len(b) < len(bucket) {
			bucket = b
		}
		for _, obj := range bucket {
			if f.matches(obj) {
				found = append(found, obj)
			}
		}
	})
	slices.SortFunc(found, func(a, b client.Object) int {
		return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
	})
	return found
}

func (s *Server) collection(req *http.Request, r *resource, namespace string, format format) (*http.Response, error) {
	var options metav1.ListOptions
	query := req.URL.Query()
	if err := metav1.Convert_url_Values_To_v1_ListOptions(&query, &options, nil); err != nil {
		return nil, err
	}
	f, err := newFilter(r, namespace, &options)
	if err != nil {
		return nil, err
	}
	if options.Watch {
		return s.watch(req.Context(), r, f, &options, format)
	}
	page, next, err := s.list(r, f, &options)
	if err != nil {
		return nil, err
	}
	data, err := format.list(r, page.objects, strconv.FormatUint(page.version, 10), next)
	return response(http.StatusOK, format.contentType(), data), err
}

func (s *Server) list(r *resource, f filter, options *metav1.ListOptions) (page snapshot, next string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return page, "", errClosed()
	}
	if options.Continue == "" {
		page = snapshot{resource: r, objects: s.find(r, f), version: s.version}
	} else if page = s.pages.recall(options.Continue); page.resource != r {
		return page, "", apierrors.NewResourceExpired("the continue token has expired")
	}
	if options.Limit > 0 && int64(len(page.objects)) > options.Limit {
		rest := page
		page.objects, rest.objects = page.objects[:options.Limit], page.objects[options.Limit:]
		next = s.pages.keep(rest)
	}
	return page, next, nil
}

// snapshot is what is left of a list.
type snapshot struct {
	token    string
	resource *resource
	objects  []client.Object
	version  uint64
}

// pages keeps the latest unfinished lists, so that their pages are consistent
// and are sorted only once.
type pages struct {
	ring [256]snapshot
	kept uint64
}

func (p *pages) keep(s snapshot) string {
	p.kept++
	s.token = strconv.FormatUint(p.kept, 10)
	p.ring[p.kept%uint64(len(p.ring))] = s
	return s.token
}

func (p *pages) recall(token string) snapshot {
	n, _ := strconv.ParseUint(token, 10, 64)
	if s := p.ring[n%uint64(len(p.ring))]; s.token == token {
		return s
	}
	return snapshot{}
}
