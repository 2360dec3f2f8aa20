//go:build unix

package controlplane

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

// A lifeline is a script that runs a binary, and kills it as soon as a pipe
// that this process holds open is closed. So the binary cannot outlive us,
// however we end. Pdeathsig would do that on Linux alone, and envtest has no way
// to set it.
type lifeline struct {
	path string
	pipe *os.File
}

// The watcher stays in the binary's process group, which keeps the ID that it
// kills from being reused. A probe for flags has no group, and gets no watcher.
const lifelineScript = `#!/bin/sh
if [ "$1" != --help ]; then
	exec 3<"$0.pipe"
	(read -r _ <&3; kill -KILL $$; %s) >/dev/null 2>&1 &
fi
exec %s "$@"
`

// newLifeline writes the script to dir. With ownsDir it removes dir in the end.
func newLifeline(dir, binary string, ownsDir bool) (*lifeline, error) {
	quote := func(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }
	last := ":"
	if ownsDir {
		last = "rm -rf " + quote(dir)
	}
	l := &lifeline{path: filepath.Join(dir, filepath.Base(binary)+".sh")}
	// A child forked while the script is open for writing would make it "busy".
	syscall.ForkLock.RLock()
	err := os.WriteFile(l.path, fmt.Appendf(nil, lifelineScript, last, quote(binary)), 0o700)
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, err
	}
	if err := syscall.Mkfifo(l.path+".pipe", 0o600); err != nil {
		return nil, err
	}
	return l, l.hold()
}

// hold lets the binary run.
func (l *lifeline) hold() (err error) {
	if l != nil {
		l.pipe, err = os.OpenFile(l.path+".pipe", os.O_RDWR, 0)
	}
	return err
}

// cut kills the binary.
func (l *lifeline) cut() error {
	if l == nil || l.pipe == nil {
		return nil
	}
	pipe := l.pipe
	l.pipe = nil
	return pipe.Close()
}

// detach gives a command its own process group, as envtest does.
func detach(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }

// gone drops the error of signalling a process that has just ended.
func gone(err error) error {
	if errors.Is(err, os.ErrProcessDone) || errors.Is(err, syscall.ESRCH) {
		return nil
	}
	return err
}
