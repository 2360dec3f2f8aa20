package karpenter

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/providerkit/kubeapi"
)

// view is what steps need of a read, beside the Group.
type view struct {
	// Behind is set until Karpenter has taken in the pool's latest change. Its readiness is
	// unknown for a moment after each.
	Behind bool                `json:",omitempty"`
	Limits corev1.ResourceList `json:",omitempty"`
	Claims map[string]claimView
}

type claimView struct {
	UID     types.UID
	Version string
	// Node is set once Karpenter has copied the claim's annotations to it.
	Node     string `json:",omitempty"`
	Shielded bool   `json:",omitempty"`
	// Disrupted is Karpenter's reason, if it has begun to replace or remove the claim.
	Disrupted string `json:",omitempty"`
	// Capacity has only the resources that the pool limits.
	Capacity corev1.ResourceList `json:",omitempty"`
}

// ReadGroup implements [providers.CloudProvider].
func (p *Provider) ReadGroup(ctx context.Context, name string) (*providers.Group, error) {
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		return nil, providers.Errorf(providers.NotFound, "%q is not the name of a NodePool", name)
	}
	var pool nodePool
	if err := p.api.Get(ctx, poolsPath+"/"+name, &pool); err != nil {
		return nil, fmt.Errorf("reading NodePool %s: %w", name, err)
	}
	claims, err := kubeapi.List[nodeClaim](ctx, p.api, claimsPath, url.Values{"labelSelector": {labelPool + "=" + name}})
	if err != nil {
		return nil, fmt.Errorf("listing the NodeClaims of NodePool %s: %w", name, err)
	}
	return describe(&pool, claims)
}

func describe(pool *nodePool, claims []nodeClaim) (group *providers.Group, err error) {
	group = &providers.Group{ID: pool.Name, Members: make(map[string]providers.Member, len(claims))}
	ready := meta.FindStatusCondition(pool.Status.Conditions, "Ready")
	v := view{
		Behind: ready == nil || ready.Status != metav1.ConditionTrue || ready.ObservedGeneration < pool.Generation || pool.Annotations[poolHash] == "",
		Limits: pool.Spec.Limits, Claims: make(map[string]claimView, len(claims)),
	}
	zones := sets.New[string]()
	for i := range claims {
		m, c := member(&claims[i]), viewOf(&claims[i], pool.Spec.Limits)
		group.Members[m.ID], v.Claims[m.ID] = m, c
		if m.State != providers.Leaving {
			group.Size++
		}
		if c.Disrupted == "Drifted" {
			group.Busy = "Karpenter is replacing the drifted NodeClaim " + m.ID
		}
		zones.Insert(m.Zone)
	}
	if pool.Spec.Replicas != nil {
		group.Size = *pool.Spec.Replicas
	}
	requirements := pool.Spec.Template.Spec.Requirements
	for _, r := range requirements {
		if r.Key == corev1.LabelTopologyZone && r.Operator == "In" {
			zones.Insert(r.Values...)
		}
	}
	group.Zones = slices.DeleteFunc(sets.List(zones), func(zone string) bool { return !allows(requirements, corev1.LabelTopologyZone, zone) })
	group.SurgeBlockers, group.ReplaceBlockers = blockers(pool)
	group.Warnings = warnings(pool, group, v)
	group.Data, err = json.Marshal(v)
	return group, err
}

func member(claim *nodeClaim) providers.Member {
	m := providers.Member{ID: claim.Name, ProviderID: claim.Status.ProviderID, Zone: claim.Labels[corev1.LabelTopologyZone]}
	if m.ProviderID != "" {
		m.Incarnation = string(claim.UID)
	}
	conditions := claim.Status.Conditions
	switch {
	case claim.DeletionTimestamp != nil:
		m.State, m.CloudState = providers.Leaving, "Terminating"
	case meta.IsStatusConditionTrue(conditions, "Initialized"):
		m.State, m.CloudState = providers.InService, "Initialized"
	case meta.IsStatusConditionTrue(conditions, "Registered"):
		m.State, m.CloudState = providers.Pending, "Registered"
	case meta.IsStatusConditionTrue(conditions, "Launched"):
		m.State, m.CloudState = providers.Pending, "Launched"
	default:
		m.State, m.CloudState = providers.Pending, "Created"
		if c := meta.FindStatusCondition(conditions, "Launched"); c != nil && c.Reason != "AwaitingReconciliation" {
			m.LaunchError = c.Message
		}
	}
	if reason := reasonFor(conditions, "Drifted"); reason != "" {
		m.Drift = "Karpenter reports " + reason
	}
	return m
}

func viewOf(claim *nodeClaim, limits corev1.ResourceList) claimView {
	c := claimView{
		UID: claim.UID, Version: claim.ResourceVersion, Node: claim.Status.NodeName,
		Shielded: claim.Annotations[shieldedFor] != "", Disrupted: reasonFor(claim.Status.Conditions, "DisruptionReason"),
	}
	if len(limits) > 0 {
		c.Capacity = corev1.ResourceList{}
	}
	for name := range limits {
		if amount, has := claim.Status.Capacity[name]; has {
			c.Capacity[name] = amount
		}
	}
	return c
}

// reasonFor returns "" unless the condition is true.
func reasonFor(conditions []metav1.Condition, name string) string {
	if c := meta.FindStatusCondition(conditions, name); c != nil && c.Status == metav1.ConditionTrue {
		return cmp.Or(c.Reason, name)
	}
	return ""
}
