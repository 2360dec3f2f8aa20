package v1_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
)

const (
	badDuration  = "must be a duration such as 90s, 10m, 1h30m, 30d or 4w"
	badWidth     = "must be a count from 1 to 10000 or a percent from 1% to 100%; write "
	badUnhealthy = "must be a count from 0 to 10000 or a percent from 0% to 100%"
	badOperator  = "an operator is In or NotIn with values, or Exists or DoesNotExist without"
	badZone      = "must be an IANA time zone such as Europe/Berlin"
	badURL       = "must be a URL that begins with http:// or https://"
	noGroup      = "name a cloud group in nodeGroupName or nodeGroupsList"
	noNodes      = "nodeNames is empty; name a node, or leave it out for every node"
)

// refusal is a spec with one hole, the values that are refused there, and why.
type refusal struct {
	spec   string
	values []string
	want   string
}

func refusals(kind string) []refusal {
	if kind == kindFreeze {
		// One that Go could not decode would keep the controller from listing any.
		return []refusal{
			{"until: %q", []string{"", "tomorrow", "2030-01-02", "2030-01-02T08:00:00", "2030-01-02t08:00:00z", "2030-02-30T08:00:00Z", "2030-01-02T08:00:60Z", "2030-01-02T08:00:00+25:00"},
				"must be a time with its zone, such as 2030-01-02T08:00:00Z or 2030-01-02T09:00:00+01:00"},
		}
	}
	const group = "nodeGroupName: workers, "
	settings := func(fields string) string { return group + "cycleSettings: {" + fields + "}" }
	check := func(fields string) string {
		return group + `healthChecks: [{endpoint: "http://a.b.svc", ` + fields + "}]"
	}
	selector := group + map[string]string{kindRequest: "selector", kindNodeGroup: "nodeSelector"}[kind]
	var manyLabels strings.Builder
	for i := range 65 {
		fmt.Fprintf(&manyLabels, "k%d: v,", i)
	}
	widths := []string{"0", "-1", `"0"`, "0%", "101%", "2.5%", "half", `"5 %"`, `""`, "10001", "4294967297"}
	zeros := []string{`"0"`, "0s", "0h0m", "0.0s"}

	common := []refusal{
		{"%s", []string{"", `nodeGroupName: ""`, "nodeGroupsList: []"}, noGroup},
		{group + "%s: 1", []string{"concurrency", "nodegroupName"}, "unknown field"},
		{settings("cyclingTimeout: %s"), []string{"1y", "10000d", "1000w", "10 minutes", `"10"`, "-5m", "1H", `""`, "5m ago", "2562048h", "99999999999999999999s"}, badDuration},
		{settings("cyclingTimeout: %s"), []string{"600", "true"}, "must be of type string"},
		{settings("%s: 1 day"), []string{"scaleUpTimeout", "volumeDetachTimeout", "recoveryTimeout", "repairDrainTimeout", "loadBalancerGrace", "deleteUnreadyAfter"}, badDuration},
		{settings("%s: 0s"), []string{"scaleUpTimeout", "cyclingTimeout", "recoveryTimeout"}, "must be above zero"},
		{settings("deleteUnreadyAfter: %s"), zeros, "must be above zero; leave it out for never"},
		{settings("concurrency: %s"), widths, badWidth + "100% for all nodes at once"},
		{settings("maxSurge: %s"), widths, badWidth + "strategy: TerminateFirst for no extra machine"},
		{settings("concurrency: %s"), []string{"1.5", "1e30", "true", "[1]"}, "concurrency"},
		{settings("%s: drain"), []string{"method", "strategy", "singleReplica"}, "supported values"},
		{settings("maxBlockedNodes: %s"), []string{"0", "26"}, "maxBlockedNodes"},
		{settings("canary: {nodes: %s}"), []string{"0", "21", "10%"}, "canary.nodes"},
		{settings("canary: {soak: %s}"), []string{"1mo"}, badDuration},
		{settings("stages: [{nodes: %s}]"), widths, "must be a count from 1 to 10000 or a percent from 1% to 100%"},
		{settings("stages: [{%s}]"), []string{"soak: 1h"}, "nodes: Required"},
		{settings("zoneOrder: %s"), []string{"oneAtATime"}, `supported values: "Spread", "OneAtATime"`},
		{group + "gates: [{name: a, prometheus: {query: up, url: %q}}]", []string{"", "prometheus.monitoring.svc:9090"}, badURL},
		{group + "gates: [%s, %[1]s]", []string{`{name: a, prometheus: {query: up, url: "http://a.b.svc"}}`}, "Duplicate"},
		{check("waitPeriod: %s"), []string{"5 min"}, badDuration},
		{check("validStatusCodes: [%s]"), []string{"99", "600", "2xx", "4294967496"}, "validStatusCodes"},
		{check("regexMatch: %q"), []string{"(", "*", "(?=ok)"}, "must be a regular expression in RE2 syntax"},
		{check("tls: {%s}"), []string{"crt: A", "key: A", `crt: A, key: ""`}, "crt and key go together"},
		{group + "healthChecks: [{endpoint: %q}]", []string{"", "{{ .NodeIP }}:80", "ftp://a.b.svc"}, badURL},
		{group + "preTerminationChecks: [{triggerEndpoint: %q}]", []string{"http://a.b.svc"}, "healthCheck: Required"},
		{selector + ": {%s}", []string{
			"matchLabels: {" + manyLabels.String() + "}",
			"matchExpressions: [" + strings.Repeat("{key: k, operator: Exists},", 65) + "]",
		}, "at most 64 labels and 64 expressions"},
		{selector + ": {matchExpressions: [{key: k, operator: %s}]}", []string{"In", "in, values: [v]", "Exists, values: [v]", "Equals"}, badOperator},
		{selector + ": {%s}", []string{"role: worker"}, "unknown field"},
	}
	if kind == kindRequest {
		return append(common,
			refusal{group + "maxNodeAge: 1h%s", []string{"", ", onlyOutdated: false"}, "maxNodeAge needs onlyOutdated: true"},
			refusal{group + "onlyOutdated: true, maxNodeAge: %s", zeros, "must be above zero; leave it out for none"},
			refusal{group + "nodeNames: [%q]", []string{"", strings.Repeat("n", 254)}, "nodeNames"},
			refusal{group + "nodeNames: %s", []string{"[]"}, noNodes},
			refusal{group + "maxKubeletSkew: %s", []string{"2"}, "maxKubeletSkew needs onlyOutdated: true"},
			refusal{group + "purpose: %s", []string{"Upgrade"}, "supported values"},
		)
	}
	automation := func(fields string) string { return group + "automation: {" + fields + "}" }
	return append(common,
		refusal{group + "priority: %s", []string{"2147483648", "-2147483649", "1e19", "high"}, "priority"},
		refusal{group + "maxFailedCycleNodeRequests: %s", []string{"-1", "1001"}, "maxFailedCycleNodeRequests"},
		refusal{automation("%s: Replace"), []string{"outdated", "unhealthy"}, "supported values"},
		refusal{automation("maxNodeAge: %s"), []string{"30 days"}, badDuration},
		refusal{automation("maxNodeAge: %s"), zeros, "must be above zero; leave it out for none"},
		refusal{automation("maxUnhealthy: %s"), []string{"-1", "101%", "0.5%", "all", "4294967297"}, badUnhealthy},
		refusal{automation(`windows: [{start: "01:00", end: "02:00", days: [%s]}]`), []string{"Mon-", "Mon..Fri", "Weekend", "Sa", `"6"`}, "must be a day such as Sat or Saturday, or a range such as Mon-Fri"},
		refusal{automation(`windows: [{end: "02:00", start: %s}]`), []string{`"24:00"`, `"9:60"`, "10pm", `"2200"`, `"22:00:00"`}, "must be a time of day from 00:00 to 23:59, such as 22:00"},
		refusal{automation(`windows: [{start: "02:00"%s}]`), []string{""}, "end"},
		refusal{automation(`windows: [{start: "02:00", end: %q}]`), []string{"24:01"}, "must be a time of day from 00:00 to 24:00, such as 04:00"},
		refusal{automation(`windows: [{start: "01:00", end: "02:00", timeZone: %q}]`), []string{"Europe/Berln", "+02:00", "Local", "CEST"}, badZone},
		refusal{automation("unhealthyConditions: [{type: Ready, status: %s}]"), []string{"False", `"false"`}, "status"},
		refusal{automation(`unhealthyConditions: [{type: Ready, status: "False", for: %s}]`), []string{"1D"}, badDuration},
	)
}

