package aws

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	awssdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/internal/turn"
)

const (
	// tokenLife is an hour short of when AWS forgets a token and would launch again.
	tokenLife = 7 * time.Hour
	// relaunchPause follows a launch that failed.
	relaunchPause = 10 * time.Second
	// leastBoot is how long reads can show nothing new of an instance that a launch has named.
	leastBoot = 6 * time.Second
	// autoscalerGap outlasts cluster-autoscaler's cache. Two launches that it has
	// not seen would turn its next scale-up into a scale-in.
	autoscalerGap = 90 * time.Second
)

// launchToken holds the arguments of one launch, which a repeat must not change.
type launchToken struct {
	Value  string    `json:"value"`
	Zone   string    `json:"zone"`
	Issued time.Time `json:"issued"`
}

func (t launchToken) intent() string { return "launch an instance with token " + t.Value }

func launchCall(j journal) turn.Call {
	if j.Record.Token == nil {
		return turn.Call{}
	}
	return j.Calls[j.Record.Token.intent()]
}

// launchInDoubt reports whether an instance may exist whose ID is not on record.
func launchInDoubt(j journal) bool {
	call := launchCall(j)
	return call.MayHaveLanded() && !call.Accepted
}

// launch calls LaunchInstances, or repeats the call whose answer was lost.
func (m move) launch(ctx context.Context) (providers.Result, error) {
	r := &m.Record
	if !launchInDoubt(m.Journal) {
		if result, held, err := m.holdLaunch(); held {
			return result, err
		}
		zone, why := m.launchZone()
		if why == censusInDoubt {
			return m.Wait("%s", why)
		}
		if zone == "" {
			// It waits for other replacements, whose reads serve it too.
			return m.WaitUntil(time.Now().Add(relaunchPause), "%s", why)
		}
		if result, waits, err := m.awaitPause(ctx); waits {
			if result.Intent == suspend {
				r.Ahead = time.Now().UTC()
			}
			return m.Restate(result, err)
		}
		clear(m.Calls)
		r.Ahead, r.Token = time.Time{}, &launchToken{Value: rand.Text(), Zone: zone, Issued: time.Now().UTC()}
	}
	if time.Since(r.Token.Issued) > tokenLife {
		return m.findLaunch(ctx)
	}

	result, err := m.Mutate(r.Token.intent(), func() error { return m.sendLaunch(ctx) })
	if m.Sent && err == nil && m.Goal == providers.Surge {
		result.RetryAfter = leastBoot
	}
	invalid := refusalCode(err) == "ValidationError"
	if providers.KindOf(err) != providers.NoCapacity && !invalid {
		return result, err
	}
	// A refusal does not use the token up, so an earlier attempt that is still on its way
	// could yet launch. Repeat it until that one has expired.
	intent := r.Token.intent()
	call := m.Calls[intent]
	call.Open-- // what is left is the attempts with no answer, and each new one starts the wait afresh
	if invalid && call.MayHaveLanded() && m.waited(fmt.Sprint(intent, " ", call.Open)) < 2*turn.Lag {
		call.Quiet = time.Now().UTC().Add(relaunchPause)
		m.Calls[intent] = call
		return m.Wait("%v", err)
	}
	maps.DeleteFunc(r.Since, func(what string, _ time.Time) bool { return strings.HasPrefix(what, intent) })
	// Had any attempt with this token launched something, that would be the answer.
	clear(m.Calls)
	r.Token, r.LaunchError, r.RetryAt = nil, err.Error(), time.Now().UTC().Add(relaunchPause)
	if invalid {
		return m.Wait("%v", err)
	}
	return m.Fail(err)
}

