//go:build !unix

package controlplane

import (
	"errors"
	"os"
	"os/exec"
)

// A lifeline needs a Unix shell. Here the binaries run as they are.
type lifeline struct{ path string }

func newLifeline(_, binary string, _ bool) (*lifeline, error) { return &lifeline{path: binary}, nil }

func (*lifeline) hold() error { return nil }
func (*lifeline) cut() error  { return nil }

func detach(*exec.Cmd) {}

func gone(err error) error {
	if errors.Is(err, os.ErrProcessDone) {
		return nil
	}
	return err
}
