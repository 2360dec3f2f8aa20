// Package checks runs a request's HTTP health and pre-termination checks.
package checks

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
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
	// Secrets reads TLS material from Namespace.
	Secrets   client.Reader
	Namespace string
}

// Validate finds what would make a check fail on every node.
func (p *Prober) Validate(ctx context.Context, health []v1.HealthCheck, preTermination []v1.PreTerminationCheck) error {
	var errs []error
	validate := func(field, endpoint, pattern string, spec *v1.TLS) {
		_, endpointErr := p.parse(endpoint)
		_, patternErr := regexp.Compile(pattern)
		_, tlsErr := p.tlsConfig(ctx, spec)
		if err := errors.Join(endpointErr, patternErr, tlsErr); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", field, err))
		}
	}
	for i, c := range health {
		validate(fmt.Sprintf("healthChecks[%d]", i), c.Endpoint, c.RegexMatch, c.TLS)
	}
	for i, c := range preTermination {
		field := fmt.Sprintf("preTerminationChecks[%d]", i)
		validate(field, c.TriggerEndpoint, "", c.TLS)
		validate(field+".healthCheck", c.HealthCheck.Endpoint, c.HealthCheck.RegexMatch, c.HealthCheck.TLS)
	}
	return errors.Join(errs...)
}

// Health runs a health check once.
func (p *Prober) Health(ctx context.Context, c *v1.HealthCheck, node *corev1.Node) error {
	return p.call(ctx, http.MethodGet, c, node)
}

// Trigger posts to a pre-termination check's trigger once.
func (p *Prober) Trigger(ctx context.Context, c *v1.PreTerminationCheck, node *corev1.Node) error {
	return p.call(ctx, http.MethodPost, &v1.HealthCheck{Endpoint: c.TriggerEndpoint, ValidStatusCodes: c.ValidStatusCodes, TLS: c.TLS}, node)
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
	config, err := p.tlsConfig(ctx, c.TLS)
	if err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(ctx, method, u.String(), nil)
	if err != nil {
		return err
	}
	// No proxy and no redirect: either would lead away from the allowed hosts.
	resp, err := (&http.Transport{TLSClientConfig: config, DisableKeepAlives: true}).RoundTrip(withBasicAuth(req))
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
	if !pattern.Match(body) {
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
