package sandbox_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/providers/cloudsim"
	"github.com/cyclekit/kit/providers/fake"
)

func init() { log.SetLogger(logr.Discard()) } // envtest complains if there is none

func startReal(t *testing.T, opts ...sandbox.Option) *hand {
	t.Helper()
	for _, name := range []string{"etcd", "kube-apiserver"} {
		if _, err := exec.LookPath(filepath.Join(os.Getenv("KUBEBUILDER_ASSETS"), name)); err != nil {
			t.Fatalf("%s is not installed: run the tests with make test", name)
		}
	}
	return start(t, 3, opts...)
}

func (h *hand) run(t *testing.T, name string, test func(*hand)) {
	t.Run(name, func(t *testing.T) {
		sub := *h
		sub.TB = t
		test(&sub)
	})
}

func TestRealControlPlane(t *testing.T) {
	h := startReal(t)
	h.run(t, "GoodCycle", (*hand).cycle)
	h.nodes = nil
	for _, m := range h.cloud.Machines() {
		h.nodes = append(h.nodes, m.NodeName)
	}
	for name, test := range likeKubernetes {
		h.run(t, name, test)
	}
	h.run(t, "RBAC", func(h *hand) {
		config := h.box.Config()
		config.Impersonate.UserName = "nobody"
		c, err := client.New(config, client.Options{})
		h.must(err)
		err = c.List(h.ctx, &corev1.NodeList{})
		h.expect(apierrors.IsForbidden(err), "a user with no role listed nodes: %v", err)
	})
	h.must(h.box.RestartAPIServer())
	// Changes that a watch misses while it reconnects are not judged, so wait until it tells of some.
	h.run(t, "Reconnect", func(h *hand) {
		h.addGroup("reconnect", 3)
		h.must(h.box.WaitForNodes(h.ctx))
		h.check(history{play: func(h *hand, a, _ string) { h.begin(a, nil, a) }})
	})
	for name, story := range histories {
		h.run(t, name, func(h *hand) {
			h.addGroup(strings.ToLower(name), 3)
			h.must(h.box.WaitForNodes(h.ctx))
			h.check(story)
		})
	}
}

func TestRealAPIServerWithStandInAndLateCRDs(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	h := startReal(t, sandbox.WithStandIn(), sandbox.WithoutCRDs())
	h.must(h.report().Err())
	_, err := envtest.InstallCRDs(h.box.Config(), envtest.CRDInstallOptions{CRDs: v1.CRDs()})
	h.must(err)
	h.cycle()

	c := h.dial()
	w, err := c.Watch(context.WithoutCancel(h.ctx), &corev1.NodeList{})
	h.must(err)
	defer w.Stop()
	h.must(h.box.Stop())
	h.expect(c.List(h.ctx, &corev1.NodeList{}) != nil, "the API server outlived Stop")
	left, err := os.ReadDir(dir)
	h.must(err)
	h.expect(len(left) == 0, "files were left: %v", left)
}

func TestMissingAssets(t *testing.T) {
	t.Setenv("KUBEBUILDER_ASSETS", t.TempDir())
	cloud := fake.New(cloudsim.Timing{})
	defer cloud.Close()
	if _, err := sandbox.Start(t.Context(), cloud); err == nil || !strings.Contains(err.Error(), "lacks etcd") {
		t.Errorf("got %v, want an error that names what is missing", err)
	}
}
