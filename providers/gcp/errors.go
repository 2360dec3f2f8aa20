package gcp

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"cloud.google.com/go/auth"
	"cloud.google.com/go/compute/apiv1/computepb"
	"golang.org/x/oauth2"
	"google.golang.org/api/googleapi"

	"github.com/cyclekit/kit/providers"
)

// errExists marks a name that is taken, perhaps by an earlier delivery of the same call.
var errExists = errors.New("the name is in use")

// classify gives an SDK error a kind, and keeps only the cloud's own message.
func classify(err error) error {
	// The answers of a token endpoint are not quoted, as they can echo credentials.
	if e := (*auth.Error)(nil); errors.As(err, &e) {
		return tokenError(e.Response)
	}
	if e := (*oauth2.RetrieveError)(nil); errors.As(err, &e) {
		return tokenError(e.Response)
	}
	var e *googleapi.Error
	if !errors.As(err, &e) {
		return err
	}
	reason := ""
	if len(e.Errors) > 0 {
		reason = e.Errors[0].Reason
	}
	return failure(e.Code, reason, cmp.Or(e.Message, http.StatusText(e.Code)))
}

func tokenError(resp *http.Response) error {
	if resp == nil || resp.StatusCode >= http.StatusInternalServerError || resp.StatusCode == http.StatusTooManyRequests {
		return providers.Errorf(providers.Throttled, "the source of Google Cloud credentials is unavailable")
	}
	return providers.Errorf(providers.Denied, "the Google Cloud credentials could not be exchanged for a token (HTTP %d)", resp.StatusCode)
}

// operationError returns the failure that an operation holds, if any. It comes
// in a successful reply.
func operationError(op *computepb.Operation) error {
	errs := op.GetError().GetErrors()
	if len(errs) == 0 {
		return nil
	}
	return failure(int(op.GetHttpErrorStatusCode()), errs[0].GetCode(), errs[0].GetCode()+": "+errs[0].GetMessage())
}

// failure sorts an error by its status and reason. Reasons are spelt
// rateLimitExceeded in replies and RATE_LIMIT_EXCEEDED in operations.
func failure(status int, reason, message string) error {
	reason = strings.ToLower(strings.ReplaceAll(reason, "_", ""))
	has := func(part string) bool { return strings.Contains(reason, part) }
	var kind providers.Kind
	switch {
	case status == http.StatusTooManyRequests, has("ratelimit"), has("rateexceeded"), has("notready"):
		kind = providers.Throttled
	case has("quota"), has("exhausted"), has("limitexceeded"):
		kind = providers.NoCapacity
	case has("alreadyexists"):
		return fmt.Errorf("%w: %s", errExists, message)
	case status == http.StatusUnauthorized:
		kind, message = providers.Denied, "Google Cloud does not accept these credentials"
	case status == http.StatusForbidden:
		kind = providers.Denied
	case status == http.StatusNotFound:
		kind = providers.NotFound
	case status == http.StatusBadRequest, status == http.StatusPreconditionFailed:
		kind = providers.Blocked
	default:
		return fmt.Errorf("%s (HTTP %d)", message, status)
	}
	return providers.Errorf(kind, "%s", message)
}
