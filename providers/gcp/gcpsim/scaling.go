package gcpsim

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/cyclekit/kit/providers/cloudsim"
	"github.com/cyclekit/kit/providers/internal/fleet"
)

const stabilization = 600 * time.Second

// managedGroup is a group and what Compute Engine knows about it. The fleet's lock guards it.
type managedGroup struct {
	*fleet.Group
	Settings

	// oversizedSince is when the call oversizedBy took the size above the autoscaler's.
	oversizedSince time.Time
	oversizedBy    string
}

func (g *managedGroup) setRules() {
	g.Rules = nil
	if g.VendorDefaults {
		g.Rules = &fleet.Rules{Act: g.act, RepairsKeepVersion: true}
	}
}

func (g *managedGroup) redistributes() bool {
	return strings.Contains(g.ID, "/regions/") && (g.ProactiveRedistribution || g.VendorDefaults && !g.NoRedistribution)
}

// autoscalerMode is OFF for a group that has no autoscaler.
func (g *managedGroup) autoscalerMode() string {
	if !g.Autoscaler {
		return "OFF"
	}
	return cmp.Or(g.AutoscalerMode, "ON")
}

func (g *managedGroup) act() {
	g.autoscale()
	for call := g.SurplusBy(); g.Capacity() > max(g.Bounds().Size, 0); {
		g.Evict(g.victim(), fleet.Event{Reason: cloudsim.ScaleIn, Call: call})
	}
	g.fill()
	// Each deletion comes first, so the group is short until its substitute has booted.
	// The policy NONE is documented only for groups that are not autoscaled.
	for g.redistributes() || g.autoscalerMode() == "ON" {
		_, call, uneven := g.Uneven()
		if !uneven {
			break
		}
		g.Evict(g.victim(), fleet.Event{Reason: cloudsim.Rebalance, Call: call})
		g.fill()
	}
	g.update()
}

func (g *managedGroup) fill() {
	for g.Capacity() < g.Bounds().Size {
		g.Launch("", "", 0, "")
	}
}

// victim returns the oldest VM of the fullest zone: the worst choice, as it has pods.
func (g *managedGroup) victim() *fleet.Member {
	members := slices.DeleteFunc(g.Members(), func(m *fleet.Member) bool { return !m.Counts() })
	return slices.MaxFunc(members, func(x, y *fleet.Member) int { return cmp.Compare(g.InZone(x.Zone), g.InZone(y.Zone)) })
}

// autoscale takes the load to need the undisturbed size.
func (g *managedGroup) autoscale() {
	mode, excess := g.autoscalerMode(), g.Bounds().Size-g.Undisturbed()
	if excess <= 0 {
		g.oversizedSince = time.Time{}
		if excess < 0 && mode != "OFF" {
			g.Resize(-excess, fleet.Outside)
		}
		return
	}
	if g.oversizedSince.IsZero() {
		g.oversizedSince, g.oversizedBy = time.Now(), g.LastCall()
	}
	if mode == "ON" && g.Reached(g.oversizedSince.Add(stabilization)) {
		g.Attribute(g.oversizedBy)
		g.Resize(-excess, fleet.Outside)
	}
}

// update substitutes outdated VMs, as many at a time as the group has zones.
func (g *managedGroup) update() {
	if !g.ProactiveUpdates || !g.Steady() {
		return
	}
	latest := len(g.Images)
	outdated := slices.DeleteFunc(g.Members(), func(m *fleet.Member) bool { return g.Images[m.Version-1] == g.Images[latest-1] })
	if i := slices.IndexFunc(outdated, func(m *fleet.Member) bool { return m.Version == latest-1 }); g.Canary && i >= 0 {
		outdated = slices.Delete(outdated, i, i+1)
	}
	for _, m := range outdated[:min(len(g.Zones), len(outdated))] {
		g.Evict(m, fleet.Event{Reason: cloudsim.Update})
		g.Launch("", m.Zone, 0, "")
	}
}
