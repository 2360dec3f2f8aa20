// Command operator stands for one that has not heard of cyclekit yet.
package main

import ctrl "sigs.k8s.io/controller-runtime"

func main() { ctrl.Log.Info("Started") }
