package drain_test

import (
	"context"
	"errors"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/cyclekit/kit/cyclekit/drain"
)

// podWith puts a pod on the node, with a claim and a volume of the same name.
func (r *rig) podWith(name string, volume corev1.PersistentVolumeSpec, edits ...func(*corev1.Pod)) *corev1.Pod {
	r.create(&corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: volume})
	r.create(&corev1.PersistentVolumeClaim{ObjectMeta: named(name), Spec: corev1.PersistentVolumeClaimSpec{VolumeName: name}})
	return r.pod(name, append(edits, mounting(name))...)
}

func localDisk() (spec corev1.PersistentVolumeSpec) {
	spec.Local = &corev1.LocalVolumeSource{Path: "/mnt/disk"}
	return spec
}

func reachableFrom(terms ...corev1.NodeSelectorTerm) corev1.PersistentVolumeSpec {
	return corev1.PersistentVolumeSpec{NodeAffinity: &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: terms}}}
}

func in(key string, values ...string) corev1.NodeSelectorTerm {
	return corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{{Key: key, Operator: corev1.NodeSelectorOpIn, Values: values}}}
}

func TestLocalVolumesBlockIfTheyAreKept(t *testing.T) {
	virtual(t, func(r *rig) {
		want := found{}
		for name, volume := range map[string]corev1.PersistentVolumeSpec{
			"local":       localDisk(),
			"host-path":   {PersistentVolumeSource: corev1.PersistentVolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/data"}}},
			"hostname":    reachableFrom(in(corev1.LabelHostname, "short-name")),
			"driver-id":   reachableFrom(in("lvm.example.com/nodeid", "17")),
			"driver-name": reachableFrom(in("lvm.example.com/where", r.node)),
			"field":       reachableFrom(corev1.NodeSelectorTerm{MatchFields: in("metadata.name", r.node).MatchExpressions}),
		} {
			r.podWith(name, volume)
			want[name] = drain.LocalVolume
		}
		for name, volume := range map[string]corev1.PersistentVolumeSpec{
			"anywhere":     {},
			"zonal":        reachableFrom(in(corev1.LabelTopologyZone, "a")),
			"two-hosts":    reachableFrom(in(corev1.LabelHostname, r.node, r.spare)),
			"two-terms":    reachableFrom(in(corev1.LabelHostname, r.node), in(corev1.LabelHostname, r.spare)),
			"host-or-zone": reachableFrom(in(corev1.LabelHostname, r.node), in(corev1.LabelTopologyZone, "a")),
		} {
			r.podWith(name, volume)
		}
		r.podWith("agent", localDisk(), func(p *corev1.Pod) { p.OwnerReferences[0].Kind = "DaemonSet" })

		r.same(r.blockers(r.drainer()), found{})
		forced := r.drainer(drain.WithLocalVolumesKept(), drain.WithForce())
		r.same(r.blockers(forced), want)
		r.same(len(r.step(forced).Moved), 5)
		time.Sleep(time.Minute)
		r.says(r.step(forced).Waiting, "keeps the data of claim")
		r.same(r.left(), []string{"agent", "driver-id", "driver-name", "field", "host-path", "hostname", "local"})
	})
}

func TestLocalVolumeOutlastsItsStuckPod(t *testing.T) {
	virtual(t, func(r *rig) {
		pod := r.podWith("db", localDisk())
		r.must(r.box.StopKubelet(r.Context(), r.node))
		r.must(r.client.Delete(r.Context(), pod))
		time.Sleep(time.Hour)
		d := r.drainer(drain.WithLocalVolumesKept(), drain.WithStuckPodsGoneAfter(time.Minute))
		r.same(r.blockers(d), found{"db": drain.LocalVolume})
		r.says(r.step(d).Waiting, "claim default/db")
	})
}

func TestPodStaysWhileItsVolumeCannotBeRead(t *testing.T) {
	virtual(t, func(r *rig) {
		r.podWith("db", localDisk())
		r.pod("web")
		denied := errors.New("denied")
		c := r.intercepted(interceptor.Funcs{
			Get: func(context.Context, client.WithWatch, client.ObjectKey, client.Object, ...client.GetOption) error {
				return denied
			},
		})
		progress, err := drain.New(c, drain.WithLocalVolumesKept()).Evict(r.Context(), r.pods())
		r.same(errors.Is(err, denied), true)
		r.same(workloads(progress), []string{"web"})
	})
}
