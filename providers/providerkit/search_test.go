package providerkit

import "testing"

func TestSearch(t *testing.T) {
	for name, c := range map[string]struct {
		search     Search
		candidates []string
		full       bool
		want       string
	}{
		"ANewcomerIsTakenAtOnce":      {NewSearch([]string{"a"}), []string{"a", "b"}, false, "b"},
		"AnEarlierOneMayBeUsed":       {NewSearch([]string{"a"}), []string{"a"}, false, ""},
		"APeerTookOurs":               {NewSearch([]string{"a"}), []string{"a"}, true, "a"},
		"WithNoStartOnlyTheCountSays": {Search{}, []string{"a"}, false, ""},
		"ACrowdIsNotRemembered":       {NewSearch(make([]string, maxBefore+1)), []string{"a"}, false, ""},
		"AFullGroupWithNoCandidate":   {NewSearch(nil), nil, true, ""},
	} {
		if got := c.search.Pick(c.candidates, c.full); got != c.want {
			t.Errorf("%s: picked %q, want %q", name, got, c.want)
		}
	}
}
