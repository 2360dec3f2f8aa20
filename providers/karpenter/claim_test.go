package karpenter

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"
)

func parse[T any](t *testing.T, text string) *T {
	t.Helper()
	data, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return decode[T](t, data)
}

const (
	zone, capacityType, instanceType = "topology.kubernetes.io/zone", "karpenter.sh/capacity-type", "node.kubernetes.io/instance-type"
	family                           = "karpenter.k8s.aws/instance-family"
)

func TestTheSuccessorIsWhatThePoolWouldMake(t *testing.T) {
	pool := parse[nodePool](t, `
metadata: {name: web, uid: u1, annotations: {karpenter.sh/nodepool-hash: "7", karpenter.sh/nodepool-hash-version: v3, other: x}}
spec:
  template:
    metadata: {labels: {tier: front}, annotations: {note: kept}}
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      taints: [{key: web, effect: NoSchedule}]
      fieldOfALaterRelease: 1
      requirements:
        - {key: karpenter.k8s.aws/instance-family, operator: In, values: [m5, m6i], minValues: 2}
        - {key: team, operator: In, values: [a, b]}
        - {key: example.com/rank, operator: Gt, values: ["4"]}`)
	old := parse[nodeClaim](t, `
metadata: {name: web-old, labels: {team: b, karpenter.k8s.aws/instance-family: m5, node.kubernetes.io/instance-type: m5.large}}
spec: {resources: {requests: {cpu: "1"}}}`)
	want := parse[any](t, `
apiVersion: karpenter.sh/v1
kind: NodeClaim
metadata:
  name: web-new
  labels: {tier: front, team: b, example.com/rank: "5", karpenter.sh/nodepool: web, karpenter.k8s.aws/ec2nodeclass: default}
  annotations:
    note: kept
    karpenter.sh/nodepool-hash: "7"
    karpenter.sh/nodepool-hash-version: v3
    karpenter.sh/do-not-disrupt: "true"
    karpenter.cyclekit.dev/shielded-for: web-old
  ownerReferences: [{apiVersion: karpenter.sh/v1, kind: NodePool, name: web, uid: u1}]
spec:
  nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
  taints: [{key: web, effect: NoSchedule}]
  fieldOfALaterRelease: 1
  resources: {requests: {cpu: "1"}}
  requirements:
    - {key: karpenter.k8s.aws/instance-family, operator: In, values: [m5, m6i]}
    - {key: team, operator: In, values: [a, b]}
    - {key: example.com/rank, operator: Gt, values: ["4"]}
    - {key: node.kubernetes.io/instance-type, operator: In, values: [m5.large]}`)
	if diff := cmp.Diff(want, decode[any](t, encode(t, successor("web-new", pool, old)))); diff != "" {
		t.Error(diff)
	}

	pool.Spec.Template.Metadata.Annotations[doNotDisrupt] = "true"
	if got := successor("web-new", pool, old).Annotations; got[shieldedFor] != "" {
		t.Errorf("the template's own shield is marked as ours: %v", got)
	}
}

func TestWhatTheSuccessorIsHeldTo(t *testing.T) {
	for name, c := range map[string]struct {
		pool     []requirement
		capacity string
		want     string
	}{
		"AllThree":            {nil, "spot", "a spot m5.large"},
		"TheZoneWasDropped":   {[]requirement{{zone, "NotIn", []string{"a"}}}, "spot", "spot m5.large"},
		"SpotWasDropped":      {[]requirement{{capacityType, "In", []string{"on-demand", "reserved"}}}, "spot", "a m5.large"},
		"TheFamilyWasDropped": {[]requirement{{family, "In", []string{"m6i", "m7i"}}}, "spot", "a spot"},
		"TheSizeIsTooSmall":   {[]requirement{{"karpenter.k8s.aws/instance-cpu", "Gt", []string{"2"}}}, "spot", "a spot"},
		"TheSizeIsEnough":     {[]requirement{{"karpenter.k8s.aws/instance-cpu", "Gte", []string{"2"}}}, "spot", "a spot m5.large"},
		"AUsersLabelIsNew":    {[]requirement{{"team", "Exists", nil}}, "spot", "a spot m5.large"},
		"NotAReservation":     {nil, "reserved", "a m5.large"},
	} {
		old := map[string]string{zone: "a", capacityType: c.capacity, instanceType: "m5.large", family: "m5", "karpenter.k8s.aws/instance-cpu": "2"}
		var held []string
		for _, r := range narrow(c.pool, old) {
			if r.Operator == "In" && len(r.Values) == 1 {
				held = append(held, r.Values[0])
			}
		}
		if got := strings.Join(held, " "); got != c.want {
			t.Errorf("%s: held to %q, want %q", name, got, c.want)
		}
	}
}
