package fleet

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/gates"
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

func draftRollout(group *v1.NodeGroup, all []request, window gates.WindowState) *v1.CycleNodeRequest {
	r := draft(group, v1.PurposeRollout, all)
	r.Spec.Selector, r.Spec.OnlyOutdated, r.Spec.MaxNodeAge = group.Spec.NodeSelector.DeepCopy(), true, group.Spec.Automation.MaxNodeAge
	setNotAfter(r, window, time.Now())
	return r
}

func draftRepair(group *v1.NodeGroup, all []request, nodes []string) *v1.CycleNodeRequest {
	r := draft(group, v1.PurposeRepair, all)
	r.Spec.NodeNames = nodes[:min(len(nodes), maxNamed)]
	r.Spec.ValidationOptions.SkipMissingNamedNodes, r.Spec.CycleSettings.Canary = true, nil
	return r
}

// setNotAfter has r start no node once a window has closed.
func setNotAfter(r *v1.CycleNodeRequest, window gates.WindowState, now time.Time) {
	switch was, err := time.Parse(time.RFC3339, r.Annotations[v1.AnnotationNotAfter]); {
	case window.Open && window.Closes.IsZero():
		delete(r.Annotations, v1.AnnotationNotAfter)
	case window.Open:
		metav1.SetMetaDataAnnotation(&r.ObjectMeta, v1.AnnotationNotAfter, stamp(window.Closes))
	case err != nil || was.After(now):
		metav1.SetMetaDataAnnotation(&r.ObjectMeta, v1.AnnotationNotAfter, stamp(now))
	}
}

// generate creates the requests that the verdicts ask for.
func (p *pass) generate(ctx context.Context) error {
	var errs [2]error
	if p.repair.generate {
		p.repair, errs[0] = p.create(ctx, draftRepair(p.object, p.all, p.survey.broken), &p.repairs, "broken node "+text.Some(p.survey.broken))
	}
	if p.rollout.generate {
		r := draftRollout(p.object, p.all, p.policy.windows.At(time.Now()))
		p.rollout, errs[1] = p.create(ctx, r, &p.rollouts, text.Count(p.survey.outdated.total(), "outdated node"))
	}
	return errors.Join(errs[:]...)
}

func (p *pass) create(ctx context.Context, r *v1.CycleNodeRequest, h *history, what string) (verdict, error) {
	r.Namespace = p.Cluster.Namespace
	if err := p.Cluster.Live.Create(ctx, r); err != nil {
		err = fmt.Errorf("creating request %s: %w", r.Name, err)
		return verdict{reason: reasonCreateFailed, message: err.Error(), withheld: true}, err
	}
	log.FromContext(ctx).Info("Generated a request", "request", r.Name, "for", what)
	p.Events.Eventf(p.object, r, corev1.EventTypeNormal, "RequestGenerated", string(r.Spec.Purpose), "%s", text.Long(fmt.Sprintf("Generated request %s for %s", r.Name, what)))
	h.active = &request{CycleNodeRequest: r}
	return inProgress(h.active), nil
}

// limit keeps the group's own running requests within its windows and cut-offs, which
// may have changed since they were generated.
func (p *pass) limit(ctx context.Context) error {
	if p.policy.invalid != nil {
		return nil //nolint:nilerr // The status reports it, and a retry would not help.
	}
	var errs []error
	for _, r := range p.all {
		if r.generator() != p.object.UID || r.Status.Phase.Ended() {
			continue
		}
		now, limited := time.Now(), r.DeepCopy()
		if r.purpose() == v1.PurposeRollout {
			setNotAfter(limited, p.policy.windows.At(now), now)
		} else if d, err := p.cutOffs.Check(ctx); err == nil && !d.Allowed {
			setNotAfter(limited, gates.WindowState{}, now)
		}
		if limited.Annotations[v1.AnnotationNotAfter] == r.Annotations[v1.AnnotationNotAfter] {
			continue
		}
		if err := p.Cluster.Live.Patch(ctx, limited, client.MergeFrom(r.CycleNodeRequest)); client.IgnoreNotFound(err) != nil {
			errs = append(errs, fmt.Errorf("limiting request %s: %w", r.Name, err))
		}
	}
	return errors.Join(errs...)
}
