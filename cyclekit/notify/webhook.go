package notify

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
)

// Webhook returns a Notifier that posts JSON to an http or https address, in the
// form that Slack's incoming webhooks take. Such an address is a secret, so no
// error quotes it.
func Webhook(address string) (Notifier, error) {
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("the webhook's address is not an http or https URL")
	}
	return webhook{u.String()}, nil
}

type webhook struct{ address string }

type payload struct {
	Text string `json:"text"`
	// All are false, so that what users wrote is neither styled nor fetched.
	Markdown    bool `json:"mrkdwn"`
	Unfurl      bool `json:"unfurl_links"`
	UnfurlMedia bool `json:"unfurl_media"`
	// Slack ignores these, which are for other receivers.
	Cluster string          `json:"cluster,omitempty"`
	Record  *v1.Replacement `json:"record,omitempty"`
}

func (w webhook) Notify(ctx context.Context, n Notice) error {
	state := string(n.Kind)
	if n.Kind == Ended {
		state = string(n.Request.Status.Phase)
	}
	// Slack reads mentions and links from angle brackets, and decodes only these three.
	escape := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	text := fmt.Sprintf("Request %s/%s: %s. %s", n.Request.Namespace, n.Request.Name, state, n.Message)
	if n.Cluster != "" {
		text = "[" + n.Cluster + "] " + text
	}
	body, err := json.Marshal(payload{Text: escape.Replace(text), Cluster: n.Cluster, Record: n.Record})
	if err != nil {
		return err
	}
	resp, err := w.post(ctx, body)
	if err == nil && resp.status == http.StatusTooManyRequests {
		// Slack takes about one post a second.
		select {
		case <-time.After(resp.retryAfter):
			resp, err = w.post(ctx, body)
		case <-ctx.Done():
		}
	}
	if err == nil && resp.status/100 != 2 {
		return fmt.Errorf("the webhook answered %d", resp.status)
	}
	return err
}

type answer struct {
	status     int
	retryAfter time.Duration
}

func (w webhook) post(ctx context.Context, body []byte) (answer, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, w.address, bytes.NewReader(body))
	if err != nil {
		return answer{}, withoutAddress(err)
	}
	req.Header.Set("Content-Type", "application/json")
	req.Close = true // notices are too rare to keep a connection for
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	resp, err := client.Do(req)
	if err != nil {
		return answer{}, withoutAddress(err)
	}
	defer resp.Body.Close() //nolint:errcheck // Never read.
	seconds, err := strconv.ParseUint(resp.Header.Get("Retry-After"), 10, 16)
	if err != nil {
		seconds = 1
	}
	return answer{resp.StatusCode, min(time.Duration(seconds)*time.Second, time.Minute)}, nil
}

func withoutAddress(err error) error {
	var call *url.Error
	if errors.As(err, &call) {
		err = call.Err
	}
	return fmt.Errorf("posting to the webhook: %w", err)
}
