package controller

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"time"

	"github.com/cyclekit/kit/internal/cli/version"
	"github.com/cyclekit/kit/providers/selftest"
)

// selfTest runs the command self-test, and returns its exit code.
func selfTest(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	var f cloudFlags
	var opts selftest.Options
	set := flag.NewFlagSet("cyclekit-controller self-test", flag.ContinueOnError)
	set.SetOutput(stderr)
	cloud := set.String("provider", "", "the cloud: aws or gcp (required)")
	set.StringVar(&opts.Group, "group", "", "the group to test (required)")
	set.StringVar(&opts.Confirm, "confirm-scratch", "", "the group's `name` again, to have its machines terminated with no drain; without it the test only reads")
	set.DurationVar(&opts.Poll, "poll", 2*time.Second, "the time between reads")
	set.DurationVar(&opts.Patience, "timeout", 20*time.Minute, "how long each surge, retirement or rollback may take")
	f.register(set)

	misuse := func(problem any) int {
		_, _ = fmt.Fprintln(stderr, "cyclekit-controller self-test:", problem)
		return 2
	}
	switch err := set.Parse(args); {
	case errors.Is(err, flag.ErrHelp):
		return 0
	case err != nil:
		return 2
	case set.NArg() > 0:
		return misuse(fmt.Sprintf("unexpected argument %q; name the group with --group", set.Arg(0)))
	case *cloud != "aws" && *cloud != "gcp":
		return misuse(fmt.Sprintf("--provider must be aws or gcp, not %q", *cloud))
	case opts.Group == "":
		return misuse("name a group with --group")
	case opts.Poll <= 0 || opts.Patience <= 0:
		return misuse("--poll and --timeout must be above zero")
	}
	// The clients have to outlast an interrupt, to roll back after one.
	provider, err := newCloud(context.WithoutCancel(ctx), *cloud, f)
	if err != nil {
		return misuse(err)
	}
	if opts.Confirm != "" {
		opts.Progress = func(c selftest.Check) { _, _ = fmt.Fprintln(stderr, "checked:", c.Name) }
	}
	report := selftest.Run(ctx, provider, opts)
	_, _ = fmt.Fprintf(stdout, "cyclekit %s self-test on %s\n%s", version.String(), *cloud, report)
	if report.Failed() {
		return 1
	}
	return 0
}
