package startup

import (
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

// servedKinds are a run's own kinds, as discovery described them.
type servedKinds map[schema.GroupVersionKind]metav1.APIResource

// has ignores versions, since they all go when the CRD does.
func (s servedKinds) has(kind schema.GroupKind) bool {
	for own := range s {
		if own.GroupKind() == kind {
			return true
		}
	}
	return false
}

// hasObject is has for an object or a list.
func (s servedKinds) hasObject(obj runtime.Object, scheme *runtime.Scheme) bool {
	kind, err := apiutil.GVKForObject(obj, scheme)
	if err != nil {
		return false // the host will report it
	}
	if meta.IsListType(obj) {
		kind.Kind = strings.TrimSuffix(kind.Kind, "List")
	}
	return s.has(kind.GroupKind())
}

// mapper puts these kinds in front of the host's mapper, which may remember an
// earlier CRD or reach an API server that has not yet heard of this one.
func (s servedKinds) mapper(host meta.RESTMapper) meta.RESTMapper {
	return &freshMapper{RESTMapper: host, kinds: s}
}

type freshMapper struct {
	meta.RESTMapper
	kinds servedKinds
}

func (m *freshMapper) RESTMapping(gk schema.GroupKind, versions ...string) (*meta.RESTMapping, error) {
	if len(versions) > 0 {
		kind := gk.WithVersion(versions[0])
		if resource, ok := m.kinds[kind]; ok {
			scope := meta.RESTScopeRoot
			if resource.Namespaced {
				scope = meta.RESTScopeNamespace
			}
			return &meta.RESTMapping{Resource: kind.GroupVersion().WithResource(resource.Name), GroupVersionKind: kind, Scope: scope}, nil
		}
	}
	return m.RESTMapper.RESTMapping(gk, versions...)
}
