package gcp

import (
	"regexp"
	"strings"

	"github.com/cyclekit/kit/providers"
)

const (
	label = `[a-z](?:[-a-z0-9]{0,61}[a-z0-9])?`
	// A project is a number or an ID, which may have a domain in front.
	project = `(?:[a-z0-9][-a-z0-9.]*:)?[a-z0-9][-a-z0-9]*`
)

var (
	groupPattern = regexp.MustCompile(`^(?:(?:https?:)?//[^/]+(?:/compute/[a-z0-9]+)?/|/)?projects/(` + project +
		`)/(zones|regions)/(` + label + `)/instanceGroup(?:Manager)?s/(` + label + `)/?$`)
	poolPattern = regexp.MustCompile(`^(?:(?:https?:)?//[^/]+(?:/v1[a-z0-9]*)?/|/)?projects/(` + project +
		`)/(?:locations|zones)/(` + label + `)/clusters/(` + label + `)/nodePools/(` + label + `)/?$`)
	providerIDPattern = regexp.MustCompile(`^gce://` + project + `/` + label + `/` + label + `$`)
)

// groupRef locates a managed instance group.
type groupRef struct {
	project, location, name string
	regional                bool
}

func parseGroup(name string) (groupRef, error) {
	match := groupPattern.FindStringSubmatch(name)
	if match == nil {
		return groupRef{}, providers.Errorf(providers.NotFound,
			"%q is not a managed instance group: write projects/PROJECT/zones/ZONE/instanceGroupManagers/NAME, or the same with regions/REGION, "+
				"or a node pool as projects/PROJECT/locations/LOCATION/clusters/CLUSTER/nodePools/POOL", name)
	}
	return groupRef{project: match[1], regional: match[2] == "regions", location: match[3], name: match[4]}, nil
}

func (g groupRef) String() string {
	scope := "/zones/"
	if g.regional {
		scope = "/regions/"
	}
	return "projects/" + g.project + scope + g.location + "/instanceGroupManagers/" + g.name
}

// poolRef locates a GKE node pool.
type poolRef struct{ project, location, cluster, name string }

func parsePool(name string) (poolRef, bool) {
	match := poolPattern.FindStringSubmatch(name)
	if match == nil {
		return poolRef{}, false
	}
	return poolRef{match[1], match[2], match[3], match[4]}, true
}

func (p poolRef) locationPath() string { return "projects/" + p.project + "/locations/" + p.location }
func (p poolRef) clusterPath() string  { return p.locationPath() + "/clusters/" + p.cluster }
func (p poolRef) String() string       { return p.clusterPath() + "/nodePools/" + p.name }

// CanonicalProviderID implements [providers.CloudProvider]. There is one
// spelling, gce://PROJECT/ZONE/NAME.
func (p *Provider) CanonicalProviderID(providerID string) (string, error) {
	if !providerIDPattern.MatchString(providerID) {
		return "", providers.Errorf(providers.NotFound, "provider ID %q is not of the form gce://PROJECT/ZONE/NAME", providerID)
	}
	return providerID, nil
}

// resourcePath drops the host and API version from a resource's URL.
func resourcePath(url string) string {
	if _, rest, ok := strings.Cut(url, "projects/"); ok {
		return "projects/" + rest
	}
	return url
}

// segmentAfter returns the name that follows a collection in a resource's URL.
func segmentAfter(url, collection string) string {
	_, rest, _ := strings.Cut("/"+url, "/"+collection+"/")
	name, _, _ := strings.Cut(rest, "/")
	return name
}

// instanceName joins a group's base name and a suffix within the limit of 63
// characters. cluster-autoscaler finds a VM's group by that prefix.
func instanceName(base, suffix string) string {
	base, _, _ = strings.Cut(base, "#")
	return strings.TrimRight(base[:min(len(base), 62-len(suffix))], "-") + "-" + suffix
}
