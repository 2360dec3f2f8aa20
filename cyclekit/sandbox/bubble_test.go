package sandbox_test

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

func TestTheSynctestExample(t *testing.T) { synctest.Test(t, cycleInVirtualTime) }

func TestClientGoReportsErrorsInABubbleWithoutSleeping(t *testing.T) {
	report := func() time.Duration {
		began := time.Now()
		for range 5 {
			utilruntime.HandleErrorWithContext(logr.NewContext(t.Context(), logr.Discard()), errors.New("lost"), "Failed to watch")
		}
		return time.Since(began)
	}
	if took := report(); took < time.Millisecond {
		t.Errorf("in real time, five reports are spread over only %v", took)
	}
	synctest.Test(t, func(t *testing.T) {
		if took := report(); took != 0 {
			t.Errorf("in a bubble they take %v", took)
		}
	})
}
