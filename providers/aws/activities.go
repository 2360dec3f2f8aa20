package aws

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	awssdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/internal/turn"
)

// Scaling activities are free text, so they are read only when the members'
// states do not tell the story, and text that is not recognised decides nothing.

const (
	lookInterval  = 2 * time.Second
	activityPages = 10
)

// scanActivities visits the group's activities, newest first, until visit
// returns false.
func (m move) scanActivities(ctx context.Context, pages int, visit func(types.Activity) bool) error {
	in := &autoscaling.DescribeScalingActivitiesInput{AutoScalingGroupName: &m.name, MaxRecords: awssdk.Int32(100)}
	for range pages {
		out, err := invoke(ctx, m.site.autoscaling.DescribeScalingActivities, in)
		if err != nil {
			return err
		}
		for _, activity := range out.Activities {
			if !visit(activity) {
				return nil
			}
		}
		if in.NextToken = out.NextToken; awssdk.ToString(in.NextToken) == "" {
			break
		}
	}
	return nil
}

// launchError returns the reason if the latest launch that has ended did not succeed,
// and began after the given time.
func (m move) launchError(ctx context.Context, after time.Time) (reason string, err error) {
	err = m.scanActivities(ctx, 1, func(a types.Activity) bool {
		if !strings.HasPrefix(awssdk.ToString(a.Description), "Launching") {
			return true
		}
		switch a.StatusCode {
		case types.ScalingActivityStatusCodeFailed, types.ScalingActivityStatusCodeCancelled:
			if awssdk.ToTime(a.StartTime).After(after) {
				reason = cmp.Or(awssdk.ToString(a.StatusMessage), string(a.StatusCode))
			}
		case types.ScalingActivityStatusCodeSuccessful:
		default:
			return true
		}
		return false
	})
	return reason, err
}

// fate is what became of the place of an instance that left its group.
type fate int

const (
	undecided   fate = iota // The activities may not show it yet.
	shrunk                  // The place went with the instance.
	refilled                // The group launches another into it.
	unexplained             // The activities do not say.
)

func (m move) fateOf(ctx context.Context, id string) (fate, error) {
	waited := m.waited("fate of " + id)
	if !turn.Due(&m.Record.Looked, lookInterval) {
		return undecided, nil
	}
	found, err := m.findFate(ctx, id)
	if err != nil {
		return undecided, err
	}
	if found == undecided && waited > turn.Lag {
		return unexplained, nil
	}
	return found, nil
}

func (m move) findFate(ctx context.Context, id string) (found fate, err error) {
	err = m.scanActivities(ctx, activityPages, func(a types.Activity) bool {
		description, cause := awssdk.ToString(a.Description), awssdk.ToString(a.Cause)
		if !strings.Contains(description, id) {
			return true
		}
		if strings.HasPrefix(description, "Launching") || strings.Contains(cause, "moved out of standby") {
			return false // Anything earlier is from before the instance had this place.
		}
		found = cmp.Or(fateIn(description, cause), found)
		return found != shrunk
	})
	return found, err
}

// fateIn reads one activity. "Shrinking the capacity" alone says nothing of the desired
// capacity: a rebalance ends its victim with those words too.
func fateIn(description, cause string) fate {
	has := func(words string) bool { return strings.Contains(cause, words) }
	switch {
	case has("launched to balance instances"):
		return refilled
	case has("user request, shrinking"), has("shrinking the capacity") && has("changing the desired capacity"):
		return shrunk
	case has("shrinking the capacity"):
		return undecided
	case has("taken out of service"), strings.HasPrefix(description, "Detaching"):
		return refilled
	}
	return undecided
}

// traceReplacement finds out what became of a replacement that is missing or
// leaving. It leaves the record alone while that is not known.
func (m move) traceReplacement(ctx context.Context) error {
	r := &m.Record
	if !r.Seen && time.Since(launchCall(m.Journal).At) < turn.Lag {
		return nil
	}
	found, err := m.fateOf(ctx, r.New)
	if err != nil || found == undecided {
		return err
	}
	if found == unexplained && !r.Seen {
		instances, err := m.site.findInstances(ctx, "instance-id", r.New)
		if err != nil || slices.ContainsFunc(instances, alive) {
			return err
		}
	}
	delete(r.Since, "fate of "+r.New)
	r.Released, r.Vacant = found == shrunk, found != shrunk
	// A rollback has to outlast it, or the caller would find the machine still there and keep its Node.
	if _, listed := m.Group.Members[r.New]; listed && r.Released && m.Goal == providers.RollBack {
		return nil
	}
	r.New, r.Seen, m.Replacement = "", false, ""
	return nil
}

func alive(instance ec2types.Instance) bool {
	return instance.State == nil || instance.State.Name != ec2types.InstanceStateNameTerminated
}

// leftStandby reports whether the old instance's last move was out of standby.
func (m move) leftStandby(ctx context.Context) (left bool, err error) {
	err = m.scanActivities(ctx, activityPages, func(a types.Activity) bool {
		cause := awssdk.ToString(a.Cause)
		left = strings.Contains(cause, m.Old.ID+" was moved out of standby")
		return !left && !strings.Contains(cause, m.Old.ID+" was moved to standby")
	})
	return left, err
}