func TestBadSpecsAreRefused(t *testing.T) {
	for _, kind := range []string{kindRequest, kindNodeGroup, kindFreeze} {
		for _, r := range refusals(kind) {
			for _, value := range r.values {
				spec := fmt.Sprintf(r.spec, value)
				t.Run(fmt.Sprintf("%s/%.120s", kind, spec), func(t *testing.T) {
					wantRefusal(t, server(t).Create(t.Context(), object(t, kind, spec)), r.want)
				})
			}
		}
	}
}

func TestEveryRuleHasARefusal(t *testing.T) {
	for _, crd := range v1.CRDs() {
		kind := crd.Spec.Names.Kind
		walkSchema(schemaOf(kind), "", func(path string, s *apiextensionsv1.JSONSchemaProps) {
			for _, rule := range s.XValidations {
				if !strings.HasSuffix(rule.Message, frozen) && !slices.ContainsFunc(refusals(kind), func(r refusal) bool { return r.want == rule.Message }) {
					t.Errorf("%s %s: no case expects %q", kind, path, rule.Message)
				}
			}
		})
	}
}

func TestAcceptedDurationsAreUnderstood(t *testing.T) {
	for typed, want := range map[string]time.Duration{
		"0": 0, "0s": 0, "250ms": 250 * time.Millisecond, "90s": 90 * time.Second, "1.5h": 90 * time.Minute,
		"1h30m0s": 90 * time.Minute, "8760h": 8760 * time.Hour, "30d": 720 * time.Hour, "4w": 672 * time.Hour, "1.5d": 36 * time.Hour, "1w2d3h": 219 * time.Hour,
		"9999d9999d9999d9999d": 4 * 9999 * 24 * time.Hour, "99999h99999h99999h99999h": 4 * 99999 * time.Hour,
	} {
		spec := fmt.Sprintf("nodeGroupName: workers, cycleSettings: {loadBalancerGrace: %q}", typed)
		request := store[v1.CycleNodeRequest](t, object(t, kindRequest, spec))
		if got := request.Spec.CycleSettings.LoadBalancerGrace.Or(-1); got != want {
			t.Errorf("%s was read as %v, want %v", typed, got, want)
		}
	}
}

func TestAcceptedWidthsDecode(t *testing.T) {
	for typed, want := range map[string]string{"1": "1", "10000": "10000", `"3"`: "3", "2.0": "2", "1%": "1%", "100%": "100%"} {
		spec := fmt.Sprintf("nodeGroupName: workers, cycleSettings: {concurrency: %s, maxSurge: %[1]s}", typed)
		got := store[v1.CycleNodeRequest](t, object(t, kindRequest, spec)).Spec.CycleSettings
		if got.Concurrency.String() != want || got.MaxSurge.String() != want {
			t.Errorf("%s was read as %v and %v, want %s", typed, got.Concurrency, got.MaxSurge, want)
		}
	}
}
