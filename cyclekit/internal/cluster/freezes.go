package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
)

// Freezes are not in the cache, which would never sync without their CRD or leave to list them.

// ListFreezes answers e. It goes by the path, as a kind that is missing would cost discovery each time.
func (c *Cluster) ListFreezes(ctx context.Context, e *fact.ListFreezes) error {
	var list v1.CycleFreezeList
	body, err := c.raw.Get().AbsPath("/apis", v1.GroupVersion.String(), "cyclefreezes").SetHeader("Accept", "application/json").DoRaw(ctx)
	if e.Forbidden = apierrors.IsForbidden(err); e.Forbidden || apierrors.IsNotFound(err) {
		return nil
	}
	if err == nil {
		err = json.Unmarshal(body, &list)
	}
	if err != nil {
		return fmt.Errorf("listing CycleFreezes: %w", err)
	}
	e.Items = list.Items
	return nil
}

// WatchFreezes calls changed for each change to one. It is best effort: the caller also polls.
func (c *Cluster) WatchFreezes(changed func()) {
	c.Go(func(ctx context.Context) {
		wait.UntilWithContext(ctx, func(ctx context.Context) {
			w, err := c.Live.Watch(ctx, &v1.CycleFreezeList{}, fromAnyVersion())
			if err != nil {
				return
			}
			defer w.Stop()
			for e := range w.ResultChan() {
				if e.Type != watch.Error {
					changed()
				}
			}
		}, time.Minute)
	})
}
