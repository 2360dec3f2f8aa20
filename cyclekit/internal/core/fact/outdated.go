package fact

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
)

// Behind maps a node's name to an OnDelete DaemonSet whose pod there is of an old revision.
type Behind map[string]string

// Criteria say which nodes are outdated, beside those that their cloud calls so.
type Criteria struct {
	Behind Behind
	// MaxAge and MaxSkew are 0 for none. Server is the API server's minor version.
	MaxAge          time.Duration
	MaxSkew, Server int
	Now             time.Time
}

// Server is the API server's minor version, and when that was read.
type Server struct {
	Minor int
	At    time.Time
}

// Criteria returns those of a spec, with no node Behind.
func (p *Pass) Criteria(maxAge v1.Duration, maxSkew int32) (Criteria, error) {
	if maxSkew > 0 && p.Since(p.Server.At) >= 5*time.Minute {
		// The last version that was read is good enough to go on with.
		if _, err := Ask(p, "", &ReadVersion{}); err != nil && (errors.Is(err, ErrAsked) || p.Server.At.IsZero()) {
			return Criteria{}, err
		}
	}
	return Criteria{MaxAge: maxAge.Or(0), MaxSkew: int(maxSkew), Server: p.Server.Minor, Now: p.Now.Time}, nil
}

// Outdated says why a node is to be replaced, or returns "". Nodes that are outdated alike
// get the same text.
func (c Criteria) Outdated(node *corev1.Node, member Member) string {
	switch {
	case c.Changed(node, member) != "":
		return c.Changed(node, member)
	case member.Maintenance.Kind != "":
		return "has a notice of maintenance: " + member.Maintenance.Kind
	case c.MaxAge > 0 && c.Now.Sub(Born(node)) >= c.MaxAge:
		return "older than " + c.MaxAge.String()
	}
	return ""
}

// Changed is Outdated for the reasons that make the replacement differ from the node.
func (c Criteria) Changed(node *corev1.Node, member Member) string {
	switch {
	case member.Drift != "":
		return member.Drift
	case c.Behind[node.Name] != "":
		return "runs an old revision of DaemonSet " + c.Behind[node.Name]
	case c.MaxSkew > 0 && Minor(node.Status.NodeInfo.KubeletVersion) < member.NewestKubelet:
		return c.Skewed(node)
	}
	return ""
}

// Skewed says that node's kubelet is too far behind, or returns "".
func (c Criteria) Skewed(node *corev1.Node) string {
	if minor := Minor(node.Status.NodeInfo.KubeletVersion); c.MaxSkew > 0 && minor > 0 && c.Server-minor >= c.MaxSkew {
		return fmt.Sprintf("runs kubelet 1.%d, and the API server 1.%d", minor, c.Server)
	}
	return ""
}

// Minor returns that of a version such as v1.31.2-eks-1234, or 0.
func Minor(version string) int {
	_, rest, _ := strings.Cut(version, ".")
	digits, _, _ := strings.Cut(rest, ".")
	minor, _ := strconv.Atoi(digits)
	return minor
}

// Born is when node's machine joined the cluster.
func Born(node *corev1.Node) time.Time {
	if reborn, err := time.Parse(time.RFC3339, node.Annotations[v1.AnnotationRebornAt]); err == nil {
		return reborn
	}
	return node.CreationTimestamp.Time
}
