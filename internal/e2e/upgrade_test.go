package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/internal/rig"
	"github.com/cyclekit/kit/providers/cloudsim"
)

// An operator that embeds cyclekit may be upgraded long before anyone applies the CRDs.
func TestCyclingUnderTheFirstReleasesCRDs(t *testing.T) {
	r := rig.New(t, rig.Config{Nodes: 2, Timing: cloudsim.Timing{Boot: time.Second}, Stopped: true})
	for crd, fields := range map[string][]string{"cyclenoderequests": {"chosen", "clocks"}, "cyclenodestatuses": {"clocks", "lost"}} {
		for _, field := range fields {
			remove := fmt.Sprintf(`[{"op":"remove","path":"/spec/versions/0/schema/openAPIV3Schema/properties/status/properties/%s"}]`, field)
			object := &apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: crd + ".cyclekit.dev"}}
			r.Must(r.Client.Patch(r.Ctx, object, client.RawPatch(types.JSONPatchType, []byte(remove))))
		}
	}
	r.Start(nil)
	r.Deploy(web(4))
	r.Apply("all")
	r.Until("a launch", func() bool { return len(r.Cloud.Machines()) == 3 })
	r.Restart()
	status := r.Succeeds("all").Status
	warned := slices.ContainsFunc(status.Warnings, func(w v1.Message) bool { return strings.Contains(string(w), "apply the current CRDs") })
	r.Expect(status.Chosen == "" && warned && len(r.Originals()) == 0, "it ended with %+v", status)
	r.Check()
}
