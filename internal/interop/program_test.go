//go:build interop

package interop

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/internal/kubecloud"
	"github.com/cyclekit/kit/internal/rig"
)

// kubeconfig writes one for the controller's service account.
func (s *stage) kubeconfig(of *sandbox.Sandbox) string {
	data, err := of.Kubeconfig()
	s.Must(err)
	config, err := clientcmd.Load(data)
	s.Must(err)
	for _, user := range config.AuthInfos {
		user.Impersonate = account
	}
	path := filepath.Join(s.TempDir(), "kubeconfig")
	s.Must(clientcmd.WriteToFile(*config, path))
	return path
}

// Cluster API has a management cluster of its own here.
func TestTheProgramUnderItsRBAC(t *testing.T) {
	program := filepath.Join(t.TempDir(), "cyclekit-controller")
	build := sync.OnceValues(exec.CommandContext(t.Context(), "go", "build", "-ldflags=-s", "-o", program, "../../cmd/cyclekit-controller").CombinedOutput)
	each(t, func(t *testing.T, kind kubecloud.Kind) {
		if out, err := build(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		s := newStage(t, setting{kind: kind, nodes: 2, apart: !kind.IsKarpenter(), stopped: true})
		s.world.Outside = true
		s.Deploy(web(4))
		s.Cloud.Publish(s.Group, "v2")
		args := []string{"--provider", s.provider(), "--kubeconfig", s.kubeconfig(s.Box), "--metrics-bind-address=0", "--health-probe-bind-address=0"}
		if !kind.IsKarpenter() {
			args = append(args, "--clusterapi-cluster", kubecloud.Namespace+"/"+kubecloud.Cluster, "--clusterapi-kubeconfig", s.kubeconfig(s.management))
		}
		var log bytes.Buffer
		cmd := exec.CommandContext(t.Context(), program, args...)
		cmd.Stderr = &log
		s.Must(cmd.Start())

		s.Apply("cycle", rig.Concurrency(2))
		s.Succeeds("cycle")
		s.ends(2, 0)
		s.Must(cmd.Process.Signal(os.Interrupt))
		s.Expect(cmd.Wait() == nil && !strings.Contains(log.String(), "forbidden"), "it lacked a permission, or did not end well:\n%s", &log)
	})
}
