package controller

import (
	"io"
	"strings"
	"testing"
	"time"
)

func TestFleetFlags(t *testing.T) {
	for args, want := range map[string]struct {
		maxUnhealthy string
		retention    time.Duration
	}{
		"": {"30%", 7 * 24 * time.Hour},
		"--cluster-max-unhealthy 12 --request-retention 90m": {"12", 90 * time.Minute},
	} {
		f, err := parseFlags(strings.Fields("--provider aws "+args), io.Discard)
		if err != nil || f.maxUnhealthy.String() != want.maxUnhealthy || f.retention != want.retention {
			t.Errorf("%q gives %s, %s and %v; want %+v", args, &f.maxUnhealthy, f.retention, err, want)
		}
	}
}
