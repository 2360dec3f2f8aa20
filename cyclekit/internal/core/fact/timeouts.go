package fact

import "time"

// Timeout is how long an effect may go on making calls. A process that was frozen for longer
// must not wake up and act on what it decided before.
func Timeout(e Effect) time.Duration {
	if mark, is := e.(*Mark); is && len(mark.Nodes) == 1 {
		return 2 * time.Minute
	}
	return 5 * time.Minute // long enough to label a whole fleet
}
