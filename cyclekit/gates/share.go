package gates

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"
)

// UnhealthyShare allows while at most limit of a fleet's members are unhealthy.
// When many look sick at once the cause is seldom theirs, and replacing them makes
// it worse. The limit is a count, or a percent of the total such as "20%". That is
// rounded up, so that a tiny fleet can still have one member repaired.
//
// Under [Cached], each admission is taken to make one more member unhealthy.
func UnhealthyShare(limit intstr.IntOrString, count func(context.Context) (unhealthy, total int, err error)) (Gate, error) {
	text := limit.String()
	digits, isPercent := strings.CutSuffix(text, "%")
	value, err := strconv.ParseUint(digits, 10, 31)
	if err != nil || isPercent && value > 100 {
		return nil, fmt.Errorf("limit %q is neither a count from 0 nor a percent from 0%% to 100%%", text)
	}
	if count == nil {
		return nil, errors.New("the count function is nil")
	}
	return meter(func(ctx context.Context) reading {
		unhealthy, total, err := count(ctx)
		if err != nil {
			return fail(fmt.Errorf("counting unhealthy members: %w", err))
		}
		if unhealthy < 0 || unhealthy > total {
			return fail(fmt.Errorf("counting unhealthy members: got %d of %d", unhealthy, total))
		}
		most := int(value)
		if isPercent {
			most = (most*total + 99) / 100
		}
		if unhealthy <= most {
			return allowUpTo(most, unhealthy)
		}
		message := fmt.Sprintf("%d of %d are unhealthy, above the limit of %d", unhealthy, total, most)
		if isPercent {
			message += " (" + text + ")"
		}
		return deny(ReasonTooManyUnhealthy, message, recheckAfter)
	}), nil
}
