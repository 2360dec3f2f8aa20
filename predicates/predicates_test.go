package predicates_test

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"pgregory.net/rapid"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/cyclekit/kit/predicates"
)

// flavour is one of the predicates, with a way to make its objects.
type flavour struct {
	predicate     func(...predicates.Option) predicate.Predicate
	object        func([]metav1.Condition) client.Object
	typedNil      client.Object
	hasGeneration bool
}

var flavours = map[string]flavour{
	"Node": {
		predicate: predicates.NodeConditionsChanged, typedNil: (*corev1.Node)(nil),
		object: func(conditions []metav1.Condition) client.Object {
			node := &corev1.Node{}
			for _, c := range conditions {
				node.Status.Conditions = append(node.Status.Conditions, corev1.NodeCondition{
					Type: corev1.NodeConditionType(c.Type), Status: corev1.ConditionStatus(c.Status), Reason: c.Reason, Message: c.Message,
					LastHeartbeatTime: c.LastTransitionTime, LastTransitionTime: c.LastTransitionTime,
				})
			}
			return node
		},
	},
	"Pod": {
		predicate: predicates.PodConditionsChanged, typedNil: (*corev1.Pod)(nil), hasGeneration: true,
		object: func(conditions []metav1.Condition) client.Object {
			pod := &corev1.Pod{}
			for _, c := range conditions {
				pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{
					Type: corev1.PodConditionType(c.Type), Status: corev1.ConditionStatus(c.Status), Reason: c.Reason, Message: c.Message,
					LastProbeTime: c.LastTransitionTime, ObservedGeneration: c.ObservedGeneration,
				})
			}
			return pod
		},
	},
	"Standard": {
		predicate: func(opts ...predicates.Option) predicate.Predicate {
			return predicates.ConditionsChanged(func(s *corev1.Service) []metav1.Condition { return s.Status.Conditions }, opts...)
		},
		typedNil: (*corev1.Service)(nil), hasGeneration: true,
		object: func(conditions []metav1.Condition) client.Object {
			return &corev1.Service{Status: corev1.ServiceStatus{Conditions: conditions}}
		},
	},
	"Unstructured": {
		predicate: predicates.UnstructuredConditionsChanged, typedNil: (*unstructured.Unstructured)(nil), hasGeneration: true,
		object: func(conditions []metav1.Condition) client.Object {
			var list []any
			for _, c := range conditions {
				list = append(list, map[string]any{
					"type": c.Type, "status": string(c.Status), "reason": c.Reason, "message": c.Message,
					"observedGeneration": c.ObservedGeneration, "lastTransitionTime": c.LastTransitionTime.String(),
				})
			}
			return withConditions(list)
		},
	},
}

func withConditions(conditions any) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{"status": map[string]any{"conditions": conditions}}}
}

func passes(p predicate.Predicate, before, after client.Object) bool {
	return p.Update(event.UpdateEvent{ObjectOld: before, ObjectNew: after})
}

// parse reads "Ready=True Disk=False/Reason", and stamps the conditions with a time.
func parse(text string, at int64) []metav1.Condition {
	var conditions []metav1.Condition
	for field := range strings.FieldsSeq(text) {
		conditionType, rest, _ := strings.Cut(field, "=")
		status, reason, _ := strings.Cut(rest, "/")
		conditions = append(conditions, metav1.Condition{
			Type: conditionType, Status: metav1.ConditionStatus(status), Reason: reason, LastTransitionTime: metav1.NewTime(time.Unix(at, 0)),
		})
	}
	return conditions
}

