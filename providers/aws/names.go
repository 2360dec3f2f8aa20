package aws

import (
	"strings"
	"unicode"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/cyclekit/kit/providers"
)

// groupRef is a parsed name. Its place is set only for an ARN.
type groupRef struct {
	place
	partition string
	// name is an Auto Scaling group's, or with cluster set a managed node group's.
	cluster, name string
}

func parseName(name string) (groupRef, error) {
	ref := groupRef{name: name}
	nodegroup, managed := strings.CutPrefix(name, "eks:")
	if parsed, err := arn.Parse(name); err == nil && parsed.Region != "" && parsed.AccountID != "" {
		ref.place, ref.partition = place{parsed.AccountID, parsed.Region}, parsed.Partition
		switch parsed.Service {
		case "autoscaling":
			_, ref.name, _ = strings.Cut(parsed.Resource, ":autoScalingGroupName/")
		case "eks":
			nodegroup, managed = strings.CutPrefix(parsed.Resource, "nodegroup/")
		}
	}
	// An ARN ends in a UUID, which changes when the node group is made anew.
	if parts := strings.Split(nodegroup, "/"); managed && parts[0] != "" && (len(parts) == 2 || len(parts) == 3 && ref.region != "") {
		ref.cluster, ref.name = parts[0], parts[1]
	}
	if ref.name == "" || len(ref.name) > 255 || strings.ContainsFunc(ref.cluster+ref.name, func(r rune) bool { return r == ':' || unicode.IsControl(r) }) {
		return ref, providers.Errorf(providers.NotFound,
			"%q is not the name or ARN of an Auto Scaling group, nor a managed node group's ARN or eks:CLUSTER/NODEGROUP", name)
	}
	return ref, nil
}

// idOf returns the canonical ID of the Auto Scaling group of that name, in ref's place.
func (s *site) idOf(ref groupRef, name string) string {
	if !s.away {
		return name
	}
	return arn.ARN{
		Partition: ref.partition, Service: "autoscaling", Region: ref.region, AccountID: ref.account,
		Resource: "autoScalingGroup:*:autoScalingGroupName/" + name,
	}.String()
}

// checkAccount fails if AWS answered for ref with a namesake in another account.
func checkAccount(ref groupRef, actual string) error {
	if parsed, err := arn.Parse(actual); ref.account != "" && (err != nil || parsed.AccountID != ref.account) {
		return noRole(ref)
	}
	return nil
}

func noRole(ref groupRef) error {
	return providers.Errorf(providers.NotFound,
		"%q is in another account than these credentials reach, and no role is configured for account %s: add one with --aws-roles, or aws.WithRoles",
		ref.name, ref.account)
}
