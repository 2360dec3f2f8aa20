package rig

import (
	"context"
	"testing"

	"github.com/cyclekit/kit/internal/kubecloud"
	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/aws"
	"github.com/cyclekit/kit/providers/aws/awssim"
	"github.com/cyclekit/kit/providers/cloudsim"
	"github.com/cyclekit/kit/providers/fake"
	"github.com/cyclekit/kit/providers/gcp"
	"github.com/cyclekit/kit/providers/gcp/gcpsim"
)

// Cloud is a kind of simulated cloud, and so one mechanism of surging.
type Cloud string

// The clouds. All but Fake are reached through the real SDKs.
const (
	Fake        Cloud = "fake"
	AWSStandby  Cloud = "aws-standby"
	AWSLaunch   Cloud = "aws-launch"
	GCPZonal    Cloud = "gcp-zonal"
	GCPRegional Cloud = "gcp-regional"
)

// More kinds of group, on which the mechanisms are those above.
const (
	// AWSManaged is an EKS managed node group of Spot and On-Demand instances.
	AWSManaged Cloud = "aws-eks"
	// AWSWeighted counts its capacity in weights, and has AZRebalance suspended.
	AWSWeighted Cloud = "aws-weighted"
	// AWSWarmPool has a warm pool.
	AWSWarmPool Cloud = "aws-warmpool"
	// GCPManaged is a group of the GKE node pool [NodePool].
	GCPManaged Cloud = "gcp-gke"
	// GCPDefault is a regional group as Google sets one up, with an autoscaler.
	GCPDefault Cloud = "gcp-default"
)

// Stand-ins for the controllers that keep machines as Kubernetes objects.
const (
	Karpenter       = Cloud(kubecloud.NodePool)
	KarpenterStatic = Cloud(kubecloud.StaticNodePool)
	ClusterAPI      = Cloud(kubecloud.MachineDeployment)
)

// The names by which users know the groups of AWSManaged and GCPManaged.
const (
	Nodegroup = "eks:prod/workers"
	NodePool  = "projects/" + gcpsim.Project + "/locations/" + gcpsim.Region + "/clusters/prod/nodePools/workers"
)

// Clouds returns one for each mechanism.
func Clouds() []Cloud { return []Cloud{Fake, AWSStandby, AWSLaunch, GCPZonal, GCPRegional} }

// spec adapts a group to the cloud.
func (c Cloud) spec(spec cloudsim.GroupSpec) cloudsim.GroupSpec {
	switch c {
	case GCPZonal:
		spec.Zones = 1
	case GCPManaged:
		spec.Name, spec.Zones = "gke-"+spec.Name, 1
	case AWSManaged:
		spec.Name = "eks-" + spec.Name
	default:
	}
	return spec
}

// start returns a cloud that acts by itself as its vendor's does.
func (c Cloud) start(ctx context.Context, t testing.TB, timing cloudsim.Timing) (cloudsim.Cloud, providers.CloudProvider) {
	t.Helper()
	if settings, ok := map[Cloud]awssim.Settings{
		AWSStandby: {},
		// The stored fixtures' times, and the benchmarks', allow for no delay in leaving the load balancer.
		AWSLaunch:   {LoadBalancer: true, DeregistrationDelay: -1},
		AWSManaged:  {EKSCluster: "prod", SpotPercent: 50, CapacityRebalance: true},
		AWSWeighted: {Weights: []int{2}, Suspended: []string{"AZRebalance"}},
		AWSWarmPool: {WarmPool: true},
	}[c]; ok {
		settings.VendorDefaults = true
		sim := awssim.New(timing, awssim.WithSettings(settings))
		return sim, aws.New(sim.Config())
	}
	if settings, ok := map[Cloud]gcpsim.Settings{
		GCPZonal:    {},
		GCPRegional: {NoRedistribution: true},
		GCPManaged:  {GKECluster: "prod", GKEPool: "workers"},
		GCPDefault:  {Autoscaler: true},
	}[c]; ok {
		settings.VendorDefaults = true
		opts := []gcpsim.Option{gcpsim.WithSettings(settings)}
		switch c {
		case GCPRegional, GCPDefault:
			opts = append(opts, gcpsim.WithRegionalGroups())
		case GCPManaged:
			opts = append(opts, gcpsim.WithSpreadGroups())
		default:
		}
		sim := gcpsim.New(timing, opts...)
		provider, err := gcp.New(ctx, sim.ClientOptions(), gcp.WithGKE())
		if err != nil {
			t.Fatal(err)
		}
		return sim, provider
	}
	if c == Karpenter || c == KarpenterStatic || c == ClusterAPI {
		sim, provider, err := kubecloud.StandIn(kubecloud.Kind(c), timing)
		if err != nil {
			t.Fatal(err)
		}
		return sim, provider
	}
	sim := fake.New(timing)
	return sim, sim
}
