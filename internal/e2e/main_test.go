package e2e

import (
	"testing"

	"go.uber.org/goleak"
)

// A bubble finds its own leaks. This finds those of the tests in real time.
func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }
