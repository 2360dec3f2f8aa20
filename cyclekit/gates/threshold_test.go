package gates_test

import (
	"context"
	"math"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/cyclekit/kit/cyclekit/gates"
)

func counting(n int, err error) gates.CountFunc {
	return func(context.Context) (int, error) { return n, err }
}

func TestThreshold(t *testing.T) {
	for name, tc := range map[string]struct {
		limit int
		count gates.CountFunc
		want  string
	}{
		"AtTheLimit":    {2, counting(2, nil), ""},
		"OverTheLimit":  {2, counting(3, nil), gates.ReasonOverLimit},
		"ZeroAndNone":   {0, counting(0, nil), ""},
		"ZeroAndOne":    {0, counting(1, nil), gates.ReasonOverLimit},
		"HugeLimit":     {math.MaxInt, counting(0, nil), ""},
		"NegativeLimit": {-1, counting(0, nil), gates.ReasonOverLimit},
		"FailedCount":   {2, counting(0, errBoom), gates.ReasonCannotTell},
		"NegativeCount": {2, counting(-1, nil), gates.ReasonCannotTell},
		"NoCount":       {2, nil, gates.ReasonCannotTell},
	} {
		t.Run(name, func(t *testing.T) {
			g := gates.Threshold("things", tc.limit, tc.count)
			if d := expect(t, g, tc.want); !d.Allowed && d.RetryAfter != 30*time.Second {
				t.Errorf("RetryAfter is %v", d.RetryAfter)
			}
			expect(t, gates.Cached(g, time.Minute), tc.want)
		})
	}
}

func pod(namespace, name string, phase corev1.PodPhase) *corev1.Pod {
	return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Status: corev1.PodStatus{Phase: phase}}
}

func hasFailed(p *corev1.Pod) bool { return p.Status.Phase == corev1.PodFailed }

func TestACountFromTheClusterSurvivesARestart(t *testing.T) {
	c := fake.NewFakeClient(pod("ours", "running", corev1.PodRunning), pod("theirs", "failed", corev1.PodFailed))
	restart := func() gates.Gate {
		return gates.Threshold("failed pods", 0, gates.CountObjects(c, &corev1.PodList{}, hasFailed, client.InNamespace("ours")))
	}
	g := restart()
	expect(t, g, "")
	failed := pod("ours", "failed", corev1.PodFailed)
	must(t, c.Create(t.Context(), failed))
	expect(t, g, gates.ReasonOverLimit)
	expect(t, restart(), gates.ReasonOverLimit)
	must(t, c.Delete(t.Context(), failed))
	expect(t, g, "")
}

func TestCountObjectsNeverUndercounts(t *testing.T) {
	c := fake.NewFakeClient(pod("ours", "a", ""), pod("ours", "b", ""))
	if n, err := gates.CountObjects[*corev1.Pod](c, &corev1.PodList{}, nil)(t.Context()); n != 2 || err != nil {
		t.Errorf("got %d and %v, want both pods", n, err)
	}
	for want, count := range map[string]gates.CountFunc{
		"*v1.Node": gates.CountObjects[*corev1.Node](c, &corev1.PodList{}, nil),
		"limit":    gates.CountObjects(c, &corev1.PodList{}, hasFailed, client.Limit(1)),
		"index":    gates.CountObjects(c, &corev1.PodList{}, hasFailed, client.MatchingFields{"unindexed": "x"}),
		"nil":      gates.CountObjects(nil, &corev1.PodList{}, hasFailed),
	} {
		_, err := count(t.Context())
		wantError(t, err, want)
	}
}

func share(t *testing.T, limit intstr.IntOrString, unhealthy, total int, err error) gates.Gate {
	t.Helper()
	g, buildErr := gates.UnhealthyShare(limit, func(context.Context) (int, int, error) { return unhealthy, total, err })
	must(t, buildErr)
	return g
}

func TestUnhealthyShareRoundsUp(t *testing.T) {
	percent := intstr.FromString
	for _, tc := range []struct {
		limit       intstr.IntOrString
		total, most int
	}{
		{percent("20%"), 2, 1}, {percent("20%"), 10, 2}, {percent("20%"), 11, 3}, {percent("7%"), 100, 7},
		{percent("0%"), 10, 0}, {intstr.FromInt32(0), 10, 0}, {intstr.FromInt32(3), 10, 3}, {intstr.FromString("3"), 10, 3},
	} {
		expect(t, share(t, tc.limit, tc.most, tc.total, nil), "")
		expect(t, share(t, tc.limit, tc.most+1, tc.total, nil), gates.ReasonTooManyUnhealthy)
	}
	expect(t, share(t, percent("100%"), 5, 5, nil), "")
	expect(t, share(t, percent("20%"), 0, 0, nil), "")
	expect(t, share(t, percent("20%"), 0, 5, errBoom), gates.ReasonCannotTell)
	expect(t, share(t, intstr.FromInt32(9), 6, 5, nil), gates.ReasonCannotTell)
}

func TestUnhealthyShareRefusesNonsense(t *testing.T) {
	for _, limit := range []string{"", "%", "-1", "101%", "-5%", "1.5%", "20%%", "many"} {
		_, err := gates.UnhealthyShare(intstr.Parse(limit), func(context.Context) (int, int, error) { return 0, 0, nil })
		wantError(t, err, `"`+limit+`"`)
	}
	_, err := gates.UnhealthyShare(intstr.FromInt32(1), nil)
	wantError(t, err, "nil")
}
