package apiserver

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cyclekit/kit/cyclekit/sandbox/internal/store"
)

// write is one request's access to a resource, with the server's lock held.
type write struct {
	*Server
	*resource
	dryRun bool
}

func (w write) get(key types.NamespacedName) (client.Object, error) {
	obj := store.Get[client.Object](w.store, w.kind, key)
	if obj == nil {
		return nil, apierrors.NewNotFound(w.groupResource(), key.Name)
	}
	return obj, nil
}

// commit replaces old with obj. Either may be nil.
func (w write) commit(old, obj client.Object) {
	if w.dryRun {
		return
	}
	w.version++
	if obj != nil {
		obj.SetResourceVersion(strconv.FormatUint(w.version, 10))
	}
	e := store.Event{Kind: w.kind, Old: old, New: obj, Version: w.version}
	w.store.Apply(e)
	w.feed.publish(e)
}

func (w write) invalid(obj client.Object, errs ...*field.Error) error {
	return apierrors.NewInvalid(w.gvk.GroupKind(), obj.GetName(), errs)
}

func (w write) create(obj client.Object) (client.Object, error) {
	w.created++
	if prefix := obj.GetGenerateName(); obj.GetName() == "" && prefix != "" {
		obj.SetName(fmt.Sprintf("%.58s%05s", prefix, strconv.FormatUint(w.created, 36)))
	}
	if obj.GetName() == "" {
		return nil, w.invalid(obj, field.Required(field.NewPath("metadata", "name"), "name or generateName is required"))
	}
	if obj.GetResourceVersion() != "" {
		return nil, errors.New("resourceVersion should not be set on objects to be created")
	}
	if _, err := w.get(client.ObjectKeyFromObject(obj)); err == nil {
		return nil, apierrors.NewAlreadyExists(w.groupResource(), obj.GetName())
	}
	obj.GetObjectKind().SetGroupVersionKind(w.gvk)
	// Counted, not random, so that a history can be replayed.
	obj.SetUID(types.UID(fmt.Sprintf("%08x-0000-4000-8000-%012x", uint32(w.created*2654435761), w.created)))
	obj.SetCreationTimestamp(metav1.Now().Rfc3339Copy())
	obj.SetDeletionTimestamp(nil)
	obj.SetGeneration(1)
	if w.is(hasStatus) && w.kind != store.Node { // a kubelet registers with its status
		copyStatus(obj, w.newObject())
	}
	setDefaults(obj)
	w.commit(nil, obj)
	return obj, nil
}

func (w write) check(old client.Object, uid types.UID, version string) error {
	switch {
	case uid != "" && uid != old.GetUID():
		return apierrors.NewConflict(w.groupResource(), old.GetName(),
			fmt.Errorf("precondition failed: UID in precondition: %s, UID in object meta: %s", uid, old.GetUID()))
	case version != "" && version != old.GetResourceVersion():
		return apierrors.NewConflict(w.groupResource(), old.GetName(),
			errors.New("the object has been modified; please apply your changes to the latest version and try again"))
	}
	return nil
}

func (w write) update(obj client.Object, status bool) (client.Object, error) {
	old, err := w.get(client.ObjectKeyFromObject(obj))
	if err != nil {
		return nil, err
	}
	if err := w.check(old, obj.GetUID(), obj.GetResourceVersion()); err != nil {
		return nil, err
	}
	if w.is(custom) && obj.GetResourceVersion() == "" {
		return nil, w.invalid(obj, field.Required(field.NewPath("metadata", "resourceVersion"), "must be specified for an update"))
	}
	if status {
		from := obj
		obj = clone(old)
		copyStatus(obj, from)
	} else {
		if w.is(hasStatus) {
			copyStatus(obj, old)
		}
		obj.GetObjectKind().SetGroupVersionKind(w.gvk)
		obj.SetUID(old.GetUID())
		obj.SetResourceVersion(old.GetResourceVersion())
		obj.SetCreationTimestamp(old.GetCreationTimestamp())
		obj.SetDeletionTimestamp(old.GetDeletionTimestamp())
		obj.SetDeletionGracePeriodSeconds(old.GetDeletionGracePeriodSeconds())
		obj.SetGeneration(old.GetGeneration())
		setDefaults(obj)
		if specChanged(old, obj) {
			obj.SetGeneration(old.GetGeneration() + 1)
		}
	}
	if old.GetDeletionTimestamp() != nil {
		if errs := validation.ValidateNoNewFinalizers(obj.GetFinalizers(), old.GetFinalizers(), field.NewPath("metadata", "finalizers")); len(errs) > 0 {
			return nil, w.invalid(obj, errs...)
		}
		if len(obj.GetFinalizers()) == 0 && ptr.Deref(obj.GetDeletionGracePeriodSeconds(), 0) == 0 {
			w.commit(old, nil)
			return obj, nil
		}
	}
	if same(old, obj) {
		return old, nil
	}
	w.commit(old, obj)
	return obj, nil
}

