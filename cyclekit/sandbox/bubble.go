package sandbox

import (
	"context"
	"reflect"
	"runtime"
	"strings"
	"time"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

// client-go spaces its error reports a millisecond apart, and that breaks a synctest bubble:
//  1. It notes the real time when the process starts.
//  2. An informer reports an error in the bubble, where it is the year 2000.
//  3. It sleeps until a millisecond after the noted time, which is decades away.
//  4. The test ends with that goroutine asleep, and the bubble panics.
//
// So the spacing is skipped where the clock is behind the start of the process. In real time
// nothing changes. The handlers have no lock, so only an init function may edit them.
func init() {
	started := time.Now().Round(0)
	for i, handle := range utilruntime.ErrorHandlers {
		if !strings.Contains(runtime.FuncForPC(reflect.ValueOf(handle).Pointer()).Name(), "backoffError") {
			continue
		}
		utilruntime.ErrorHandlers[i] = func(ctx context.Context, err error, msg string, keysAndValues ...any) {
			if !time.Now().Before(started) {
				handle(ctx, err, msg, keysAndValues...)
			}
		}
	}
}
