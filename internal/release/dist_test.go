//go:build release

package release

import (
	"crypto/sha256"
	"debug/buildinfo"
	"fmt"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/internal/rig"
)

const version, platform = "v1.0.0", runtime.GOOS + "/" + runtime.GOARCH

func (u *user) unpackDist() {
	dist, name := u.TempDir(), "cyclekit-"+version+"-"+runtime.GOOS+"-"+runtime.GOARCH
	u.run(u.repo, "make", "dist", "DIST="+dist, "BIN="+u.TempDir(), "VERSION="+version, "PLATFORMS="+platform, "IMAGE=example.invalid/ours")
	if checked := u.run(dist, "shasum", "-a", "256", "-c", "SHA256SUMS"); strings.Count(checked, "OK") != 5 {
		u.Errorf("the checksums are of\n%s", checked)
	}
	u.run(dist, "tar", "-xzf", name+".tar.gz")
	u.run(filepath.Join(dist, name), "kubectl", "kustomize", "examples/deploy/aws")
	u.checkKrew(dist)

	manifests := u.run(dist, "helm", "template", "cyclekit-1.0.0.tgz", "--set", "provider=gcp")
	if !strings.Contains(manifests, `"example.invalid/ours:`+version+`"`) {
		u.Error("the chart does not name this release's image")
	}

	layout := u.TempDir()
	u.run(layout, "tar", "-xf", filepath.Join(dist, "cyclekit-"+version+"-image.tar"))
	entrypoint := u.unpack(inLayout(u.T, layout), "")
	sbom := u.run(dist, "tar", "-xzOf", "cyclekit-"+version+"-sbom.tar.gz")
	const runtimeModule = "sigs.k8s.io/controller-runtime"
	newest := versions(u.T, "newest.mod")[runtimeModule]
	if !strings.Contains(sbom, "pkg:golang/"+runtimeModule+"@"+newest) {
		u.Errorf("the SBOM lacks controller-runtime %s", newest)
	}
	for _, program := range []string{entrypoint, filepath.Join(dist, name, programs[0]), filepath.Join(dist, name, programs[1])} {
		if says := u.run(dist, program, "--version"); !strings.HasSuffix(says, " "+version+"\n") {
			u.Errorf("%s says %q", program, says)
		}
		info, err := buildinfo.ReadFile(program)
		must(u.T, err)
		if !slices.ContainsFunc(info.Deps, func(m *debug.Module) bool { return m.Path == runtimeModule && m.Version == newest }) {
			u.Errorf("%s is not built with the newest dependencies", program)
		}
	}

	r := u.cluster(rig.Config{Cloud: rig.AWSStandby, Sandbox: []sandbox.Option{sandbox.WithStandIn()}})
	serveBinary(r, filepath.Join(dist, name))
	group := &v1.NodeGroup{}
	group.Name, group.Spec.NodeGroupName = "workers", r.Group
	r.Must(r.Client.Create(r.Ctx, group))
	u.run(dist, filepath.Join(dist, name, "kubectl-cycle"), "start", "workers", "--concurrency=2", "--wait", "--timeout=3m")
	expectCycled(r)
}

// checkKrew follows the manifest as krew would, in a dist whose archive is unpacked.
func (u *user) checkKrew(dist string) {
	var plugin struct {
		Spec struct {
			Version   string
			Platforms []struct {
				URI, SHA256, Bin string
				Files            []struct{ From string }
			}
		}
	}
	must(u.T, yaml.Unmarshal([]byte(read(u.T, dist, "cycle.yaml")), &plugin))
	if plugin.Spec.Version != version || len(plugin.Spec.Platforms) != 1 {
		u.Fatalf("the krew manifest has %+v", plugin.Spec)
	}
	p := plugin.Spec.Platforms[0]
	if sum := fmt.Sprintf("%x", sha256.Sum256([]byte(read(u.T, dist, filepath.Base(p.URI))))); sum != p.SHA256 {
		u.Errorf("the archive has the checksum %s, and the krew manifest says %s", sum, p.SHA256)
	}
	installed := u.TempDir()
	for _, file := range p.Files {
		u.run(dist, "cp", file.From, installed)
	}
	u.run(installed, "./"+p.Bin, "--help")
}
