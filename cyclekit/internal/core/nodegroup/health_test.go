package nodegroup

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestFollow(t *testing.T) {
	start := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	at := func(minute int) time.Time { return start.Add(time.Duration(minute) * time.Minute) }
	type sight struct {
		minute int
		ready  corev1.ConditionStatus // "" is no condition
		since  time.Time
	}
	for name, c := range map[string]struct {
		why    string
		sights []sight
		due    time.Time
	}{
		"FoundLate":      {"the time runs from the transition", []sight{{20, "False", at(0)}}, at(30)},
		"FalseToUnknown": {"another bad status is the same trouble", []sight{{0, "False", at(0)}, {20, "Unknown", at(20)}}, at(30)},
		"ShortBreak":     {"the time runs on", []sight{{0, "False", at(0)}, {10, "True", at(10)}, {14, "False", at(14)}}, at(30)},
		"LongBreak":      {"the time starts anew", []sight{{0, "False", at(0)}, {10, "True", at(10)}, {15, "False", at(15)}}, at(45)},
		"Vanished":       {"a condition that has gone is well", []sight{{0, "False", at(0)}, {10, "", at(10)}, {15, "", at(10)}}, time.Time{}},
		"NoTransition":   {"a missing time is not long ago", []sight{{5, "False", time.Time{}}, {9, "False", time.Time{}}}, at(35)},
		"FastClock":      {"a node cannot put off its repair", []sight{{5, "False", at(600)}}, at(35)},
	} {
		t.Run(name, func(t *testing.T) {
			var episodes []episode
			for _, s := range c.sights {
				node := &corev1.Node{}
				if s.ready != "" {
					node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: s.ready, LastTransitionTime: metav1.NewTime(s.since)}}
				}
				episodes = follow(episodes, node, symptomsOf(nil), at(s.minute))
			}
			var due time.Time
			if len(episodes) > 0 {
				due = episodes[0].due()
			}
			if !due.Equal(c.due) {
				t.Errorf("%s: due at %s, want %s", c.why, due, c.due)
			}
		})
	}
}
