package controller

import (
	"errors"
	"flag"
	"fmt"
	"strings"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/clusterapi"
	"github.com/cyclekit/kit/providers/karpenter"
)

func loadKubeconfig(path string) (*rest.Config, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = path
	cfg, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, nil).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no cluster to work on: set --kubeconfig or KUBECONFIG, or run in a pod")
	}
	if err != nil {
		return nil, fmt.Errorf("loading the kubeconfig: %w", err)
	}
	cfg.QPS = -1 // the API server has its own fairness
	return cfg, nil
}

func newKarpenter(f flags) (providers.CloudProvider, error) {
	cfg, err := loadKubeconfig(f.kubeconfig)
	if err != nil {
		return nil, err
	}
	return karpenter.New(cfg)
}

type clusterAPIFlags struct{ cluster, kubeconfig string }

func (f *clusterAPIFlags) register(set *flag.FlagSet) {
	set.StringVar(&f.cluster, "clusterapi-cluster", "", "the `NAMESPACE/NAME` of this cluster's Cluster")
	set.StringVar(&f.kubeconfig, "clusterapi-kubeconfig", "", "a kubeconfig `file` for the management cluster, if that is another")
}

func newClusterAPI(f flags) (providers.CloudProvider, error) {
	management, err := f.management()
	if err != nil {
		return nil, err
	}
	namespace, name, _ := strings.Cut(f.clusterAPI.cluster, "/")
	return clusterapi.New(management, namespace, name)
}

func (f flags) management() (*rest.Config, error) {
	if f.clusterAPI.kubeconfig == "" {
		return loadKubeconfig(f.kubeconfig)
	}
	// The usual loader would take an empty file to mean the cluster that we run in.
	var cfg *rest.Config
	file, err := (&clientcmd.ClientConfigLoadingRules{ExplicitPath: f.clusterAPI.kubeconfig}).Load()
	if err == nil {
		cfg, err = clientcmd.NewDefaultClientConfig(*file, nil).ClientConfig()
	}
	if err != nil {
		return nil, fmt.Errorf("--clusterapi-kubeconfig: %w", err)
	}
	return cfg, nil
}
