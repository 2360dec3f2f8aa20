package controller

import (
	"strings"
	"testing"

	"github.com/cyclekit/kit/providers/cloudsim"
	"github.com/cyclekit/kit/providers/gcp/gcpsim"
)

func TestSelfTestCommand(t *testing.T) {
	sim := gcpsim.New(cloudsim.Timing{}, gcpsim.WithSettings(gcpsim.Settings{VendorDefaults: true}))
	defer sim.Close()
	group := sim.AddGroup(cloudsim.GroupSpec{Name: "scratch", Size: 1})
	for args, want := range map[string]struct {
		code int
		says string
	}{
		"":                 {2, "name a group"},
		"--group " + group: {0, "Passed. Nothing was changed."},
		"--group " + group + " --confirm-scratch " + group: {0, "ok    A surge is rolled back"},
		"--group " + group + " --confirm-scratch yes":      {1, "does not repeat the group's name"},
		"--group " + group + " --gcp-projects another":     {1, "project <redacted> is not among the allowed projects"},
		"--group " + group + " --gcp-projects ,":           {2, "the list is empty"},
	} {
		var out strings.Builder
		code := selfTest(t.Context(), strings.Fields("--provider gcp --poll 1ms --gcp-endpoint "+sim.URL()+" "+args), &out, &out)
		if code != want.code || !strings.Contains(out.String(), want.says) {
			t.Errorf("%q ended with %d, want %+v:\n%s", args, code, want, &out)
		}
	}
}
