package providers

import "context"

// Shielder is a [CloudProvider] whose groups have a controller of their own that
// removes nodes, such as empty ones.
type Shielder interface {
	// Shields returns the Node annotations that keep it off a node when they are "true".
	// The caller sets them on both nodes of a replacement, the new one once it is [InService],
	// and lifts those that it has set.
	Shields() []string
}

// Sweeper is a [CloudProvider] whose marks would do harm if they outlived a
// replacement whose record was lost.
type Sweeper interface {
	// Sweep lifts the marks of replacements that are no longer under way. It ends no
	// machine. It runs beside steps, so it must read a mark first, then ask underWay
	// with the ID of the old member, and lift only the version that it has read.
	// The caller sweeps when it starts and after it has given a replacement up, and
	// repeats a sweep that fails.
	Sweep(ctx context.Context, underWay func(old string) bool) error
}
