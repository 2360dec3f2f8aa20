package core_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const kit = "github.com/cyclekit/kit/"

// allowed has each package that the core may use. Where names are listed, the package has
// other functions that reach a clock, a lock or the network.
func allowed() map[string][]string {
	all := map[string][]string{
		"context":                           {"Background"},
		"time":                              {"Parse"},
		"maps":                              {"Clone", "Copy", "Equal", "EqualFunc", "Keys"},
		"fmt":                               {"Append", "Appendf", "Errorf", "Sprint", "Sprintf"},
		"reflect":                           {"DeepEqual"},
		"net/url":                           {},
		"k8s.io/apimachinery/pkg/api/meta":  {"FindStatusCondition", "SetStatusCondition"},
		"k8s.io/apimachinery/pkg/util/sets": {"New", "List"},
		"k8s.io/apimachinery/pkg/apis/meta/v1": {
			"GetControllerOfNoCopy", "LabelSelectorAsSelector", "NewMicroTime", "NewTime", "SetMetaDataAnnotation", "Unix",
		},
		kit + "cyclekit/drain":            {"Movable", "Ready"},
		kit + "cyclekit/gates":            {"All", "ParseWindows", "Threshold", "UnhealthyShare"},
		kit + "cyclekit/internal/journal": {"Check", "Name", "Stored", "Unsent"},
		kit + "ratelimiters":              {"Exponential"},
	}
	for _, whole := range []string{
		"cmp", "crypto/sha256", "encoding/base64", "encoding/binary", "errors", "hash/crc32", "slices", "strconv", "strings",
		"github.com/go-logr/logr", "k8s.io/api/apps/v1", "k8s.io/api/core/v1", "k8s.io/apimachinery/pkg/api/equality",
		"k8s.io/apimachinery/pkg/api/errors", "k8s.io/apimachinery/pkg/labels", "k8s.io/apimachinery/pkg/runtime",
		"k8s.io/apimachinery/pkg/api/resource", "k8s.io/component-helpers/resource",
		"k8s.io/apimachinery/pkg/types", "k8s.io/apimachinery/pkg/util/intstr", "k8s.io/apimachinery/pkg/util/resourceversion",
		"k8s.io/component-helpers/scheduling/corev1", "k8s.io/component-helpers/scheduling/corev1/nodeaffinity", "k8s.io/utils/ptr",
		"sigs.k8s.io/controller-runtime/pkg/event", kit + "cyclekit/api/v1", kit + "cyclekit/notify", kit + "predicates", kit + "providers",
		kit + "cyclekit/internal/hostname", kit + "cyclekit/internal/marks", kit + "cyclekit/internal/settings", kit + "cyclekit/internal/text",
	} {
		all[whole] = nil
	}
	return all
}

type listed struct {
	ImportPath, Dir, Export string
	GoFiles                 []string
	DepOnly                 bool
}

// checker finds what would keep a history from replaying.
type checker struct {
	*testing.T
	files    *token.FileSet
	importer types.Importer
	packages []listed
}

func newChecker(t *testing.T) checker {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "go", "list", "-export", "-deps", "-json", "./...").Output()
	if err != nil {
		t.Fatal(err)
	}
	c, exports := checker{T: t, files: token.NewFileSet()}, map[string]string{}
	for all := json.NewDecoder(bytes.NewReader(out)); all.More(); {
		var p listed
		if err := all.Decode(&p); err != nil {
			t.Fatal(err)
		}
		if exports[p.ImportPath] = p.Export; !p.DepOnly {
			c.packages = append(c.packages, p)
		}
	}
	c.importer = importer.ForCompiler(c.files, "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
	return c
}

func (c checker) impurities(path string, files ...*ast.File) (found []string) {
	c.Helper()
	info := &types.Info{Types: map[ast.Expr]types.TypeAndValue{}, Uses: map[*ast.Ident]types.Object{}}
	checked, err := (&types.Config{Importer: c.importer}).Check(path, c.files, files, info)
	if err != nil {
		c.Fatal(err)
	}
	note := func(at token.Pos, what string) {
		found = append(found, fmt.Sprintf("%s: %s", c.files.Position(at), what))
	}
	for _, name := range checked.Scope().Names() {
		if v, ok := checked.Scope().Lookup(name).(*types.Var); ok && !strings.HasPrefix(strings.ToLower(name), "err") {
			note(v.Pos(), "a global")
		}
	}
	for _, file := range files {
		sorted := map[ast.Node]bool{}
		ast.Inspect(file, func(n ast.Node) bool {
			switch n := n.(type) {
			case *ast.ImportSpec:
				imported := strings.Trim(n.Path.Value, `"`)
				if _, ok := allowed()[imported]; !ok && !strings.HasPrefix(imported, kit+"cyclekit/internal/core") {
					note(n.Pos(), "an import of "+imported)
				}
			case *ast.GoStmt, *ast.ChanType, *ast.SelectStmt:
				note(n.Pos(), "a goroutine or a channel")
			case *ast.RangeStmt:
				if _, isMap := info.TypeOf(n.X).Underlying().(*types.Map); isMap {
					note(n.Pos(), "the order of a map")
				}
			case *ast.CallExpr:
				if strings.HasPrefix(types.ExprString(n.Fun), "slices.Sorted") {
					sorted[n.Args[0]] = true
				}
				if name := types.ExprString(n.Fun); name == "maps.Keys" && !sorted[n] || strings.HasSuffix(name, ".UnsortedList") {
					note(n.Pos(), "the order of a map")
				}
			case *ast.Ident:
				if f, ok := info.Uses[n].(*types.Func); ok && f.Pkg() != nil && f.Signature().Recv() == nil {
					if only := allowed()[f.Pkg().Path()]; only != nil && !slices.Contains(only, f.Name()) {
						note(n.Pos(), "a call of "+f.FullName())
					}
				}
			}
			return true
		})
	}
	return found
}

func TestTheCoreIsPure(t *testing.T) {
	c := newChecker(t)
	if len(c.packages) < 5 {
		t.Fatalf("found only %v", c.packages)
	}
	for _, p := range c.packages {
		var files []*ast.File
		for _, name := range p.GoFiles {
			file, err := parser.ParseFile(c.files, filepath.Join(p.Dir, name), nil, 0)
			if err != nil {
				t.Fatal(err)
			}
			files = append(files, file)
		}
		for _, impurity := range c.impurities(p.ImportPath, files...) {
			t.Error(impurity)
		}
	}
}

func TestImpuritiesAreFound(t *testing.T) {
	c := newChecker(t)
	for source, want := range map[string]string{
		`import "time"; func f() { _ = time.Now() }`:                          "a call of time.Now",
		`import "sync"; type t struct{ sync.Mutex }`:                          "an import of sync",
		`import _ "sigs.k8s.io/controller-runtime/pkg/client"`:                "an import of sigs.k8s.io",
		`func f() { go f() }`:                                                 "a goroutine",
		`func f(m map[int]int) { for range m {} }`:                            "the order of a map",
		`import "maps"; func f(m map[int]int) { for range maps.Keys(m) { } }`: "the order of a map",
		`var count int`: "a global",
	} {
		file, err := parser.ParseFile(c.files, "impure.go", "package impure; "+source, 0)
		if err != nil {
			t.Fatal(err)
		}
		if found := c.impurities("impure", file); len(found) != 1 || !strings.Contains(found[0], want) {
			t.Errorf("in %s: found %q, want %q", source, found, want)
		}
	}
}
