// Package version says which release a program is.
package version

import "runtime/debug"

// stamped is set by the linker in a release.
var stamped string

// String returns the release, or else the version that go install or go build recorded.
func String() string {
	if stamped != "" {
		return stamped
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
