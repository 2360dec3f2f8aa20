package kubecloud

import "github.com/cyclekit/kit/providers/cloudsim"

// This file is an infrastructure provider for Cluster API. A Server has its Machine's name.
// Its writes can fail only for a Server that has gone, or a cluster that has stopped.

func (w *World) observeServer(server *Object, gone bool) {
	name := server.GetName()
	var g *group
	var h *host
	var reason string
	w.locked(func() {
		if g, h = w.groups[label(server, LabelGroup)], w.hosts[name]; g != nil {
			reason = g.launchError
		}
	})
	switch {
	case g == nil:
	case h != nil && gone:
		w.locked(func() { w.release(h) })
	case h != nil && deleting(server):
		w.locked(func() { w.doom(name); w.end(h) })
		g.cloud.after(g.cloud.timing.Transition, func() {
			w.locked(func() { w.release(h) })
			_ = w.store.Patch(Servers, name, Nest(nil, "metadata", "finalizers"))
		})
	case h != nil || gone || deleting(server):
	case reason != "" && status(server, "Ready") == "":
		failing := Fields{"type": "Ready", "status": "False", "reason": "LaunchFailed", "message": reason, "lastTransitionTime": server.GetCreationTimestamp()}
		_ = w.store.Patch(Servers, name, Nest([]Fields{failing}, "status", "conditions"))
	case reason == "":
		w.provision(g, server)
	}
}

func (w *World) provision(g *group, server *Object) {
	name := server.GetName()
	m := cloudsim.Machine{ID: string(server.GetUID()), ProviderID: "sim://" + name, NodeName: name, Zone: zone, Image: field[string](server, "spec", "image")}
	var h *host
	w.locked(func() {
		if w.hosts[name] == nil {
			h = w.launch(name, g, m)
		}
	})
	if h == nil {
		return
	}
	err := w.store.Patch(Servers, name, Fields{
		"metadata": Fields{"finalizers": []string{"sim.cyclekit.dev/server"}},
		"spec":     Fields{"providerID": m.ProviderID},
		"status":   Fields{"conditions": nil, "initialization": Fields{"provisioned": true}},
	})
	if err != nil {
		w.locked(func() { w.release(h) })
	}
}

// observeMachine boots a server once its Machine shows it, as any real boot takes longer than that.
func (w *World) observeMachine(machine *Object, gone bool) {
	name := machine.GetName()
	var h *host
	var boots, atOnce bool
	w.locked(func() {
		if h = w.hosts[name]; deleting(machine) || gone {
			w.doom(name)
		} else if boots = h != nil && !h.booting && field[string](machine, "spec", "providerID") != ""; boots {
			h.booting, atOnce = true, h.group.filling
		}
	})
	up := func() {
		w.locked(func() {
			if boots = h.Phase == cloudsim.Booting; boots {
				w.enter(h, cloudsim.Running)
			}
		})
		if boots {
			_ = w.store.Patch(Servers, name, Nest(true, "status", "running"))
		}
	}
	if atOnce {
		up()
	} else if boots {
		h.group.cloud.after(h.group.cloud.timing.Boot, up)
	}
}
