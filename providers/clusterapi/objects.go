package clusterapi

import (
	"crypto/sha256"
	"encoding/hex"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

type resource string

const (
	clusters    resource = "clusters"
	deployments resource = "machinedeployments"
	machineSets resource = "machinesets"
	machines    resource = "machines"
)

// Cluster API's labels and annotations.
const (
	labelCluster      = "cluster.x-k8s.io/cluster-name"
	labelPool         = "cluster.x-k8s.io/pool-name"
	labelControlPlane = "cluster.x-k8s.io/control-plane-name"
	labelTopology     = "topology.cluster.x-k8s.io/deployment-name"
	paused            = "cluster.x-k8s.io/paused"
	deleteFirst       = "cluster.x-k8s.io/delete-machine"
	createsNone       = "cluster.x-k8s.io/disable-machine-create"
	autoscalerMax     = "cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size"
)

// Our annotations. The value of each is the name of the Machine being replaced.
const (
	// tokenPrefix begins a key that comes and goes in the same write as one replica.
	tokenPrefix = "surge.clusterapi.cyclekit.dev/"
	// pausedFor goes with a pause of ours.
	pausedFor = "clusterapi.cyclekit.dev/paused-for"
	// setPausedFor is the same on a deployment's set, to which the deployment may copy pausedFor.
	setPausedFor = "clusterapi.cyclekit.dev/set-paused-for"
	// hook keeps a deleted Machine counted, so that nothing refills its place.
	hook = "pre-terminate.delete.hook.machine.cluster.x-k8s.io/cyclekit"
)

// ourPause is the value of a pause of ours. Cluster API takes any, so another value is a
// pause that someone has put in the place of ours.
const ourPause = "cyclekit"

// token returns a key, which cannot be as long as a name.
func token(old string) string {
	sum := sha256.Sum256([]byte(old))
	return tokenPrefix + hex.EncodeToString(sum[:8])
}

type clusterObject struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Paused   bool
		Topology struct {
			Workers struct {
				MachineDeployments []struct {
					Name     string
					Replicas *int
				}
			}
		}
	}
}

// scalable is a MachineDeployment or a MachineSet.
type scalable struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		ClusterName string
		Replicas    int
		Paused      bool
		Selector    metav1.LabelSelector
		Rollout     struct{ Strategy struct{ Type string } }
		Template    struct{ Spec template }
	}
	Status struct {
		ObservedGeneration int64
		Conditions         []metav1.Condition
	}
}

// template has fields in which any difference makes a set an old one.
type template struct {
	Version, FailureDomain string
	InfrastructureRef      struct{ Name string }
	Bootstrap              struct{ ConfigRef struct{ Name string } }
}

// observed returns the latest generation that its controller has worked on. The field in
// status stands still while that work fails, and the condition Paused is set before it.
func (s *scalable) observed() int64 {
	latest := s.Status.ObservedGeneration
	for _, c := range s.Status.Conditions {
		if c.Type != "Paused" {
			latest = max(latest, c.ObservedGeneration)
		}
	}
	return latest
}

type machineObject struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct{ ProviderID, FailureDomain, Version string }
	Status            struct {
		Phase, FailureDomain string
		NodeRef              struct{ Name string }
		Conditions           []metav1.Condition
	}
}
