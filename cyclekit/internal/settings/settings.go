// Package settings turns a request's spec into the values that the engine uses.
package settings

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/drain"
)

// Settings are a request's, with defaults filled in. The CRD has the same
// defaults, but a journal that has lost its request has to do without it.
type Settings struct {
	Spec *v1.CycleNodeRequestSpec

	Repair           bool
	KeepLocalVolumes bool
	Strategy         v1.Strategy
	MaxBlockedNodes  int
	CanaryNodes      int

	ScaleUp, Cycling, VolumeDetach, Recovery, RepairDrain, LoadBalancerGrace, Soak time.Duration
}

// Of resolves spec, which must not change afterwards.
func Of(spec *v1.CycleNodeRequestSpec) Settings {
	cs := &spec.CycleSettings
	s := Settings{
		Spec:              spec,
		Repair:            spec.Purpose == v1.PurposeRepair,
		KeepLocalVolumes:  !cs.AllowLocalVolumes,
		Strategy:          cmp.Or(cs.Strategy, v1.StrategySurge),
		MaxBlockedNodes:   int(cmp.Or(cs.MaxBlockedNodes, 3)),
		ScaleUp:           cs.ScaleUpTimeout.Or(12 * time.Minute),
		Cycling:           cs.CyclingTimeout.Or(time.Hour),
		VolumeDetach:      cs.VolumeDetachTimeout.Or(6 * time.Minute),
		Recovery:          cs.RecoveryTimeout.Or(10 * time.Minute),
		RepairDrain:       cs.RepairDrainTimeout.Or(5 * time.Minute),
		LoadBalancerGrace: cs.LoadBalancerGrace.Or(0),
	}
	if cs.Canary != nil {
		s.CanaryNodes = int(cmp.Or(cs.Canary.Nodes, 1))
		s.Soak = cs.Canary.Soak.Or(5 * time.Minute)
	}
	return s
}

// GroupNames returns the cloud groups that spec names, as they were typed but for
// the space around them.
func GroupNames(spec *v1.CycleSpec) []string {
	var names []string
	for _, name := range slices.Concat([]string{spec.NodeGroupName}, spec.NodeGroupsList) {
		if name = strings.TrimSpace(name); name != "" {
			names = append(names, name)
		}
	}
	return names
}

// WaitPeriod is how long a check has to pass.
func WaitPeriod(check *v1.HealthCheck) time.Duration { return check.WaitPeriod.Or(5 * time.Minute) }

// Width returns how many of total nodes may be cordoned, and how many in flight.
func (s Settings) Width(total int) (cordoned, inFlight int) {
	cordoned = max(1, Scale(s.Spec.CycleSettings.Concurrency, total, false, 1))
	if s.Strategy == v1.StrategyTerminateFirst {
		return cordoned, cordoned
	}
	return cordoned, max(1, Scale(s.Spec.CycleSettings.MaxSurge, total, false, cordoned))
}

// StageSize returns how many of total nodes are done at the end of a stage, counted from 0.
func (s Settings) StageSize(stage, total int) int {
	size := max(1, s.CanaryNodes)
	for _, earlier := range s.Spec.CycleSettings.Stages[:stage+1] {
		size = max(size, Scale(&earlier.Nodes, total, false, 1))
	}
	return min(size, total)
}

// ByZone reports whether one zone is finished before the next is begun.
func (s Settings) ByZone() bool { return s.Spec.CycleSettings.ZoneOrder == v1.ZoneOrderOneAtATime }

// Scale resolves a count, quoted or not, or a percent of total.
func Scale(v *intstr.IntOrString, total int, roundUp bool, fallback int) int {
	if v == nil {
		return fallback
	}
	if !strings.HasSuffix(v.StrVal, "%") {
		return v.IntValue()
	}
	n, err := intstr.GetScaledValueFromIntOrPercent(v, total, roundUp)
	if err != nil {
		return fallback
	}
	return n
}

// PreTermination returns the pre-termination checks that apply.
func (s Settings) PreTermination() []v1.PreTerminationCheck {
	if s.Repair || s.Spec.SkipPreTerminationChecks {
		return nil
	}
	return s.Spec.PreTerminationChecks
}

// Drain returns the options for draining an old node.
func (s Settings) Drain() []drain.Option {
	cs := &s.Spec.CycleSettings
	opts := append(s.GentleDrain(),
		drain.WithDeleteUnreadyAfter(cs.DeleteUnreadyAfter.Or(0)),
		drain.WithLabelsRemoved(cs.LabelsToRemove...))
	// Pods are better off away from a sick node, and better evicted now than forced later.
	if !s.Repair && !cs.ForceAfterTimeout {
		opts = append(opts, drain.WithBlockedPodsFirst())
	}
	return opts
}

// Look returns the options for finding what would block an old node for good.
func (s Settings) Look() []drain.Option {
	if s.Spec.CycleSettings.ForceAfterTimeout {
		return append(s.Drain(), drain.WithForce())
	}
	return s.Drain()
}

// GentleDrain returns the options for a rollback's drain, which forces no pod.
func (s Settings) GentleDrain() []drain.Option {
	cs := &s.Spec.CycleSettings
	var opts []drain.Option
	if s.KeepLocalVolumes {
		opts = append(opts, drain.WithLocalVolumesKept())
	}
	if cs.SurgePods {
		opts = append(opts, drain.WithPodSurge())
	}
	if cs.AllowUnmanagedPods {
		opts = append(opts, drain.WithUnmanagedPods())
	}
	if cs.Method == v1.MethodWait {
		opts = append(opts, drain.WithWaitForProtected(s.ignored))
	}
	if cs.SingleReplica == v1.SingleReplicaRestart {
		opts = append(opts, drain.WithRollingRestart())
	}
	return opts
}

func (s Settings) ignored(pod *corev1.Pod) bool {
	for key, values := range s.Spec.CycleSettings.IgnorePodsLabels {
		if value, found := pod.Labels[key]; found && slices.Contains(values, value) {
			return true
		}
	}
	return slices.Contains(s.Spec.CycleSettings.IgnoreNamespaces, pod.Namespace)
}
