package aws

import (
	"strings"
	"testing"

	awssdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"github.com/cyclekit/kit/providers"
)

func TestSettingsThatMoveARefillAreWarnedOf(t *testing.T) {
	for want, asg := range map[string]types.AutoScalingGroup{
		"Capacity Reservations": {AvailabilityZoneDistribution: &types.AvailabilityZoneDistribution{CapacityDistributionStrategy: "reservations-then-balanced"}},
		"zonal shifts":          {AvailabilityZoneImpairmentPolicy: &types.AvailabilityZoneImpairmentPolicy{ZonalShiftEnabled: awssdk.Bool(true)}},
	} {
		for _, zones := range [][]string{{"a"}, {"a", "b"}} {
			var group providers.Group
			asg.AvailabilityZones = zones
			new(site).warn(&asg, &group)
			if warned := strings.Contains(strings.Join(group.Warnings, " "), want); warned != (len(zones) > 1) {
				t.Errorf("in the zones %v, the warnings are %q", zones, group.Warnings)
			}
		}
	}
}
