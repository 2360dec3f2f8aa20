package fleettest

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/internal/rig"
)

func load(r *rig.Rig, name string, obj client.Object) {
	data, err := os.ReadFile(filepath.Join("testdata", "v1", name))
	r.Must(err)
	r.Must(yaml.UnmarshalStrict(data, obj))
	obj.SetResourceVersion("")
	obj.SetUID("")
}

// The files are what the first release stored for a group that was over its threshold.
func TestStoredNodeGroupKeepsItsFailuresAndGoesOn(t *testing.T) {
	rig.Virtual(t, rig.Config{Stopped: true}, func(r *rig.Rig) {
		outdate(r, r.Group)
		time.Sleep(time.Hour)
		g, failed := &v1.NodeGroup{}, &v1.CycleNodeRequest{}
		load(r, "nodegroup.yaml", g)
		load(r, "failed-request.yaml", failed)
		groupStatus, requestStatus := *g.Status.DeepCopy(), *failed.Status.DeepCopy()
		r.Must(r.Client.Create(r.Ctx, g))
		failed.Labels[v1.LabelNodeGroup] = string(g.UID)
		r.Must(r.Client.Create(r.Ctx, failed))
		g.Status, failed.Status = groupStatus, requestStatus
		r.Must(r.Client.Status().Update(r.Ctx, g))
		r.Must(r.Client.Status().Update(r.Ctx, failed))

		r.Start(nil)
		time.Sleep(time.Hour)
		expectRequests(r, 1)
		r.Must(r.Client.Delete(r.Ctx, failed))
		awaitReason(r, "workers", v1.ConditionRollingOut, "UpToDate")
		r.Expect(len(r.Originals()) == 0, "left are %v", r.Originals())
	})
}
