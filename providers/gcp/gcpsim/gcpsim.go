// Package gcpsim simulates Compute Engine's managed instance groups over HTTP,
// so that tests can run the real Google Cloud SDK with no project.
//
// Where Google does not document a behaviour, the simulator takes the worse
// case: a failure shows only in the operation, a request ID replays its
// failure, a recreation without one happens again, and rate limits are 403s.
//
// A plain group only keeps its size. With [Settings.VendorDefaults] it also
// acts by itself as one on Compute Engine does, and may delete VMs that no call
// named. [cloudsim.Machine] tells why, and which call provoked it.
package gcpsim

import (
	"fmt"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"

	"cloud.google.com/go/compute/apiv1/computepb"
	"google.golang.org/api/option"

	"github.com/cyclekit/kit/providers/cloudsim"
	"github.com/cyclekit/kit/providers/internal/fleet"
	"github.com/cyclekit/kit/providers/internal/wire"
)

// Where the simulator's groups are. The project also answers to its number.
const (
	Project       = "simulated"
	ProjectNumber = "123456789012"
	Region        = "us-central1"
)

// steering keeps the embedded field out of the exported API.
type steering = cloudsim.Cloud

// Cloud is one simulated project. It implements [cloudsim.Cloud], and serves
// the Compute Engine and GKE APIs as an [http.Handler].
//
// AddGroup makes a regional group if it is given several zones or the cloud has
// the option [WithRegionalGroups], and a zonal one otherwise.
type Cloud struct {
	steering
	fleet    *fleet.Fleet
	listener wire.Listener
	regional bool
	spread   bool
	zonal    atomic.Int32
	defaults Settings

	// The fleet's lock guards these.
	groups map[string]*managedGroup
	// maintenance is when each machine's host is due, by machine ID.
	maintenance   map[string]time.Time
	gkeOperations []*gkeOperation
	operations    map[string]*computepb.Operation
	requests      map[string]*computepb.Operation
}

var (
	_ cloudsim.Cloud = (*Cloud)(nil)
	_ http.Handler   = (*Cloud)(nil)
)

// Settings are a group's configuration. The zero value is a group that can surge.
type Settings struct {
	// VendorDefaults makes the group behave as one on Compute Engine does. A
	// regional group redistributes its VMs, the autoscaler and proactive updates
	// delete VMs, and a repair keeps the VM's template.
	VendorDefaults bool
	// NoRedistribution turns off the redistribution that VendorDefaults turns on.
	NoRedistribution bool

	// Autoscaler attaches a Compute Engine autoscaler. With VendorDefaults it
	// restores the undisturbed size: upward at once, downward after 600 seconds.
	Autoscaler bool
	// AutoscalerMode is ON, which is the default, ONLY_SCALE_OUT or OFF.
	AutoscalerMode string
	// ProactiveUpdates and ProactiveRedistribution set the update policy. They
	// make createInstances fail, but replace no VM without VendorDefaults.
	ProactiveUpdates, ProactiveRedistribution bool
	// Stateful gives the group a stateful policy.
	Stateful bool
	// Canary lists the previously published template as a second version.
	Canary bool
	// PageSize pages the list of members. Zero returns them all at once.
	PageSize int
	// OperationError, such as QUOTA_EXCEEDED, makes mutations fail in their operations.
	OperationError string
	// TerminateOnMaintenance stops VMs for host maintenance. By default they migrate.
	TerminateOnMaintenance bool

	// GKECluster and GKEPool make the group part of that node pool, in a cluster
	// in [Region]. The pool of several zones is several zonal groups.
	GKECluster, GKEPool string
	// Autopilot reports the cluster as Autopilot.
	Autopilot bool
	// QueuedProvisioning reports that the pool's nodes come only by request.
	QueuedProvisioning bool
}

// Option changes a new [Cloud].
type Option interface{ apply(*Cloud) }

type optionFunc func(*Cloud)

func (f optionFunc) apply(c *Cloud) { f(c) }

// WithRegionalGroups makes even a group of one zone regional.
func WithRegionalGroups() Option { return optionFunc(func(c *Cloud) { c.regional = true }) }

// WithSpreadGroups puts groups of one zone in each of three zones in turn, as a
// node pool has them. By default they are all in the first.
func WithSpreadGroups() Option { return optionFunc(func(c *Cloud) { c.spread = true }) }

// WithSettings gives every new group these settings.
func WithSettings(s Settings) Option { return optionFunc(func(c *Cloud) { c.defaults = s }) }

// New returns a project with no groups. Close it after use.
func New(timing cloudsim.Timing, opts ...Option) *Cloud {
	c := &Cloud{
		groups:      map[string]*managedGroup{},
		maintenance: map[string]time.Time{},
		operations:  map[string]*computepb.Operation{},
		requests:    map[string]*computepb.Operation{},
	}
	for _, opt := range opts {
		opt.apply(c)
	}
	c.fleet = fleet.New(timing, fleet.Flavor{
		KeepsNames: true,
		Describe: func(spec cloudsim.GroupSpec) (string, []string) {
			zones := make([]string, spec.Zones)
			for i := range zones {
				zones[i] = fmt.Sprintf("%s-%c", Region, 'a'+i)
			}
			if len(zones) == 1 && c.spread {
				zones[0] = fmt.Sprintf("%s-%c", Region, 'a'+(c.zonal.Add(1)-1)%3)
			}
			if c.regional || len(zones) > 1 {
				return groupID("regions/"+Region, spec.Name), zones
			}
			return groupID("zones/"+zones[0], spec.Name), zones
		},
		MemberName: func(g *fleet.Group, serial int) string { return fmt.Sprintf("%s-%04d", g.Name, serial) },
		Identify: func(_ *fleet.Group, m *fleet.Member) (id, providerID, nodeName string) {
			return strconv.Itoa(m.Serial), "gce://" + Project + "/" + m.Zone + "/" + m.Name, m.Name
		},
		Added: func(g *fleet.Group) {
			c.groups[g.ID] = &managedGroup{Group: g, Settings: c.defaults}
			c.groups[g.ID].setRules()
		},
	})
	c.steering = c.fleet
	return c
}

func groupID(location, name string) string {
	return "projects/" + Project + "/" + location + "/instanceGroupManagers/" + name
}

// Configure changes a group's settings.
func (c *Cloud) Configure(group string, change func(*Settings)) {
	c.fleet.Edit(group, func(g *fleet.Group) {
		change(&c.groups[g.ID].Settings)
		c.groups[g.ID].setRules()
		g.Review()
	})
}

// ClientOptions returns SDK options that reach the simulator inside this
// process, with no socket and no credentials. They work in a testing/synctest bubble.
func (c *Cloud) ClientOptions() []option.ClientOption {
	return clientOptions("http://127.0.0.1", wire.Client(c))
}

// LoopbackClientOptions returns SDK options that reach the simulator at [Cloud.URL].
func (c *Cloud) LoopbackClientOptions() []option.ClientOption {
	server := c.listener.Start(c)
	return clientOptions(server.URL, server.Client())
}

// URL starts serving on a loopback port, if need be, and returns the address.
func (c *Cloud) URL() string { return c.listener.Start(c).URL }

// Close stops the simulator's timers and its listener.
func (c *Cloud) Close() {
	c.fleet.Close()
	c.listener.Close()
}

func clientOptions(url string, client *http.Client) []option.ClientOption {
	return []option.ClientOption{option.WithEndpoint(url), option.WithoutAuthentication(), option.WithHTTPClient(client)}
}
