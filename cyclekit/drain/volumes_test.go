package drain_test

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/cyclekit/kit/cyclekit/drain"
)

// volume creates a claim and a volume of one name, which is tied to nodes by
// topologyKey if that is set.
func (r *rig) volume(name, topologyKey string) {
	volume := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: name}}
	if topologyKey != "" {
		volume.Spec.NodeAffinity = &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
			MatchExpressions: []corev1.NodeSelectorRequirement{{Key: topologyKey, Operator: corev1.NodeSelectorOpIn, Values: []string{"a"}}},
		}}}}
	}
	r.create(volume)
	r.create(&corev1.PersistentVolumeClaim{ObjectMeta: named(name), Spec: corev1.PersistentVolumeClaimSpec{
		VolumeName: name, AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
	}})
}

func (r *rig) attach(volume, node string) *storagev1.VolumeAttachment {
	r.volume(volume, "")
	attachment := &storagev1.VolumeAttachment{ObjectMeta: metav1.ObjectMeta{Name: volume}, Spec: storagev1.VolumeAttachmentSpec{
		NodeName: node, Source: storagev1.VolumeAttachmentSource{PersistentVolumeName: &volume},
	}}
	r.create(attachment)
	return attachment
}

func mounting(claim string) func(*corev1.Pod) {
	return func(p *corev1.Pod) {
		p.Spec.Volumes = append(p.Spec.Volumes, corev1.Volume{Name: claim, VolumeSource: corev1.VolumeSource{
			PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim},
		}})
	}
}

func TestStepWaitsForMovedPodsVolumesOnly(t *testing.T) {
	virtual(t, func(r *rig) {
		moving := r.attach("data", r.node)
		r.attach("cache", r.node)
		r.attach("agent-scratch", r.node)
		r.attach("elsewhere", r.spare)
		r.pod("db", mounting("data"))
		r.pod("agent", mounting("cache"), func(p *corev1.Pod) {
			p.OwnerReferences[0].Kind = "DaemonSet"
			p.Spec.Volumes = append(p.Spec.Volumes, corev1.Volume{Name: "scratch", VolumeSource: corev1.VolumeSource{Ephemeral: &corev1.EphemeralVolumeSource{}}})
		})
		r.step(r.drainer())
		time.Sleep(time.Minute)
		r.same(r.step(r.drainer()).Waiting, "volume data has not detached")
		r.must(r.client.Delete(r.Context(), moving))
		r.same(r.step(r.drainer()), drain.Progress{Done: true})
	})
}

func TestDeadKubelet(t *testing.T) {
	virtual(t, func(r *rig) {
		r.attach("data", r.node)
		r.pod("db", mounting("data"), func(p *corev1.Pod) { p.Spec.TerminationGracePeriodSeconds = ptr.To(int64(30)) })
		r.must(r.box.StopKubelet(r.Context(), r.node))
		d := r.drainer(drain.WithStuckPodsGoneAfter(time.Minute))
		r.same(workloads(r.step(d)), []string{"db"})

		time.Sleep(88 * time.Second)
		r.same(r.step(d).Done, false)
		time.Sleep(4 * time.Second)
		r.same(r.step(d).Done, true)
		r.same(r.step(r.drainer()).Done, false)
	})
}

func TestZonalVolumesAreRisks(t *testing.T) {
	virtual(t, func(r *rig) {
		for name, key := range map[string]string{
			"standard": corev1.LabelTopologyZone, "driver": "topology.ebs.csi.aws.com/zone", "regional": corev1.LabelTopologyRegion, "anywhere": "",
		} {
			r.volume(name, key)
			r.pod(name, mounting(name))
		}
		r.pod("unclaimed", mounting("missing"))
		r.same(r.risks(r.drainer()), found{"standard": drain.ZonalVolume, "driver": drain.ZonalVolume})
		r.same(r.blockers(r.drainer()), found{})
	})
}
