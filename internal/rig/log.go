package rig

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	"sigs.k8s.io/yaml"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
)

// journal keeps the controllers' logs, to be shown only if the test fails.
type journal struct {
	mu    sync.Mutex
	lines []string
}

func (j *journal) logger() logr.Logger {
	return funcr.New(func(prefix, args string) {
		j.mu.Lock()
		defer j.mu.Unlock()
		j.lines = append(j.lines, fmt.Sprintf("%s %s %s", time.Now().UTC().Format("15:04:05.000"), prefix, args))
	}, funcr.Options{})
}

// Logged returns what the controllers have logged.
func (r *Rig) Logged() []string {
	r.log.mu.Lock()
	defer r.log.mu.Unlock()
	return slices.Clone(r.log.lines)
}

func (r *Rig) dump() {
	lines := slices.DeleteFunc(r.Logged(), func(line string) bool {
		return strings.Contains(line, `"msg"="St`) || strings.Contains(line, `"msg"="Shut`) || strings.Contains(line, `"msg"="All workers`) || strings.Contains(line, `"msg"="Wait `)
	})
	r.Logf("the end of the log:\n%s", strings.Join(lines[max(0, len(lines)-25):], "\n"))
	var requests v1.CycleNodeRequestList
	var journals v1.CycleNodeStatusList
	if r.Client.List(r.Ctx, &requests) != nil || r.Client.List(r.Ctx, &journals) != nil {
		return
	}
	for _, request := range requests.Items[:min(len(requests.Items), 4)] {
		request.Status.Conditions = nil
		status, _ := yaml.Marshal(request.Status) // it came from JSON
		r.Logf("request %s:\n%s", request.Name, status)
	}
	for _, j := range journals.Items[:min(len(journals.Items), 4)] {
		status, _ := yaml.Marshal(j.Status) // it came from JSON
		r.Logf("journal of %s:\n%s", j.Spec.Node.Name, status)
	}
}