func TestUpdates(t *testing.T) {
	type options = []predicates.Option
	toFalse := options{predicates.TransitionTo("False")}
	for name, tc := range map[string]struct {
		before, after string
		opts          options
		want          bool
	}{
		"Heartbeat":             {before: "A=True B=False", after: "A=True B=False"},
		"Reordered":             {before: "A=True B=False", after: "B=False A=True"},
		"RepeatedTypeReordered": {before: "A=True A=False", after: "A=False A=True"},
		"StatusChanges":         {before: "A=True B=False", after: "A=True B=Unknown", want: true},
		"StatusesSwap":          {before: "A=True B=False", after: "B=True A=False", want: true},
		"Appears":               {before: "A=True", after: "A=True B=False", want: true},
		"FirstAppears":          {after: "A=True", want: true},
		"Vanishes":              {before: "A=True B=False", after: "A=True", want: true},
		"OneReplacesAnother":    {before: "A=True", after: "B=True", want: true},
		"ReasonByDefault":       {before: "A=True/X", after: "A=True/Y"},
		"ReasonIfAsked":         {before: "A=True/X", after: "A=True/Y", opts: options{predicates.OnReason()}, want: true},
		"OnlyAnotherType":       {before: "A=True", after: "A=False", opts: options{predicates.OnlyTypes("B")}},
		"OnlyNoTypes":           {before: "A=True", after: "A=False", opts: options{predicates.OnlyTypes[string]()}},
		"OnlyAddsUp":            {before: "A=True", after: "A=False", opts: options{predicates.OnlyTypes("A"), predicates.OnlyTypes("B")}, want: true},
		"ExceptWins":            {before: "A=True", after: "A=False", opts: options{predicates.ExceptTypes("A"), predicates.OnlyTypes("A")}},
		"ToTheTarget":           {before: "A=True", after: "A=False", opts: toFalse, want: true},
		"FromTheTarget":         {before: "A=False", after: "A=True", opts: toFalse},
		"AppearsAsTheTarget":    {after: "A=False", opts: toFalse, want: true},
		"VanishesAsTheTarget":   {before: "A=False", opts: toFalse},
		"NilOption":             {before: "A=True", opts: options{nil}, want: true},
	} {
		for kind, f := range flavours {
			if got := passes(f.predicate(tc.opts...), f.object(parse(tc.before, 1)), f.object(parse(tc.after, 2))); got != tc.want {
				t.Errorf("%s, %s: got %v", name, kind, got)
			}
		}
	}
}

func TestOtherEvents(t *testing.T) {
	for kind, f := range flavours {
		obj, namesake := f.object(nil), f.object(nil)
		namesake.SetUID("another")
		for _, tc := range []struct {
			opts []predicates.Option
			want [4]bool
		}{
			{nil, [4]bool{true, true, true, true}},
			{[]predicates.Option{predicates.OnlyTypes("A"), predicates.TransitionTo("True")}, [4]bool{true, true, true, true}},
			{[]predicates.Option{predicates.IgnoreCreate()}, [4]bool{false, true, true, true}},
			{[]predicates.Option{predicates.IgnoreDelete()}, [4]bool{true, false, true, true}},
			{[]predicates.Option{predicates.IgnoreGeneric()}, [4]bool{true, true, false, true}},
			{[]predicates.Option{predicates.IgnoreCreate(), predicates.IgnoreDelete()}, [4]bool{false, false, true, false}},
		} {
			p := f.predicate(tc.opts...)
			got := [4]bool{
				p.Create(event.CreateEvent{Object: obj}), p.Delete(event.DeleteEvent{Object: obj}),
				p.Generic(event.GenericEvent{Object: obj}), passes(p, obj, namesake),
			}
			if got != tc.want {
				t.Errorf("%s: create, delete, generic and replacement gave %v, want %v", kind, got, tc.want)
			}
		}
	}
}

func TestNilAndForeignObjectsNeverPass(t *testing.T) {
	for kind, f := range flavours {
		p, good := f.predicate(), f.object(parse("A=True", 1))
		for _, bad := range []client.Object{nil, f.typedNil, &corev1.Secret{}, (*corev1.Secret)(nil)} {
			if passes(p, bad, good) || passes(p, good, bad) || passes(p, bad, bad) ||
				p.Create(event.CreateEvent{Object: bad}) || p.Delete(event.DeleteEvent{Object: bad}) || p.Generic(event.GenericEvent{Object: bad}) {
				t.Errorf("%s passed a %T", kind, bad)
			}
		}
	}
}

