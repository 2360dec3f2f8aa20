package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/sandbox"
)

const playHelp = `Type here:
  publish IMAGE          new machines get this image, so the old ones are outdated
  publish IMAGE broken   the same, but workloads crash on it
  break [NODE]           a node's kernel deadlocks, and the NodeGroup repairs it
  report                 what the checker has measured
  quit                   or Ctrl-C
`

// play obeys a person's commands until they quit or ctx ends. The end of the input
// does not end it, so that a script can keep a cluster too.
func (s *stage) play(ctx context.Context, in io.Reader, out io.Writer) error {
	if err := s.offerNodeGroup(ctx); err != nil {
		return err
	}
	_, _ = fmt.Fprintf(out, `
The cluster and the controller stay up. In another terminal:
  export KUBECONFIG=%s PATH="%s$PATH"
  kubectl cycle plan --local
  kubectl cycle start %s --only-outdated --wait
%s`, s.kubeconfig, dirsOf("kubectl-cycle", "kubectl"), groupName, playHelp)

	lines := make(chan string)
	go func() {
		for scanner := bufio.NewScanner(in); scanner.Scan(); {
			select {
			case lines <- scanner.Text():
			case <-ctx.Done():
				return
			}
		}
	}()
	for {
		select {
		case <-ctx.Done():
			return nil
		case line := <-lines:
			words := strings.Fields(line)
			if len(words) == 1 && words[0] == "quit" {
				return nil
			}
			if answer, err := s.obey(ctx, words); err != nil {
				complain(err)
			} else {
				_, _ = io.WriteString(out, answer)
			}
		}
	}
}

func (s *stage) obey(ctx context.Context, words []string) (answer string, err error) {
	switch n := len(words); {
	case n == 0:
		return "", nil
	case words[0] == "publish" && (n == 2 || n == 3 && words[2] == "broken"):
		image := words[1]
		if problems := validation.IsValidLabelValue(image); len(problems) > 0 {
			return "", fmt.Errorf("an image's name goes into a label: %s", problems[0])
		}
		s.box.SetImage(image, sandbox.ImageBehavior{PodsCrash: n == 3})
		s.cloud.Publish(s.group, image)
		return fmt.Sprintf("The group now launches %s. See: kubectl get nodegroups\n", image), nil
	case words[0] == "break" && n <= 2:
		node := words[n-1]
		if n == 1 {
			machines := s.cloud.Machines()
			if len(machines) == 0 {
				return "", errors.New("there is no node")
			}
			node = machines[0].NodeName
		}
		err := s.box.SetNodeCondition(ctx, node, "KernelDeadlock", corev1.ConditionTrue)
		return fmt.Sprintf("Node %s has deadlocked. See: kubectl cycle status\n", node), err
	case words[0] == "report" && n == 1:
		return "", s.summarise(ctx)
	}
	return playHelp, nil
}

// offerNodeGroup gives the plugin a NodeGroup to work on, and has that repair what is broken.
func (s *stage) offerNodeGroup(ctx context.Context) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		group := &v1.NodeGroup{}
		group.Name = groupName
		_, err := controllerutil.CreateOrUpdate(ctx, s.client, group, func() error {
			automation := &group.Spec.Automation
			if group.UID == "" {
				group.Spec.CycleSpec, automation.Outdated = s.spec(), v1.ActionReport
			}
			if len(automation.UnhealthyConditions) == 0 {
				automation.Unhealthy = v1.ActionCycle
				automation.UnhealthyConditions = []v1.UnhealthyCondition{{Type: "KernelDeadlock", Status: corev1.ConditionTrue, For: "3s"}}
			}
			return nil
		})
		return err
	})
}

// dirsOf returns a prefix for PATH, with the programs that make has put on ours.
func dirsOf(programs ...string) (prefix string) {
	for _, name := range programs {
		if path, err := exec.LookPath(name); err == nil {
			prefix += filepath.Dir(path) + string(os.PathListSeparator)
		}
	}
	return prefix
}
