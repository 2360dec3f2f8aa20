package kubecloud

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

const (
	// Namespace has all namespaced objects.
	Namespace = "default"
	// Cluster is the name of Cluster API's Cluster.
	Cluster = "sandbox"
)

// Resource is a kind of object.
type Resource struct {
	APIVersion, Kind, Plural string
	Namespaced               bool
}

// The kinds in use.
var (
	Nodes       = Resource{"v1", "Node", "nodes", false}
	events      = Resource{"v1", "Event", "events", true}
	NodePools   = Resource{"karpenter.sh/v1", "NodePool", "nodepools", false}
	NodeClaims  = Resource{"karpenter.sh/v1", "NodeClaim", "nodeclaims", false}
	nodeClasses = Resource{"karpenter.kwok.sh/v1alpha1", "KWOKNodeClass", "kwoknodeclasses", false}

	Clusters           = Resource{"cluster.x-k8s.io/v1beta2", "Cluster", "clusters", true}
	MachineDeployments = Resource{"cluster.x-k8s.io/v1beta2", "MachineDeployment", "machinedeployments", true}
	MachineSets        = Resource{"cluster.x-k8s.io/v1beta2", "MachineSet", "machinesets", true}
	Machines           = Resource{"cluster.x-k8s.io/v1beta2", "Machine", "machines", true}
	// Servers and ServerTemplates are those of an infrastructure provider that this package plays.
	Servers         = Resource{"infrastructure.cluster.x-k8s.io/v1", "Server", "servers", true}
	ServerTemplates = Resource{"infrastructure.cluster.x-k8s.io/v1", "ServerTemplate", "servertemplates", true}
)

// GroupVersionResource is how a dynamic client knows r.
func (r Resource) GroupVersionResource() schema.GroupVersionResource {
	return schema.FromAPIVersionAndKind(r.APIVersion, r.Kind).GroupVersion().WithResource(r.Plural)
}

// Object is never changed once it has been read.
type Object = unstructured.Unstructured

// Fields is a part of an object, or of a merge patch.
type Fields = map[string]any

// Store is an API server, with controllers behind it.
type Store interface {
	// Get is live, and returns nil for an object that is not there.
	Get(r Resource, name string) *Object
	// List returns the objects of a group, or with "" all. It may lag for a moment.
	List(r Resource, group string) []*Object
	Create(r Resource, name string, object Fields) error
	Patch(r Resource, name string, patch Fields) error
	Delete(r Resource, name string) error
	// Await returns once the controllers have brought done about, and panics if they do not.
	Await(what string, done func() bool)
}

// LabelGroup is on every object that belongs to a group.
const LabelGroup = "sim.cyclekit.dev/group"

// Nest returns fields that have only one value, at the end of a path.
func Nest(value any, path ...string) Fields {
	if len(path) > 1 {
		value = Nest(value, path[1:]...)
	}
	return Fields{path[0]: value}
}

// field returns the zero value where there is no object, no such field or one of another type.
func field[T any](o *Object, path ...string) (value T) {
	if o != nil {
		found, _, _ := unstructured.NestedFieldNoCopy(o.Object, path...)
		value, _ = found.(T)
	}
	return value
}

func label(o *Object, key string) string { return field[string](o, "metadata", "labels", key) }

func annotation(o *Object, key string) string {
	return field[string](o, "metadata", "annotations", key)
}

func replicas(o *Object) int { return int(field[int64](o, "spec", "replicas")) }

func deleting(o *Object) bool { return field[string](o, "metadata", "deletionTimestamp") != "" }

// status returns that of a condition, or "".
func status(o *Object, name string) string {
	for _, c := range field[[]any](o, "status", "conditions") {
		if c := c.(Fields); c["type"] == name {
			return c["status"].(string)
		}
	}
	return ""
}

func must(err error) {
	if err != nil {
		panic("kubecloud: " + err.Error())
	}
}
