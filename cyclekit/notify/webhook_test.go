package notify_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/notify"
)

func ended(message string) notify.Notice {
	request := &v1.CycleNodeRequest{Status: v1.CycleNodeRequestStatus{Phase: v1.PhaseSuccessful}}
	request.Namespace, request.Name = "kube-system", "workers"
	return notify.Notice{Kind: notify.Ended, Request: request, Message: message}
}

func ExampleWebhook() {
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(os.Stdout, r.Body) }))
	defer receiver.Close()

	webhook, err := notify.Webhook(receiver.URL)
	if err == nil {
		// The controller does this, given cyclekit.WithNotifier(webhook).
		err = webhook.Notify(context.Background(), ended("Replaced 12 nodes"))
	}
	if err != nil {
		fmt.Println(err)
	}
	// Output:
	// {"text":"Request kube-system/workers: Successful. Replaced 12 nodes","mrkdwn":false,"unfurl_links":false,"unfurl_media":false}
}

func TestUsersTextMentionsNobody(t *testing.T) {
	var got struct{ Text string }
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if err := json.NewDecoder(r.Body).Decode(&got); err != nil || r.Header.Get("Content-Type") != "application/json" {
			t.Errorf("not JSON: %v", err)
		}
	}))
	defer receiver.Close()
	webhook, err := notify.Webhook(receiver.URL + "\n") // as it comes from a Secret
	if err != nil {
		t.Fatal(err)
	}
	if err := webhook.Notify(t.Context(), ended(`<!channel> & "more"`)); err != nil {
		t.Fatal(err)
	}
	if want := `&lt;!channel&gt; &amp; "more"`; !strings.HasSuffix(got.Text, want) {
		t.Errorf("got %q, want it to end in %q", got.Text, want)
	}
}

func TestErrorsKeepTheAddressSecret(t *testing.T) {
	moved := httptest.NewServer(http.RedirectHandler("/elsewhere", http.StatusFound))
	defer moved.Close()
	broken := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer broken.Close()
	for address, says := range map[string]string{
		"hooks/s3cret": "not an http or https URL", "http://%/s3cret": "not an http or https URL",
		moved.URL + "/s3cret": "answered 302", broken.URL + "/s3cret": "posting to the webhook",
	} {
		webhook, err := notify.Webhook(address)
		if err == nil {
			err = webhook.Notify(t.Context(), ended(""))
		}
		if err == nil || !strings.Contains(err.Error(), says) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%s gives %v, want %q", address, err, says)
		}
	}
}

func TestARateLimitIsRetriedOnce(t *testing.T) {
	for limited, wantErr := range map[int32]bool{1: false, 5: true} {
		var posts atomic.Int32
		receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if posts.Add(1) <= limited {
				w.Header().Set("Retry-After", "0")
				w.WriteHeader(http.StatusTooManyRequests)
			}
		}))
		webhook, err := notify.Webhook(receiver.URL)
		if err == nil {
			err = webhook.Notify(t.Context(), ended(""))
		}
		if receiver.Close(); (err != nil) != wantErr || posts.Load() != 2 {
			t.Errorf("got %v after %d posts, of which %d were to be refused", err, posts.Load(), limited)
		}
	}
}
