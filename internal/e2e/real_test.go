package e2e

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cyclekit/kit/cyclekit"
	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/internal/mototest"
	"github.com/cyclekit/kit/internal/rig"
	"github.com/cyclekit/kit/providers/aws"
	"github.com/cyclekit/kit/providers/cloudsim"
)

func TestCycleAndRollbackOnMoto(t *testing.T) {
	moto := mototest.Start(t)
	group := moto.AddGroup(cloudsim.GroupSpec{Name: "workers", Size: 4, Zones: 2})
	r := rig.On(t, moto, aws.New(moto.Config()), group, rig.Config{})
	r.Deploy(web(8), agent())
	survivors := func(before []cloudsim.Machine) (n int) {
		for _, old := range before {
			for _, m := range moto.Machines() {
				if m.ID == old.ID {
					n++
				}
			}
		}
		return n
	}
	before := moto.Machines()

	r.Apply("undone", rig.Concurrency(2), linger)
	r.AwaitStep("undone", v1.StepConfirming)
	r.Edit("undone", rig.Cancel)
	r.Ends("undone", v1.PhaseCancelled, v1.ReasonCancelled)
	r.Check()
	r.Expect(survivors(before) == 4 && len(moto.Machines()) == 4, "after the rollback, machines are %v", moto.Machines())

	r.Apply("all", rig.Concurrency(2))
	r.Succeeds("all")
	r.Check()
	r.Expect(survivors(before) == 0 && len(moto.Machines()) == 4, "after the cycle, machines are %v", moto.Machines())
}

// The in-memory server checks no schema, so this stores each kind of status on the real one.
func TestOnTheRealControlPlane(t *testing.T) {
	const namespace = "cycling"
	r := rig.New(t, rig.Config{Cloud: rig.GCPZonal, Nodes: 3, Timing: cloudsim.Timing{Boot: 200 * time.Millisecond}})
	r.Deploy(web(6), agent(), sandbox.Workload{Name: "db", MinAvailable: "1"})
	held := podsOf(r, "db")[0].Spec.NodeName

	r.Apply("unknown", func(s *v1.CycleNodeRequestSpec) { s.NodeGroupName += "x" })
	r.Ends("unknown", v1.PhaseFailed, v1.ReasonInvalidRequest)
	r.Apply("plan", dryRun)
	r.Ends("plan", v1.PhasePlanned, "", "1 blocked")

	long := strings.Repeat("v1.2.", 50) + "end"
	r.Apply(long, rig.TerminateFirst, with(func(s *v1.CycleSettings) { s.CyclingTimeout, s.Canary = "8s", &v1.Canary{Nodes: 1, Soak: "1s"} }))
	r.Expect(r.Ends(long, v1.PhaseFailed, v1.ReasonNodesBlocked, held).Status.Progress.Done == 2, "the others were not replaced")
	r.Check()

	// A terminating namespace or CRD takes no new object, and the rollback must do without.
	r.Must(r.Controller.Stop())
	r.Start(nil, cyclekit.WithNamespace(namespace))
	for _, doomed := range []func(){
		func() {
			r.Must(r.Client.Delete(r.Ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}))
		},
		func() {
			for _, crd := range v1.CRDs() {
				r.Must(r.Client.Delete(r.Ctx, &apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: crd.Name}}))
			}
		},
	} {
		space := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}
		r.Until("the namespace to be free", func() bool { return !exists(r, space) })
		r.Must(r.Client.Create(r.Ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}))
		request := &v1.CycleNodeRequest{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "doomed"}}
		request.Spec.NodeGroupName = r.Group
		linger(&request.Spec)
		r.Must(r.Client.Create(r.Ctx, request))
		r.Until("a drained node", func() bool {
			return exists(r, request) && len(request.Status.CurrentNodes) > 0 && request.Status.CurrentNodes[0].Step == v1.StepConfirming
		})
		r.Check()
		doomed()
		r.Until("the request to go", func() bool { return !exists(r, request) })
		r.Expect(len(r.Cloud.Machines()) == 3, "machines are %v", r.Cloud.Machines())
		for _, node := range r.Nodes() {
			r.Expect(node.Labels[v1.LabelRequest] == "" && node.Annotations[v1.AnnotationAdded] == "", "node %s is still marked", node.Name)
		}
	}
}
