// Command demo cycles twelve nodes on a real local control plane and a simulated
// cloud, while a checker watches from the outside. It exits 0 only if no invariant
// broke and the scenario came out as it should.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/cyclekit/kit/internal/cli/progress"
)

type options struct {
	provider, scenario, manifest string
	keep, list                   bool
}

func main() {
	var o options
	names := strings.Join(slices.Sorted(maps.Keys(scenarios())), ", ")
	flag.StringVar(&o.provider, "provider", "fake", "the simulated cloud fake, aws or gcp, or under make demo the real karpenter or clusterapi")
	flag.StringVar(&o.scenario, "scenario", "cycle", "what to show: "+names)
	flag.StringVar(&o.manifest, "f", "", "run the requests in this `file` instead of a scenario; the group is named "+groupName)
	flag.BoolVar(&o.keep, "keep", false, "afterwards, leave the cluster up to play with, until Ctrl-C")
	flag.BoolVar(&o.list, "list", false, "print the names of the scenarios")
	flag.Parse()
	log.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	var err error
	switch story := scenarios()[o.scenario]; {
	case flag.NArg() > 0:
		err = fmt.Errorf("unexpected argument %q", flag.Arg(0))
	case o.list:
		fmt.Println(strings.ReplaceAll(names, ", ", "\n"))
	case story == nil:
		err = fmt.Errorf("there is no scenario %q, only %s", o.scenario, names)
	case o.manifest != "" && o.scenario != "cycle":
		err = errors.New("give either -f or a scenario")
	case leftOut(o.provider):
		err = rerunWith(ctx, o.provider)
	case o.manifest != "":
		if story, err = fromFile(o.manifest); err == nil {
			err = run(ctx, o, story)
		}
	default:
		err = run(ctx, o, story)
	}
	stop()
	if err != nil {
		complain(err)
		os.Exit(1)
	}
}

func complain(err error) {
	for line := range strings.Lines(err.Error()) {
		fmt.Fprintln(os.Stderr, "demo:", progress.Clean(strings.TrimSpace(line)))
	}
}

var errInterrupted = errors.New("interrupted")

func run(ctx context.Context, o options, story scenario) (err error) {
	s, err := newStage(ctx, o.provider)
	if err != nil && ctx.Err() != nil {
		return errInterrupted
	}
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.stop()) }()
	if o.keep {
		if err := s.offerKubeconfig(); err != nil {
			return err
		}
	}
	outcome := story(ctx, s)
	if ctx.Err() != nil {
		return errInterrupted
	}
	outcome = errors.Join(outcome, s.summarise(ctx))
	if o.keep {
		if outcome != nil {
			complain(outcome)
		}
		outcome = errors.Join(outcome, s.play(ctx, os.Stdin, os.Stdout))
	}
	return outcome
}
