package controller

import (
	"io"
	"strings"
	"syscall"
	"testing"
	"time"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/internal/rig"
)

func TestBadFlagsNameTheirCause(t *testing.T) {
	for args, says := range map[string]string{
		"":                                     "--provider must be aws, gcp, karpenter or clusterapi",
		"--provider clusterapi":                "needs --clusterapi-cluster",
		"--provider azure":                     `not "azure"`,
		"--provider aws --crd-wait-timeout 1d": "crd-wait-timeout",
		"--provider aws --crd-wait-timeout 0":  "--retry-indefinitely-to-start",
		"--provider aws --leader-elect false":  "--leader-elect=false",
		"--provider aws --nope":                "-nope",
	} {
		if _, err := parseFlags(strings.Fields(args), io.Discard); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%q gives %v, without %q", args, err, says)
		}
	}
}

func TestWaitForCRDs(t *testing.T) {
	r := rig.New(t, rig.Config{Cloud: rig.AWSStandby, Nodes: 1, Stopped: true, Sandbox: []sandbox.Option{sandbox.WithoutCRDs(), sandbox.WithStandIn()}})
	l := newLauncher(r, "")
	patient := l.start("--provider=aws", "--crd-wait-timeout=1ms", "--retry-indefinitely-to-start")
	hasty := l.start("--provider=aws", "--crd-wait-timeout=2s", "--leader-elect=false")
	r.Expect(hasty.wait() != nil, "it exited 0 without its CRDs")
	lines := strings.Split(strings.TrimSpace(hasty.log()), "\n")
	for _, kind := range []string{"CycleNodeRequest", "CycleNodeStatus", "NodeGroup"} {
		r.Expect(strings.Contains(lines[len(lines)-1], kind), "its last words do not name %s", kind)
	}

	r.Until("the awaited CRDs to be counted", func() bool {
		return strings.Contains(get(r.Ctx, patient.metrics, "/metrics"), "cyclekit_awaited_crds 3")
	})
	r.Expect(get(r.Ctx, patient.probes, "/healthz") != "", "it is not healthy while it waits")
	for _, crd := range v1.CRDs() {
		r.Must(r.Client.Create(r.Ctx, crd))
	}
	r.Until("it to start", patient.leads)
	time.Sleep(time.Second) // for the test's own client to discover the kinds
	r.Apply("all")
	r.Succeeds("all")
	r.Must(patient.end(syscall.SIGTERM))
}
