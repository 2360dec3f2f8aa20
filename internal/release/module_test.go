package release

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	utilversion "k8s.io/apimachinery/pkg/util/version"
)

const module, root = "github.com/cyclekit/kit", "../.."

var update = flag.Bool("update", false, "rewrite the API reference, and add what is new to the baselines")

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return string(data)
}

// run returns a command's standard output.
func run(t *testing.T, dir string, env []string, command ...string) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, append(os.Environ(), env...), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", strings.Join(command, " "), err, out, &stderr)
	}
	return string(out)
}

type goPackage struct {
	ImportPath, Name, Export  string
	Imports, Deps             []string
	TestGoFiles, XTestGoFiles []string
}

func (p goPackage) short() string { return strings.TrimPrefix(p.ImportPath, module+"/") }

func (p goPackage) public() bool {
	return strings.HasPrefix(p.ImportPath, module+"/") && p.Name != "main" && !strings.Contains(p.ImportPath+"/", "/internal/")
}

func list(t *testing.T, args ...string) (all []goPackage) {
	t.Helper()
	out := json.NewDecoder(strings.NewReader(run(t, root, nil, append([]string{"go", "list", "-json"}, args...)...)))
	for out.More() {
		var p goPackage
		must(t, out.Decode(&p))
		all = append(all, p)
	}
	return all
}

func under(path string, dirs ...string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return strings.HasPrefix(path+"/", dir+"/") })
}

func isCloudSDK(path string) bool {
	return under(path, "github.com/aws", "cloud.google.com", "google.golang.org/api")
}

func TestImportsRunDown(t *testing.T) {
	// A package may import those of its own layer and of later ones. The first match counts.
	layers := [][]string{
		{"cmd", "examples", "internal"}, {"internal/cli"}, {"cyclekit/sandbox"}, {"cyclekit"},
		{"cyclekit/internal/shell", "cyclekit/internal/sim"}, {"cyclekit/internal/plan"}, {"cyclekit/internal/cluster"},
		{"cyclekit/internal/core"}, {"cyclekit/internal/core/nodegroup"}, {"cyclekit/internal/core/request"},
		{"cyclekit/internal/core/node"}, {"cyclekit/internal/core/fact"},
		{"cyclekit/internal"}, {"cyclekit/drain", "cyclekit/notify", "cyclekit/kitmetrics"},
		{"cyclekit/api", "cyclekit/internal/hostname"}, {"providers"}, {"ratelimiters", "predicates", "cyclekit/gates", "cyclekit/startup"},
	}
	layerOf := func(path string) (found int) {
		longest := 0
		for i, dirs := range layers {
			for _, dir := range dirs {
				if under(path, module+"/"+dir) && len(dir) > longest {
					found, longest = i, len(dir)
				}
			}
		}
		return found
	}
	for _, p := range list(t, "./...") {
		standsAlone := layerOf(p.ImportPath) == len(layers)-1
		mayUseCloud := under(p.short(), "providers/aws", "providers/gcp", "cmd/cyclekit-controller", "examples/cyclekit-controller", "examples/aws-controller", "examples/gcp-controller", "internal") &&
			!under(p.short(), "internal/cli/plugin", "internal/cli/progress", "internal/cli/survey", "internal/cli/version")
		for _, dep := range p.Deps {
			switch {
			case isCloudSDK(dep) && !mayUseCloud:
				t.Errorf("%s compiles the cloud SDK package %s", p.short(), dep)
			case !under(dep, module):
			case layerOf(dep) < layerOf(p.ImportPath), standsAlone && !under(dep, p.ImportPath):
				t.Errorf("%s imports %s", p.short(), dep)
			}
		}
	}
}

func TestSomeProvidersShowThatTheKitIsEnough(t *testing.T) {
	for _, p := range list(t, "./providers/karpenter", "./providers/clusterapi", "./providers/fake") {
		for _, path := range p.Imports {
			if strings.Contains(path, "/internal/") {
				t.Errorf("%s imports %s", p.short(), path)
			}
		}
	}
}

func TestUsersGetNeitherKarpenterNorClusterAPI(t *testing.T) {
	for path := range versions(t, root+"/go.mod") {
		if under(path, "sigs.k8s.io/karpenter", "sigs.k8s.io/cluster-api") {
			t.Errorf("go.mod requires %s", path)
		}
	}
}

func TestNoTwoPackagesShareAName(t *testing.T) {
	seen := map[string]string{}
	for _, p := range list(t, "./...") {
		if twin := seen[p.Name]; twin != "" && p.Name != "main" {
			t.Errorf("%s and %s are both called %s", twin, p.short(), p.Name)
		}
		seen[p.Name] = p.short()
	}
}

func TestEachPublicPackageHasAnExample(t *testing.T) {
	for _, p := range list(t, "./...") {
		hasExample := slices.ContainsFunc(slices.Concat(p.TestGoFiles, p.XTestGoFiles), func(file string) bool {
			return strings.Contains(read(t, root, p.short(), file), "\nfunc Example")
		})
		if p.public() && !hasExample {
			t.Errorf("%s has no Example", p.short())
		}
	}
}

func TestNoReplaceDirective(t *testing.T) {
	var file struct{ Replace, Exclude []json.RawMessage }
	must(t, json.Unmarshal([]byte(run(t, root, nil, "go", "mod", "edit", "-json")), &file))
	if len(file.Replace)+len(file.Exclude) > 0 {
		t.Error("go install refuses a module with a replace or exclude directive")
	}
}

func TestNewestIsNoOlderThanGoMod(t *testing.T) {
	oldest, newest := versions(t, root+"/go.mod"), versions(t, "newest.mod")
	for path, least := range oldest {
		if v, both := newest[path]; both && utilversion.MustParse(v).LessThan(utilversion.MustParse(least)) {
			t.Errorf("%s is %s in go.mod, and only %s in newest.mod", path, least, v)
		}
	}
}

// versions returns what a go.mod file requires, with its go line as the module "go".
func versions(t *testing.T, path string) map[string]string {
	var file struct {
		Go      string
		Require []struct{ Path, Version string }
	}
	must(t, json.Unmarshal([]byte(run(t, ".", nil, "go", "mod", "edit", "-json", path)), &file))
	all := map[string]string{"go": file.Go}
	for _, r := range file.Require {
		all[r.Path] = r.Version
	}
	return all
}
