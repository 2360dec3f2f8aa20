package checks

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// nodeHost stands in for the node's address while the URL is parsed, so that the
// host is judged by the same parser that will dial it.
const nodeHost = "node-ip.invalid"

var placeholder = regexp.MustCompile(`(\[\{\{-?\s*\.NodeIP\s*-?\}\}\])|\{\{-?\s*\.NodeIP\s*-?\}\}`)

func (p *Prober) parse(endpoint string) (*url.URL, error) {
	raw := placeholder.ReplaceAllLiteralString(strings.TrimSpace(endpoint), nodeHost)
	if strings.Contains(raw, "{{") {
		return nil, errors.New("the only placeholder is {{ .NodeIP }}")
	}
	u, err := url.Parse(raw)
	if err != nil {
		return nil, fmt.Errorf("not a URL: %w", errors.Unwrap(err)) // the wrapper would echo a password
	}
	if u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("not an http or https URL")
	}
	host := strings.TrimSuffix(strings.ToLower(u.Hostname()), ".")
	service := strings.HasSuffix(host, ".svc") || strings.HasSuffix(host, ".svc.cluster.local")
	if u.Hostname() != nodeHost && !service && !slices.ContainsFunc(p.AllowedHosts, func(h string) bool { return strings.EqualFold(h, host) }) {
		return nil, fmt.Errorf("host %q is not {{ .NodeIP }}, a Service's name ending in .svc or .svc.cluster.local, or a host that the controller allows", host)
	}
	return u, nil
}

func (p *Prober) resolve(endpoint string, node *corev1.Node) (*url.URL, error) {
	u, err := p.parse(endpoint)
	if err != nil || !placeholder.MatchString(endpoint) {
		return u, err
	}
	ip, err := nodeIP(node)
	if err != nil {
		return nil, err
	}
	if u.Hostname() == nodeHost {
		u.Host = strings.TrimSuffix(net.JoinHostPort(ip, u.Port()), ":")
	}
	u.Path = strings.ReplaceAll(u.Path, nodeHost, ip)
	u.RawPath = strings.ReplaceAll(u.RawPath, nodeHost, ip)
	u.RawQuery = strings.ReplaceAll(u.RawQuery, nodeHost, url.QueryEscape(ip))
	return u, nil
}

func nodeIP(node *corev1.Node) (string, error) {
	for _, a := range node.Status.Addresses {
		if ip, err := netip.ParseAddr(a.Address); err == nil && a.Type == corev1.NodeInternalIP {
			return ip.String(), nil
		}
	}
	return "", fmt.Errorf("node %s has no internal IP address", node.Name)
}
