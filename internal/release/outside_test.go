//go:build release

package release

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/internal/rig"
)

var programs = []string{"cyclekit-controller", "kubectl-cycle"}

func TestOutsideTheCheckout(t *testing.T) {
	u := publish(t)
	u.install("cmd")
	u.meanwhile("Dist", (*user).unpackDist)
	u.meanwhile("OldInstallPaths", (*user).installFromOldPaths)
	u.meanwhile("ExampleInAModuleOfOnesOwn", (*user).copyExample)
	u.meanwhile("ToolkitUpgradesNothing", (*user).getToolkit)
	for _, page := range pages(t) {
		u.meanwhile(filepath.Base(page), func(u *user) { u.follow(page) })
	}
}

func (u *user) install(dir string) {
	command := []string{"go", "install"}
	for _, name := range programs {
		command = append(command, module+"/"+dir+"/"+name+"@"+u.commit)
	}
	u.run(u.TempDir(), command...)
}

func (u *user) installFromOldPaths() {
	old := u.TempDir()
	u.env = append(u.env, "GOBIN="+old)
	u.install("examples")
	for _, name := range programs {
		ask := func(dir string) string {
			return u.run(dir, "sh", "-ec", `"./$0" --version && "./$0" --help 2>&1`, name)
		}
		if got, want := ask(old), ask(u.bin); got != want || !strings.Contains(got, u.commit[:12]) {
			u.Errorf("from its old path, %s says\n%s\nand from cmd\n%s", name, got, want)
		}
	}
}

func (u *user) copyExample() {
	dir := u.newModule()
	write(u.T, read(u.T, root, "examples/aws-controller/main.go"), dir, "main.go")
	u.run(dir, "go", "build", "-mod=mod", "-o", "user", ".")
	r := u.cluster(rig.Config{Cloud: rig.AWSStandby, Sandbox: []sandbox.Option{sandbox.InMemory()}})
	serve(r, "", nil, filepath.Join(dir, "user"))
	r.Apply("all")
	r.Succeeds("all")
	expectCycled(r)
}

func (u *user) getToolkit() {
	dir := u.TempDir()
	must(u.T, os.CopyFS(dir, os.DirFS("testdata/operator")))
	before := versions(u.T, filepath.Join(dir, "go.mod"))
	if v := before["sigs.k8s.io/controller-runtime"]; v != "v0.23.3" {
		u.Fatalf("the operator starts on controller-runtime %q", v)
	}
	get, source := []string{"go", "get"}, "package main\n"
	for _, pkg := range []string{"ratelimiters", "predicates", "cyclekit/gates", "cyclekit/startup"} {
		get, source = append(get, module+"/"+pkg+"@"+u.commit), source+`import _ "`+module+"/"+pkg+"\"\n"
	}
	u.run(dir, get...)
	write(u.T, source, dir, "toolkit.go")
	// Listing needs all that a build does, and spares compiling a third client-go.
	deps := strings.Fields(u.run(dir, "go", "list", "-deps", "."))

	after := versions(u.T, filepath.Join(dir, "go.mod"))
	for path, was := range before {
		// Google's SDK needs a later x/time than controller-runtime does.
		if after[path] != was && path != "golang.org/x/time" {
			u.Errorf("%s went from %s to %s", path, was, after[path])
		}
	}
	heavy := func(path string) bool { return isCloudSDK(path) || under(path, "go.opentelemetry.io") }
	if slices.ContainsFunc(deps, heavy) || !slices.Contains(deps, module+"/predicates") {
		u.Errorf("it compiles %v", deps)
	}
}
