package release

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
)

type schema = apiextensionsv1.JSONSchemaProps

// walk visits s and everything below it, until visit returns false.
func walk(path string, s schema, required bool, visit func(path string, s schema, required bool) bool) {
	if !visit(path, s, required) {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		walk(path+"."+name, s.Properties[name], slices.Contains(s.Required, name), visit)
	}
	if s.Items != nil {
		walk(path+"[]", *s.Items.Schema, false, visit)
	}
	if s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil {
		walk(path+".*", *s.AdditionalProperties.Schema, false, visit)
	}
}

func TestCRDsKeepTheirPromises(t *testing.T) {
	now := sets.New[string]()
	for _, crd := range v1.CRDs() {
		for _, version := range crd.Spec.Versions {
			kind := crd.Spec.Names.Kind + "/" + version.Name
			now.Insert(fmt.Sprintf("%s is %s, %s, %v, status subresource %t", kind, crd.Name, crd.Spec.Scope, crd.Spec.Names.ShortNames, version.Subresources != nil && version.Subresources.Status != nil))
			walk(kind, *version.Schema.OpenAPIV3Schema, false, func(path string, s schema, _ bool) bool {
				for _, value := range s.Enum {
					now.Insert(fmt.Sprintf("%s allows %s", path, value.Raw))
				}
				for _, rule := range s.XValidations {
					now.Insert(fmt.Sprintf("%s holds %s", path, rule.Rule))
				}
				s.Description, s.Enum, s.XValidations, s.Properties, s.Items, s.AdditionalProperties = "", nil, nil, nil, nil, nil
				rest, err := json.Marshal(s)
				must(t, err)
				now.Insert(fmt.Sprintf("%s %s", path, rest))
				return true
			})
		}
	}
	compare(t, "crds.txt", now)
}

func typeOf(s schema) string {
	switch {
	case s.XIntOrString:
		return "count or percent"
	case len(s.Enum) > 0:
		var values []string
		for _, value := range s.Enum {
			values = append(values, strings.Trim(string(value.Raw), `"`))
		}
		return strings.Join(values, ", ")
	case s.Items != nil && s.MaxItems != nil:
		return fmt.Sprintf("up to %d of %s", *s.MaxItems, typeOf(*s.Items.Schema))
	case s.Items != nil:
		return "list of " + typeOf(*s.Items.Schema)
	case s.Format == "date-time":
		return "time"
	case s.Minimum != nil && s.Maximum != nil && *s.Maximum < 1e6:
		return fmt.Sprintf("%s, %g to %g", s.Type, *s.Minimum, *s.Maximum)
	}
	return s.Type
}

func TestAPIReferenceIsCurrent(t *testing.T) {
	var page strings.Builder
	page.WriteString("# API reference\n\n`make generate` writes this page from the types in `cyclekit/api/v1`. `kubectl explain` shows the same text.\n")
	prose := strings.NewReplacer("\n", " ", "|", `\|`, "{{ .NodeIP }}", "`{{ .NodeIP }}`")
	inRequest := sets.New[string]()
	for _, crd := range v1.CRDs() {
		top, kind := *crd.Spec.Versions[0].Schema.OpenAPIV3Schema, crd.Spec.Names.Kind
		fmt.Fprintf(&page, "\n## %s\n\n%s\n\n`%s`, short name `%s`, scope %s.\n", kind, prose.Replace(top.Description), v1.GroupVersion, crd.Spec.Names.ShortNames[0], crd.Spec.Scope)
		if kind == "CycleNodeStatus" {
			continue // its fields are the controller's own
		}
		page.WriteString("\n| Field | Type | Default | Meaning |\n|---|---|---|---|\n")
		for _, part := range []string{"spec", "status"} {
			walk(part, top.Properties[part], false, func(path string, s schema, required bool) bool {
				if path == part || strings.HasSuffix(path, "[]") || strings.HasSuffix(path, "*") {
					return true
				}
				var fallback string
				if required && part == "spec" {
					fallback = "Required"
				} else if s.Default != nil && s.Type != "object" {
					fallback = "`" + strings.Trim(string(s.Default.Raw), `"`) + "`"
				}
				shared := kind == "NodeGroup" && part == "spec" && inRequest.Has(path)
				if inRequest.Insert(path); shared {
					s.Description = "As in a request."
				}
				fmt.Fprintf(&page, "| `%s` | %s | %s | %s |\n", path, typeOf(s), fallback, prose.Replace(s.Description))
				kubernetes := strings.HasSuffix(path, "elector") || strings.HasSuffix(path, ".conditions")
				repeated := strings.HasPrefix(path, "spec.preTerminationChecks[].")
				return !shared && !kubernetes && !repeated
			})
		}
	}
	if *update {
		must(t, os.WriteFile(filepath.Join(root, "docs", "api.md"), []byte(page.String()), 0o644))
	}
	if read(t, root, "docs", "api.md") != page.String() {
		t.Error("docs/api.md is stale: run make generate")
	}
}
