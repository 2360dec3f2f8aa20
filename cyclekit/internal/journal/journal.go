// Package journal stores the CycleNodeStatus of each node in flight.
package journal

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
)

// Version is the format that this release writes.
const Version = 1

const annotationWriter = "cyclekit.dev/writer"

// Name is that of a node's journal, so a repeated creation makes no second one. The
// journal keeps its name when the Node registers anew, and so comes to have another UID.
func Name(node types.UID) string { return "node-" + string(node) }

// Check says why a journal must be left alone, or returns nil.
func Check(j *v1.CycleNodeStatus) error {
	steps := []v1.Step{
		v1.StepSurging, v1.StepQueued, v1.StepDraining, v1.StepDetaching, v1.StepRecovering, v1.StepSoaking,
		v1.StepConfirming, v1.StepTerminating, v1.StepJoining, v1.StepRollingBack, v1.StepKeepingBoth, v1.StepFinished,
	}
	switch {
	case j.Spec.Version != Version:
		return fmt.Errorf("journal %s has format version %d, and this release reads only %d", j.Name, j.Spec.Version, Version)
	case !slices.Contains(steps, j.Status.Step):
		return fmt.Errorf("journal %s is at the unknown step %q", j.Name, j.Status.Step)
	case j.Spec.Strategy != v1.StrategySurge && j.Spec.Strategy != v1.StrategyTerminateFirst:
		return fmt.Errorf("journal %s has the unknown strategy %q", j.Name, j.Spec.Strategy)
	case j.Spec.Group == "" || j.Spec.Node.MachineID == "" || j.Spec.Node.ProviderID == "" || j.Spec.Node.Name == "" || j.Spec.Node.UID == "":
		return fmt.Errorf("journal %s does not say which node it is for", j.Name)
	case j.Spec.RequestName == "" || j.Spec.RequestUID == "":
		return fmt.Errorf("journal %s does not say which request it is for", j.Name)
	case j.Status.ProviderState != "" && !json.Valid([]byte(j.Status.ProviderState)):
		return fmt.Errorf("journal %s has a providerState that is not JSON", j.Name)
	case (j.Status.Surplus == nil) != (j.Status.SurplusSince == nil):
		return fmt.Errorf("journal %s has only one of surplus and surplusSince", j.Name)
	}
	return nil
}

// Store reads and writes journals, live and with optimistic locking.
type Store struct {
	Client    client.Client
	Namespace string
	// Writer names this process.
	Writer string
}

// Open returns every journal. It first rewrites those that this release can read,
// so that a write of an earlier process's that is still on its way fails.
func (s Store) Open(ctx context.Context) ([]v1.CycleNodeStatus, error) {
	var list v1.CycleNodeStatusList
	if err := s.Client.List(ctx, &list, client.InNamespace(s.Namespace)); err != nil {
		return nil, fmt.Errorf("listing journals: %w", err)
	}
	for i := range list.Items {
		if Check(&list.Items[i]) == nil {
			if err := s.Save(ctx, &list.Items[i]); err != nil {
				return nil, err
			}
		}
	}
	return list.Items, nil
}

// Get returns a journal, or nil if there is none.
func (s Store) Get(ctx context.Context, name string) (*v1.CycleNodeStatus, error) {
	j := &v1.CycleNodeStatus{}
	err := s.Client.Get(ctx, client.ObjectKey{Namespace: s.Namespace, Name: name}, j)
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading journal %s: %w", name, err)
	}
	return j, nil
}

// Save creates or updates j. Only its metadata is refreshed from the answer.
func (s Store) Save(ctx context.Context, j *v1.CycleNodeStatus) (err error) {
	sent := j.DeepCopy()
	sent.ManagedFields = nil
	// The server drops a write that changes nothing, and such a write would fence no other.
	metav1.SetMetaDataAnnotation(&sent.ObjectMeta, annotationWriter, s.Writer+"/"+j.ResourceVersion)
	if Stored(j) {
		err = s.Client.Update(ctx, sent)
	} else {
		sent.Namespace, sent.Finalizers = s.Namespace, []string{v1.Finalizer}
		err = s.Client.Create(ctx, sent)
	}
	if err != nil {
		return fmt.Errorf("saving journal %s: %w", j.Name, err)
	}
	sent.ManagedFields = nil
	j.ObjectMeta = sent.ObjectMeta
	return nil
}

// Unsent drops the intent of a journal whose creation landed late. Its writer never
// saw it stored, and so never made the call.
func Unsent(j *v1.CycleNodeStatus) {
	if Check(j) == nil && strings.HasSuffix(j.Annotations[annotationWriter], "/") {
		j.Status.Intent, j.Status.ProviderState = nil, ""
	}
}

// Stored reports whether j has ever been saved.
func Stored(j *v1.CycleNodeStatus) bool { return j.ResourceVersion != "" }

// Remove deletes j. It is saved as finished on the way, so that a crash between
// the two writes leaves nothing to redo.
func (s Store) Remove(ctx context.Context, j *v1.CycleNodeStatus) error {
	if !Stored(j) {
		return nil
	}
	j.Status.Step = v1.StepFinished
	if controllerutil.RemoveFinalizer(j, v1.Finalizer) {
		if err := s.Save(ctx, j); err != nil {
			return client.IgnoreNotFound(err)
		}
	}
	if err := s.Client.Delete(ctx, j, client.Preconditions{UID: &j.UID}); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting journal %s: %w", j.Name, err)
	}
	return nil
}
