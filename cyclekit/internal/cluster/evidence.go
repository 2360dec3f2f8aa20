package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/drain"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
	"github.com/cyclekit/kit/cyclekit/internal/text"
)

const (
	maxConditions, maxEvents = 10, 5
	// evidenceTimeout is how long a rollback may wait for it.
	evidenceTimeout = 10 * time.Second
)

// CollectEvidence answers e.
func (c *Cluster) CollectEvidence(ctx context.Context, e *fact.CollectEvidence) error {
	ctx, cancel := context.WithTimeout(ctx, evidenceTimeout)
	defer cancel()
	var errs []error
	var failing *corev1.Pod
	consider := func(pod *corev1.Pod) {
		if !drain.Ready(pod) && pod.DeletionTimestamp == nil && pod.Status.Phase != corev1.PodSucceeded && (failing == nil || worse(pod, failing, e.Node)) {
			failing = pod.DeepCopy()
		}
	}
	if w := e.Workload; w != (fact.Workload{}) {
		_, err := c.eachPod(ctx, w.Namespace, nil, func(pod *corev1.Pod) {
			owner, _ := fact.OwnerOf(pod)
			if owner == w || w.Kind == "Deployment" && owner.Name == w.Name+"-"+pod.Labels["pod-template-hash"] {
				consider(pod)
			}
		})
		errs = append(errs, err)
	}
	if e.Node != "" {
		var node corev1.Node
		err := c.Live.Get(ctx, client.ObjectKey{Name: e.Node}, &node)
		if errs = append(errs, client.IgnoreNotFound(err)); err == nil {
			e.Evidence.Node = describeNode(&node)
		}
	}
	if e.Node != "" && failing == nil {
		pods, err := c.LivePods(ctx, e.Node)
		for i := range pods {
			consider(&pods[i])
		}
		errs = append(errs, err)
	}
	if failing != nil {
		var events corev1.EventList
		err := c.Live.List(ctx, &events, client.InNamespace(failing.Namespace), client.MatchingFields{"involvedObject.uid": string(failing.UID)})
		e.Evidence.Pod, errs = describePod(failing, events.Items), append(errs, err)
	}
	return errors.Join(errs...)
}

// worse prefers a pod on the new node, and then one that has crashed more.
func worse(a, b *corev1.Pod, node string) bool {
	if (a.Spec.NodeName == node) != (b.Spec.NodeName == node) {
		return a.Spec.NodeName == node
	}
	return failingContainer(a).RestartCount > failingContainer(b).RestartCount
}

func failingContainer(pod *corev1.Pod) corev1.ContainerStatus {
	for _, c := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if ended := c.State.Terminated; !c.Ready && (ended == nil || ended.ExitCode != 0) {
			return c
		}
	}
	return corev1.ContainerStatus{}
}

func describeNode(node *corev1.Node) *v1.NodeEvidence {
	info := &node.Status.NodeInfo
	var taints []string
	for _, t := range node.Spec.Taints {
		taints = append(taints, t.ToString())
	}
	e := &v1.NodeEvidence{
		Name: node.Name, Ready: fact.Ready(node), Taints: text.Short(strings.Join(taints, ", ")),
		Image: join(", ", info.OSImage, info.KernelVersion, info.ContainerRuntimeVersion, info.KubeletVersion),
	}
	// Those that tell of trouble come first, and only they have their messages.
	var well []v1.Message
	for _, c := range node.Status.Conditions {
		if state := fmt.Sprintf("%s=%s", c.Type, c.Status); (c.Type == corev1.NodeReady) != (c.Status == corev1.ConditionTrue) {
			e.Conditions = append(e.Conditions, join(": ", state, c.Reason, c.Message))
		} else {
			well = append(well, text.Short(state))
		}
	}
	e.Conditions = append(e.Conditions, well...)
	e.Conditions = e.Conditions[:min(len(e.Conditions), maxConditions)]
	return e
}

// describePod leaves out a container's last words, which can be its log.
func describePod(pod *corev1.Pod, events []corev1.Event) *v1.PodEvidence {
	c := failingContainer(pod)
	e := &v1.PodEvidence{Name: pod.Namespace + "/" + pod.Name, Node: pod.Spec.NodeName, Container: c.Name, Restarts: c.RestartCount}
	e.State = join(": ", cmp.Or(string(pod.Status.Phase), string(corev1.PodPending)), pod.Status.Reason)
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse {
			e.State = join(": ", condition.Reason, condition.Message)
		}
	}
	if c.State.Waiting != nil {
		e.State = text.Short(c.State.Waiting.Reason)
	} else if c.State.Running != nil {
		e.State = "Running, but not ready"
	}
	if ended := cmp.Or(c.State.Terminated, c.LastTerminationState.Terminated); ended != nil {
		e.LastState, e.ExitCode = text.Short(ended.Reason), &ended.ExitCode
	}
	last := func(e *corev1.Event) time.Time {
		return cmp.Or(e.LastTimestamp.Time, e.EventTime.Time, e.CreationTimestamp.Time)
	}
	slices.SortStableFunc(events, func(a, b corev1.Event) int { return last(&a).Compare(last(&b)) })
	for _, event := range events[max(0, len(events)-maxEvents):] {
		// These quote what a probe or a lifecycle hook has printed.
		if event.Reason == "Unhealthy" || event.Reason == "ProbeWarning" || strings.HasSuffix(event.Reason, "Hook") {
			event.Message, _, _ = strings.Cut(event.Message, ":")
			event.Message, _, _ = strings.Cut(event.Message, "(")
		}
		e.Events = append(e.Events, join(": ", event.Reason, event.Message))
	}
	return e
}

func join(separator string, parts ...string) v1.Message {
	return text.Short(strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator))
}
