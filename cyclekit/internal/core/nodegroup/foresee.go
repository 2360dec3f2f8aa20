package nodegroup

import (
	"cmp"
	"errors"
	"strings"
	"time"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/gates"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
	"github.com/cyclekit/kit/cyclekit/internal/settings"
)

// checkState is the last validation of a NodeGroup's checks and gates. They are validated again
// now and then, since a Secret can come and go.
type checkState struct {
	policy          *policy
	at              time.Time
	rollout, repair string
}

// refusals say why a request of each purpose would be refused, or are "".
type refusals struct{ rollout, repair string }

// foresee says in the condition Valid what would have a request refused, before one is needed.
func (p *pass) foresee(reads []*fact.Read) (r refusals, err error) {
	c, spec := &p.group.checks, &p.object.Spec
	patience := reviewAfter
	if c.rollout != "" {
		patience = minPeriod / 2
	}
	if len(spec.HealthChecks)+len(spec.PreTerminationChecks)+len(spec.Gates) == 0 {
		*c = checkState{}
	} else if c.policy != p.policy || p.Since(c.at) >= patience {
		next := checkState{policy: p.policy, at: p.Now.Time}
		if next.rollout, err = p.validate(draft(p.object, v1.PurposeRollout, nil)); next.rollout != "" {
			next.repair, err = p.validate(draftRepair(p.object, nil, nil))
		}
		if err != nil {
			return r, err
		}
		*c = next
	}

	var blockers []string
	blocked := 0
	for _, read := range reads {
		own := read.SurgeBlockers
		if p.policy.terminatesFirst {
			own = read.ReplaceBlockers
		}
		blockers, blocked = append(blockers, own...), blocked+min(len(own), 1)
	}
	cloud := strings.Join(blockers, "; ")
	if why := cmp.Or(cloud, c.rollout); why != "" {
		p.valid = verdict{reason: reasonCannotCycle, message: "Its requests would be refused: " + why}
	}
	if blocked < len(reads) {
		cloud = "" // the nodes of the other cloud groups can still be replaced
	}
	return refusals{cmp.Or(cloud, c.rollout), cmp.Or(cloud, c.repair)}, nil
}

func (p *pass) validate(r *v1.CycleNodeRequest) (problem string, err error) {
	_, err = fact.Ask(&p.Pass, string(r.Spec.Purpose), &fact.ValidateChecks{Settings: settings.Of(&r.Spec)})
	if err == nil || errors.Is(err, fact.ErrAsked) || fact.Unavailable(err) {
		return "", err
	}
	return err.Error(), nil
}

func notRefused(why string) gates.Decision {
	if why == "" {
		return gates.Decision{Allowed: true}
	}
	return gates.Decision{Reason: reasonCannotCycle, Message: why, RetryAfter: minPeriod}
}
