package aws

import (
	"context"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	awssdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"github.com/cyclekit/kit/providers"
)

// A template's versions never change, so one call that lists the version numbers of several
// templates can stand in for a look-up of each.

const (
	// unlistedFor is how long that call is not tried again after a denial.
	unlistedFor = 30 * time.Minute
	// fixedFor is how long a version that can change only by being deleted yields its turn.
	fixedFor = 30 * time.Minute
	// templateMaxAgeInTurns is how long a template can wait for its turn.
	templateMaxAgeInTurns = time.Hour

	unlistedWarning = "each of the group's launch templates costs a call of its own: grant ec2:DescribeLaunchTemplates"
)

// heads are the numbers of a template's latest and default versions.
type heads struct{ latest, byDefault string }

// confirm reports whether a version that was asked for by a name is still the one with a number.
// An older version may have been deleted.
func (h heads) confirm(name, number string) bool {
	return number == h.latest && name != "$Default" || number == h.byDefault && name != "$Latest"
}

func (t template) aliased() bool { return t.image != "" || t.unresolved != "" }

// whoseTurn returns the choices for which a scheduled read of an idle group makes its one call to
// EC2. A listing shows neither an SSM image nor an older version, so those take turns with it.
func (s *site) whoseTurn(choices []types.LaunchTemplateOverrides) []types.LaunchTemplateOverrides {
	const listing = ""
	turns := map[string][]types.LaunchTemplateOverrides{}
	next, longest := listing, time.Duration(math.MinInt64)
	for _, choice := range choices {
		in, turn := lookUpOf(choice.LaunchTemplateSpecification)
		t, waited, ok := s.templates.Get(turn)
		switch {
		case !ok:
			return choices
		case t.aliased():
		case in.Versions[0] == t.version:
			waited -= fixedFor
		default:
			turn = listing
		}
		if turns[turn] = append(turns[turn], choice); waited > longest {
			next, longest = turn, waited
		}
	}
	return turns[next]
}

// renewTemplates marks those of the cached templates as fresh that one call shows unchanged.
func (s *site) renewTemplates(ctx context.Context, group string, choices []types.LaunchTemplateOverrides, maxAge time.Duration) error {
	stale := map[string]template{}
	for _, choice := range choices {
		_, key := lookUpOf(choice.LaunchTemplateSpecification)
		if t, age, ok := s.templates.Get(key); ok && age >= maxAge && !t.aliased() {
			stale[key] = t
		}
	}
	if denied, age, _ := s.unlisted.Get(group); len(stale) < 2 || denied && age < unlistedFor {
		return nil
	}
	listed, err := s.listTemplates(ctx, slices.Collect(maps.Values(stale)))
	if providers.KindOf(err) == providers.Throttled {
		return err
	}
	// The look-ups that follow any other failure say which template it is about.
	s.unlisted.Put(group, lacksPermission(err))
	for key, t := range stale {
		if listed[t.id].confirm(key[strings.LastIndex(key, " ")+1:], t.version) {
			s.templates.Put(key, t)
		}
	}
	return nil
}

// listTemplates reads one page, which holds more templates than a group can have.
func (s *site) listTemplates(ctx context.Context, templates []template) (map[string]heads, error) {
	var ids []string
	for _, t := range templates {
		ids = append(ids, t.id)
	}
	slices.Sort(ids)
	out, err := invoke(ctx, s.ec2.DescribeLaunchTemplates, &ec2.DescribeLaunchTemplatesInput{LaunchTemplateIds: slices.Compact(ids)})
	if err != nil {
		return nil, err
	}
	number := func(n *int64) string { return strconv.FormatInt(awssdk.ToInt64(n), 10) }
	listed := map[string]heads{}
	for _, t := range out.LaunchTemplates {
		listed[awssdk.ToString(t.LaunchTemplateId)] = heads{number(t.LatestVersionNumber), number(t.DefaultVersionNumber)}
	}
	return listed, nil
}