func (w write) patch(key types.NamespacedName, patchType types.PatchType, patch []byte, status bool) (client.Object, error) {
	old, err := w.get(key)
	if err != nil {
		return nil, err
	}
	data, err := json.Marshal(old)
	if err != nil {
		return nil, err
	}
	switch {
	case patchType == types.MergePatchType:
		data, err = jsonpatch.MergePatch(data, patch)
	case patchType == types.StrategicMergePatchType && !w.is(custom):
		data, err = strategicpatch.StrategicMergePatch(data, patch, old)
	case patchType == types.JSONPatchType:
		var operations jsonpatch.Patch
		if operations, err = jsonpatch.DecodePatch(patch); err == nil {
			if data, err = operations.Apply(data); err != nil {
				return nil, w.invalid(old, field.Invalid(field.NewPath("patch"), string(patch), err.Error()))
			}
		}
	default:
		return nil, apierrors.NewGenericServerResponse(http.StatusUnsupportedMediaType, http.MethodPatch, w.groupResource(), key.Name,
			fmt.Sprintf("the in-memory API server does not take %s here", patchType), 0, false)
	}
	if err != nil {
		return nil, err
	}
	obj := w.newObject()
	if err := decode(data, obj); err != nil {
		return nil, err
	}
	if client.ObjectKeyFromObject(obj) != key {
		return nil, errors.New("a patch cannot change an object's name or namespace")
	}
	// The real server looks at the version first, and takes a patch with another
	// UID for an attempt to change it.
	if err := w.check(old, "", obj.GetResourceVersion()); err != nil {
		return nil, err
	}
	if uid := obj.GetUID(); uid != "" && uid != old.GetUID() {
		return nil, w.invalid(obj, field.Invalid(field.NewPath("metadata", "uid"), uid, validation.FieldImmutableErrorMsg))
	}
	return w.update(obj, status)
}

// deletable returns the object that options allow to be deleted.
func (w write) deletable(key types.NamespacedName, options *metav1.DeleteOptions) (client.Object, error) {
	old, err := w.get(key)
	if p := options.Preconditions; err == nil && p != nil {
		err = w.check(old, ptr.Deref(p.UID, ""), ptr.Deref(p.ResourceVersion, ""))
	}
	return old, err
}

func (w write) delete(key types.NamespacedName, options *metav1.DeleteOptions) (client.Object, error) {
	old, err := w.deletable(key, options)
	if err != nil {
		return nil, err
	}
	var grace int64
	if pod, ok := old.(*corev1.Pod); ok && pod.Spec.NodeName != "" && !store.PodFinished(pod) {
		grace = ptr.Deref(options.GracePeriodSeconds, *pod.Spec.TerminationGracePeriodSeconds)
	}
	if grace == 0 && len(old.GetFinalizers()) == 0 {
		w.commit(old, nil)
		return old, nil
	}
	if old.GetDeletionTimestamp() != nil && grace >= ptr.Deref(old.GetDeletionGracePeriodSeconds(), 0) {
		return old, nil
	}
	obj := clone(old)
	deadline := metav1.NewTime(time.Now().Add(time.Duration(grace) * time.Second)).Rfc3339Copy()
	obj.SetDeletionTimestamp(&deadline)
	obj.SetDeletionGracePeriodSeconds(&grace)
	obj.SetGeneration(old.GetGeneration() + 1)
	w.commit(old, obj)
	return obj, nil
}
