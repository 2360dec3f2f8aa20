package cyclekit_test

import (
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/cyclekit/kit/cyclekit"
	"github.com/cyclekit/kit/internal/rig"
)

func TestSetupNamesWhatIsWrong(t *testing.T) {
	rig.Virtual(t, rig.Config{Stopped: true}, func(r *rig.Rig) {
		mgr, err := manager.New(r.Box.ControllerConfig(), manager.Options{Metrics: metricsserver.Options{BindAddress: "0"}})
		r.Must(err)
		for says, option := range map[string]cyclekit.Option{
			`namespace "Kube System"`: cyclekit.WithNamespace("Kube System"),
			"negative":                cyclekit.WithCRDTimeout(-time.Second),
			"provider is nil":         cyclekit.WithMeterProvider(nil),
			"most":                    cyclekit.WithClusterMaxUnhealthy(intstr.FromString("most")),
		} {
			err := cyclekit.Setup(mgr, r.Provider, option)
			r.Expect(err != nil && strings.Contains(err.Error(), says), "got %v, want %q", err, says)
		}
		r.Expect(cyclekit.Setup(mgr, nil) != nil, "a nil provider was accepted")
	})
}
