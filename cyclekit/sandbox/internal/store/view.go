package store

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Index is a key under which objects are filed.
type Index struct{ by, key, value string }

// All finds every object of a kind.
func All() Index { return Index{} }

// OnNode finds the pods bound to a node.
func OnNode(name string) Index { return Index{by: "node", value: name} }

// OwnedBy finds an object's dependents.
func OwnedBy(uid types.UID) Index { return Index{by: "owner", value: string(uid)} }

func labelled(key, value string) Index  { return Index{"label", key, value} }
func selecting(key, value string) Index { return Index{"selector", key, value} }

// Bucket is a set of objects. It is read-only, and valid as long as its View.
type Bucket map[types.NamespacedName]client.Object

// View reads a store whose lock is held.
type View map[Kind]*table

// Get returns an object, or nil.
func (v View) Get(kind Kind, key types.NamespacedName) client.Object {
	return v.Find(kind, All())[key]
}

// Find returns the objects under an index key.
func (v View) Find(kind Kind, index Index) Bucket {
	switch t := v[kind]; {
	case t == nil:
		return nil
	case index == All():
		return t.objects
	default:
		return t.indexes[index]
	}
}

// Narrow returns the smallest bucket that holds all that a selector matches.
func (v View) Narrow(kind Kind, selector labels.Selector) Bucket {
	best := v.Find(kind, All())
	requirements, _ := selector.Requirements()
	for _, r := range requirements {
		if value, ok := selector.RequiresExactMatch(r.Key()); ok {
			if b := v.Find(kind, labelled(r.Key(), value)); len(b) < len(best) {
				best = b
			}
		}
	}
	return best
}

// Budgets returns the disruption budgets that cover a pod.
func (v View) Budgets(pod client.Object) []*policyv1.PodDisruptionBudget {
	var found []*policyv1.PodDisruptionBudget
	consider := func(index Index) {
		for key, obj := range v.Find(Budget, index) {
			if key.Namespace != pod.GetNamespace() {
				continue
			}
			budget := obj.(*policyv1.PodDisruptionBudget)
			if Selector(budget).Matches(labels.Set(pod.GetLabels())) {
				found = append(found, budget)
			}
		}
	}
	consider(selecting("", ""))
	for key, value := range pod.GetLabels() {
		consider(selecting(key, value))
	}
	return found
}

// Selector returns a budget's selector. A malformed one matches nothing.
func Selector(budget *policyv1.PodDisruptionBudget) labels.Selector {
	if s := budget.Spec.Selector; s != nil && len(s.MatchExpressions) == 0 {
		return labels.SelectorFromValidatedSet(s.MatchLabels) // validating is slow
	}
	selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
	if err != nil {
		return labels.Nothing()
	}
	return selector
}

type table struct {
	objects Bucket
	indexes map[Index]Bucket
}

func newTable() *table { return &table{objects: Bucket{}, indexes: map[Index]Bucket{}} }

func (t *table) replace(key types.NamespacedName, old, obj client.Object) {
	var current []Index
	if obj == nil {
		delete(t.objects, key)
	} else {
		t.objects[key] = obj
		current = indexes(obj)
	}
	for _, index := range current {
		if t.indexes[index] == nil {
			t.indexes[index] = Bucket{}
		}
		t.indexes[index][key] = obj
	}
	if old == nil {
		return
	}
	for _, index := range indexes(old) {
		if slices.Contains(current, index) {
			continue
		}
		delete(t.indexes[index], key)
		if len(t.indexes[index]) == 0 {
			delete(t.indexes, index)
		}
	}
}

func indexes(obj client.Object) []Index {
	found := make([]Index, 0, 8)
	for key, value := range obj.GetLabels() {
		found = append(found, labelled(key, value))
	}
	for _, owner := range obj.GetOwnerReferences() {
		found = append(found, OwnedBy(owner.UID))
	}
	switch obj := obj.(type) {
	case *corev1.Pod:
		found = append(found, OnNode(obj.Spec.NodeName))
	case *policyv1.PodDisruptionBudget:
		index := selecting("", "")
		if s := obj.Spec.Selector; s != nil && len(s.MatchLabels) > 0 {
			key := slices.Min(slices.Collect(maps.Keys(s.MatchLabels)))
			index = selecting(key, s.MatchLabels[key])
		}
		found = append(found, index)
	}
	return found
}
