package aws

import (
	"strings"
	"testing"

	awssdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"github.com/cyclekit/kit/providers"
)

func TestDriftUnderAMixedPolicy(t *testing.T) {
	templates := []template{
		{id: "lt-x86", name: "x86", version: "2", instanceType: "m5.large"},
		{id: "lt-arm", name: "arm", version: "7", instanceType: "m6g.large", image: "ami-arm"},
	}
	byAttributes := []template{{id: "lt-x86", version: "2"}, {id: "lt-arm", version: "7"}}
	for name, tc := range map[string]struct {
		instanceType, id, version, image string
		templates                        []template
		want                             string
	}{
		"Current":         {"m5.large", "lt-x86", "2", "ami-any", templates, ""},
		"OwnTemplate":     {"m6g.large", "lt-arm", "7", "ami-arm", templates, ""},
		"OtherTemplate":   {"m6g.large", "lt-x86", "2", "ami-arm", templates, "version 7 of arm"},
		"OldImage":        {"m6g.large", "lt-arm", "7", "ami-old", templates, "runs image ami-old"},
		"ImageNotVisible": {"m6g.large", "lt-arm", "7", "", templates, ""},
		"DroppedType":     {"c4.large", "lt-x86", "2", "", templates, "no longer launches"},
		"AnyOfSeveral":    {"c7g.large", "lt-arm", "7", "", byAttributes, ""},
		"NoTemplate":      {"m5.large", "", "", "", templates, "was not launched from"},
	} {
		instance := types.Instance{InstanceType: &tc.instanceType}
		if tc.id != "" {
			instance.LaunchTemplate = &types.LaunchTemplateSpecification{LaunchTemplateId: &tc.id, Version: &tc.version}
		}
		if got := drift(instance, tc.image, "", tc.templates); !strings.Contains(got, tc.want) || (got == "") != (tc.want == "") {
			t.Errorf("%s: got %q, want %q", name, got, tc.want)
		}
	}
}

func TestMixedMarkets(t *testing.T) {
	for _, tc := range []struct {
		base, percent int32
		want          bool
	}{{0, 100, false}, {3, 100, false}, {0, 0, false}, {1, 0, true}, {0, 50, true}} {
		policy := &types.MixedInstancesPolicy{InstancesDistribution: &types.InstancesDistribution{
			OnDemandBaseCapacity: awssdk.Int32(tc.base), OnDemandPercentageAboveBaseCapacity: awssdk.Int32(tc.percent),
		}}
		if got := mixesMarkets(policy); got != tc.want {
			t.Errorf("%+v: got %v", tc, got)
		}
	}
}

func TestLifecycleStates(t *testing.T) {
	for state, want := range map[types.LifecycleState]providers.MemberState{
		"Pending:Wait": providers.Pending, "ReplacingRootVolume": providers.Pending, "SomethingNew": providers.Pending,
		"InService": providers.InService, "EnteringStandby": providers.Parked,
		"Terminating:Retained": providers.Leaving, "Detaching": providers.Leaving,
		"Terminated": "", "Warmed:Running": "", "Warmed:Pending:Wait": "",
	} {
		if got, isMember := memberState(state); got != want || isMember != (want != "") {
			t.Errorf("%s: got %q, want %q", state, got, want)
		}
	}
}

func TestVersionsThatAListingConfirms(t *testing.T) {
	for _, tc := range []struct {
		name, number string
		want         bool
	}{
		{"$Latest", "5", true}, {"$Latest", "3", false}, {"$Default", "3", true}, {"$Default", "5", false},
		{"5", "5", true}, {"3", "3", true}, {"4", "4", false},
	} {
		if got := (heads{latest: "5", byDefault: "3"}).confirm(tc.name, tc.number); got != tc.want {
			t.Errorf("%+v: got %t", tc, got)
		}
	}
}
