// Command cyclekit-controller is cmd/cyclekit-controller under its first path, which go install still takes.
package main

import "github.com/cyclekit/kit/internal/cli/controller"

func main() { controller.Main() }
