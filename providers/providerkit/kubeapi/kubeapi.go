// Package kubeapi serves providers whose machines are Kubernetes objects. It reads
// live, into small structs of the provider's own, so that the objects' module need not
// be imported. It never repeats a write, and gives each error a [providers.Kind].
// The errors also answer to package k8s.io/apimachinery/pkg/api/errors.
package kubeapi

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/cyclekit/kit/providers"
)

// Client reaches one API server. Its methods take paths such as /api/v1/nodes/web-1.
type Client struct {
	http *http.Client
	base *url.URL
}

// New returns a client. It makes no request.
func New(config *rest.Config) (*Client, error) {
	config = rest.CopyConfig(config)
	// The API server names the owner of each field after this.
	config.UserAgent = cmp.Or(config.UserAgent, "cyclekit")
	base, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, err
	}
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	return &Client{http: client, base: base}, nil
}

// Get reads an object.
func (c *Client) Get(ctx context.Context, path string, into any) error {
	return c.read(ctx, path, nil, into)
}

// read outlasts a moment's throttling, or a group that takes several requests to read could
// fail again and again.
func (c *Client) read(ctx context.Context, path string, query url.Values, into any) error {
	for pause := 250 * time.Millisecond; ; pause *= 4 {
		err := c.do(ctx, http.MethodGet, path, query, nil, into)
		if providers.KindOf(err) != providers.Throttled || pause > time.Second {
			return err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return err
		}
	}
}

// List reads every page of a list. The query may have selectors.
func List[T any](ctx context.Context, c *Client, path string, query url.Values) ([]T, error) {
	paged := url.Values{"limit": {"500"}}
	maps.Copy(paged, query)
	var all []T
	for {
		var page struct {
			Metadata metav1.ListMeta
			Items    []T
		}
		if err := c.read(ctx, path, paged, &page); err != nil {
			return nil, err
		}
		if all = append(all, page.Items...); page.Metadata.Continue == "" {
			return all, nil
		}
		paged.Set("continue", page.Metadata.Continue)
	}
}

// Create adds an object to the list at path. One that exists is a [providers.Conflict].
func (c *Client) Create(ctx context.Context, path string, object any) error {
	return c.do(ctx, http.MethodPost, path, nil, object, nil)
}

// Patch merges annotations and fields of spec into one version of an object. A nil value
// removes its key. Any other version, or none, is a [providers.Conflict].
func (c *Client) Patch(ctx context.Context, path, resourceVersion string, annotations, spec map[string]any) error {
	metadata := map[string]any{"resourceVersion": resourceVersion}
	patch := map[string]any{"metadata": metadata}
	if len(annotations) > 0 {
		metadata["annotations"] = annotations
	}
	if len(spec) > 0 {
		patch["spec"] = spec
	}
	return c.do(ctx, http.MethodPatch, path, nil, patch, nil)
}

// Delete deletes an object that meets the conditions. Any other, or none, is a
// [providers.Conflict].
func (c *Client) Delete(ctx context.Context, path string, only metav1.Preconditions) error {
	options := metav1.DeleteOptions{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "DeleteOptions"}, Preconditions: &only}
	return c.do(ctx, http.MethodDelete, path, nil, options, nil)
}

func (c *Client) do(ctx context.Context, method, path string, query url.Values, send, into any) error {
	var body []byte
	if send != nil {
		var err error
		if body, err = json.Marshal(send); err != nil {
			return providers.Errorf(providers.Blocked, "%s %s: %w", method, path, err)
		}
	}
	target := c.base.JoinPath(path)
	target.RawQuery = query.Encode()
	req, err := http.NewRequestWithContext(ctx, method, target.String(), bytes.NewReader(body))
	if err != nil {
		return providers.Errorf(providers.Blocked, "%s %s: %w", method, path, err)
	}
	req.Header.Set("Accept", "application/json")
	if req.Header.Set("Content-Type", "application/json"); method == http.MethodPatch {
		req.Header.Set("Content-Type", "application/merge-patch+json")
	}
	code, err := c.exchange(req, into)
	if err == nil {
		return nil
	}
	if kind := kindOf(method, code); kind != "" {
		return providers.Errorf(kind, "%s %s: %w", method, path, err)
	}
	return fmt.Errorf("%s %s: %w", method, path, err)
}

func (c *Client) exchange(req *http.Request, into any) (code int, err error) {
	resp, err := c.http.Do(req)
	if err != nil {
		return 0, err
	}
	defer resp.Body.Close() //nolint:errcheck // Only read from.
	body, err := io.ReadAll(resp.Body)
	switch code = resp.StatusCode; {
	case code >= http.StatusMultipleChoices:
		var status metav1.Status
		if json.Unmarshal(body, &status) != nil || status.Message == "" {
			status = metav1.Status{Code: int32(code), Message: http.StatusText(code)}
		}
		return code, &apierrors.StatusError{ErrStatus: status}
	case into == nil:
		return code, nil
	case err != nil:
		return code, err
	}
	return code, json.Unmarshal(body, into)
}

// kindOf sorts a failure. The code is zero if there was no answer.
func kindOf(method string, code int) providers.Kind {
	switch {
	case code == http.StatusTooManyRequests:
		return providers.Throttled
	case code == http.StatusUnauthorized || code == http.StatusForbidden:
		return providers.Denied
	case code == http.StatusConflict, code == http.StatusNotFound && (method == http.MethodPatch || method == http.MethodDelete):
		return providers.Conflict
	case code == http.StatusNotFound:
		return providers.NotFound
	case code == http.StatusBadRequest || code == http.StatusUnprocessableEntity:
		return providers.Blocked
	case method != http.MethodGet:
		return providers.OutcomeUnknown
	}
	return ""
}
