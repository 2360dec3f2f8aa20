// Package checks runs a request's HTTP health and pre-termination checks, and asks its gates' queries.
package checks

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
)

const (
	timeout = 10 * time.Second
	maxBody = 1 << 20
)

// Prober makes the checks' requests. Its errors never quote a body or a key.
type Prober struct {
	// AllowedHosts may be called, beside nodes and Services.
	AllowedHosts []string
	// Secrets reads tokens and TLS material from Namespace.
	Secrets   client.Reader
	Namespace string
}

// Validate finds what would make a check fail on every node.
func (p *Prober) Validate(ctx context.Context, health []v1.HealthCheck, preTermination []v1.PreTerminationCheck, gates []v1.Gate) error {
	var errs []error
	validate := func(field, endpoint, pattern, secret string, spec *v1.TLS) {
		_, endpointErr := p.parse(endpoint)
		_, patternErr := regexp.Compile(pattern)
		_, tlsErr := p.transport(ctx, secret, spec)
		if err := errors.Join(endpointErr, patternErr, tlsErr); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", field, err))
		}
	}
	for i, c := range health {
		validate(fmt.Sprintf("healthChecks[%d]", i), c.Endpoint, c.RegexMatch, c.SecretName, c.TLS)
	}
	for i, c := range preTermination {
		field := fmt.Sprintf("preTerminationChecks[%d]", i)
		validate(field, c.TriggerEndpoint, "", c.SecretName, c.TLS)
		validate(field+".healthCheck", c.HealthCheck.Endpoint, c.HealthCheck.RegexMatch, c.HealthCheck.SecretName, c.HealthCheck.TLS)
	}
	for _, g := range gates {
		field := fmt.Sprintf("gates[%s].prometheus", g.Name)
		if strings.Contains(g.Prometheus.URL, "{{") {
			errs = append(errs, fmt.Errorf("%s: a gate is asked once for all nodes, so its url can have no placeholder", field))
		}
		validate(field, g.Prometheus.URL, "", g.Prometheus.SecretName, nil)
	}
	return errors.Join(errs...)
}

// Health runs a health check once.
func (p *Prober) Health(ctx context.Context, c *v1.HealthCheck, node *corev1.Node) error {
	return p.call(ctx, http.MethodGet, c, node)
}

// Trigger posts to a pre-termination check's trigger once.
func (p *Prober) Trigger(ctx context.Context, c *v1.PreTerminationCheck, node *corev1.Node) error {
	return p.call(ctx, http.MethodPost, &v1.HealthCheck{Endpoint: c.TriggerEndpoint, ValidStatusCodes: c.ValidStatusCodes, SecretName: c.SecretName, TLS: c.TLS}, node)
}

func (p *Prober) call(ctx context.Context, method string, c *v1.HealthCheck, node *corev1.Node) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	u, err := p.resolve(c.Endpoint, node)
	if err != nil {
		return err
	}
	pattern, err := regexp.Compile(c.RegexMatch)
	if err != nil {
		return err
	}
	transport, err := p.transport(ctx, c.SecretName, c.TLS)
	if err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(ctx, method, u.String(), nil)
	if err != nil {
		return err
	}
	resp, err := transport.RoundTrip(withBasicAuth(req)) // no redirect is followed
	what := method + " " + u.Scheme + "://" + u.Host + u.Path
	if err != nil {
		return fmt.Errorf("%s: %w", what, err)
	}
	defer resp.Body.Close() //nolint:errcheck // Only read from.

	valid := c.ValidStatusCodes
	if len(valid) == 0 {
		valid = v1.StatusCodes{http.StatusOK}
	}
	if !slices.ContainsFunc(valid, func(code int32) bool { return int(code) == resp.StatusCode }) {
		return fmt.Errorf("%s answered %d, not one of %v", what, resp.StatusCode, valid)
	}
	if c.RegexMatch == "" {
		return nil
	}
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxBody))
	if err != nil {
		return fmt.Errorf("%s: %w", what, err)
	}
	if !pattern.Match(body) && !pattern.Match(bytes.TrimRight(body, "\r\n")) {
		return fmt.Errorf("%s answered with a body that does not match %q", what, c.RegexMatch)
	}
	return nil
}

func withBasicAuth(req *http.Request) *http.Request {
	if user := req.URL.User; user != nil {
		password, _ := user.Password()
		req.SetBasicAuth(user.Username(), password)
	}
	return req
}
