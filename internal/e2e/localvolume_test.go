package e2e

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/internal/rig"
)

// placeWithData puts a pod on a node, with its claim "data" bound to that node's disk.
func placeWithData(r *rig.Rig, node string) *corev1.Pod {
	volume := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: "disk"}}
	volume.Spec.Local = &corev1.LocalVolumeSource{Path: "/mnt/disk"}
	volume.Spec.ClaimRef = &corev1.ObjectReference{Namespace: "default", Name: "data"}
	volume.Spec.NodeAffinity = &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
		MatchExpressions: []corev1.NodeSelectorRequirement{{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn, Values: []string{node}}},
	}}}}
	r.Must(r.Client.Create(r.Ctx, volume))
	claim := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "data"}}
	claim.Spec.VolumeName = volume.Name
	r.Must(r.Client.Create(r.Ctx, claim))
	return place(r, "db", node, func(p *corev1.Pod) {
		p.OwnerReferences[0].APIVersion, p.OwnerReferences[0].Kind = "apps/v1", "StatefulSet"
		p.Spec.Volumes = []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{
			PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim.Name},
		}}}
	})
}

func TestLocalVolumeBlocksItsNodeWhateverTheForce(t *testing.T) {
	forced := with(func(s *v1.CycleSettings) { s.ForceAfterTimeout, s.CyclingTimeout = true, "5m" })
	for name, specs := range map[string][]rig.Spec{
		"Rollout": nil, "Forced": {forced}, "TerminateFirst": {rig.TerminateFirst}, "ForcedRepair": {repair, forced},
	} {
		t.Run(name, func(t *testing.T) {
			rig.Virtual(t, rig.Config{Nodes: 2}, func(r *rig.Rig) {
				node := r.Nodes()[0].Name
				pod := placeWithData(r, node)
				r.Apply("plan", append(specs, dryRun)...)
				found := finding(r, r.Ends("plan", v1.PhasePlanned, "").Status.Plan, "LocalVolume")
				r.Expect(found.Blocks && strings.Contains(string(found.Message), "claim default/data"), "the plan says %+v", found)

				r.Apply("all", specs...)
				r.Ends("all", v1.PhaseFailed, v1.ReasonNodesBlocked, node)
				left := r.Originals()
				r.Expect(len(left) == 1 && left[0].NodeName == node, "the old machines are %v", left)
				r.Expect(exists(r, pod) && pod.DeletionTimestamp == nil, "the pod was moved")
			})
		})
	}
}

func TestLocalVolumeThatComesDuringTheSurgeBlocksToo(t *testing.T) {
	rig.Virtual(t, rig.Config{Nodes: 1}, func(r *rig.Rig) {
		r.Apply("all")
		node := r.AwaitStep("all", v1.StepSurging).Name
		placeWithData(r, node)
		r.Ends("all", v1.PhaseFailed, v1.ReasonNodesBlocked, node)
		untouched(r, 1)
	})
}

func TestLocalVolumeBlocksThoughNoPodUsesIt(t *testing.T) {
	for name, specs := range map[string][]rig.Spec{"Surge": nil, "TerminateFirst": {rig.TerminateFirst}} {
		t.Run(name, func(t *testing.T) {
			rig.Virtual(t, rig.Config{Nodes: 2}, func(r *rig.Rig) {
				node := r.Nodes()[0].Name
				r.Must(r.Client.Delete(r.Ctx, placeWithData(r, node)))
				r.Apply("plan", append(specs, dryRun)...)
				found := finding(r, r.Ends("plan", v1.PhasePlanned, "").Status.Plan, "LocalVolume")
				r.Expect(found.Blocks && !found.Forecast && strings.Contains(string(found.Message), "claim default/data"), "the plan says %+v", found)
				r.Apply("all", specs...)
				r.Ends("all", v1.PhaseFailed, v1.ReasonNodesBlocked, node)
				r.Expect(len(r.Originals()) == 1, "the old machines are %v", r.Originals())
			})
		})
	}
}

func TestRepairEndsADeadNodeWithItsLocalVolume(t *testing.T) {
	rig.Virtual(t, rig.Config{Nodes: 1}, func(r *rig.Rig) {
		node := r.Nodes()[0].Name
		placeWithData(r, node)
		r.Must(r.Box.StopKubelet(r.Ctx, node))
		r.Apply("dead", repair)
		r.Expect(took(r.Succeeds("dead")) >= 5*time.Minute, "it did not wait for repairDrainTimeout")
	})
}

func TestLocalVolumesMayBeGivenUp(t *testing.T) {
	rig.Virtual(t, rig.Config{Nodes: 1}, func(r *rig.Rig) {
		placeWithData(r, r.Nodes()[0].Name)
		r.Deploy(web(2))
		r.Apply("all", with(func(s *v1.CycleSettings) { s.AllowLocalVolumes, s.LoadBalancerGrace = true, "1m" }))
		r.AwaitStep("all", v1.StepConfirming)
		awaited := r.Journals()[0].Status.Workloads
		r.Expect(len(awaited) == 1 && strings.HasPrefix(awaited[0].Name, "web"), "it waited for %v", awaited)
		r.Succeeds("all")
	})
}

func TestLocalVolumeBlocksThoughItsNodeIsDeleted(t *testing.T) {
	rig.Virtual(t, rig.Config{Nodes: 1}, func(r *rig.Rig) {
		r.Apply("all")
		node := r.AwaitStep("all", v1.StepSurging).Name
		r.Must(r.Client.Delete(r.Ctx, placeWithData(r, node)))
		r.AwaitStep("all", v1.StepDraining)
		r.Must(r.Client.Delete(r.Ctx, r.Node(node)))
		time.Sleep(30 * time.Minute)
		r.Expect(len(r.Originals()) == 1, "the machine was terminated")
		r.Must(r.Client.Delete(r.Ctx, &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "data"}}))
		r.Succeeds("all")
	})
}
