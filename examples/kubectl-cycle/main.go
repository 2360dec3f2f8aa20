// Command kubectl-cycle is cmd/kubectl-cycle under its first path, which go install still takes.
package main

import "github.com/cyclekit/kit/internal/cli/plugin"

func main() { plugin.Main() }
