package controller

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/cyclekit/kit/internal/rig"
	"github.com/cyclekit/kit/providers/aws/awssim"
	"github.com/cyclekit/kit/providers/gcp/gcpsim"
)

const deploy = "../../../examples/deploy"

var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "cyclekit-controller-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir) //nolint:errcheck // It is only a temporary directory.
	binary = filepath.Join(dir, "cyclekit-controller")
	if out, err := exec.CommandContext(context.Background(), "go", "build", "-ldflags=-s", "-o", binary, "../../../cmd/cyclekit-controller").CombinedOutput(); err != nil {
		panic(fmt.Sprintf("building the controller: %v\n%s", err, out))
	}
	m.Run()
}

// process is the built controller, running.
type process struct {
	cmd             *exec.Cmd
	logFile         string
	metrics, probes string
	wait            func() error
}

// launcher starts processes that can reach only the rig's cluster and cloud.
type launcher struct {
	*rig.Rig
	kubeconfig string
	env        []string
}

// newLauncher has its processes act as user, if that is not empty.
func newLauncher(r *rig.Rig, user string) *launcher {
	data, err := r.Box.Kubeconfig()
	r.Must(err)
	config, err := clientcmd.Load(data)
	r.Must(err)
	for _, auth := range config.AuthInfos {
		auth.Impersonate = user
	}
	l := &launcher{Rig: r, kubeconfig: filepath.Join(r.TempDir(), "kubeconfig")}
	r.Must(clientcmd.WriteToFile(*config, l.kubeconfig))
	return l
}

func (l *launcher) freeAddress() string {
	listener, err := new(net.ListenConfig).Listen(l.Ctx, "tcp", "127.0.0.1:0")
	l.Must(err)
	l.Must(listener.Close())
	return listener.Addr().String()
}

func (l *launcher) start(args ...string) *process {
	p := &process{metrics: l.freeAddress(), probes: l.freeAddress(), logFile: filepath.Join(l.TempDir(), "log")}
	args = append(args, "--metrics-bind-address="+p.metrics, "--health-probe-bind-address="+p.probes)
	env := append([]string{"KUBECONFIG=" + l.kubeconfig, "HOME=" + l.TempDir(), "AWS_EC2_METADATA_DISABLED=true"}, l.env...)
	switch cloud := l.Cloud.(type) {
	case *awssim.Cloud:
		env = append(env, cloud.Env()...)
	case *gcpsim.Cloud:
		args = append(args, "--gcp-endpoint="+cloud.URL())
	}
	log, err := os.Create(p.logFile)
	l.Must(err)
	p.cmd = exec.CommandContext(l.Ctx, binary, args...)
	p.cmd.Env, p.cmd.Stdout, p.cmd.Stderr = env, log, log
	l.Must(p.cmd.Start())
	l.Must(log.Close())
	p.wait = sync.OnceValue(p.cmd.Wait)
	l.Cleanup(func() {
		_ = p.end(syscall.SIGKILL) // it may have ended already
		if l.Failed() {
			l.Logf("process %d logged:\n%s", p.cmd.Process.Pid, p.log())
		}
	})
	return p
}

func (p *process) end(signal syscall.Signal) error {
	_ = p.cmd.Process.Signal(signal) // wait reports how it ended
	return p.wait()
}

func (p *process) log() string {
	data, _ := os.ReadFile(p.logFile) // the tests look for what must be in it
	return string(data)
}

func (p *process) leads() bool { return strings.Contains(p.log(), "Obeying requests") }

// get returns the body of a 200, or else "".
func get(ctx context.Context, address, path string) string {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address+path, nil)
	if err != nil {
		return ""
	}
	req.Close = true
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return ""
	}
	defer resp.Body.Close() //nolint:errcheck // Only read from.
	body, err := io.ReadAll(resp.Body)
	if err != nil || resp.StatusCode != http.StatusOK {
		return ""
	}
	return string(body)
}