// holdLaunch ends the step if a new launch has to wait.
func (m move) holdLaunch() (result providers.Result, held bool, err error) {
	var lastLaunch time.Time
	resizing := false
	for _, j := range m.peers() {
		if call := launchCall(j); call.MayHaveLanded() && call.At.After(lastLaunch) {
			lastLaunch = call.At
		}
		resizing = resizing || j.Record.Lowering != nil || j.Record.Raised != nil
	}
	switch {
	case time.Now().Before(m.Record.RetryAt):
		result, err = m.WaitUntil(m.Record.RetryAt, "%s", m.Record.LaunchError)
	case m.Group.Size >= m.facts.Max:
		result, err = m.Wait("%s", full(m.facts.Max))
	case resizing:
		result, err = m.awaitPeer()
	case m.facts.Autoscaled && time.Since(lastLaunch) < autoscalerGap:
		result, err = m.WaitUntil(lastLaunch.Add(autoscalerGap), "giving cluster-autoscaler time to see the previous launch")
	case m.givesWay():
		result, err = m.WaitUntil(time.Now().Add(m.pauseDelay()), "waiting for another replacement to launch first")
	default:
		return result, false, nil
	}
	return result, true, err
}

// givesWay reports whether our launch could hold up that of a peer which has asked for the
// suspension. The caller's time limit for that peer runs from its call, and ours has not begun.
func (m move) givesWay() bool {
	isAhead := func(peer providers.Peer, j journal) bool {
		return peer.Goal == providers.Surge && time.Since(j.Record.Ahead) < 3*turn.Lag
	}
	inTurns := m.facts.Autoscaled || m.facts.Managed || m.cannotPause()
	return inTurns && m.Record.Ahead.IsZero() && m.anyPeer(isAhead)
}

func (m move) sendLaunch(ctx context.Context) error {
	token := m.Record.Token
	m.site.launches.Put(m.Group.ID, true)
	out, err := invoke(ctx, m.site.autoscaling.LaunchInstances, &autoscaling.LaunchInstancesInput{
		AutoScalingGroupName: &m.name,
		ClientToken:          &token.Value,
		RequestedCapacity:    awssdk.Int32(1),
		AvailabilityZones:    []string{token.Zone},
		// The other strategy raises the desired capacity even when the launch fails.
		RetryStrategy: types.RetryStrategyNone,
	})
	if err != nil {
		return err
	}
	for _, launched := range out.Instances {
		if len(launched.InstanceIds) > 0 {
			m.Record.New, m.Replacement = launched.InstanceIds[0], launched.InstanceIds[0]
			return nil
		}
	}
	if len(out.Errors) == 0 {
		return errors.New("LaunchInstances returned neither an instance nor an error")
	}
	var reasons []string
	for _, e := range out.Errors {
		reasons = append(reasons, awssdk.ToString(e.ErrorCode)+": "+awssdk.ToString(e.ErrorMessage))
	}
	reasons = slices.Compact(reasons)
	if m.facts.Rebalances && token.Zone != m.Old.Zone {
		reasons = append(reasons, "a launch in "+m.Old.Zone+" would leave the zones uneven: to allow it, "+suspendRebalance(m.name))
	}
	return providers.Errorf(providers.NoCapacity, "LaunchInstances: %s", strings.Join(reasons, "; "))
}

// findLaunch settles a launch whose token is too old to repeat.
func (m move) findLaunch(ctx context.Context) (providers.Result, error) {
	token := m.Record.Token
	instances, err := m.site.findInstances(ctx, "client-token", token.Value)
	if err != nil {
		return m.Fail(err)
	}
	if len(instances) == 0 {
		return m.Fail(providers.Errorf(providers.Blocked,
			"the launch with client token %s is too old to repeat, and EC2 shows no instance for it: check the group's desired capacity by hand", token.Value))
	}
	m.Record.New = awssdk.ToString(instances[0].InstanceId)
	m.Replacement = m.Record.New
	m.Calls[token.intent()] = turn.Call{Open: 1, Accepted: true, At: token.Issued}
	return m.Wait("found %s by its client token", m.Record.New)
}
