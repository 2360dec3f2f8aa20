package fact

import (
	"errors"
	"time"
)

// checkInterval is the pause between two tries of a check.
const checkInterval = 2 * time.Second

// ErrNoAnswer is the result of a check whose first try has not ended.
var ErrNoAnswer = errors.New("no answer yet")

// Check follows the tries of one background effect. The zero value has made none.
type Check struct {
	// Last is the latest try that has ended, or nil.
	Last    Effect
	running Effect
}

// Check returns the outcome of c's latest try, and starts try if another is due. One that
// has passed is tried again only if again is set.
func (p *Pass) Check(c *Check, again bool, try Effect) error {
	if c.running != nil && c.running.Result().Done {
		c.Last, c.running = c.running, nil
	}
	switch {
	case c.running != nil || c.Last != nil && c.Last.Result().Err == nil && !again:
	case c.Last != nil && p.Since(c.Last.Result().At) < checkInterval:
		p.WakeAt(c.Last.Result().At.Add(checkInterval))
	default:
		c.running, p.Background = try, append(p.Background, try)
	}
	if c.Last == nil {
		return ErrNoAnswer
	}
	return c.Last.Result().Err
}
