package plugin

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
)

func (p *plugin) approveCommand() *cobra.Command {
	var stage int32
	cmd := p.controlCommand("approve", "Let requests go past the next stage that needs an approval", control{
		change: func(r *v1.CycleNodeRequest) (string, string) {
			upTo := max(cmp.Or(stage, nextApproval(r)), r.Spec.ApprovedStage)
			return fmt.Sprintf(`{"approvedStage":%d}`, upTo), fmt.Sprint("approved up to stage ", upTo)
		},
		check: func(r *v1.CycleNodeRequest) error {
			switch err, stages := going(r), len(r.Spec.CycleSettings.Stages); {
			case err != nil:
				return err
			case nextApproval(r) == 0:
				return fmt.Errorf("request %s has no stage left that needs an approval", r.Name)
			case stage < 0 || int(stage) > stages:
				return fmt.Errorf("--stage must be from 1 to %d for request %s", stages, r.Name)
			}
			return nil
		},
	}, func(r *v1.CycleNodeRequest) bool { return underWay(r) && nextApproval(r) > r.Spec.ApprovedStage })
	cmd.Long = `Let requests go past the next stage that needs an approval.

An approval may be given ahead, and skips no soak. Until that stage has been
passed, approving again changes nothing.`
	cmd.Flags().Int32Var(&stage, "stage", 0, "Approve all stages up to this one, counted from 1")
	return cmd
}

// nextApproval returns the first stage that needs an approval and has not been passed, or 0.
func nextApproval(r *v1.CycleNodeRequest) (number int32) {
	for _, stage := range r.Spec.CycleSettings.Stages {
		if number++; stage.Approval && (r.Status.Stage == nil || number > r.Status.Stage.Passed) {
			return number
		}
	}
	return 0
}
