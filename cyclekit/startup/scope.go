package startup

import (
	"reflect"

	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/cache"
)

// scope is what a cache holds: the selectors for each namespace, where "" is all others.
//
// controller-runtime has no accessor for this, so scopeOf reads the fields of its three
// kinds of cache. None changes after construction. The tests run on the oldest and on the
// newest controller-runtime, and so notice a change of that layout.
type scope struct {
	namespaces map[string]cache.Config
	// cluster is for kinds that have no namespace.
	cluster cache.Config
}

// scopeOf returns what c would hold of a kind. It reports false for a cache that it cannot see into.
func scopeOf(c cache.Cache, kind schema.GroupVersionKind) (scope, bool) {
	if byKind, ok := peek[map[schema.GroupVersionKind]cache.Cache](c, "caches"); ok {
		if own := byKind[kind]; own != nil {
			return scopeOf(own, kind)
		}
		others, _ := peek[cache.Cache](c, "defaultCache")
		return scopeOf(others, kind)
	}
	if byNamespace, ok := peek[map[string]cache.Cache](c, "namespaceToCache"); ok {
		s := scope{namespaces: map[string]cache.Config{}}
		for namespace, part := range byNamespace {
			if s.namespaces[namespace], ok = selectorsOf(part); !ok {
				return scope{}, false
			}
		}
		cluster, _ := peek[cache.Cache](c, "clusterCache")
		s.cluster, _ = selectorsOf(cluster) // a cache for one namespaced kind has none
		return s, true
	}
	if config, ok := selectorsOf(c); ok {
		return scope{namespaces: map[string]cache.Config{cache.AllNamespaces: config}, cluster: config}, true
	}
	if wrapped, ok := peek[cache.Cache](c, "Cache"); ok {
		return scopeOf(wrapped, kind)
	}
	return scope{}, false
}

func selectorsOf(c cache.Cache) (cache.Config, bool) {
	label, hasLabel := peek[labels.Selector](c, "Informers", "selector", "Label")
	field, hasField := peek[fields.Selector](c, "Informers", "selector", "Field")
	return cache.Config{LabelSelector: label, FieldSelector: field}, hasLabel && hasField
}

// peek returns the field at the end of path, exported or not, if there is one of type T.
func peek[T any](from any, path ...string) (found T, ok bool) {
	v := reflect.ValueOf(from)
	if v.Kind() == reflect.Struct { // only a copy has an address
		addressable := reflect.New(v.Type())
		addressable.Elem().Set(v)
		v = addressable
	}
	for _, name := range path {
		if v = reflect.Indirect(v); v.Kind() != reflect.Struct {
			return found, false
		}
		field, has := v.Type().FieldByName(name)
		if !has || len(field.Index) > 1 {
			return found, false
		}
		v = v.Field(field.Index[0])
	}
	if v.Type() != reflect.TypeFor[T]() {
		return found, false
	}
	return *(*T)(v.Addr().UnsafePointer()), true
}
