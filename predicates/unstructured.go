package predicates

import (
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
)

// UnstructuredConditionsChanged is [NodeConditionsChanged] for the
// status.conditions of an unstructured object of any kind. Entries that have no
// type are overlooked, and anything but a list counts as no conditions.
func UnstructuredConditionsChanged(opts ...Option) predicate.Predicate {
	return &changed[*unstructured.Unstructured, any]{
		settings: newSettings(opts),
		conditions: func(u *unstructured.Unstructured) []any {
			status, _ := u.Object["status"].(map[string]any)
			conditions, _ := status["conditions"].([]any)
			return conditions
		},
		describe: func(c *any) (string, string) { return field(*c, "type"), field(*c, "status") },
		same: func(s *settings, a, b *any) bool {
			equal := func(name string) bool { return field(*a, name) == field(*b, name) }
			return equal("type") && equal("status") &&
				(!s.reason || equal("reason")) &&
				(!s.message || equal("message")) &&
				(!s.generation || generation(*a) == generation(*b))
		},
	}
}

func field(condition any, name string) string {
	fields, _ := condition.(map[string]any)
	switch value := fields[name].(type) {
	case nil:
		return ""
	case string:
		return value
	default:
		// A CRD with a loose schema may hold, say, a boolean status.
		return fmt.Sprint(value)
	}
}

func generation(condition any) int64 {
	fields, _ := condition.(map[string]any)
	switch value := fields["observedGeneration"].(type) {
	case int64:
		return value
	case float64: // from encoding/json
		return int64(value)
	}
	return 0
}
