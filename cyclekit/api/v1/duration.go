package v1

import (
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Duration is a length of time such as 90s, 1h30m, 30d or 4w, where a day has 24
// hours. It is kept as it was typed, so no stored value can fail to decode.
//
// +kubebuilder:validation:MaxLength=32
// +kubebuilder:validation:XValidation:rule="self.matches('^(0|([0-9]{1,6}([.][0-9]{1,3})?(ms|s|m)|[0-9]{1,5}([.][0-9]{1,3})?h|[0-9]{1,4}([.][0-9]{1,3})?d|[0-9]{1,3}([.][0-9]{1,3})?w){1,4})$')",message="must be a duration such as 90s, 10m, 1h30m, 30d or 4w"
type Duration string

var daysOrWeeks = regexp.MustCompile(`[0-9.]+[dw]`)

// Or returns the length of d, or fallback if d is empty or malformed.
func (d Duration) Or(fallback time.Duration) time.Duration {
	if d == "" {
		return fallback
	}
	text := string(d)
	if strings.ContainsAny(text, "dw") {
		text = daysOrWeeks.ReplaceAllStringFunc(text, inHours)
	}
	parsed, err := time.ParseDuration(text)
	if err != nil {
		return fallback
	}
	return parsed
}

func inHours(term string) string {
	number, hours := term[:len(term)-1], 24.0
	if term[len(number)] == 'w' {
		hours *= 7
	}
	n, err := strconv.ParseFloat(number, 64)
	if err != nil {
		return term
	}
	return strconv.FormatFloat(n*hours, 'f', 3, 64) + "h"
}
