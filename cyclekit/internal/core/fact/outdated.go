package fact

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/providers"
)

// Behind maps a node's name to an OnDelete DaemonSet whose pod there is of an old revision.
type Behind map[string]string

// Outdated says why a node is out of date, or returns "". A maxAge of 0 is none. Nodes
// that are outdated alike get the same text.
func Outdated(node *corev1.Node, member providers.Member, behind Behind, maxAge time.Duration, now time.Time) string {
	switch {
	case member.Drift != "":
		return member.Drift
	case behind[node.Name] != "":
		return "runs an old revision of DaemonSet " + behind[node.Name]
	case maxAge > 0 && now.Sub(Born(node)) >= maxAge:
		return "older than " + maxAge.String()
	}
	return ""
}

// Born is when node's machine joined the cluster.
func Born(node *corev1.Node) time.Time {
	if reborn, err := time.Parse(time.RFC3339, node.Annotations[v1.AnnotationRebornAt]); err == nil {
		return reborn
	}
	return node.CreationTimestamp.Time
}
