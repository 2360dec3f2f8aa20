package release

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/metric/noop"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/cyclekit/kit/cyclekit"
	"github.com/cyclekit/kit/cyclekit/kitmetrics"
	"github.com/cyclekit/kit/internal/rig"
)

// compare holds what there is now against a baseline with one promise a line. An
// update only adds lines, so a promise can be dropped only by an edit that review sees.
func compare(t *testing.T, name string, now sets.Set[string]) {
	t.Helper()
	path := filepath.Join("testdata", name)
	promised := sets.New(strings.Split(read(t, path), "\n")...).Delete("")
	for _, line := range sets.List(promised.Difference(now)) {
		t.Errorf("promised, but gone or changed: %s", line)
	}
	if *update {
		must(t, os.WriteFile(path, []byte(strings.Join(sets.List(promised.Union(now)), "\n")+"\n"), 0o644))
		return
	}
	for _, line := range sets.List(now.Difference(promised)) {
		t.Errorf("new, so run make baseline if it is to be promised for good: %s", line)
	}
}

func TestFlagsKeepTheirPromises(t *testing.T) {
	bin := t.TempDir()
	run(t, root, nil, "go", "build", "-ldflags=-s", "-o", bin, "./cmd/cyclekit-controller", "./cmd/kubectl-cycle")
	help := func(command ...string) string {
		out, err := exec.CommandContext(t.Context(), filepath.Join(bin, command[0]), append(command[1:], "--help")...).CombinedOutput()
		must(t, err)
		return string(out)
	}
	now, manual := sets.New[string](), read(t, root, "docs", "operating.md")
	for _, m := range regexp.MustCompile(`(?m)^  -(\S+).*\n.*?(?:\(default (.*)\))?$`).FindAllStringSubmatch(help("cyclekit-controller"), -1) {
		now.Insert(strings.TrimSpace(fmt.Sprintf("cyclekit-controller --%s %s", m[1], m[2])))
		if !strings.Contains(manual, "`--"+m[1]+"`") {
			t.Errorf("operating.md lacks the flag --%s", m[1])
		}
	}
	for _, command := range []string{"plan", "start", "status", "watch", "pause", "resume", "cancel"} {
		own, _, _ := strings.Cut(help("kubectl-cycle", command), "Global Flags:") // those are kubectl's
		for _, m := range regexp.MustCompile(`(?m)^ +((?:-\w, )?--\S+)`).FindAllStringSubmatch(own, -1) {
			now.Insert(fmt.Sprintf("kubectl-cycle %s %s", command, m[1]))
		}
	}
	compare(t, "flags.txt", now)
}

// instruments notes each instrument that is created.
type instruments struct {
	noop.MeterProvider
	seen sets.Set[string]
}

type meter struct {
	noop.Meter
	seen sets.Set[string]
}

func (i instruments) Meter(string, ...metric.MeterOption) metric.Meter { return meter{seen: i.seen} }

func (m meter) Int64Counter(name string, _ ...metric.Int64CounterOption) (metric.Int64Counter, error) {
	m.seen.Insert(name + " counter")
	return noop.Int64Counter{}, nil
}

func (m meter) Int64ObservableGauge(name string, _ ...metric.Int64ObservableGaugeOption) (metric.Int64ObservableGauge, error) {
	m.seen.Insert(name + " gauge")
	return noop.Int64ObservableGauge{}, nil
}

func (m meter) Int64Gauge(name string, _ ...metric.Int64GaugeOption) (metric.Int64Gauge, error) {
	m.seen.Insert(name + " gauge")
	return noop.Int64Gauge{}, nil
}

func (m meter) Int64UpDownCounter(name string, _ ...metric.Int64UpDownCounterOption) (metric.Int64UpDownCounter, error) {
	m.seen.Insert(name + " up-down counter")
	return noop.Int64UpDownCounter{}, nil
}

func (m meter) Float64Histogram(name string, opts ...metric.Float64HistogramOption) (metric.Float64Histogram, error) {
	m.seen.Insert(name + " histogram in " + metric.NewFloat64HistogramConfig(opts...).Unit())
	return noop.Float64Histogram{}, nil
}

func TestMetricsKeepTheirPromises(t *testing.T) {
	meters := instruments{seen: sets.New[string]()}
	rig.Virtual(t, rig.Config{Options: []cyclekit.Option{cyclekit.WithMeterProvider(meters)}}, func(*rig.Rig) {})
	toolkit := instruments{seen: sets.New[string]()}
	_, err := kitmetrics.New(toolkit)
	must(t, err)
	compare(t, "metrics.txt", meters.seen.Union(toolkit.seen).Insert("cyclekit_build_info gauge")) // the binary's own test scrapes that
	for line := range meters.seen {
		if name, _, _ := strings.Cut(line, " "); !strings.Contains(read(t, root, "docs", "operating.md"), "`"+name) {
			t.Errorf("operating.md lacks the metric %s", name)
		}
	}
}
