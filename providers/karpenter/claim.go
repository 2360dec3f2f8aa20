package karpenter

import (
	"crypto/rand"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// newName has one more letter than Karpenter's own names, so it is never one of those.
func newName(pool string) string {
	return strings.TrimRight(pool[:min(len(pool), 56)], ".") + "-" + strings.ToLower(rand.Text()[:6])
}

type newClaim struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              map[string]any `json:"spec"`
}

// successor returns the NodeClaim that the pool would make now, as like the old one as the
// pool allows, and shielded from consolidation.
func successor(name string, pool *nodePool, old *nodeClaim) newClaim {
	template := &pool.Spec.Template
	class, requirements := template.Spec.NodeClassRef, template.Spec.Requirements
	claim := newClaim{
		TypeMeta: metav1.TypeMeta{APIVersion: apiVersion, Kind: "NodeClaim"},
		ObjectMeta: metav1.ObjectMeta{
			Name:   name,
			Labels: labels.Merge(template.Metadata.Labels, labels.Set{labelPool: pool.Name, class.Group + "/" + strings.ToLower(class.Kind): class.Name}),
			// Without the hash, Karpenter would never see this claim drift.
			Annotations: labels.Merge(template.Metadata.Annotations, labels.Set{poolHash: pool.Annotations[poolHash], poolHashVersion: pool.Annotations[poolHashVersion]}),
			// It does not block the pool's deletion, for which some clusters ask leave to update finalizers.
			OwnerReferences: []metav1.OwnerReference{{APIVersion: apiVersion, Kind: "NodePool", Name: pool.Name, UID: pool.UID}},
		},
		Spec: maps.Clone(template.Spec.whole),
	}
	if claim.Annotations[doNotDisrupt] != "true" {
		claim.Annotations[doNotDisrupt], claim.Annotations[shieldedFor] = "true", old.Name
	}
	for _, r := range requirements {
		if value := choose(requirements, r.Key, old.Labels[r.Key]); value != "" && !setByCloud(r.Key) && claim.Labels[r.Key] == "" {
			claim.Labels[r.Key] = value
		}
	}
	// Karpenter makes a requirement of each label too, which is how a template can name a zone.
	requirements = slices.Clone(requirements)
	for _, key := range slices.Sorted(maps.Keys(template.Metadata.Labels)) {
		if setByCloud(key) {
			requirements = append(requirements, requirement{key, "In", []string{template.Metadata.Labels[key]}})
		}
	}
	claim.Spec["requirements"] = narrow(requirements, old.Labels)
	if len(old.Spec.Resources) > 0 {
		claim.Spec["resources"] = old.Spec.Resources
	}
	return claim
}

// narrow holds the requirements to the old node's zone, capacity type and instance type,
// each if the pool still allows it.
func narrow(all []requirement, old map[string]string) []requirement {
	// A pool can rule an instance type out by its family, its size or its architecture.
	typeRuledOut := slices.ContainsFunc(all, func(r requirement) bool {
		return setByCloud(r.Key) && !strings.HasPrefix(r.Key, "topology.") && r.Key != labelCapacityType && !r.admits(old[r.Key])
	})
	narrowed := append([]requirement{}, all...)
	for _, key := range []string{corev1.LabelTopologyZone, labelCapacityType, corev1.LabelInstanceTypeStable} {
		// The old node may hold the last of a reservation.
		if value := old[key]; allows(all, key, value) && value != "reserved" && (key != corev1.LabelInstanceTypeStable || !typeRuledOut) {
			narrowed = append(slices.DeleteFunc(narrowed, func(r requirement) bool { return r.Key == key }), requirement{key, "In", []string{value}})
		}
	}
	return narrowed
}
