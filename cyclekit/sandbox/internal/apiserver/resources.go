package apiserver

import (
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cyclekit/kit/cyclekit/sandbox/internal/store"
)

// resource is one served kind.
type resource struct {
	gvk        schema.GroupVersionKind
	kind       store.Kind
	plural     string
	shortNames []string
	traits     trait
	feed       feed
}

type trait int

const (
	namespaced trait = 1 << iota
	hasStatus
	custom
)

func (r *resource) is(t trait) bool { return r.traits&t != 0 }

func (r *resource) groupResource() schema.GroupResource {
	return schema.GroupResource{Group: r.gvk.Group, Resource: r.plural}
}

func (r *resource) newObject() client.Object {
	if r.is(custom) {
		return &unstructured.Unstructured{}
	}
	obj, _ := scheme.Scheme.New(r.gvk) // every built-in is registered
	return obj.(client.Object)
}

func resources(crds []*apiextensionsv1.CustomResourceDefinition) []*resource {
	var all []*resource
	add := func(group, version, kind, plural string, traits trait, shortNames ...string) {
		table := store.Kind(kind)
		if group == "events.k8s.io" {
			table += store.Kind("." + group)
		}
		all = append(all, &resource{
			gvk:  schema.GroupVersionKind{Group: group, Version: version, Kind: kind},
			kind: table, plural: plural, shortNames: shortNames, traits: traits,
		})
	}
	add("", "v1", "Node", "nodes", hasStatus, "no")
	add("", "v1", "Pod", "pods", namespaced|hasStatus, "po")
	add("", "v1", "Namespace", "namespaces", hasStatus, "ns")
	add("", "v1", "Secret", "secrets", namespaced)
	add("", "v1", "ConfigMap", "configmaps", namespaced, "cm")
	add("", "v1", "Service", "services", namespaced|hasStatus, "svc")
	add("", "v1", "PersistentVolume", "persistentvolumes", hasStatus, "pv")
	add("", "v1", "PersistentVolumeClaim", "persistentvolumeclaims", namespaced|hasStatus, "pvc")
	add("", "v1", "Event", "events", namespaced, "ev")
	add("events.k8s.io", "v1", "Event", "events", namespaced)
	add("storage.k8s.io", "v1", "VolumeAttachment", "volumeattachments", hasStatus)
	add("storage.k8s.io", "v1", "CSINode", "csinodes", 0)
	add("apps", "v1", "Deployment", "deployments", namespaced|hasStatus, "deploy")
	add("apps", "v1", "ReplicaSet", "replicasets", namespaced|hasStatus, "rs")
	add("apps", "v1", "StatefulSet", "statefulsets", namespaced|hasStatus, "sts")
	add("apps", "v1", "DaemonSet", "daemonsets", namespaced|hasStatus, "ds")
	add("apps", "v1", "ControllerRevision", "controllerrevisions", namespaced)
	add("batch", "v1", "Job", "jobs", namespaced|hasStatus)
	add("policy", "v1", "PodDisruptionBudget", "poddisruptionbudgets", namespaced|hasStatus, "pdb")
	add("coordination.k8s.io", "v1", "Lease", "leases", namespaced)
	for _, crd := range crds {
		for _, v := range crd.Spec.Versions {
			if !v.Storage {
				continue
			}
			traits := custom
			if crd.Spec.Scope == apiextensionsv1.NamespaceScoped {
				traits |= namespaced
			}
			if v.Subresources != nil && v.Subresources.Status != nil {
				traits |= hasStatus
			}
			add(crd.Spec.Group, v.Name, crd.Spec.Names.Kind, crd.Spec.Names.Plural, traits, crd.Spec.Names.ShortNames...)
		}
	}
	return all
}

func (r *resource) groupPath() string {
	if r.gvk.Group == "" {
		return "/api/" + r.gvk.Version
	}
	return "/apis/" + r.gvk.GroupVersion().String()
}

// discovery returns the discovery documents by path.
func discovery(all []*resource) map[string]any {
	groups := &metav1.APIGroupList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "APIGroupList"}}
	docs := map[string]any{
		"/version": version.Info{Major: "1", Minor: "34", GitVersion: "v1.34.0-sandbox"},
		"/api":     metav1.APIVersions{TypeMeta: metav1.TypeMeta{Kind: "APIVersions"}, Versions: []string{"v1"}},
		"/apis":    groups,
	}
	for _, r := range all {
		gv := r.gvk.GroupVersion()
		list, ok := docs[r.groupPath()].(*metav1.APIResourceList)
		if !ok {
			list = &metav1.APIResourceList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "APIResourceList"}, GroupVersion: gv.String()}
			docs[r.groupPath()] = list
		}
		if gv.Group != "" && !slices.ContainsFunc(groups.Groups, func(g metav1.APIGroup) bool { return g.Name == gv.Group }) {
			v := metav1.GroupVersionForDiscovery{GroupVersion: gv.String(), Version: gv.Version}
			groups.Groups = append(groups.Groups, metav1.APIGroup{Name: gv.Group, Versions: []metav1.GroupVersionForDiscovery{v}, PreferredVersion: v})
		}
		list.APIResources = append(list.APIResources, metav1.APIResource{
			Name: r.plural, SingularName: strings.ToLower(r.gvk.Kind), Kind: r.gvk.Kind, Namespaced: r.is(namespaced),
			ShortNames: r.shortNames, Verbs: []string{"create", "delete", "get", "list", "patch", "update", "watch"},
		})
		if r.is(hasStatus) {
			list.APIResources = append(list.APIResources, metav1.APIResource{
				Name: r.plural + "/status", Kind: r.gvk.Kind, Namespaced: r.is(namespaced), Verbs: []string{"get", "patch", "update"},
			})
		}
		if r.kind == store.Pod {
			list.APIResources = append(list.APIResources, metav1.APIResource{
				Name: "pods/eviction", Group: "policy", Version: "v1", Kind: "Eviction", Namespaced: true, Verbs: []string{"create"},
			})
		}
	}
	return docs
}
