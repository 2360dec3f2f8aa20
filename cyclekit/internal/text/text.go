// Package text fits what clouds and users wrote into statuses and events.
package text

import (
	"fmt"
	"strings"
	"unicode"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
)

// Short fits s into an entry of a list, where many must fit into a small status.
func Short(s string) v1.Message { return clip(s, 400) }

// Long fits s into a message that stands alone, or an event's note of at most 1 kB.
func Long(s string) v1.Message { return clip(s, 1000) }

func clip(s string, limit int) v1.Message {
	s = strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return ' '
	}, s)
	if len(s) > limit {
		s = strings.ToValidUTF8(s[:limit-len("...")], "") + "..."
	}
	return v1.Message(s)
}

// Some lists the first few names, and counts the rest.
func Some(names []string) string {
	const shown = 5
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}

// Count returns "1 node" or "2 nodes".
func Count[N int | int32](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
