package nodegroup

import (
	"errors"
	"fmt"
	"hash/crc32"
	"strconv"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/gates"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
	"github.com/cyclekit/kit/cyclekit/internal/text"
)

// nextName numbers a group's requests. Two who see the same requests choose the same
// name, so a create that lands late cannot make a duplicate.
func nextName(group *v1.NodeGroup, purpose v1.Purpose, all []request) string {
	stem := strings.TrimRight(group.Name[:min(len(group.Name), 36)], ".-")
	prefix := fmt.Sprintf("%s-%s-%08x-", stem, strings.ToLower(string(purpose)), crc32.ChecksumIEEE([]byte(group.UID)))
	var last uint64
	for _, r := range all {
		if digits, ours := strings.CutPrefix(r.Name, prefix); ours {
			if n, err := strconv.ParseUint(digits, 10, 63); err == nil {
				last = max(last, n)
			}
		}
	}
	return prefix + strconv.FormatUint(last+1, 10)
}

// draft returns a request from the group's template. It has a label and no owner, or
// deleting the NodeGroup would delete it too, and so roll it back.
func draft(group *v1.NodeGroup, purpose v1.Purpose, all []request) *v1.CycleNodeRequest {
	return &v1.CycleNodeRequest{
		ObjectMeta: metav1.ObjectMeta{Name: nextName(group, purpose, all), Labels: map[string]string{v1.LabelNodeGroup: string(group.UID)}},
		Spec:       v1.CycleNodeRequestSpec{CycleSpec: *group.Spec.CycleSpec.DeepCopy(), Purpose: purpose},
	}
}

func draftRollout(group *v1.NodeGroup, all []request, window gates.WindowState, now time.Time) *v1.CycleNodeRequest {
	r := draft(group, v1.PurposeRollout, all)
	r.Spec.Selector, r.Spec.OnlyOutdated, r.Spec.MaxNodeAge = group.Spec.NodeSelector.DeepCopy(), true, group.Spec.Automation.MaxNodeAge
	r.Spec.MaxKubeletSkew = group.Spec.Automation.MaxKubeletSkew
	setNotAfter(r, window, now)
	return r
}

// draftRepair leaves out what is for trying something new. A dead node may be the very thing that
// keeps a gate closed.
func draftRepair(group *v1.NodeGroup, all []request, nodes []string) *v1.CycleNodeRequest {
	r := draft(group, v1.PurposeRepair, all)
	r.Spec.NodeNames = nodes[:min(len(nodes), maxNamed)]
	r.Spec.ValidationOptions.SkipMissingNamedNodes, r.Spec.Gates = true, nil
	r.Spec.CycleSettings.Canary, r.Spec.CycleSettings.Stages, r.Spec.CycleSettings.ZoneOrder = nil, nil, ""
	return r
}

// setNotAfter has r start no node once a window has closed.
func setNotAfter(r *v1.CycleNodeRequest, window gates.WindowState, now time.Time) {
	switch was, err := time.Parse(time.RFC3339, r.Annotations[v1.AnnotationNotAfter]); {
	case window.Open && window.Closes.IsZero():
		delete(r.Annotations, v1.AnnotationNotAfter)
	case window.Open:
		metav1.SetMetaDataAnnotation(&r.ObjectMeta, v1.AnnotationNotAfter, fact.Stamp(window.Closes))
	case err != nil || was.After(now):
		metav1.SetMetaDataAnnotation(&r.ObjectMeta, v1.AnnotationNotAfter, fact.Stamp(now))
	}
}

// generate creates the requests that the verdicts ask for.
func (p *pass) generate() error {
	if p.repair.generate {
		r := draftRepair(p.object, p.all, p.repair.nodes)
		if err := p.create(r, &p.repair, &p.repairs, "broken node "+text.Some(p.repair.nodes)); err != nil {
			return err
		}
	}
	if !p.rollout.generate {
		return nil
	}
	r := draftRollout(p.object, p.all, p.policy.windows.At(p.Now.Time), p.Now.Time)
	if !p.survey.changed {
		metav1.SetMetaDataAnnotation(&r.ObjectMeta, annotationRoutine, "true")
	}
	if nodes := p.rollout.nodes; len(nodes) > 0 {
		r.Spec.NodeNames, r.Spec.ValidationOptions.SkipMissingNamedNodes = nodes[:min(len(nodes), maxNamed)], true
	}
	return p.create(r, &p.rollout, &p.rollouts, text.Count(p.survey.outdated.total(), "outdated node"))
}

func (p *pass) create(r *v1.CycleNodeRequest, v *verdict, h *history, what string) error {
	r.Namespace = p.Namespace
	e, err := fact.Ask(&p.Pass, r.Name, &fact.CreateRequest{Request: r})
	switch {
	case errors.Is(err, fact.ErrAsked):
		return err
	case err != nil:
		*v, p.failure = verdict{reason: reasonCreateFailed, message: err.Error(), withheld: true, denial: gates.Decision{Message: err.Error()}}, err
		return nil //nolint:nilerr // The pass goes on to report it, and then fails.
	}
	p.Tell(fact.Log{Message: "Generated a request", Values: []string{"request", r.Name, "for", what}})
	note := text.Long(fmt.Sprintf("Generated request %s for %s", r.Name, what))
	p.Tell(fact.Event{Object: p.object, Related: e.Request, Reason: "RequestGenerated", Action: string(r.Spec.Purpose), Note: string(note)})
	h.active = &request{CycleNodeRequest: e.Request}
	*v = inProgress(h.active)
	return nil
}

// limit keeps the group's own running requests within its windows and cut-offs, which may
// have changed since they were generated.
func (p *pass) limit() error {
	for _, r := range p.all {
		if p.policy.invalid != nil || r.generator() != p.object.UID || r.Status.Phase.Ended() {
			continue
		}
		now, limited := p.Now.Time, r.DeepCopy()
		if r.purpose() == v1.PurposeRollout {
			setNotAfter(limited, p.policy.windows.At(now), now)
		} else if ask(p.cutOffs(), "").withheld {
			setNotAfter(limited, gates.WindowState{}, now)
		}
		if limited.Annotations[v1.AnnotationNotAfter] == r.Annotations[v1.AnnotationNotAfter] {
			continue
		}
		_, err := fact.Ask(&p.Pass, r.Name, &fact.PatchRequest{Before: r.CycleNodeRequest, After: limited, Unlocked: true})
		if errors.Is(err, fact.ErrAsked) {
			return err
		}
		if err != nil && !apierrors.IsNotFound(err) {
			p.failure = err
		}
	}
	return nil
}
