package v1_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
)

const frozen = "cannot be changed; cancel this request and make another"

var mutable = sets.New("paused", "approvedStage", "cancel", "cycleSettings.concurrency", "cycleSettings.maxSurge")

func schemaOf(kind string) *apiextensionsv1.JSONSchemaProps {
	crds := v1.CRDs()
	i := slices.IndexFunc(crds, func(crd *apiextensionsv1.CustomResourceDefinition) bool { return crd.Spec.Names.Kind == kind })
	return crds[i].Spec.Versions[0].Schema.OpenAPIV3Schema
}

// walkSchema visits s and all that is below it. Items have their list's path.
func walkSchema(s *apiextensionsv1.JSONSchemaProps, path string, visit func(string, *apiextensionsv1.JSONSchemaProps)) {
	visit(path, s)
	if s.Items != nil {
		walkSchema(s.Items.Schema, path, visit)
	}
	for name, property := range s.Properties {
		walkSchema(&property, strings.TrimPrefix(path+"."+name, "."), visit)
	}
}

// changeLeaves changes each scalar below v in turn, calls try, and changes it back.
func changeLeaves(v any, path string, set func(any), try func(path string)) {
	switch v := v.(type) {
	case map[string]any:
		for key, child := range maps.Clone(v) {
			changeLeaves(child, strings.TrimPrefix(path+"."+key, "."), func(to any) { v[key] = to }, try)
		}
	case []any:
		for i, child := range v {
			changeLeaves(child, path, func(to any) { v[i] = to }, try)
		}
	default:
		set(another(v))
		try(path)
		set(v)
	}
}

// another returns a different value that is valid wherever v is.
func another(v any) any {
	switch v := v.(type) {
	case bool:
		return !v
	case int64:
		return v + 1
	}
	enums := map[any]string{"Wait": "Drain", "TerminateFirst": "Surge", "Restart": "Evict", "Repair": "Rollout", "In": "NotIn", "Fail": "Pause", "OneAtATime": "Spread"}
	if other, found := enums[v]; found {
		return other
	}
	return v.(string) + "1s"
}

func TestEachFieldIsFrozenButFive(t *testing.T) {
	c := server(t)
	obj := parse(t, load(t, "every-field.yaml"))
	must(t, c.Create(t.Context(), obj))

	var tried []string
	changeLeaves(obj.Object["spec"], "", nil, func(path string) {
		tried = append(tried, path)
		err := c.Update(t.Context(), obj.DeepCopy(), client.DryRunAll)
		if mutable.Has(path) {
			must(t, err)
			return
		}
		parts := strings.Split(path, ".")
		field := parts[0]
		if field == "cycleSettings" || field == "validationOptions" {
			field += "." + parts[1]
		}
		wantRefusal(t, err, field+" "+frozen)
	})

	spec := schemaOf(kindRequest).Properties["spec"]
	walkSchema(&spec, "", func(path string, _ *apiextensionsv1.JSONSchemaProps) {
		if path != "" && !slices.ContainsFunc(tried, func(leaf string) bool { return strings.HasPrefix(leaf+".", path+".") }) {
			t.Errorf("every-field.yaml lacks %s", path)
		}
	})
}

func TestFrozenFieldsCannotComeOrGo(t *testing.T) {
	c := server(t)
	full, bare := parse(t, load(t, "every-field.yaml")), object(t, kindRequest, "nodeGroupsList: [other]")
	must(t, c.Create(t.Context(), full))
	must(t, c.Create(t.Context(), bare))
	within := func(obj map[string]any, prefix string) map[string]any {
		spec := obj["spec"].(map[string]any)
		if prefix == "" {
			return spec
		}
		return spec["cycleSettings"].(map[string]any)
	}
	for _, prefix := range []string{"", "cycleSettings."} {
		for key, value := range within(full.Object, prefix) {
			removed, added := full.DeepCopy(), bare.DeepCopy()
			delete(within(removed.Object, prefix), key)
			within(added.Object, prefix)[key] = runtime.DeepCopyJSONValue(value)
			t.Run(prefix+key, func(t *testing.T) {
				for _, obj := range []client.Object{removed, added} {
					if err := c.Update(t.Context(), obj, client.DryRunAll); mutable.Has(prefix + key) {
						must(t, err)
					} else {
						wantRefusal(t, err, frozen)
					}
				}
			})
		}
	}
}

func TestGoClientCanWriteBack(t *testing.T) {
	for name, spec := range map[string]string{
		"Bare":          "",
		"EmptySelector": "selector: {}",
		"EmptyAtTheTop": `nodeGroupName: "", gates: [], healthChecks: [], preTerminationChecks: [], onlyOutdated: false,
			dryRun: false, skipInitialHealthChecks: false, skipPreTerminationChecks: false, validationOptions: {skipMissingNamedNodes: false},
			selector: {matchLabels: {}, matchExpressions: []}`,
		"EmptySettings": `cycleSettings: {labelsToRemove: [], ignorePodsLabels: {}, ignoreNamespaces: [], allowUnmanagedPods: false,
			forceAfterTimeout: false, surgePods: false, stages: [], canary: {}}`,
		"EmptyDeepDown": `selector: {matchLabels: {a: ""}, matchExpressions: [{key: a, operator: Exists, values: []}]},
			cycleSettings: {ignorePodsLabels: {a: [], b: null}, stages: [{nodes: "50%", approval: false}]},
			gates: [{name: a, prometheus: {url: "http://a.b.svc", query: up, secretName: ""}}],
			healthChecks: [&check {endpoint: "http://a.b.svc", regexMatch: "", validStatusCodes: [], tls: &tls {rootCA: "", crt: "", key: "", secretName: ""}}],
			preTerminationChecks: [{triggerEndpoint: "http://a.b.svc", validStatusCodes: [], tls: *tls, healthCheck: *check}]`,
		"Largest": "nodeNames: [" + strings.Repeat(strings.Repeat("n", 100)+",", 5000) + "]",
	} {
		t.Run(name, func(t *testing.T) {
			c := server(t)
			request := store[v1.CycleNodeRequest](t, object(t, kindRequest, "nodeGroupsList: [workers], "+spec))

			before := request.DeepCopy()
			request.Finalizers = []string{v1.Finalizer}
			must(t, c.Patch(t.Context(), request, client.MergeFrom(before)))
			request.Status.Phase = v1.PhaseCycling
			must(t, c.Status().Patch(t.Context(), request, client.MergeFrom(before)))
			request.Status.Progress.Total = 3
			must(t, c.Status().Update(t.Context(), request))
			request.Spec.Paused, request.Finalizers = true, nil
			must(t, c.Update(t.Context(), request))

			want := v1.CycleNodeRequestStatus{Phase: v1.PhaseCycling, Progress: v1.Progress{Total: 3}}
			if diff := cmp.Diff(want, request.Status); diff != "" || !request.Spec.Paused {
				t.Errorf("paused is %t, and the status differs (-want +got):\n%s", request.Spec.Paused, diff)
			}
		})
	}
}

func TestNodeGroupIsNotFrozen(t *testing.T) {
	group := store[v1.NodeGroup](t, object(t, kindNodeGroup, "nodeGroupName: workers"))
	group.Spec.NodeGroupName, group.Spec.CycleSettings.Method = "others", v1.MethodWait
	must(t, server(t).Update(t.Context(), group))
}
