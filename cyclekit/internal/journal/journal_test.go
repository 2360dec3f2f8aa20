package journal

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
)

const sound = `{
	"metadata": {"name": "node-u"},
	"spec": {"version": 1, "requestName": "r", "requestUID": "q", "group": "g", "strategy": "Surge",
		"node": {"machineID": "m", "providerID": "fake://m", "name": "n", "uid": "u"}},
	"status": {"step": "Draining", "since": "2000-01-01T00:00:00.000000Z", "providerState": "{}"}
}`

func TestCheck(t *testing.T) {
	for name, c := range map[string]struct{ from, to, says string }{
		"Sound":           {},
		"Newer":           {`"version": 1`, `"version": 2`, "format version 2"},
		"UnknownStep":     {"Draining", "Flying", "unknown step"},
		"UnknownStrategy": {"Surge", "Hope", "unknown strategy"},
		"NoMachine":       {`"machineID": "m"`, `"machineID": ""`, "which node"},
		"NoNode":          {`"uid": "u"`, `"uid": ""`, "which node"},
		"RegisteredAnew":  {`"uid": "u"`, `"uid": "v"`, ""},
		"NoRequest":       {`"requestName": "r"`, `"requestName": ""`, "which request"},
		"CutState":        {`"{}"`, `"{"`, "not JSON"},
		"HalfASurplus":    {`"step"`, `"surplus": {}, "step"`, "surplusSince"},
	} {
		t.Run(name, func(t *testing.T) {
			var j v1.CycleNodeStatus
			if err := json.Unmarshal([]byte(strings.Replace(sound, c.from, c.to, 1)), &j); err != nil {
				t.Fatal(err)
			}
			if err := Check(&j); (err == nil) != (c.says == "") || err != nil && !strings.Contains(err.Error(), c.says) {
				t.Errorf("Check says %v, want %q", err, c.says)
			}
		})
	}
}

func FuzzCheck(f *testing.F) {
	f.Add(sound)
	f.Add(strings.Replace(sound, `"step"`, `"surplus": {}, "surplusSince": "2000-01-01T00:00:00.000000Z", "step"`, 1))
	f.Add("{}")
	f.Fuzz(func(t *testing.T, data string) {
		var j, again v1.CycleNodeStatus
		if json.Unmarshal([]byte(data), &j) != nil {
			return // the API server would have refused it
		}
		before := j.DeepCopy()
		err := Check(&j)
		if diff := cmp.Diff(before, &j); diff != "" {
			t.Fatalf("Check changed the journal:\n%s", diff)
		}
		if err != nil {
			if !strings.Contains(err.Error(), "journal "+j.Name) {
				t.Fatalf("%q does not name the journal", err)
			}
			return
		}
		if j.Spec.Version != Version || j.Spec.Node.UID == "" || j.Status.Surplus != nil && j.Status.SurplusSince == nil {
			t.Fatalf("Check accepts %+v", j)
		}
		// Open saves what it can read, and the next process has to be able to read that.
		saved, err := json.Marshal(&j)
		if err != nil || json.Unmarshal(saved, &again) != nil || Check(&again) != nil {
			t.Fatalf("once saved, it cannot be read: %s", saved)
		}
	})
}
