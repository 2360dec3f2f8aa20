package v1

import "time"

// Duration is a length of time in hours, minutes and seconds, such as 90s, 10m
// or 1h30m. It is kept as it was typed, so no stored value can fail to decode.
//
// +kubebuilder:validation:MaxLength=32
// +kubebuilder:validation:XValidation:rule="self.matches('^(0|([0-9]{1,6}([.][0-9]{1,3})?(ms|s|m)|[0-9]{1,5}([.][0-9]{1,3})?h){1,4})$')",message="must be a duration such as 90s, 10m or 1h30m; write 24h for a day"
type Duration string

// Or returns the length of d, or fallback if d is empty or malformed.
func (d Duration) Or(fallback time.Duration) time.Duration {
	parsed, err := time.ParseDuration(string(d))
	if err != nil {
		return fallback
	}
	return parsed
}
