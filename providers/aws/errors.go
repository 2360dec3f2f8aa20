package aws

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"

	awssdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/middleware"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/internal/turn"
)

// refusal is an answer from AWS, without the SDK's request IDs and attempt counts.
type refusal struct{ code, message string }

func (r *refusal) Error() string { return r.code + ": " + r.message }

func refusalCode(err error) string {
	if r := (*refusal)(nil); errors.As(err, &r) {
		return r.code
	}
	return ""
}

// lacksPermission tells a policy's refusal from that of bad credentials, which says nothing of a permission.
func lacksPermission(err error) bool { return isPolicyCode(refusalCode(err)) }

func isPolicyCode(code string) bool {
	return slices.Contains([]string{"AccessDenied", "AccessDeniedException", "UnauthorizedOperation", "OptInRequired"}, code)
}

// invoke makes one SDK call under a time limit, and gives its error a kind.
func invoke[In, Out, Opt any](ctx context.Context, op func(context.Context, In, ...Opt) (Out, error), in In) (Out, error) {
	ctx, cancel := context.WithTimeout(ctx, turn.CallTimeout)
	defer cancel()
	out, err := op(ctx, in)
	if err != nil {
		return out, classify(err)
	}
	return out, nil
}

func classify(err error) error {
	op := "AWS"
	if e := (*smithy.OperationError)(nil); errors.As(err, &e) {
		op, err = e.OperationName, e.Err
	}
	if api := smithy.APIError(nil); errors.As(err, &api) {
		answer := &refusal{api.ErrorCode(), api.ErrorMessage()}
		if kind := kindOfCode(answer); kind != "" {
			return providers.Errorf(kind, "%s: %w", op, answer)
		}
		if e := (*smithyhttp.ResponseError)(nil); errors.As(err, &e) && e.HTTPStatusCode() == http.StatusTooManyRequests {
			return providers.Errorf(providers.Throttled, "%s: %w", op, answer)
		}
		err = answer
	} else if strings.Contains(err.Error(), "get identity:") {
		// The SDK has no type for this. Its text is left out, because it can quote
		// the output of a credential process.
		if errors.As(err, new(net.Error)) || errors.Is(err, context.Canceled) {
			return fmt.Errorf("%s: the source of AWS credentials did not answer", op)
		}
		return providers.Errorf(providers.Denied, "%s: no usable AWS credentials were found", op)
	}
	if strings.HasPrefix(op, "Describe") || strings.HasPrefix(op, "Get") {
		return fmt.Errorf("%s: %w", op, err)
	}
	// Even a ValidationError can be the answer to the second delivery of a call
	// whose first took effect.
	return providers.Errorf(providers.OutcomeUnknown, "%s: %w", op, err)
}

// kindOfCode also blanks messages that can quote the signed request.
func kindOfCode(r *refusal) providers.Kind {
	if _, throttled := retry.DefaultThrottleErrorCodes[r.code]; throttled {
		return providers.Throttled
	}
	if isPolicyCode(r.code) {
		return providers.Denied
	}
	switch r.code {
	case "ResourceContention", "ScalingActivityInProgress":
		return providers.Throttled
	case "AuthFailure", "InvalidClientTokenId", "SignatureDoesNotMatch", "IncompleteSignature",
		"MissingAuthenticationToken", "UnrecognizedClientException", "InvalidIdentityToken":
		r.message = "AWS does not accept these credentials"
		return providers.Denied
	case expiredToken, expiredTokenException, requestExpired:
		r.message = "the AWS credentials have expired, or the clock is wrong"
		return providers.Throttled // The call had no effect, and the next has new credentials.
	case "ResourceNotFoundException":
		return providers.NotFound
	case "InsufficientInstanceCapacity", "InstanceLimitExceeded", "VcpuLimitExceeded", "LimitExceeded":
		return providers.NoCapacity
	case "UnsupportedOperation", "IdempotentParameterMismatch":
		return providers.Blocked
	}
	return ""
}

// Auto Scaling, EKS and EC2 each have their own code for credentials that have expired.
const expiredToken, expiredTokenException, requestExpired = "ExpiredToken", "ExpiredTokenException", "RequestExpired"

// renewing makes a client drop cached credentials that AWS says have expired. The cache
// would otherwise go on with them until the time that it was told, by our own clock.
func renewing(credentials awssdk.CredentialsProvider) func(*middleware.Stack) error {
	cache, cached := credentials.(interface{ Invalidate() })
	renew := func(ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler) (middleware.InitializeOutput, middleware.Metadata, error) {
		out, metadata, err := next.HandleInitialize(ctx, in)
		if api := smithy.APIError(nil); cached && errors.As(err, &api) {
			switch api.ErrorCode() {
			case expiredToken, expiredTokenException, requestExpired:
				cache.Invalidate()
			}
		}
		return out, metadata, err
	}
	return func(stack *middleware.Stack) error {
		return stack.Initialize.Add(middleware.InitializeMiddlewareFunc("RenewExpiredCredentials", renew), middleware.Before)
	}
}
