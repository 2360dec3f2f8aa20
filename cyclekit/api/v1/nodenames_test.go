package v1_test

import (
	"slices"
	"testing"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
)

func TestGoClientSendsAnEmptyNodeNames(t *testing.T) {
	request := &v1.CycleNodeRequest{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "none"}}
	request.Spec.NodeGroupName = "workers"
	must(t, server(t).Create(t.Context(), request.DeepCopy(), client.DryRunAll))
	request.Spec.NodeNames = []string{}
	wantRefusal(t, server(t).Create(t.Context(), request.DeepCopy(), client.DryRunAll), noNodes)
}

func TestStoredEmptyNodeNamesCanBeWrittenBack(t *testing.T) {
	const spec = "nodeGroupName: workers, nodeNames: []"
	scheme := runtime.NewScheme()
	must(t, apiextensionsv1.AddToScheme(scheme))
	box, err := startSandbox()
	must(t, err)
	definitions, err := client.New(box.Config(), client.Options{Scheme: scheme})
	must(t, err)
	c := server(t)

	// enforce puts the rule in or takes it out, and waits until the server acts on that.
	enforce := func(on bool) {
		crd, key := &apiextensionsv1.CustomResourceDefinition{}, client.ObjectKey{Name: "cyclenoderequests.cyclekit.dev"}
		must(t, definitions.Get(t.Context(), key, crd))
		before, schema := crd.DeepCopy(), schemaOf(kindRequest).DeepCopy()
		fields := schema.Properties["spec"]
		fields.XValidations = slices.DeleteFunc(fields.XValidations, func(r apiextensionsv1.ValidationRule) bool { return !on && r.Message == noNodes })
		schema.Properties["spec"], crd.Spec.Versions[0].Schema.OpenAPIV3Schema = fields, schema
		must(t, definitions.Patch(t.Context(), crd, client.MergeFrom(before)))
		for began := time.Now(); (c.Create(t.Context(), object(t, kindRequest, spec), client.DryRunAll) != nil) != on; time.Sleep(50 * time.Millisecond) {
			if time.Since(began) > time.Minute {
				t.Fatal("the server has not taken up the schema")
			}
		}
	}
	enforce(false)
	request := store[v1.CycleNodeRequest](t, object(t, kindRequest, spec))
	enforce(true)

	request.Status.Phase = v1.PhaseCycling
	must(t, c.Status().Update(t.Context(), request))
	request.Spec.Paused = true
	must(t, c.Update(t.Context(), request))
	request.Spec.NodeNames = nil // as a client from before the rule writes it
	must(t, c.Update(t.Context(), request))
}
