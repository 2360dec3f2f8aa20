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
			"%q is not a managed instance group: write projects/PROJECT/zones/ZONE/instanceGroupManagers/NAME, or the same with regions/REGION", name)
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
