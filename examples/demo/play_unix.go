//go:build unix

package main

import (
	"os/signal"
	"syscall"
)

// Reading commands from the terminal would otherwise suspend a demo in the background.
func init() { signal.Ignore(syscall.SIGTTIN) }
