// Command cyclekit-controller is the node-cycling controller.
//
// The cloud and OpenTelemetry are configured by their SDKs' own variables. If
// CYCLEKIT_WEBHOOK_URL is set, notices are posted there.
package main

import "github.com/cyclekit/kit/internal/cli/controller"

func main() { controller.Main() }
