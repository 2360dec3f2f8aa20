package checks

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	promapi "github.com/prometheus/client_golang/api"
	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
)

// maxAnswer bounds the memory that a query of a great many series can take.
const maxAnswer = 16 << 20

// Query asks an instant query, and describes the series that it returns, or returns "" for none.
// The values are left out, so that the text stays the same while they change.
func (p *Prober) Query(ctx context.Context, q *v1.PrometheusQuery) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	u, err := p.parse(q.URL)
	if err != nil {
		return "", err
	}
	transport, err := p.transport(ctx, q.SecretName, nil)
	if err != nil {
		return "", err
	}
	server, err := promapi.NewClient(promapi.Config{Address: u.String(), Client: &http.Client{
		Transport:     bounded{transport},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}})
	if err != nil {
		return "", err
	}
	// With no time given, the server goes by its own clock, as it does for an alert rule.
	result, warnings, err := sortOut(promv1.NewAPI(server).Query(ctx, q.Query, time.Time{}))
	if call := (*url.Error)(nil); errors.As(err, &call) {
		err = call.Err // the wrapper quotes the URL, and a user's name with it
	}
	if err != nil {
		return "", fmt.Errorf("%s://%s: %w", u.Scheme, u.Host, err)
	}
	var series []string
	switch result := result.(type) {
	case model.Vector:
		for _, sample := range result {
			series = append(series, sample.Metric.String())
		}
	case model.Matrix:
		for _, stream := range result {
			series = append(series, stream.Metric.String())
		}
	default:
		return "a number, which counts as a series; write a comparison such as errors > 0", nil
	}
	// A server that federates others answers for those that it could reach, with a warning.
	if i := slices.IndexFunc(warnings, func(w string) bool { return !strings.HasPrefix(w, "PromQL info") }); i >= 0 && len(series) == 0 {
		return "", fmt.Errorf("%s://%s: the answer may be partial: %q", u.Scheme, u.Host, warnings[i])
	}
	if slices.Sort(series); len(series) > 1 {
		return series[0] + " and more", nil
	}
	return strings.Join(series, ""), nil
}

// sortOut picks out the results of the client's Query. Its later releases return one more, and
// a program that embeds the controller may have either.
func sortOut(results ...any) (value model.Value, warnings promv1.Warnings, err error) {
	value, _ = results[0].(model.Value)
	warnings, _ = results[1].(promv1.Warnings)
	err, _ = results[len(results)-1].(error)
	return value, warnings, err
}

type bounded struct{ next http.RoundTripper }

func (b bounded) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := b.next.RoundTrip(req)
	if err == nil {
		resp.Body = http.MaxBytesReader(nil, resp.Body, maxAnswer)
	}
	return resp, err
}
