// Package outbox stands between a cycle and a notifier, so that neither waits for
// the other.
package outbox

import (
	"context"
	"sync/atomic"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/cyclekit/kit/cyclekit/notify"
)

const (
	// capacity has room for a record of each node of a large fleet.
	capacity = 8192
	timeout  = 10 * time.Second
)

// Outbox delivers notices in order, and drops those that it has no room for.
type Outbox struct {
	notifier notify.Notifier
	cluster  string
	notices  chan notify.Notice
	dropped  atomic.Int64
}

// New returns an outbox, which discards everything if n is nil.
func New(n notify.Notifier, cluster string) *Outbox {
	o := &Outbox{notifier: n, cluster: cluster}
	if n != nil {
		o.notices = make(chan notify.Notice, capacity)
	}
	return o
}

// Post never blocks. The notice's request must not be changed afterwards.
func (o *Outbox) Post(n notify.Notice) {
	if o.notifier == nil {
		return
	}
	select {
	case o.notices <- n:
	default:
		o.dropped.Add(1)
	}
}

// Deliver runs until ctx ends.
func (o *Outbox) Deliver(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case n := <-o.notices:
			n.Cluster, n.Request = o.cluster, n.Request.DeepCopy()
			limited, cancel := context.WithTimeout(ctx, timeout)
			if err := o.notifier.Notify(limited, n); err != nil {
				log.FromContext(ctx).Error(err, "Could not deliver a notice", "request", n.Request.Name, "kind", n.Kind)
			}
			cancel()
			if dropped := o.dropped.Swap(0); dropped > 0 {
				log.FromContext(ctx).Info("Dropped notices, as the notifier is too slow", "count", dropped)
			}
		}
	}
}
