package gitops

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/cel-go/cel"
	lua "github.com/yuin/gopher-lua"
	"sigs.k8s.io/yaml"
)

type object = map[string]any

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func load(t *testing.T, path string, into any) {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	must(t, yaml.Unmarshal(data, into))
}

func toLua(state *lua.LState, value any) lua.LValue {
	table := state.NewTable()
	switch value := value.(type) {
	case string:
		return lua.LString(value)
	case float64:
		return lua.LNumber(value)
	case bool:
		return lua.LBool(value)
	case []any:
		for _, item := range value {
			table.Append(toLua(state, item))
		}
	case object:
		for key, item := range value {
			table.RawSetString(key, toLua(state, item))
		}
	default:
		return lua.LNil
	}
	return table
}

// argo runs a check as Argo CD does by default, with only Lua's base library.
func argo(t *testing.T, kind string, obj object) string {
	var config struct{ Data map[string]string }
	load(t, "../../examples/deploy/gitops/argocd-cm.yaml", &config)
	state := lua.NewState(lua.Options{SkipOpenLibs: true})
	defer state.Close()
	lua.OpenBase(state)
	state.SetGlobal("obj", toLua(state, obj))
	must(t, state.DoString(config.Data["resource.customizations.health.cyclekit.dev_"+kind]))
	return state.GetField(state.Get(-1), "status").String()
}

// flux runs a check with the object's top fields as variables, and answers in Argo CD's words.
func flux(t *testing.T, kind string, obj object) string {
	var config struct {
		Spec struct {
			HealthCheckExprs []struct{ Kind, Failed, Current string }
		}
	}
	load(t, "../../examples/deploy/gitops/flux.yaml", &config)
	env, err := cel.NewEnv()
	must(t, err)
	holds := func(expression string) bool {
		ast, issues := env.Parse(expression)
		must(t, issues.Err())
		program, err := env.Program(ast)
		must(t, err)
		result, _, err := program.Eval(obj)
		if obj["status"] == nil && err != nil {
			return false // Flux asks again until its timeout
		}
		must(t, err)
		return result.Value() == true
	}
	for _, check := range config.Spec.HealthCheckExprs {
		switch {
		case check.Kind != kind:
		case holds(check.Failed):
			return "Degraded"
		case holds(check.Current):
			return "Healthy"
		}
	}
	return "Progressing"
}

func expect(t *testing.T, name, kind string, obj object, want string) {
	t.Helper()
	if got := argo(t, kind, obj); got != want {
		t.Errorf("%s: Argo CD says %s, want %s", name, got, want)
	}
	if got := flux(t, kind, obj); got != strings.Replace(want, "Suspended", "Progressing", 1) {
		t.Errorf("%s: Flux says %s, want %s", name, got, want)
	}
}

func TestRequestsThatAControllerStored(t *testing.T) {
	for phase, want := range map[string]string{
		"Pending": "Progressing", "Cycling": "Progressing", "Healing": "Progressing", "Paused": "Suspended",
		"Successful": "Healthy", "Planned": "Healthy", "Failed": "Degraded", "Cancelled": "Degraded",
	} {
		paths, err := filepath.Glob("../../internal/faults/testdata/v1/*/*-" + phase + ".yaml")
		if err != nil || len(paths) == 0 {
			t.Fatalf("no stored request is %s: %v", phase, err)
		}
		var stored struct{ Request object }
		load(t, paths[0], &stored)
		expect(t, phase, "CycleNodeRequest", stored.Request, want)
	}
}

func TestOtherStates(t *testing.T) {
	var group object
	load(t, "../../internal/fleettest/testdata/v1/nodegroup.yaml", &group)
	expect(t, "a stored NodeGroup", "NodeGroup", group, "Healthy")
	for _, c := range []struct{ kind, status, want string }{
		{"CycleNodeRequest", "", "Progressing"},
		{"CycleNodeRequest", "status: {}", "Progressing"},
		{"CycleNodeRequest", "status: {conditions: [{type: Accepted, status: 'False'}]}", "Degraded"},
		{"NodeGroup", "", "Progressing"},
		{"NodeGroup", "status: {}", "Progressing"},
		{"NodeGroup", "status: {conditions: [{type: Valid, status: 'False', observedGeneration: 2}]}", "Degraded"},
		{"NodeGroup", "status: {conditions: [{type: Valid, status: 'False', observedGeneration: 1}]}", "Progressing"},
		{"NodeGroup", "status: {conditions: [{type: Valid, status: 'True', observedGeneration: 1}]}", "Progressing"},
	} {
		var obj object
		must(t, yaml.Unmarshal([]byte("metadata: {generation: 2}\n"+c.status), &obj))
		expect(t, c.kind+" with "+c.status, c.kind, obj, c.want)
	}
}
