package progress

import (
	"fmt"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
)

// evidence describes a failed replacement, if there is one.
func evidence(e *v1.Evidence) (all []note) {
	if e == nil {
		return nil
	}
	add := func(label string, texts ...v1.Message) {
		for _, text := range texts {
			if text != "" {
				all = append(all, note{label, string(text)})
			}
		}
	}
	add("New machine", v1.Message(e.MachineID))
	if n := e.Node; n != nil {
		state := ", Ready"
		if !n.Ready {
			state = ", not Ready"
		}
		add("New node", v1.Message(n.Name+state))
		add("Image", n.Image)
		add("Condition", n.Conditions...)
		add("Taints", n.Taints)
	}
	if pod := e.Pod; pod != nil {
		add("Failing pod", v1.Message(podState(pod)))
		add("Event", pod.Events...)
	}
	return all
}

func podState(pod *v1.PodEvidence) string {
	text := join(": ", join(", container ", join(" on ", pod.Name, pod.Node), pod.Container), string(pod.State))
	text = join("; last ended: ", text, string(pod.LastState))
	if pod.ExitCode != nil {
		text += fmt.Sprint(", exit code ", *pod.ExitCode)
	}
	if pod.Restarts > 0 {
		text += ", " + plural(pod.Restarts, "restart")
	}
	return text
}
