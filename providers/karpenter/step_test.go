package karpenter

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/cyclekit/kit/providers"
)

func encode(t *testing.T, value any) []byte {
	t.Helper()
	data, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func decode[T any](t *testing.T, data []byte) *T {
	t.Helper()
	value := new(T)
	if err := json.Unmarshal(data, value); err != nil {
		t.Fatal(err)
	}
	return value
}

// read describes a pool with the NodeClaims "old" and "other", of 4 CPUs each.
func read(t *testing.T, spec, ready, oldCondition string) *providers.Group {
	t.Helper()
	pool := parse[nodePool](t, fmt.Sprintf(`{metadata: {name: web, generation: 2, annotations: {%s: "7"}}, spec: {%s}, status: {conditions: [{type: Ready, %s}]}}`, poolHash, spec, ready))
	const claim = `{metadata: {name: %s, uid: u}, status: {providerID: p, capacity: {cpu: "4"}, conditions: [{type: Initialized, status: "True"}, {%s}]}}`
	group, err := describe(pool, *parse[[]nodeClaim](t, fmt.Sprintf("["+claim+","+claim+"]", "old", oldCondition, "other", "")))
	if err != nil {
		t.Fatal(err)
	}
	return group
}

const isReady = `status: "True", observedGeneration: 2`

func TestTheFirstStep(t *testing.T) {
	// This is a State as stored, which every later release has to read.
	launching := []providers.Peer{{Old: "other", Goal: providers.Surge, State: providers.State(`{"version":1,"provider":"karpenter","record":{"name":"web-abcdef"}}`)}}
	for name, c := range map[string]struct {
		goal                   providers.Goal
		spec, ready, condition string
		peers                  []providers.Peer
		want                   string
	}{
		"Creates":            {providers.Surge, "", isReady, "", nil, "Call create NodeClaim web-"},
		"AtTheLimit":         {providers.Surge, `limits: {cpu: "12"}`, isReady, "", nil, "Call create"},
		"OverTheLimit":       {providers.Surge, `limits: {cpu: "11"}`, isReady, "", nil, "NoCapacity NodePool web has no room for another node under its limit on cpu of 11"},
		"TooManyNodes":       {providers.Surge, `limits: {nodes: "2"}`, isReady, "", nil, "limit on nodes of 2"},
		"ALimitOnOthers":     {providers.Surge, `limits: {nvidia.com/gpu: "0"}`, isReady, "", nil, "Call create"},
		"APeerHasTheRoom":    {providers.Surge, `limits: {cpu: "12"}`, isReady, "", launching, "Wait NodePool web has no room"},
		"JustChanged":        {providers.Surge, "", `status: Unknown, observedGeneration: 2`, "", nil, "Wait Karpenter has not found NodePool web Ready"},
		"ChangeUnseen":       {providers.Surge, "", `status: "True", observedGeneration: 1`, "", nil, "Wait Karpenter has not found"},
		"NotReady":           {providers.Surge, "", `status: "False", message: no subnets`, "", nil, "Blocked NodePool web is not Ready: no subnets"},
		"BeingConsolidated":  {providers.Surge, "", isReady, `type: DisruptionReason, status: "True", reason: Underutilized`, nil, "Wait Karpenter is disrupting NodeClaim old itself (Underutilized)"},
		"StaticHasNoSurge":   {providers.Surge, "replicas: 2", isReady, "", nil, "use TerminateFirst"},
		"DynamicHasNoRefill": {providers.Replace, "", isReady, "", nil, "use Surge"},
		"StaticDeletes":      {providers.Replace, "replicas: 2", isReady, "", nil, "Call delete NodeClaim old"},
		"StaticIsDisrupted":  {providers.Replace, "replicas: 2", isReady, `type: DisruptionReason, status: "True", reason: Drifted`, nil, "Wait Karpenter is disrupting NodeClaim old itself (Drifted)"},
		"StaticJustChanged":  {providers.Replace, "replicas: 2", `status: Unknown`, "", nil, "Wait Karpenter has not found"},
	} {
		group := read(t, c.spec, c.ready, c.condition)
		result, err := new(Provider).Step(t.Context(), providers.Step{Goal: c.goal, Group: group, Old: group.Members["old"], Peers: c.peers})
		got := fmt.Sprint(result.Next, " ", result.Intent, result.Message)
		if err != nil {
			got = fmt.Sprint(providers.KindOf(err), " ", err)
		}
		if !strings.Contains(strings.Join(strings.Fields(got), " "), c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestNoNodeStartsWhileKarpenterReplacesAnother(t *testing.T) {
	for goal, spec := range map[providers.Goal]string{providers.Surge: "", providers.Replace: "replicas: 2"} {
		group := read(t, spec, isReady, `type: DisruptionReason, status: "True", reason: Drifted`)
		result, err := new(Provider).Step(t.Context(), providers.Step{Goal: goal, Group: group, Old: group.Members["other"]})
		if err != nil || result.Next != providers.Wait || result.Message != group.Busy {
			t.Errorf("%s: got %s %q (%v), want to wait as %s", goal, result.Next, result.Intent+result.Message, err, group.Busy)
		}
	}
}

func TestWarnings(t *testing.T) {
	const never, stopped = "template: {spec: {expireAfter: Never}}, ", `disruption: {budgets: [{nodes: "0", reasons: [Drifted]}]}`
	for spec, want := range map[string]string{
		never + stopped: "",
		never + `disruption: {budgets: [{nodes: 10%}, {nodes: 0%}]}`:        "",
		never + `disruption: {budgets: [{nodes: 10%}]}`:                     "replaces drifted nodes itself",
		never + `disruption: {budgets: [{nodes: "0", reasons: [Empty]}]}`:   "replaces drifted nodes itself",
		never + `disruption: {budgets: [{nodes: "0", schedule: "@daily"}]}`: "replaces drifted nodes itself",
		"template: {spec: {expireAfter: 720h}}, " + stopped:                 "set expireAfter to Never",
		never + stopped + `, limits: {cpu: "8"}`:                            "raise spec.limits",
	} {
		if got := read(t, spec, isReady, "").Warnings; len(got) != min(len(want), 1) || !strings.Contains(strings.Join(got, ""), want) {
			t.Errorf("%s: got %q, want %q", spec, got, want)
		}
	}
}

func TestKarpentersOwnRolloutMakesThePoolBusy(t *testing.T) {
	for reason, busy := range map[string]bool{"Drifted": true, "Empty": false} {
		if got := read(t, "", isReady, `type: DisruptionReason, status: "True", reason: `+reason).Busy; (got != "") != busy {
			t.Errorf("%s: busy with %q", reason, got)
		}
	}
}
