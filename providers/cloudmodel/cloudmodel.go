// Package cloudmodel is a cloud in memory to test a provider against. It has the
// machines, timers, read lag, faults and steering of a [cloudsim.Cloud], and a small
// API of the usual kind. Put it behind your SDK's interface, or behind an
// [net/http.RoundTripper] that speaks your cloud's protocol.
//
// A group keeps itself at its size. A server keeps its name when its machine is
// rebuilt, and gets a new serial, provider ID and node name.
package cloudmodel

import (
	"fmt"

	"github.com/cyclekit/kit/providers/cloudsim"
	"github.com/cyclekit/kit/providers/internal/fleet"
)

// steering keeps the embedded field out of the exported API.
type steering = cloudsim.Cloud

// Cloud is a [cloudsim.Cloud] with an API. A group's canonical ID is its name.
type Cloud struct {
	steering
	fleet *fleet.Fleet
	// created makes a repeated creation harmless. The fleet's lock guards it.
	created map[string]bool
}

// New returns a cloud with no groups, whose provider IDs are scheme://MACHINE. Close
// it after use.
func New(scheme string, timing cloudsim.Timing) *Cloud {
	f := fleet.New(timing, fleet.Flavor{
		KeepsNames: true,
		Describe: func(spec cloudsim.GroupSpec) (string, []string) {
			zones := make([]string, spec.Zones)
			for i := range zones {
				zones[i] = fmt.Sprintf("zone-%c", 'a'+i)
			}
			return spec.Name, zones
		},
		MemberName: machineName,
		Identify: func(g *fleet.Group, m *fleet.Member) (id, providerID, nodeName string) {
			name := machineName(g, m.Serial)
			return name, scheme + "://" + name, name
		},
	})
	return &Cloud{steering: f, fleet: f, created: map[string]bool{}}
}

func machineName(g *fleet.Group, serial int) string { return fmt.Sprintf("%s-%04d", g.Name, serial) }
