package main

import (
	"context"
	"testing"

	"github.com/cyclekit/kit/internal/rig"
	"github.com/cyclekit/kit/providers/gcp/gcpsim"
)

func TestItCyclesAGroup(t *testing.T) {
	rig.Virtual(t, rig.Config{Cloud: rig.GCPRegional, Stopped: true}, func(r *rig.Rig) {
		ctx, stop := context.WithCancel(r.Ctx)
		stopped := make(chan error)
		go func() { stopped <- run(ctx, r.Box.ControllerConfig(), r.Cloud.(*gcpsim.Cloud).ClientOptions()...) }()
		defer func() { stop(); r.Must(<-stopped) }()
		r.Apply("all")
		r.Succeeds("all")
		r.Expect(len(r.Originals()) == 0, "left are %v", r.Originals())
	})
}
