//go:build release

package release

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/cyclekit/kit/internal/rig"
	"github.com/cyclekit/kit/providers/aws/awssim"
)

const version = "v1.0.0"

// outside is a user's machine. It gets this module from a local git repository,
// and all others from the module cache, so nothing is dialled.
type outside struct {
	*testing.T
	env               []string
	repo, commit, bin string
}

func publish(t *testing.T) *outside {
	repo, bin := t.TempDir(), t.TempDir()
	run(t, root, []string{"REPO=" + repo}, "sh", "-ec", `git ls-files -z --cached --others --exclude-standard | tar --null --ignore-failed-read -cT - | tar -xC "$REPO"`)
	run(t, repo, nil, "sh", "-ec", "git init -q && git add -A && git -c user.name=test -c user.email=test@example.invalid commit -qm release")
	cache := strings.TrimSpace(run(t, root, nil, "go", "env", "GOMODCACHE"))
	return &outside{T: t, repo: repo, bin: bin, commit: strings.TrimSpace(run(t, repo, nil, "git", "rev-parse", "HEAD")), env: []string{
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://" + repo + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + module, "GIT_ALLOW_PROTOCOL=file",
		"GONOPROXY=" + module, "GOPROXY=file://" + filepath.Join(cache, "cache", "download"), "GOSUMDB=off", "GOFLAGS=-mod=mod",
		"GOBIN=" + bin, "PATH=" + bin + string(os.PathListSeparator) + os.Getenv("PATH"),
	}}
}

// newModule makes one that has this module's commit as a dependency.
func (o *outside) newModule() string {
	dir := o.TempDir()
	run(o.T, dir, o.env, "go", "mod", "init", "example.invalid/user")
	run(o.T, dir, o.env, "go", "get", module+"@"+o.commit)
	return dir
}

func write(t *testing.T, content string, path ...string) {
	must(t, os.MkdirAll(filepath.Dir(filepath.Join(path...)), 0o755))
	must(t, os.WriteFile(filepath.Join(path...), []byte(content), 0o600))
}

// serve starts a cluster and a controller, and returns the environment that reaches the cluster.
func serve(t *testing.T, controller ...string) (*rig.Rig, []string) {
	r := rig.New(t, rig.Config{Cloud: rig.AWSStandby, Nodes: 2, Stopped: true})
	kubeconfig, err := r.Box.Kubeconfig()
	r.Must(err)
	home := t.TempDir()
	write(t, string(kubeconfig), home, "kubeconfig")
	env := []string{"KUBECONFIG=" + filepath.Join(home, "kubeconfig"), "KUBECACHEDIR=" + home}
	cmd := exec.CommandContext(r.Ctx, controller[0], controller[1:]...)
	cmd.Env = slices.Concat(env, r.Cloud.(*awssim.Cloud).Env())
	r.Must(cmd.Start())
	t.Cleanup(func() {
		r.Must(cmd.Process.Signal(syscall.SIGTERM))
		r.Must(cmd.Wait())
	})
	return r, env
}

func serveBinary(t *testing.T, dir string) (*rig.Rig, []string) {
	return serve(t, filepath.Join(dir, "cyclekit-controller"), "--provider=aws", "--metrics-bind-address=0", "--health-probe-bind-address=0")
}

func cycleWithBinaries(t *testing.T, dir string) {
	r, env := serveBinary(t, dir)
	run(t, root, env, "kubectl", "apply", "-f", "examples/deploy/samples/nodegroup.yaml")
	run(t, root, env, filepath.Join(dir, "kubectl-cycle"), "start", "workers", "--wait", "--timeout=3m")
	r.Check()
	r.Expect(len(r.Originals()) == 0, "left are %v", r.Originals())
}

func blocks(t *testing.T, page, language string) (found []string) {
	for _, m := range regexp.MustCompile("(?ms)^```"+language+"\n(.*?)^```").FindAllStringSubmatch(read(t, page), -1) {
		found = append(found, m[1])
	}
	return found
}

