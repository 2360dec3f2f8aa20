// Package plugin is the program kubectl-cycle.
package plugin

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	_ "k8s.io/client-go/plugin/pkg/client/auth" // the same logins as kubectl
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/cyclekit/kit/internal/cli/progress"
)

const (
	exitError       = 1
	exitBadOutcome  = 2
	exitTimeout     = 3
	exitInterrupted = 130
)

var errTimeout = errors.New("timed out")

// outcomeError says that the command worked, but the request or plan is not good.
type outcomeError string

func (e outcomeError) Error() string { return string(e) }

// Main runs the program, and ends the process.
func Main() {
	log.SetLogger(klog.Background())
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal does not wait for clean-up
	args := os.Args[1:]
	// kubectl completes a plugin's arguments by running a program of this name.
	if strings.HasPrefix(filepath.Base(os.Args[0]), "kubectl_complete-") {
		args = append([]string{cobra.ShellCompRequestCmd}, args...)
	}
	os.Exit(run(ctx, args, genericiooptions.IOStreams{In: os.Stdin, Out: os.Stdout, ErrOut: os.Stderr}))
}

// run returns the exit code.
func run(ctx context.Context, args []string, streams genericiooptions.IOStreams) int {
	root := newRoot(streams)
	root.SetArgs(args)
	err := root.ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	// Errors quote the cluster.
	for line := range strings.Lines("error: " + err.Error()) {
		_, _ = fmt.Fprintln(streams.ErrOut, strings.TrimRight(progress.Clean(line), " "))
	}
	switch {
	case ctx.Err() != nil:
		return exitInterrupted
	case errors.Is(err, errTimeout):
		return exitTimeout
	case errors.As(err, new(outcomeError)):
		return exitBadOutcome
	}
	return exitError
}
