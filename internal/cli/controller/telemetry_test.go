package controller

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/internal/rig"
)

// queries returns the PromQL of the shipped alerts and dashboard.
func queries(r *rig.Rig) (all []string) {
	type query struct{ Expr string }
	for _, name := range []string{"alerts.yaml", "dashboard.json"} {
		data, err := os.ReadFile(filepath.Join(deploy, "monitoring", name))
		r.Must(err)
		var file struct {
			Groups []struct{ Rules []query }
			Panels []struct{ Targets []query }
		}
		r.Must(yaml.Unmarshal(data, &file))
		var found []query
		for _, g := range file.Groups {
			found = append(found, g.Rules...)
		}
		for _, p := range file.Panels {
			found = append(found, p.Targets...)
		}
		r.Expect(len(found) > 0, "%s has no queries", name)
		for _, q := range found {
			all = append(all, q.Expr)
		}
	}
	return all
}

// unserved returns the series, and their labels, that a query names and a scrape lacks.
func unserved(query, scrape string) (missing []string) {
	var labels []string
	for _, m := range regexp.MustCompile(`by \(([^)]*)\)|(\w+)!?="`).FindAllStringSubmatch(query, -1) {
		labels = append(labels, strings.Split(m[1]+m[2], ", ")...)
	}
	for _, name := range regexp.MustCompile(`cyclekit_\w+`).FindAllString(query, -1) {
		line := regexp.MustCompile(`(?m)^` + name + `[{ ].*`).FindString(scrape)
		if line == "" || slices.ContainsFunc(labels, func(l string) bool { return !strings.Contains(line, l+`="`) }) {
			missing = append(missing, name)
		}
	}
	return missing
}

func TestAlertsAndDashboardNameServedSeriesAndVariablesAreHonoured(t *testing.T) {
	var mu sync.Mutex
	received := map[string]string{}
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body) // a short one fails the checks below
		mu.Lock()
		defer mu.Unlock()
		received[req.URL.Path] += string(body)
	}))
	defer receiver.Close()

	r := rig.New(t, rig.Config{Cloud: rig.AWSStandby, Stopped: true, Sandbox: []sandbox.Option{sandbox.InMemory()}})
	r.Deploy(sandbox.Workload{Name: "web", Replicas: 6})
	l := newLauncher(r, "")
	l.env = []string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + receiver.URL, "OTEL_SERVICE_NAME=renamed", "CYCLEKIT_WEBHOOK_URL=" + receiver.URL + "/hook"}
	p := l.start("--provider=aws", "--leader-elect=false")

	nodes := r.Nodes()
	r.Must(r.Box.SetNodeCondition(r.Ctx, nodes[2].Name, "KernelDeadlock", corev1.ConditionTrue))
	group := &v1.NodeGroup{ObjectMeta: metav1.ObjectMeta{Name: "workers"}}
	group.Spec.NodeGroupName, group.Spec.Automation = r.Group, v1.Automation{
		Unhealthy: v1.ActionCycle, MaxUnhealthy: ptr.To(intstr.FromInt32(0)),
		UnhealthyConditions: []v1.UnhealthyCondition{{Type: "KernelDeadlock", Status: corev1.ConditionTrue, For: "1s"}},
	}
	r.Must(r.Client.Create(r.Ctx, group))
	r.Apply("one", rig.Named(nodes[0].Name), func(s *v1.CycleNodeRequestSpec) { s.CycleSettings.LoadBalancerGrace = "1h" })
	r.AwaitStep("one", v1.StepConfirming)

	var scrape string
	r.Patience = 30 * time.Second
	for _, query := range queries(r) {
		r.Until("the series of "+query, func() bool {
			scrape = get(r.Ctx, p.metrics, "/metrics")
			return len(unserved(query, scrape)) == 0
		})
	}
	r.Expect(len(unserved("count by (version, go_version) (cyclekit_build_info)", scrape)) == 0, "the build is not reported")
	r.Expect(len(unserved("sum by (node) (cyclekit_nodes_by_step)", scrape)) == 1, "the check cannot fail")
	r.Expect(!strings.Contains(scrape, nodes[0].Name) && !strings.Contains(scrape, "web-"), "a label names a node or a pod")

	r.Must(p.end(syscall.SIGTERM))
	mu.Lock()
	defer mu.Unlock()
	for path, want := range map[string]string{"/v1/traces": "renamed", "/v1/metrics": "cyclekit_evictions", "/hook": "kube-system/one: Started"} {
		r.Expect(strings.Contains(received[path], want), "%s did not get %q", path, want)
	}
}
