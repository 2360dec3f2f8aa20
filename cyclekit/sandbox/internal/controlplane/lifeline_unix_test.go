//go:build unix

package controlplane

import (
	"bufio"
	"os/exec"
	"testing"
)

// The kernel closes the pipe in the same way when this process dies.
func TestClosingTheLifelineKills(t *testing.T) {
	line, err := newLifeline(t.TempDir(), "/bin/sh", false)
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), line.path, "-c", "echo up; exec sleep 30")
	detach(cmd)
	out, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	if _, err := bufio.NewReader(out).ReadString('\n'); err != nil {
		t.Fatal(err)
	}
	if err := line.cut(); err != nil {
		t.Fatal(err)
	}
	if err := cmd.Wait(); err == nil || err.Error() != "signal: killed" {
		t.Errorf("the process ended with %v, want it killed", err)
	}
}
