package release

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"
)

func TestGoAPIKeepsItsPromises(t *testing.T) {
	all, exports := list(t, "-export", "-deps", "./ratelimiters", "./predicates", "./cyclekit/...", "./providers/..."), map[string]string{}
	for _, p := range all {
		exports[p.ImportPath] = p.Export
	}
	compiled := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
	now := sets.New[string]()
	for _, p := range all {
		if !p.public() {
			continue
		}
		pkg, err := compiled.Import(p.ImportPath)
		must(t, err)
		for _, name := range pkg.Scope().Names() {
			for _, line := range promises(pkg, pkg.Scope().Lookup(name)) {
				now.Insert(p.short() + ": " + line)
			}
		}
	}
	compare(t, "go.txt", now)
}

// promises describes what a program can rely on of one name, so that a compatible
// change only adds lines.
func promises(pkg *types.Package, obj types.Object) (lines []string) {
	if !obj.Exported() {
		return nil
	}
	qualify := func(other *types.Package) string {
		if other == pkg {
			return ""
		}
		return other.Name()
	}
	add := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	named, isType := obj.Type().(*types.Named)
	if _, declares := obj.(*types.TypeName); !declares || !isType {
		if c, ok := obj.(*types.Const); ok {
			add("%s = %s", types.ObjectString(obj, qualify), c.Val().ExactString())
		} else {
			add("%s", types.ObjectString(obj, qualify))
		}
		return lines
	}

	name := types.TypeString(named, qualify)
	switch underlying := named.Underlying().(type) {
	case *types.Struct:
		add("type %s struct", name)
		for field := range underlying.Fields() {
			if field.Exported() {
				add("field %s.%s %s", name, field.Name(), types.TypeString(field.Type(), qualify))
			}
		}
	case *types.Interface:
		// All on one line, as a new method would break those who implement it.
		var methods []string
		for m := range underlying.Methods() {
			if methods = append(methods, m.Name()); !m.Exported() {
				methods[len(methods)-1] = "(sealed)"
			}
		}
		add("type %s interface { %s }", name, strings.Join(methods, ", "))
	default:
		add("type %s %s", name, types.TypeString(underlying, qualify))
	}
	for _, receiver := range []types.Type{named, types.NewPointer(named)} {
		for m := range types.NewMethodSet(receiver).Methods() {
			// What an embedded ObjectMeta brings is Kubernetes' promise.
			own := m.Obj().Pkg() != nil && under(m.Obj().Pkg().Path(), module)
			if m.Obj().Exported() && own && (receiver == types.Type(named) || types.NewMethodSet(named).Lookup(pkg, m.Obj().Name()) == nil) {
				add("method (%s).%s%s", types.TypeString(receiver, qualify), m.Obj().Name(), strings.TrimPrefix(types.TypeString(m.Type(), qualify), "func"))
			}
		}
	}
	return lines
}
