package v1_test

import (
	"fmt"
	"log"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
)

// A request needs only a cloud group. The API server fills in the defaults.
func Example() {
	request := v1.CycleNodeRequest{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1.GroupVersion.String(), Kind: "CycleNodeRequest"},
		ObjectMeta: metav1.ObjectMeta{Namespace: "kube-system", Name: "new-kernel"},
	}
	request.Spec.NodeGroupName = "workers"
	request.Spec.CycleSettings.Concurrency = ptr.To(intstr.FromString("25%"))
	request.Spec.CycleSettings.Canary = &v1.Canary{Soak: v1.Duration((10 * time.Minute).String())}

	manifest, err := yaml.Marshal(request)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(string(manifest))
	// Output:
	// apiVersion: cyclekit.dev/v1
	// kind: CycleNodeRequest
	// metadata:
	//   name: new-kernel
	//   namespace: kube-system
	// spec:
	//   cycleSettings:
	//     canary:
	//       soak: 10m0s
	//     concurrency: 25%
	//   nodeGroupName: workers
}

func ExampleCRDs() {
	for _, crd := range v1.CRDs() {
		fmt.Println(crd.Name, crd.Spec.Scope, crd.Spec.Names.ShortNames)
	}
	// Output:
	// cyclefreezes.cyclekit.dev Cluster [cfz]
	// cyclenoderequests.cyclekit.dev Namespaced [cnr]
	// cyclenodestatuses.cyclekit.dev Namespaced [cns]
	// nodegroups.cyclekit.dev Cluster [ng]
}
