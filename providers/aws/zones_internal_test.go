package aws

import (
	"slices"
	"testing"
)

func TestEvenInAnyOrder(t *testing.T) {
	for name, tc := range map[string]struct {
		a, b, c int
		pairs   []pair
		want    bool
	}{
		"OneAboveTheRest":        {3, 2, 2, []pair{{"a", "a"}}, true},
		"BesideAFullerZone":      {3, 2, 1, []pair{{"a", "a"}}, false},
		"IntoTheEmptiest":        {2, 2, 2, []pair{{"a", "c"}}, true},
		"OneInEachZone":          {3, 3, 3, []pair{{"a", "a"}, {"b", "b"}, {"c", "c"}}, true},
		"TwoCouldLeaveOneZone":   {3, 3, 2, []pair{{"a", "a"}, {"a", "b"}}, false},
		"OneOfThoseIsSureToStay": {3, 3, 2, []pair{{"a", "a"}, {"", "b"}}, true},
	} {
		if got := (census{"a": tc.a, "b": tc.b, "c": tc.c}).evenInAnyOrder(tc.pairs); got != tc.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestSkew(t *testing.T) {
	for name, tc := range map[string]struct {
		a, b, c       int
		except, ahead []string
		behind        string
	}{
		"Even":           {2, 2, 1, nil, nil, "c"},
		"OneZoneAhead":   {3, 2, 1, nil, []string{"a"}, "c"},
		"OneZoneBehind":  {3, 1, 3, nil, []string{"a", "c"}, "b"},
		"ThatIsStarved":  {3, 1, 3, []string{"b"}, nil, "a"},
		"BesideAStarved": {4, 0, 2, []string{"b"}, []string{"a"}, "c"},
		"NoZoneIsLeft":   {1, 1, 1, []string{"a", "b", "c"}, nil, ""},
	} {
		if ahead, behind := (census{"a": tc.a, "b": tc.b, "c": tc.c}).skew(tc.except); !slices.Equal(ahead, tc.ahead) || behind != tc.behind {
			t.Errorf("%s: got %v ahead of %q", name, ahead, behind)
		}
	}
}

func TestFateInActivities(t *testing.T) {
	const shrinking = "an instance was taken out of service in response to a difference between desired and actual capacity, shrinking the capacity from 3 to 2."
	for cause, want := range map[string]fate{
		"instance i-1 was taken out of service in response to a user request, shrinking the capacity from 3 to 2.":      shrunk,
		"a user request update of AutoScalingGroup constraints changing the desired capacity from 3 to 2. " + shrinking: shrunk,
		"instances were launched to balance instances in zones a b with other zones. " + shrinking:                      refilled,
		"an instance was taken out of service in response to an EC2 health check.":                                      refilled,
		shrinking: undecided,
	} {
		if got := fateIn("Terminating EC2 instance: i-1", cause); got != want {
			t.Errorf("%q: got %d, want %d", cause, got, want)
		}
	}
}