func TestOutsideTheCheckout(t *testing.T) {
	o := publish(t)
	for _, name := range []string{"cyclekit-controller", "kubectl-cycle"} {
		run(t, t.TempDir(), append(o.env, "GOFLAGS="), "go", "install", module+"/examples/"+name+"@"+o.commit)
	}
	t.Run("GoInstall", func(t *testing.T) { cycleWithBinaries(t, o.bin) })

	t.Run("Archive", func(t *testing.T) {
		dist, name := t.TempDir(), "cyclekit-"+version+"-"+runtime.GOOS+"-"+runtime.GOARCH
		run(t, o.repo, nil, "make", "dist", "DIST="+dist, "VERSION="+version, "PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH)
		run(t, dist, nil, "shasum", "-a", "256", "-c", "SHA256SUMS")
		run(t, dist, nil, "tar", "-xzf", name+".tar.gz")
		run(t, filepath.Join(dist, name), nil, "kubectl", "kustomize", "examples/deploy/aws")
		cycleWithBinaries(t, filepath.Join(dist, name))
	})

	t.Run("TheManualsProgramEmbedsSetup", func(t *testing.T) {
		dir := o.newModule()
		write(t, blocks(t, filepath.Join(root, "docs", "embedding.md"), "go")[0], dir, "main.go")
		run(t, dir, o.env, "go", "build", "-o", "user", ".")
		r, _ := serve(t, filepath.Join(dir, "user"))
		r.Apply("all")
		r.Succeeds("all")
		r.Check()
	})

	t.Run("ToolkitCompilesNoCloudSDK", func(t *testing.T) {
		dir := o.newModule()
		write(t, "package main\n\nimport (\n_ \""+module+"/predicates\"\n_ \""+module+"/ratelimiters\"\n)\n\nfunc main() {}\n", dir, "main.go")
		run(t, dir, o.env, "go", "build", "-o", "user", ".")
		if deps := strings.Fields(run(t, dir, o.env, "go", "list", "-deps", ".")); slices.ContainsFunc(deps, isCloudSDK) || len(deps) == 0 {
			t.Errorf("it compiles %v", deps)
		}
	})

	for _, page := range pages(t) {
		t.Run(filepath.Base(page), func(t *testing.T) {
			user := *o
			user.T = t
			user.follow(page)
		})
	}
}

// follow does what a page says: it compiles the Go, applies the YAML and runs the commands.
func (o *outside) follow(page string) {
	for _, source := range blocks(o.T, page, "go") {
		dir := o.newModule()
		write(o.T, source, dir, "snippet_test.go")
		run(o.T, dir, o.env, "go", "vet", ".")
	}
	manifests, script := blocks(o.T, page, "yaml"), strings.Join(blocks(o.T, page, "sh"), "")
	env, work := o.env, o.TempDir()
	if len(manifests) > 0 || strings.Contains(script, "kubectl ") {
		_, cluster := serveBinary(o.T, o.bin)
		env = slices.Concat(env, cluster)
		run(o.T, root, env, "kubectl", "apply", "-f", "examples/deploy/samples/nodegroup.yaml")
	}
	for _, manifest := range manifests {
		write(o.T, manifest, work, "manifest.yaml")
		run(o.T, work, env, "kubectl", "apply", "--dry-run=server", "--validate=strict", "-f", "manifest.yaml")
	}
	// The page about Cyclops starts from a file of the user's.
	write(o.T, strings.ReplaceAll(read(o.T, root, "examples/deploy/samples/nodegroup.yaml"), "cyclekit.dev", "atlassian.com"), work, "nodegroups.yaml")

	user := ""
	for line := range strings.Lines(script) {
		dir := root
		switch {
		case strings.HasPrefix(line, "make "):
			line = "make -n " + line[len("make "):] // .ci/run runs the targets themselves
		case strings.HasPrefix(line, "go ") && strings.Contains(line, module):
			if user == "" {
				user = o.newModule()
			}
			dir, line = user, strings.ReplaceAll(line, "@latest", "@"+o.commit)
		case strings.Contains(line, "nodegroups.yaml"):
			dir = work
		}
		run(o.T, dir, append(env, "GOFLAGS="), "sh", "-ec", line)
	}
}
