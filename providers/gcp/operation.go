package gcp

import (
	"context"
	"errors"
	"fmt"
	"time"

	"cloud.google.com/go/compute/apiv1/computepb"
	"github.com/google/uuid"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/internal/turn"
)

// pollInterval is how long the members get to show a call's effect before its
// operation is looked at, and the pause between looks.
const pollInterval = 3 * time.Second

// request follows one mutation.
type request struct {
	// ID makes a repeat return the first call's operation.
	ID        string    `json:"id,omitempty"`
	Operation string    `json:"operation,omitempty"`
	Polled    time.Time `json:"polled,omitzero"`
	// Finished is when the operation was seen to have succeeded, which means only
	// that the change is scheduled.
	Finished time.Time `json:"finished,omitzero"`
}

// operate moves a mutation along. It is called for as long as the members do
// not show its effect.
func (m move) operate(ctx context.Context, intent string, req *request, send func(requestID string) (*computepb.Operation, error)) (providers.Result, error) {
	var failed error
	note := func(op *computepb.Operation) {
		req.Operation, req.Polled = op.GetName(), time.Now().UTC()
		if failed = operationError(op); errors.Is(failed, errExists) {
			failed = nil // The members will tell whether it is ours.
		}
		if op.GetStatus() == computepb.Operation_DONE {
			req.Finished = req.Polled
		}
	}

	if req.Operation == "" && req.Finished.IsZero() {
		if req.ID == "" {
			req.ID = uuid.NewString()
		}
		result, err := m.Mutate(intent, func() error {
			op, err := send(req.ID)
			if errors.Is(err, errExists) {
				req.Finished = time.Now().UTC()
				return nil
			}
			if err != nil {
				return fmt.Errorf("could not %s: %w", intent, err)
			}
			note(op)
			return nil
		})
		if failed == nil {
			return result, err
		}
	} else if req.Finished.IsZero() && turn.Due(&req.Polled, pollInterval) {
		switch op, err := m.api.operation(ctx, req.Operation); {
		case providers.KindOf(err) == providers.NotFound:
			req.Finished = req.Polled // Only finished operations are forgotten.
		case err != nil:
			return m.Fail(fmt.Errorf("reading the operation to %s: %w", intent, err))
		default:
			note(op)
		}
	}
	if failed != nil {
		// The request ID would only replay the failure.
		*req = request{}
		delete(m.Calls, intent)
		return m.Fail(fmt.Errorf("could not %s: %w", intent, failed))
	}
	return m.Wait("waiting for the group to %s", intent)
}
