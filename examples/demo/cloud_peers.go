//go:build karpenter || clusterapi

package main

import (
	"context"

	"github.com/cyclekit/kit/internal/interop"
	"github.com/cyclekit/kit/internal/kubecloud"
	"github.com/cyclekit/kit/providers"
)

func init() {
	clouds["karpenter"] = peer("Karpenter", kubecloud.NodePool)
	clouds["clusterapi"] = peer("Cluster API", kubecloud.MachineDeployment)
}

// peer is for a real controller, whose machines come once the cluster is there.
func peer(name string, kind kubecloud.Kind) backEnd {
	return func(ctx context.Context, s *stage) (providers.CloudProvider, error) {
		world := kubecloud.NewWorld()
		if err := s.startSandbox(ctx, world, "the real "+name); err != nil {
			return nil, err
		}
		running, err := interop.Start(ctx, kind, world, s.box, s.box)
		if err != nil {
			return nil, err
		}
		s.stopPeer = running.Stop
		cloud := world.NewCloud(kind, timing)
		s.addGroup(cloud)
		if err := s.box.WaitForNodes(ctx); err != nil {
			return nil, err
		}
		return cloud.Provider(s.box.Config())
	}
}
