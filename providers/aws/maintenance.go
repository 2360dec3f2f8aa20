package aws

import (
	"context"
	"fmt"
	"strings"

	awssdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/cyclekit/kit/providers"
)

// markMaintenance gives the members their scheduled events, if those were asked for.
func (s *site) markMaintenance(ctx context.Context, group *providers.Group) {
	if !s.settings.maintenance {
		return
	}
	notices, err := s.notices.Load("", func() (map[string]providers.Maintenance, error) { return s.scheduledEvents(ctx) })
	if err != nil {
		group.Warnings = append(group.Warnings, fmt.Sprintf("maintenance notices, which need ec2:DescribeInstanceStatus, cannot be read: %v", err))
	}
	for id, notice := range notices {
		if m, listed := group.Members[id]; listed {
			m.Maintenance = notice
			group.Members[id] = m
		}
	}
}

// scheduledEvents returns the earliest event of each instance in the region.
func (s *site) scheduledEvents(ctx context.Context) (map[string]providers.Maintenance, error) {
	filter := ec2types.Filter{Name: awssdk.String("event.code")}
	for _, code := range ec2types.EventCode("").Values() {
		filter.Values = append(filter.Values, string(code))
	}
	notices := map[string]providers.Maintenance{}
	for in := (&ec2.DescribeInstanceStatusInput{Filters: []ec2types.Filter{filter}, MaxResults: awssdk.Int32(1000)}); ; {
		out, err := invoke(ctx, s.ec2.DescribeInstanceStatus, in)
		if err != nil {
			return nil, err
		}
		for _, status := range out.InstanceStatuses {
			id := awssdk.ToString(status.InstanceId)
			for _, event := range status.Events {
				// An event stays listed for up to a week after its end.
				description := awssdk.ToString(event.Description)
				over := strings.HasPrefix(description, "[Completed]") || strings.HasPrefix(description, "[Cancel")
				if earlier, has := notices[id]; !over && event.NotBefore != nil && (!has || event.NotBefore.Before(earlier.Due)) {
					notices[id] = providers.Maintenance{Kind: string(event.Code), Due: *event.NotBefore}
				}
			}
		}
		if in.NextToken = out.NextToken; awssdk.ToString(in.NextToken) == "" {
			return notices, nil
		}
	}
}
