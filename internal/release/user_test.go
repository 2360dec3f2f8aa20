//go:build release

package release

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/cyclekit/kit/internal/rig"
	"github.com/cyclekit/kit/providers/aws/awssim"
	"github.com/cyclekit/kit/providers/gcp/gcpsim"
)

// user is at a machine of their own. It gets this module from a local git repository,
// and all others from the module cache, so nothing is dialled.
type user struct {
	*testing.T
	env []string
	// bin has the programs that go install gave.
	repo, commit, bin string
}

func publish(t *testing.T) *user {
	repo, bin := t.TempDir(), t.TempDir()
	run(t, root, []string{"REPO=" + repo}, "sh", "-ec", `git ls-files -z --cached --others --exclude-standard | tar --null --ignore-failed-read -cT - | tar -xC "$REPO"`)
	// With a fixed date, the same files are the same version, and are compiled once.
	const date = "2020-01-01T00:00:00Z"
	run(t, repo, []string{"GIT_AUTHOR_DATE=" + date, "GIT_COMMITTER_DATE=" + date}, "sh", "-ec",
		"git init -q && git add -A && git -c user.name=test -c user.email=test@example.invalid commit -qm release")
	cache := strings.TrimSpace(run(t, root, nil, "go", "env", "GOMODCACHE"))
	return &user{T: t, repo: repo, bin: bin, commit: strings.TrimSpace(run(t, repo, nil, "git", "rev-parse", "HEAD")), env: []string{
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://" + repo + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + module, "GIT_ALLOW_PROTOCOL=file",
		"GONOPROXY=" + module, "GOPROXY=file://" + filepath.Join(cache, "cache", "download"), "GOSUMDB=off", "GOFLAGS=-ldflags=-s -buildvcs=false",
		"GOBIN=" + bin, "PATH=" + bin + string(os.PathListSeparator) + os.Getenv("PATH"), "MAKEFLAGS=",
	}}
}

// meanwhile runs a subtest beside the others, with its own kubeconfig and its own place to install to.
func (u *user) meanwhile(name string, test func(*user)) {
	u.Run(name, func(t *testing.T) {
		t.Parallel()
		home := t.TempDir()
		own := *u
		own.T, own.env = t, append(slices.Clone(u.env),
			"GOBIN="+home, "PATH="+strings.Join([]string{home, u.bin, os.Getenv("PATH")}, string(os.PathListSeparator)),
			"KUBECONFIG="+filepath.Join(home, "none"), "KUBECACHEDIR="+home, "HELM_CACHE_HOME="+home, "HELM_CONFIG_HOME="+home, "DOCKER_CONFIG="+home)
		test(&own)
	})
}

func (u *user) run(dir string, command ...string) string {
	u.Helper()
	return run(u.T, dir, u.env, command...)
}

// newModule makes one that has this module's commit as a dependency.
func (u *user) newModule() string {
	dir := u.TempDir()
	u.run(dir, "go", "mod", "init", "example.invalid/user")
	u.run(dir, "go", "get", module+"@"+u.commit)
	return dir
}

func write(t *testing.T, content string, path ...string) {
	must(t, os.MkdirAll(filepath.Dir(filepath.Join(path...)), 0o755))
	must(t, os.WriteFile(filepath.Join(path...), []byte(content), 0o600))
}

// cluster starts one with no controller, and points the user's kubeconfig at it.
func (u *user) cluster(cfg rig.Config) *rig.Rig {
	cfg.Nodes, cfg.Stopped = 2, true
	r := rig.New(u.T, cfg)
	u.env = append(u.env, "KUBECONFIG="+kubeconfig(r, ""))
	return r
}

// kubeconfig writes one that acts as account, if that is not empty.
func kubeconfig(r *rig.Rig, account string) string {
	data, err := r.Box.Kubeconfig()
	r.Must(err)
	config, err := clientcmd.Load(data)
	r.Must(err)
	for _, auth := range config.AuthInfos {
		auth.Impersonate = account
	}
	path := filepath.Join(r.TempDir(), "kubeconfig")
	r.Must(clientcmd.WriteToFile(*config, path))
	return path
}

// serve runs a controller that can reach only r's cluster and cloud, until stop or the test's end.
func serve(r *rig.Rig, account string, env []string, command ...string) (stop func()) {
	var log strings.Builder
	cmd := exec.CommandContext(r.Ctx, command[0], command[1:]...)
	cmd.Env, cmd.Stderr = []string{"KUBECONFIG=" + kubeconfig(r, account)}, &log
	switch cloud := r.Cloud.(type) {
	case *awssim.Cloud:
		cmd.Env = append(cmd.Env, cloud.Env()...)
	case *gcpsim.Cloud:
		cmd.Args = append(cmd.Args, "--gcp-endpoint="+cloud.URL())
	}
	cmd.Env = append(cmd.Env, env...)
	r.Must(cmd.Start())
	stop = sync.OnceFunc(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM) // Wait says how it ended
		if err := cmd.Wait(); err != nil || r.Failed() || strings.Contains(log.String(), "forbidden") {
			r.Errorf("the controller ended with %v, and logged:\n%s", err, &log)
		}
	})
	r.Cleanup(stop)
	return stop
}

// listenNowhere comes last among the controller's flags, and so overrides a manifest's.
var listenNowhere = []string{"--metrics-bind-address=0", "--health-probe-bind-address=0"}

func serveBinary(r *rig.Rig, dir string) {
	serve(r, "", nil, append([]string{filepath.Join(dir, "cyclekit-controller"), "--provider=aws"}, listenNowhere...)...)
}

func expectCycled(r *rig.Rig) {
	r.Helper()
	r.Check()
	r.Expect(len(r.Originals()) == 0, "left are %v", r.Originals())
}
