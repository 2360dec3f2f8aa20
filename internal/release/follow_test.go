//go:build release

package release

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/internal/rig"
)

func blocks(t *testing.T, page, language string) (found []string) {
	for _, m := range regexp.MustCompile("(?ms)^```"+language+"\n(.*?)^```").FindAllStringSubmatch(read(t, page), -1) {
		found = append(found, m[1])
	}
	return found
}

func commands(blocks ...string) []string {
	return slices.Collect(strings.Lines(strings.ReplaceAll(strings.Join(blocks, ""), "\\\n", " ")))
}

// follow does what a page says: it compiles the Go, applies the YAML and runs the commands.
func (u *user) follow(page string) {
	for _, source := range blocks(u.T, page, "go") {
		dir := u.newModule()
		write(u.T, source, dir, "snippet_test.go")
		u.run(dir, "go", "vet", "-mod=mod", ".")
	}
	manifests, script := blocks(u.T, page, "yaml"), blocks(u.T, page, "sh")
	switch name := filepath.Base(page); {
	case name == "quick-start.md":
		u.quickStart(commands(script[0]))
		script = script[1:]
	case name == "install.md":
		u.moveToTheChart(commands(script...))
		script = nil
	case len(manifests) > 0 || strings.Contains(strings.Join(script, ""), "kubectl "):
		serveBinary(u.cluster(rig.Config{Cloud: rig.AWSStandby, Sandbox: []sandbox.Option{sandbox.WithStandIn()}}), u.bin)
		u.run(root, "kubectl", "apply", "-f", "examples/deploy/samples/nodegroup.yaml")
	}
	work := u.TempDir()
	for _, manifest := range manifests {
		write(u.T, manifest, work, "manifest.yaml")
		u.run(work, "kubectl", "apply", "--dry-run=server", "--validate=strict", "-f", "manifest.yaml")
	}
	// The page about Cyclops starts from a file of the user's.
	write(u.T, strings.ReplaceAll(read(u.T, root, "examples/deploy/samples/nodegroup.yaml"), "cyclekit.dev", "atlassian.com"), work, "nodegroups.yaml")

	own := ""
	for _, line := range commands(script...) {
		dir := root
		switch {
		case strings.HasPrefix(line, "make "):
			line = "make -n " + line[len("make "):] // .ci/run runs the targets themselves
		case strings.HasPrefix(line, "go ") && strings.Contains(line, module):
			if own == "" {
				own = u.newModule()
			}
			dir, line = own, strings.ReplaceAll(line, "@latest", "@"+u.commit)
		case strings.Contains(line, "nodegroups.yaml"):
			dir = work
		}
		u.run(dir, "sh", "-ec", line)
	}
}
