package nodegroup

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
)

func finished(phase v1.Phase, second int64, version string) request {
	r := &v1.CycleNodeRequest{ObjectMeta: metav1.ObjectMeta{ResourceVersion: version, Labels: map[string]string{v1.LabelNodeGroup: "uid"}}}
	r.Status.Phase, r.Status.FinishedAt, r.Status.Progress.Total = phase, ptr.To(metav1.Unix(second, 0)), 1
	return request{r, target{names: []string{"workers"}, ids: []string{"workers"}}}
}

func TestWhatIsClearedIsWhatDoesNotCount(t *testing.T) {
	success := finished(v1.PhaseSuccessful, 100, "50")
	for name, c := range map[string]struct {
		failure request
		cleared bool
	}{
		"EarlierButEditedSince": {finished(v1.PhaseFailed, 99, "60"), true},
		"EarlierInTheSecond":    {finished(v1.PhaseFailed, 100, "9"), true},
		"LaterInTheSecond":      {finished(v1.PhaseFailed, 100, "51"), false},
		"Later":                 {finished(v1.PhaseFailed, 101, "51"), false},
	} {
		all := []request{success, c.failure}
		counts := len(historyOf(all, success.target, v1.PurposeRollout).failures()) == 1
		if got := cleared(c.failure, all); got != c.cleared || counts == c.cleared {
			t.Errorf("%s: cleared is %t, and counts is %t", name, got, counts)
		}
	}
}

func TestRest(t *testing.T) {
	failed, futile, worked := finished(v1.PhaseFailed, 0, "1"), finished(v1.PhaseSuccessful, 0, "1"), finished(v1.PhaseSuccessful, 0, "1")
	futile.Status.Progress.Total = 0
	closed := finished(v1.PhaseCancelled, 0, "1")
	closed.Status.Reason = v1.ReasonWindowClosed
	for name, c := range map[string]struct {
		finished []request
		want     time.Duration
	}{
		"AClosedWindowIsNoSetback": {[]request{closed}, 0},
		"FindingNothingIsOne":      {[]request{failed, futile, futile}, 2 * time.Minute},
		"ASuccessStartsAfresh":     {[]request{failed, failed, worked, failed}, 30 * time.Second},
		"TheCeiling":               {[]request{failed, failed, failed, failed, failed, failed, failed, failed, failed}, time.Hour},
	} {
		until, _ := history{finished: c.finished}.rest()
		if got := max(0, until.Sub(time.Unix(0, 0))); got != c.want {
			t.Errorf("%s: the rest is %s, want %s", name, got, c.want)
		}
	}
}
