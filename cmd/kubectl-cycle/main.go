// Command kubectl-cycle is a kubectl plugin that plans, starts, follows and stops
// the cycling of nodes. It talks to Kubernetes only.
package main

import "github.com/cyclekit/kit/internal/cli/plugin"

func main() { plugin.Main() }
