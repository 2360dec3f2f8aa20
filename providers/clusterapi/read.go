package clusterapi

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/providerkit/kubeapi"
)

// snapshot is a group's objects. Owners are read before what they own, so what an owner's
// status says of its work holds for the rest.
type snapshot struct {
	cluster clusterObject
	owner   scalable
	// lone is set if the owner is a MachineSet, which is then the only one of sets.
	lone bool
	// sets has the oldest first.
	sets     []scalable
	machines []machineObject
}

// ReadGroup implements [providers.CloudProvider].
func (p *Provider) ReadGroup(ctx context.Context, name string) (*providers.Group, error) {
	s, err := p.read(ctx, name)
	if err != nil {
		return nil, err
	}
	return s.group()
}

func (p *Provider) read(ctx context.Context, group string) (*snapshot, error) {
	namespace, name, qualified := strings.Cut(group, "/")
	if !qualified {
		namespace, name = p.namespace, group
	}
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		return nil, providers.Errorf(providers.NotFound, "%q is not of the form NAME or NAMESPACE/NAME", group)
	}
	if namespace != p.namespace {
		return nil, providers.Errorf(providers.Blocked, "group %s is outside the namespace of Cluster %s/%s", group, p.namespace, p.cluster)
	}
	s := &snapshot{}
	if err := p.readOwner(ctx, name, s); err != nil {
		return nil, err
	}
	if err := p.readOwned(ctx, s); err != nil {
		return nil, fmt.Errorf("reading %s: %w", s, err)
	}
	return s, nil
}

func (p *Provider) readOwner(ctx context.Context, name string, s *snapshot) error {
	err := p.api.Get(ctx, p.path(deployments)+"/"+name, &s.owner)
	if s.lone = apierrors.IsNotFound(err); s.lone {
		err = p.api.Get(ctx, p.path(machineSets)+"/"+name, &s.owner)
	}
	switch {
	case apierrors.IsNotFound(err):
		return p.explainMissing(ctx, name)
	case err != nil:
		return fmt.Errorf("reading group %s/%s: %w", p.namespace, name, err)
	case s.owner.Spec.ClusterName != p.cluster:
		return providers.Errorf(providers.Blocked, "%s belongs to Cluster %s, and this controller works on %s", s, s.owner.Spec.ClusterName, p.cluster)
	case s.lone && ownedByDeployment(&s.owner):
		return providers.Errorf(providers.Blocked, "%s belongs to MachineDeployment %s; name that instead", s, metav1.GetControllerOf(&s.owner).Name)
	}
	return nil
}

// explainMissing tells other owners of Machines by their labels, as we may not read them.
func (p *Provider) explainMissing(ctx context.Context, name string) error {
	all, err := kubeapi.List[machineObject](ctx, p.api, p.path(machines), p.inCluster())
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("looking for group %s/%s: %w", p.namespace, name, err)
	}
	for i := range all {
		switch name {
		case all[i].Labels[labelPool]:
			return providers.Errorf(providers.Blocked, "%s is a MachinePool, whose cloud chooses what to remove; use that cloud's provider, or a MachineDeployment", name)
		case all[i].Labels[labelControlPlane]:
			return providers.Errorf(providers.Blocked, "%s is a control plane, which only its own controller can replace safely; set its spec.rollout.after", name)
		}
	}
	return providers.Errorf(providers.NotFound, "cluster.x-k8s.io/v1beta2 has no MachineDeployment or MachineSet %s/%s; MachinePools and control planes cannot be cycled", p.namespace, name)
}

func (p *Provider) inCluster() url.Values {
	return url.Values{"labelSelector": {labelCluster + "=" + p.cluster}}
}

func (p *Provider) readOwned(ctx context.Context, s *snapshot) error {
	selector, err := metav1.LabelSelectorAsSelector(&s.owner.Spec.Selector)
	if err != nil {
		return providers.Errorf(providers.Blocked, "its selector: %w", err)
	}
	selected := url.Values{"labelSelector": {selector.String()}}
	if s.sets = []scalable{s.owner}; !s.lone {
		if s.sets, err = kubeapi.List[scalable](ctx, p.api, p.path(machineSets), selected); err != nil {
			return err
		}
		s.sets = slices.DeleteFunc(s.sets, func(set scalable) bool { return !metav1.IsControlledBy(&set, &s.owner) })
	}
	slices.SortFunc(s.sets, func(a, b scalable) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	if s.machines, err = kubeapi.List[machineObject](ctx, p.api, p.path(machines), selected); err != nil {
		return err
	}
	s.machines = slices.DeleteFunc(s.machines, func(m machineObject) bool { return s.setOf(&m) == nil })
	return p.api.Get(ctx, p.path(clusters)+"/"+p.cluster, &s.cluster)
}

func (s *snapshot) setOf(m *machineObject) *scalable {
	for i := range s.sets {
		if metav1.IsControlledBy(m, &s.sets[i]) {
			return &s.sets[i]
		}
	}
	return nil
}

func (s *snapshot) String() string {
	if s.lone {
		return "MachineSet " + s.owner.Namespace + "/" + s.owner.Name
	}
	return "MachineDeployment " + s.owner.Namespace + "/" + s.owner.Name
}
