//go:build release

package release

import (
	"maps"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

const chart, leastValues = root + "/charts/cyclekit", "image.repository=cyclekit-controller,aws.region=us-east-1,clusterapi.cluster=default/my-cluster"

type objects map[string]map[string]any

// parse keeps one object of each kind.
func parse(t *testing.T, manifests string) objects {
	all := objects{}
	for document := range strings.SplitSeq(manifests, "\n---\n") {
		var obj map[string]any
		must(t, yaml.UnmarshalStrict([]byte(document), &obj))
		all[obj["kind"].(string)] = obj
	}
	return all
}

func render(t *testing.T, values string) objects {
	return parse(t, run(t, ".", nil, "helm", "template", "cyclekit", chart, "-n", "kube-system", "--set", leastValues+",crds.install=false,"+values))
}

// at takes a kind, and then fields, with dots between.
func (o objects) at(path string) any {
	fields := strings.Split(path, ".")
	found, _, _ := unstructured.NestedFieldNoCopy(o[fields[0]], fields[1:]...) // one that is missing is nil
	return found
}

func TestChartInstallsWhatKustomizeDoes(t *testing.T) {
	for _, provider := range []string{"aws", "gcp", "karpenter", "clusterapi"} {
		overlay := parse(t, run(t, root, nil, "kubectl", "kustomize", "examples/deploy/"+provider))
		got := render(t, "image.repository=example.com/cyclekit-controller,clusterapi.kubeconfigSecret=cyclekit-management,provider="+provider)
		for _, path := range []string{
			"ClusterRole.rules", "Role.rules", "ClusterRoleBinding.subjects", "ClusterRoleBinding.roleRef", "RoleBinding.subjects", "RoleBinding.roleRef",
			"Deployment.spec.replicas", "Deployment.spec.selector", "Deployment.spec.template.spec", "PodDisruptionBudget.spec",
		} {
			if diff := cmp.Diff(overlay.at(path), got.at(path)); diff != "" || got.at(path) == nil {
				t.Errorf("%s, %s: -Kustomize +chart\n%s", provider, path, diff)
			}
		}
	}
}

func TestChartTakesEveryProvider(t *testing.T) {
	var rows map[string]any
	must(t, yaml.Unmarshal([]byte(read(t, chart, "providers.yaml")), &rows))
	for _, provider := range slices.Sorted(maps.Keys(rows)) {
		run(t, ".", nil, "helm", "lint", "--strict", chart, "--set", leastValues+",provider="+provider)
		if identity := render(t, "provider="+provider).at("ServiceAccount.metadata.annotations"); identity != nil {
			t.Errorf("%s has the identity %v unasked, which Pod Identity does not want", provider, identity)
		}
	}
}

func TestChartValues(t *testing.T) {
	const pod = "Deployment.spec.template.spec"
	for _, c := range []struct{ values, path, want string }{
		{"aws.roleArn=arn:aws:iam::111122223333:role/r", "ServiceAccount.metadata.annotations", "eks.amazonaws.com/role-arn: arn:aws:iam::111122223333:role/r"},
		{"provider=gcp,gcp.serviceAccount=c@p.iam.gserviceaccount.com", "ServiceAccount.metadata.annotations", "iam.gke.io/gcp-service-account: c@p.iam"},
		{"rbac.secretNames={ca}", "Role.rules", "resourceNames:\n  - ca\n  resources:\n  - secrets"},
		{"clusterName=eu: #1,extraArgs={--request-retention=1h}", pod, "- '--cluster-name=eu: #1'\n  - --request-retention=1h"},
		{"extraEnv[0].name=GOGC,extraEnv[0].value=off", pod, "name: GOGC"},
		{"image.digest=sha256:" + strings.Repeat("a", 64), pod, "image: cyclekit-controller@sha256:aaaa"},
		{"tolerations[0].operator=Exists", pod + ".tolerations", "operator: Exists"},
		{"monitoring.serviceMonitor=true,monitoring.labels.release=prom", "ServiceMonitor.metadata.labels", "release: prom"},
		{"monitoring.serviceMonitor=true", "Service.spec.ports", "targetPort: metrics"},
		{"monitoring.alerts=true", "PrometheusRule.spec.groups", "alert: CyclekitRollbackStuck"},
		{"monitoring.dashboard=true", "ConfigMap.data", `"uid": "${datasource}"`},
	} {
		got, err := yaml.Marshal(render(t, "provider=aws,"+c.values).at(c.path))
		if err != nil || !strings.Contains(string(got), c.want) {
			t.Errorf("with %s, %s lacks %q:\n%s", c.values, c.path, c.want, got)
		}
	}
}

func TestChartGrantsNoSecretUnasked(t *testing.T) {
	for _, path := range []string{"Role.rules", "ClusterRole.rules"} {
		if got, err := yaml.Marshal(render(t, "provider=aws").at(path)); err != nil || strings.Contains(string(got), "secrets") {
			t.Errorf("%s has Secrets: %v\n%s", path, err, got)
		}
	}
}

func TestChartNamesBadValues(t *testing.T) {
	for values, says := range map[string]string{
		"provider=":                               "provider must be one of aws, ",
		"provider=azure":                          `not "azure"`,
		"provider=aws,aws.region=":                "aws.region is required",
		"provider=gcp,image.repository=":          "image.repository is required",
		"provider=aws,aws.roleArn=mine":           "roleArn",
		"provider=aws,aws.roleARN=x":              "roleARN",
		"provider=clusterapi,clusterapi.cluster=": "clusterapi.cluster is required",
		"provider=aws,replicas=two":               "replicas",
	} {
		out, err := exec.CommandContext(t.Context(), "helm", "template", chart, "--set", leastValues+","+values).CombinedOutput()
		if err == nil || !strings.Contains(string(out), says) {
			t.Errorf("%s gives %v, without %q:\n%.500s", values, err, says, out)
		}
	}
}
