package gates

import (
	"context"
	"testing"
	"time"
)

func TestObservedKeepsWhatACacheMustKnow(t *testing.T) {
	want := reading{Decision: Decision{Allowed: true}, allowance: 2, until: time.Now().Add(time.Hour)}
	var seen []Decision
	g := Observed(meter(func(context.Context) reading { return want }), func(_ context.Context, d Decision) { seen = append(seen, d) })
	if got := read(t.Context(), g); got != want || len(seen) != 1 || !seen[0].Allowed {
		t.Errorf("got %+v and saw %+v, want %+v once", got, seen, want)
	}
	if d, err := Observed(nil, nil).Check(t.Context()); err == nil || d.Allowed {
		t.Errorf("a nil gate gives %+v and %v", d, err)
	}
}
