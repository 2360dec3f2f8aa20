package interop

import (
	"fmt"
	"path/filepath"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/internal/kubecloud"
)

var (
	secrets       = kubecloud.Resource{APIVersion: "v1", Kind: "Secret", Plural: "secrets", Namespaced: true}
	controlPlanes = kubecloud.Resource{APIVersion: "controlplane.cluster.x-k8s.io/v1", Kind: "HostedPlane", Plural: "hostedplanes", Namespaced: true}
)

// providerCRDs are those that Cluster API leaves to its providers.
func providerCRDs() (all []*apiextensionsv1.CustomResourceDefinition) {
	for _, r := range []kubecloud.Resource{kubecloud.Servers, kubecloud.ServerTemplates, controlPlanes} {
		gvr := r.GroupVersionResource()
		anything := &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: ptr.To(true)}
		all = append(all, &apiextensionsv1.CustomResourceDefinition{
			ObjectMeta: metav1.ObjectMeta{Name: gvr.GroupResource().String(), Labels: map[string]string{"cluster.x-k8s.io/v1beta2": gvr.Version}},
			Spec: apiextensionsv1.CustomResourceDefinitionSpec{
				Group: gvr.Group, Scope: apiextensionsv1.NamespaceScoped, Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: r.Kind, Plural: r.Plural},
				Versions: []apiextensionsv1.CustomResourceDefinitionVersion{
					{Name: gvr.Version, Served: true, Storage: true, Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: anything}},
				},
			},
		})
	}
	return all
}

func (p *Peer) runClusterAPI(built string, objects *store, management, workload *sandbox.Sandbox) error {
	p.hooks = envtest.WebhookInstallOptions{Paths: []string{filepath.Join(built, "manifests", "manifests.yaml")}, LocalServingHost: "127.0.0.1"}
	if err := p.hooks.Install(management.Config()); err != nil {
		return err
	}
	err := p.run(management, filepath.Join(built, "clusterapi"), fmt.Sprint("-webhook-port=", p.hooks.LocalServingPort), "-webhook-cert-dir="+p.hooks.LocalServingCertDir)
	if err != nil {
		return err
	}
	kubeconfig, err := workload.Kubeconfig()
	if err != nil {
		return err
	}
	type fields = kubecloud.Fields
	const name = kubecloud.Cluster
	secret := fields{"metadata": kubecloud.Nest(name, "labels", "cluster.x-k8s.io/cluster-name"), "stringData": fields{"value": string(kubeconfig)}}
	if err := objects.Create(secrets, name+"-kubeconfig", secret); err != nil {
		return err
	}
	// With no control plane, Cluster API would neither drain Nodes nor delete them.
	plane := fields{"spec": fields{}, "status": fields{"externalManagedControlPlane": true, "initialization": fields{"controlPlaneInitialized": true}}}
	if err := objects.Create(controlPlanes, name, plane); err != nil {
		return err
	}
	cluster := fields{"spec": fields{
		"controlPlaneEndpoint": fields{"host": "127.0.0.1", "port": 1}, // never dialled
		"controlPlaneRef":      fields{"apiGroup": controlPlanes.GroupVersionResource().Group, "kind": controlPlanes.Kind, "name": name},
	}}
	untilTheWebhooksServe := wait.Backoff{Duration: 200 * time.Millisecond, Steps: 300}
	return retry.OnError(untilTheWebhooksServe, func(error) bool { return objects.ctx.Err() == nil }, func() error {
		return objects.Create(kubecloud.Clusters, name, cluster)
	})
}
