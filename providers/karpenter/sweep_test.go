package karpenter_test

import (
	"testing"
	"testing/synctest"

	"github.com/cyclekit/kit/internal/kubecloud"
	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/cloudsim"
	"github.com/cyclekit/kit/providers/internal/drive"
)

func TestSweepLiftsOnlyTheShieldsOfLostReplacements(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		must := func(err error) {
			t.Helper()
			if err != nil {
				t.Fatal(err)
			}
		}
		cloud, provider, err := kubecloud.StandIn(kubecloud.NodePool, cloudsim.Timing{})
		must(err)
		defer cloud.Close()
		d, err := drive.New(t.Context(), provider, cloud, cloud.AddGroup(cloudsim.GroupSpec{Name: "web", Size: 2}))
		must(err)
		lost, live := d.Begin(d.Members()[0], providers.Surge), d.Begin(d.Members()[1], providers.Surge)
		must(d.Finish(t.Context(), lost, live))

		must(provider.(providers.Sweeper).Sweep(t.Context(), func(old string) bool { return old == live.Old.ID }))
		for x, want := range map[*drive.Replacement]string{lost: "", live: "true"} {
			claim, node := cloud.Store.Get(kubecloud.NodeClaims, x.New), cloud.Store.Get(kubecloud.Nodes, d.Machine(d.Group.Members[x.New]).NodeName)
			for _, o := range []*kubecloud.Object{claim, node} {
				if got := o.GetAnnotations()["karpenter.sh/do-not-disrupt"]; got != want {
					t.Errorf("%s has the shield %q, want %q", o.GetName(), got, want)
				}
			}
		}
	})
}
