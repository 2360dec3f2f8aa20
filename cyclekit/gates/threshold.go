package gates

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// CountFunc returns how many of something there are now.
type CountFunc func(context.Context) (int, error)

// Threshold allows while the count is at most limit, so a limit of 0 denies from
// the first one on. It keeps no state: if the count comes from the cluster, a
// restart changes nothing. what names the things for messages, such as "failed
// backups".
//
// Under [Cached], each admission is taken to add one to the count.
func Threshold(what string, limit int, count CountFunc) Gate {
	return meter(func(ctx context.Context) reading {
		if count == nil {
			return fail(fmt.Errorf("counting %s: the function is nil", what))
		}
		n, err := count(ctx)
		switch {
		case err != nil:
			return fail(fmt.Errorf("counting %s: %w", what, err))
		case n < 0:
			return fail(fmt.Errorf("counting %s: got %d", what, n))
		case n > limit:
			return deny(ReasonOverLimit, fmt.Sprintf("%s: %d, above the limit of %d", what, n, limit), recheckAfter)
		}
		return allowUpTo(limit, n)
	})
}

// allowUpTo admits one caller for each count from n to limit.
func allowUpTo(limit, n int) reading { return allow(min(limit-n, unlimited-1) + 1) }

// CountObjects counts the listed objects that match, or all of them if match is
// nil. The list only gives the type, and T is a pointer to the type of its items.
func CountObjects[T client.Object](reader client.Reader, list client.ObjectList, match func(T) bool, opts ...client.ListOption) CountFunc {
	return func(ctx context.Context) (int, error) {
		if reader == nil || list == nil {
			return 0, errors.New("the reader or the list is nil")
		}
		if (&client.ListOptions{}).ApplyOptions(opts).Limit > 0 {
			return 0, errors.New("a list with a limit cannot be counted")
		}
		fresh, ok := list.DeepCopyObject().(client.ObjectList)
		if !ok {
			return 0, fmt.Errorf("cannot copy a %T", list)
		}
		if err := reader.List(ctx, fresh, opts...); err != nil {
			return 0, err
		}
		n := 0
		err := meta.EachListItem(fresh, func(item runtime.Object) error {
			obj, ok := item.(T)
			if !ok {
				return fmt.Errorf("the list holds %T and not %T", item, obj)
			}
			if match == nil || match(obj) {
				n++
			}
			return nil
		})
		return n, err
	}
}
