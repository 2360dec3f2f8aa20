package startup

import (
	"fmt"
	"maps"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// inherit fills in the namespaces and selectors that opts leaves open with those of the host's cache.
func inherit(opts cache.Options, host manager.Manager, kinds servedKinds) (cache.Options, error) {
	given := map[schema.GroupVersionKind]client.Object{}
	for obj := range opts.ByObject {
		kind, err := apiutil.GVKForObject(obj, opts.Scheme)
		if err != nil {
			return opts, err
		}
		given[kind] = obj
	}
	byObject := map[client.Object]cache.ByObject{}
	maps.Copy(byObject, opts.ByObject)
	for kind, resource := range kinds {
		s, ok := scopeOf(host.GetCache(), kind)
		if !ok {
			host.GetLogger().WithName("startup").Info("Cannot see the namespaces and selectors of the manager's cache, so only WithCacheOptions applies",
				"cache", fmt.Sprintf("%T", host.GetCache()))
			return opts, nil
		}
		obj := given[kind]
		if obj == nil {
			named := &unstructured.Unstructured{}
			named.SetGroupVersionKind(kind)
			obj = named
		}
		byObject[obj] = s.narrow(byObject[obj], opts, resource.Namespaced)
	}
	opts.ByObject = byObject
	// Other versions of the kinds are read through the defaults.
	if s, _ := scopeOf(host.GetCache(), schema.GroupVersionKind{}); len(opts.DefaultNamespaces) == 0 {
		namespaced, cluster := s.narrow(cache.ByObject{}, opts, true), s.narrow(cache.ByObject{}, opts, false)
		opts.DefaultNamespaces = namespaced.Namespaces
		opts.DefaultLabelSelector = firstSet(opts.DefaultLabelSelector, cluster.Label)
		opts.DefaultFieldSelector = firstSet(opts.DefaultFieldSelector, cluster.Field)
	}
	return opts, nil
}

// narrow gives one kind the host's namespaces, label selector and field selector, each unless
// the caller has set it for that kind or as a default.
func (s scope) narrow(own cache.ByObject, opts cache.Options, namespaced bool) cache.ByObject {
	fill := func(config, host cache.Config) cache.Config {
		if config.LabelSelector == nil && own.Label == nil && opts.DefaultLabelSelector == nil {
			config.LabelSelector = host.LabelSelector
		}
		if config.FieldSelector == nil && own.Field == nil && opts.DefaultFieldSelector == nil {
			config.FieldSelector = host.FieldSelector
		}
		return config
	}
	if !namespaced {
		config := fill(cache.Config{LabelSelector: own.Label, FieldSelector: own.Field}, s.cluster)
		own.Label, own.Field = config.LabelSelector, config.FieldSelector
		return own
	}

	chosen := own.Namespaces
	if chosen == nil && len(opts.DefaultNamespaces) > 0 {
		chosen = opts.DefaultNamespaces
	}
	own.Namespaces = map[string]cache.Config{}
	switch {
	case chosen == nil:
		for namespace, host := range s.namespaces {
			own.Namespaces[namespace] = fill(cache.Config{}, host)
		}
	case len(chosen) == 0: // which in ByObject means all
		own.Namespaces[cache.AllNamespaces] = fill(cache.Config{}, s.cluster)
	}
	for namespace, config := range chosen {
		host, known := s.namespaces[namespace]
		if !known || namespace == cache.AllNamespaces { // whose field selector leaves out the host's other namespaces
			host = s.cluster
		}
		own.Namespaces[namespace] = fill(config, host)
	}
	if all, ok := own.Namespaces[cache.AllNamespaces]; ok && chosen == nil && len(own.Namespaces) == 1 {
		// That needs only a plain informer.
		own.Label, own.Field = firstSet(own.Label, all.LabelSelector), firstSet(own.Field, all.FieldSelector)
		clear(own.Namespaces)
	}
	return own
}

// firstSet is cmp.Or for selectors, which cannot be compared.
func firstSet[S fmt.Stringer](a, b S) S {
	if any(a) != nil {
		return a
	}
	return b
}
