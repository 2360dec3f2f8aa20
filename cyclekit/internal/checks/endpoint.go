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

// These stand in for the node's address and name while the URL is parsed, so that the
// host is judged by the same parser that will dial it.
const ipHost, nameHost = "node-ip.invalid", "node-name.invalid"

var (
	ipPlaceholder   = regexp.MustCompile(`(\[\{\{-?\s*\.NodeIP\s*-?\}\}\])|\{\{-?\s*\.NodeIP\s*-?\}\}`)
	namePlaceholder = regexp.MustCompile(`\{\{-?\s*\.NodeName\s*-?\}\}`)
)

func (p *Prober) parse(endpoint string) (*url.URL, error) {
	raw := namePlaceholder.ReplaceAllLiteralString(ipPlaceholder.ReplaceAllLiteralString(strings.TrimSpace(endpoint), ipHost), nameHost)
	if strings.Contains(raw, "{{") {
		return nil, errors.New("the only placeholders are {{ .NodeIP }} and {{ .NodeName }}")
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
	node := u.Hostname() == ipHost || u.Hostname() == nameHost
	if !node && !service && !slices.ContainsFunc(p.AllowedHosts, func(h string) bool { return strings.EqualFold(h, host) }) {
		return nil, fmt.Errorf("host %q is not {{ .NodeIP }}, {{ .NodeName }}, a Service's name ending in .svc or .svc.cluster.local, "+
			"or a host that the controller allows with --allowed-check-hosts", host)
	}
	return u, nil
}

func (p *Prober) resolve(endpoint string, node *corev1.Node) (*url.URL, error) {
	u, err := p.parse(endpoint)
	if err != nil {
		return nil, err
	}
	fill := func(standIn, value string) {
		if u.Hostname() == standIn {
			u.Host = strings.TrimSuffix(net.JoinHostPort(value, u.Port()), ":")
		}
		u.Path = strings.ReplaceAll(u.Path, standIn, value)
		u.RawPath = strings.ReplaceAll(u.RawPath, standIn, value)
		u.RawQuery = strings.ReplaceAll(u.RawQuery, standIn, url.QueryEscape(value))
	}
	if namePlaceholder.MatchString(endpoint) {
		fill(nameHost, node.Name)
		u.Host = strings.ReplaceAll(u.Host, nameHost, node.Name) // as the first part of a Service's name
	}
	if ipPlaceholder.MatchString(endpoint) {
		ip, err := nodeIP(node)
		if err != nil {
			return nil, err
		}
		fill(ipHost, ip)
	}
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