func TestLooseUnstructuredConditions(t *testing.T) {
	p := predicates.UnstructuredConditionsChanged(predicates.OnObservedGeneration())
	ready := func(status, generation any) client.Object {
		return withConditions([]any{map[string]any{"type": "Ready", "status": status, "observedGeneration": generation}})
	}
	for _, junk := range []client.Object{
		&unstructured.Unstructured{Object: map[string]any{"status": "fine"}},
		withConditions("none"),
		withConditions([]any{nil, 7, []any{}, map[string]any{"status": "True"}}),
	} {
		if passes(p, &unstructured.Unstructured{}, junk) || !passes(p, junk, ready("True", nil)) {
			t.Errorf("%v should count as no conditions", junk)
		}
	}
	if !passes(p, ready(true, nil), ready(false, nil)) {
		t.Error("a boolean status changed unseen")
	}
	if passes(p, ready("True", int64(1e7)), ready("True", 1e7)) || !passes(p, ready("True", 1.0), ready("True", 2.0)) {
		t.Error("a generation should be compared by value, whichever decoder read it")
	}
}

func TestAgreesWithAPlainReference(t *testing.T) {
	types, statuses := []string{"A", "B", "C", "D"}, []metav1.ConditionStatus{"True", "False", "Unknown"}
	condition := rapid.Custom(func(t *rapid.T) metav1.Condition {
		return metav1.Condition{
			Type:               rapid.SampledFrom(types).Draw(t, "type"),
			Status:             rapid.SampledFrom(statuses).Draw(t, "status"),
			Reason:             rapid.SampledFrom([]string{"", "X"}).Draw(t, "reason"),
			Message:            rapid.SampledFrom([]string{"", "x"}).Draw(t, "message"),
			ObservedGeneration: rapid.Int64Range(0, 1).Draw(t, "generation"),
		}
	})
	for kind, f := range flavours {
		t.Run(kind, rapid.MakeCheck(func(t *rapid.T) {
			before := rapid.SliceOfDistinct(condition, func(c metav1.Condition) string { return c.Type }).Draw(t, "before")
			// Few edits, since two unrelated lists nearly always differ.
			after := slices.Clone(before)
			for _, edit := range rapid.SliceOfN(condition, 0, 2).Draw(t, "edits") {
				after = slices.DeleteFunc(after, func(c metav1.Condition) bool { return c.Type == edit.Type })
				if rapid.IntRange(0, 3).Draw(t, "keep") > 0 {
					after = append(after, edit)
				}
			}
			after = rapid.Permutation(after).Draw(t, "after")

			var opts []predicates.Option
			with := func(name string, opt predicates.Option) bool {
				on := rapid.Bool().Draw(t, name)
				if on {
					opts = append(opts, opt)
				}
				return on
			}
			only, except := rapid.SliceOf(rapid.SampledFrom(types)).Draw(t, "only"), rapid.SampledFrom(types).Draw(t, "except")
			target := rapid.SampledFrom(statuses).Draw(t, "target")
			hasOnly, hasExcept := with("hasOnly", predicates.OnlyTypes(only...)), with("hasExcept", predicates.ExceptTypes(except))
			hasTarget := with("hasTarget", predicates.TransitionTo(target))
			reason, message := with("onReason", predicates.OnReason()), with("onMessage", predicates.OnMessage())
			generation := with("onGeneration", predicates.OnObservedGeneration()) && f.hasGeneration

			byType := func(conditions []metav1.Condition) map[string]metav1.Condition {
				kept := map[string]metav1.Condition{}
				for _, c := range conditions {
					if !reason {
						c.Reason = ""
					}
					if !message {
						c.Message = ""
					}
					if !generation {
						c.ObservedGeneration = 0
					}
					if (!hasOnly || slices.Contains(only, c.Type)) && (!hasExcept || c.Type != except) {
						kept[c.Type] = c
					}
				}
				return kept
			}
			old, now := byType(before), byType(after)
			want := !maps.Equal(old, now)
			if hasTarget {
				want = slices.ContainsFunc(types, func(name string) bool { return now[name].Status == target && now[name] != old[name] })
			}
			if got := passes(f.predicate(opts...), f.object(before), f.object(after)); got != want {
				t.Fatalf("got %v, want %v", got, want)
			}
		}))
	}
}
