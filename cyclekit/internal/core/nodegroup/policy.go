package nodegroup

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/gates"
	"github.com/cyclekit/kit/cyclekit/internal/settings"
)

const defaultPatience = 30 * time.Minute

// policy is a NodeGroup's spec, parsed and with defaults filled in.
type policy struct {
	// invalid says why the spec cannot be used. If it does, only names, priority and rollsOut are set.
	invalid error
	names   []string

	selector     labels.Selector
	priority     int32
	maxFailed    int
	rollsOut     bool
	soak         time.Duration
	windows      *gates.Windows
	repairs      bool
	symptoms     []symptom
	maxUnhealthy intstr.IntOrString
	// bootTime is how long a new node may take to be Ready.
	bootTime time.Duration
	// terminatesFirst is set if a node goes before its replacement comes.
	terminatesFirst bool
}

func policyOf(spec *v1.NodeGroupSpec) *policy {
	auto := &spec.Automation
	p := &policy{
		names:        settings.GroupNames(&spec.CycleSpec),
		priority:     spec.Priority,
		maxFailed:    int(spec.MaxFailedCycleNodeRequests),
		rollsOut:     auto.Outdated == v1.ActionCycle,
		soak:         auto.Soak.Or(0),
		repairs:      auto.Unhealthy == v1.ActionCycle,
		symptoms:     symptomsOf(auto.UnhealthyConditions),
		maxUnhealthy: ptr.Deref(auto.MaxUnhealthy, intstr.FromString("20%")),
		bootTime:     settings.Of(&v1.CycleNodeRequestSpec{CycleSpec: spec.CycleSpec}).ScaleUp,

		terminatesFirst: spec.CycleSettings.Strategy == v1.StrategyTerminateFirst,
	}
	invalid := func(format string, args ...any) *policy {
		return &policy{invalid: fmt.Errorf(format, args...), names: p.names, priority: p.priority, rollsOut: p.rollsOut}
	}
	if len(p.names) == 0 {
		return invalid("name a cloud group in nodeGroupName or nodeGroupsList")
	}
	var err error
	if p.selector, err = metav1.LabelSelectorAsSelector(cmp.Or(spec.NodeSelector, &metav1.LabelSelector{})); err != nil {
		return invalid("nodeSelector: %w", err)
	}
	windows := make([]gates.Window, len(auto.Windows))
	for i, w := range auto.Windows {
		windows[i] = gates.Window(w)
	}
	if p.windows, err = gates.ParseWindows(windows...); err != nil {
		return invalid("automation.%w", err)
	}
	if err := checkLimit(p.maxUnhealthy); err != nil {
		return invalid("automation.maxUnhealthy: %w", err)
	}
	return p
}

func checkLimit(limit intstr.IntOrString) error {
	_, err := gates.UnhealthyShare(limit, func(context.Context) (int, int, error) { return 0, 0, nil })
	return err
}

// symptomsOf puts the least patient first, so that it wins over a duplicate.
func symptomsOf(conditions []v1.UnhealthyCondition) []symptom {
	if len(conditions) == 0 {
		return []symptom{{corev1.NodeReady, corev1.ConditionFalse, defaultPatience}, {corev1.NodeReady, corev1.ConditionUnknown, defaultPatience}}
	}
	symptoms := make([]symptom, len(conditions))
	for i, c := range conditions {
		symptoms[i] = symptom{c.Type, c.Status, c.For.Or(defaultPatience)}
	}
	slices.SortStableFunc(symptoms, func(a, b symptom) int { return cmp.Compare(a.patience, b.patience) })
	return symptoms
}
