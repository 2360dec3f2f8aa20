// Package apipath takes apart the paths of Kubernetes API requests.
package apipath

import "strings"

// Path is what a request is about.
type Path struct {
	// Group is the prefix that names group and version, such as "/apis/apps/v1".
	Group                                  string
	Namespace, Resource, Name, Subresource string
}

// Parse reports false for a path that names no resource.
func Parse(path string) (Path, bool) {
	parts := strings.Split(strings.Trim(path, "/"), "/")
	prefix := 2
	if parts[0] == "apis" {
		prefix = 3
	} else if parts[0] != "api" {
		return Path{}, false
	}
	if len(parts) <= prefix {
		return Path{}, false
	}
	p := Path{Group: "/" + strings.Join(parts[:prefix], "/")}
	parts = parts[prefix:]
	if len(parts) > 2 && parts[0] == "namespaces" && parts[2] != "status" {
		p.Namespace, parts = parts[1], parts[2:]
	}
	parts = append(parts, "", "")
	p.Resource, p.Name, p.Subresource = parts[0], parts[1], parts[2]
	return p, true
}
