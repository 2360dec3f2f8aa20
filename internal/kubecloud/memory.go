package kubecloud

import (
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// memory is an API server with versions, generations, finalizers and merge patches.
type memory struct {
	// changed hears of each change, in order, with no lock held. It may write.
	changed func(r Resource, o *Object, gone bool)

	mu      sync.Mutex
	objects map[Resource]map[string]*stored
	version int
	unheard []func()
	telling bool
}

type stored struct {
	*Object
	encoded func() json.RawMessage
}

func (m *memory) Get(r Resource, name string) *Object {
	m.mu.Lock()
	defer m.mu.Unlock()
	if s := m.objects[r][name]; s != nil {
		return s.Object
	}
	return nil
}

func (m *memory) all(r Resource) (all []*stored) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(m.objects[r])) {
		all = append(all, m.objects[r][name])
	}
	return all
}

func (m *memory) List(r Resource, group string) (all []*Object) {
	for _, s := range m.all(r) {
		if group == "" || label(s.Object, LabelGroup) == group {
			all = append(all, s.Object)
		}
	}
	return all
}

func (m *memory) Create(r Resource, name string, object Fields) error {
	return m.write(r, name, func(was *Object) (Fields, error) {
		if was != nil {
			return nil, apierrors.NewAlreadyExists(r.GroupVersionResource().GroupResource(), name)
		}
		metadata := Fields{"name": name, "uid": "uid-" + strconv.Itoa(m.version), "creationTimestamp": now()}
		if r.Namespaced {
			metadata["namespace"] = Namespace
		}
		return merge(plain(object), Fields{"apiVersion": r.APIVersion, "kind": r.Kind, "metadata": metadata}), nil
	})
}

func (m *memory) Patch(r Resource, name string, patch Fields) error {
	patch = plain(patch)
	return m.write(r, name, func(was *Object) (Fields, error) {
		if err := meets(r, name, was, "", field[string](&Object{Object: patch}, "metadata", "resourceVersion")); err != nil {
			return nil, err
		}
		return merge(was.Object, patch), nil
	})
}

func (m *memory) Delete(r Resource, name string) error { return m.deleteIf(r, name, "", "") }

func (m *memory) deleteIf(r Resource, name, uid, version string) error {
	return m.write(r, name, func(was *Object) (Fields, error) {
		if err := meets(r, name, was, uid, version); err != nil {
			return nil, err
		}
		if deleting(was) {
			return was.Object, nil
		}
		return merge(was.Object, Nest(now(), "metadata", "deletionTimestamp")), nil
	})
}

func meets(r Resource, name string, o *Object, uid, version string) error {
	switch resource := r.GroupVersionResource().GroupResource(); {
	case o == nil:
		return apierrors.NewNotFound(resource, name)
	case uid != "" && uid != string(o.GetUID()) || version != "" && version != o.GetResourceVersion():
		return apierrors.NewConflict(resource, name, errors.New("the object has been modified"))
	}
	return nil
}

func (m *memory) write(r Resource, name string, edit func(was *Object) (Fields, error)) error {
	defer m.tell()
	m.mu.Lock()
	defer m.mu.Unlock()
	var was *Object
	if s := m.objects[r][name]; s != nil {
		was = s.Object
	}
	fields, err := edit(was)
	if err != nil || was != nil && reflect.DeepEqual(fields, was.Object) {
		return err
	}
	m.version++
	generation := field[int64](was, "metadata", "generation")
	if was == nil || !reflect.DeepEqual(fields["spec"], was.Object["spec"]) {
		generation++
	}
	o := &Object{Object: merge(fields, Nest(Fields{"resourceVersion": strconv.Itoa(m.version), "generation": generation}, "metadata"))}
	if m.objects[r] == nil {
		m.objects[r] = map[string]*stored{}
	}
	m.objects[r][name] = &stored{o, sync.OnceValue(func() json.RawMessage { return encode(o.Object) })}
	gone := deleting(o) && len(field[[]any](o, "metadata", "finalizers")) == 0
	if gone {
		delete(m.objects[r], name)
	}
	m.unheard = append(m.unheard, func() { m.changed(r, o, gone) })
	return nil
}

// tell passes the changes on, unless a caller further up or another goroutine is doing so.
func (m *memory) tell() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.telling {
		return
	}
	for m.telling = true; len(m.unheard) > 0; {
		next := m.unheard[0]
		m.unheard = m.unheard[1:]
		m.mu.Unlock()
		next()
		m.mu.Lock()
	}
	m.telling = false
}

// merge applies a JSON merge patch to a copy.
func merge(base, patch Fields) Fields {
	merged := make(Fields, len(base))
	maps.Copy(merged, base)
	for key, value := range patch {
		if inner, nested := value.(Fields); nested {
			under, _ := base[key].(Fields)
			value = merge(under, inner)
		}
		if merged[key] = value; value == nil {
			delete(merged, key)
		}
	}
	return merged
}

// plain returns fields as they would be after a trip through JSON.
func plain(fields Fields) (decoded Fields) {
	must(utiljson.Unmarshal(encode(fields), &decoded))
	return decoded
}

func encode(value any) []byte {
	data, err := json.Marshal(value)
	must(err)
	return data
}

func now() string { return metav1.Now().UTC().Format(time.RFC3339) }
