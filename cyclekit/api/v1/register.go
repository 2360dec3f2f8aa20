package v1

import (
	"embed"
	"fmt"
	"io/fs"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"
)

// GroupVersion is the API group and version of this package's kinds.
var GroupVersion = schema.GroupVersion{Group: "cyclekit.dev", Version: "v1"}

// AddToScheme registers this package's kinds.
func AddToScheme(s *runtime.Scheme) error {
	s.AddKnownTypes(GroupVersion,
		&CycleNodeRequest{}, &CycleNodeRequestList{},
		&CycleNodeStatus{}, &CycleNodeStatusList{},
		&NodeGroup{}, &NodeGroupList{},
		&CycleFreeze{}, &CycleFreezeList{})
	metav1.AddToGroupVersion(s, GroupVersion)
	return nil
}

//go:embed crds/cyclekit.dev_*.yaml
var crdFiles embed.FS

// CRDs returns fresh copies of the CustomResourceDefinitions of this package's
// kinds, ready to be created.
func CRDs() []*apiextensionsv1.CustomResourceDefinition {
	crds, err := decodeCRDs()
	if err != nil {
		panic(fmt.Errorf("decoding the embedded CRDs: %w", err))
	}
	return crds
}

func decodeCRDs() ([]*apiextensionsv1.CustomResourceDefinition, error) {
	names, err := fs.Glob(crdFiles, "crds/*")
	if err != nil {
		return nil, err
	}
	crds := make([]*apiextensionsv1.CustomResourceDefinition, len(names))
	for i, name := range names {
		data, err := crdFiles.ReadFile(name)
		if err != nil {
			return nil, err
		}
		if err := yaml.Unmarshal(data, &crds[i]); err != nil {
			return nil, err
		}
	}
	return crds, nil
}
