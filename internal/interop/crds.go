package interop

import (
	"path/filepath"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// Option changes each of a peer's CRDs before it is installed.
type Option func(*apiextensionsv1.CustomResourceDefinition)

// PlainStatus serves only the stored version, and has the API server neither check a status nor
// track who owns its fields, which is much of the cost of a peer's work. No provider writes one.
func PlainStatus(crd *apiextensionsv1.CustomResourceDefinition) {
	crd.Spec.Versions = slices.DeleteFunc(crd.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return !v.Storage })
	if fields := crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties; fields["status"].Type != "" {
		fields["status"] = apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: ptr.To(true), XMapType: ptr.To("atomic"), Default: fields["status"].Default}
	}
}

func installCRDs(config *rest.Config, built string, own []*apiextensionsv1.CustomResourceDefinition, options []Option) error {
	read := envtest.CRDInstallOptions{Paths: []string{filepath.Join(built, "manifests")}, ErrorIfPathMissing: true}
	if err := envtest.ReadCRDFiles(&read); err != nil {
		return err
	}
	for _, crd := range read.CRDs {
		for _, change := range options {
			change(crd)
		}
	}
	// The default of 10 seconds is too short while several control planes start.
	_, err := envtest.InstallCRDs(config, envtest.CRDInstallOptions{CRDs: append(read.CRDs, own...), MaxTime: patience})
	return err
}
