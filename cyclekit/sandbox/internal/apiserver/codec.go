package apiserver

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const protobufMagic = "k8s\x00"

// message is what every built-in type is.
type message interface {
	Marshal() ([]byte, error)
	Unmarshal([]byte) error
}

func decode(data []byte, into runtime.Object) error {
	m, ok := into.(message)
	if !ok || !bytes.HasPrefix(data, []byte(protobufMagic)) {
		return utiljson.Unmarshal(data, into)
	}
	var envelope runtime.Unknown
	if err := envelope.Unmarshal(data[len(protobufMagic):]); err != nil {
		return err
	}
	return m.Unmarshal(envelope.Raw)
}

// format is how a client wants its answers.
type format int

const (
	asJSON format = iota
	asProtobuf
	asMetadata
)

func negotiate(r *resource, accept string) format {
	switch {
	case strings.Contains(accept, "as=PartialObjectMetadata"):
		return asMetadata
	case strings.HasPrefix(accept, runtime.ContentTypeProtobuf) && !r.is(custom):
		return asProtobuf
	}
	return asJSON
}

func (f format) contentType() string {
	if f == asProtobuf {
		return runtime.ContentTypeProtobuf
	}
	return runtime.ContentTypeJSON
}

func (f format) encode(obj runtime.Object) ([]byte, error) {
	if f == asProtobuf {
		return runtime.Encode(protobuf.NewSerializer(scheme.Scheme, scheme.Scheme), obj)
	}
	return json.Marshal(obj)
}

func (f format) project(obj client.Object) runtime.Object {
	if f != asMetadata {
		return obj
	}
	partial := meta.AsPartialObjectMetadata(obj)
	partial.SetGroupVersionKind(metav1.SchemeGroupVersion.WithKind("PartialObjectMetadata"))
	return partial
}

func (f format) object(obj client.Object) ([]byte, error) { return f.encode(f.project(obj)) }

func (f format) list(r *resource, objects []client.Object, version, next string) ([]byte, error) {
	gvk := r.gvk.GroupVersion().WithKind(r.gvk.Kind + "List")
	var list client.ObjectList
	switch {
	case f == asMetadata:
		list, gvk = &metav1.PartialObjectMetadataList{}, metav1.SchemeGroupVersion.WithKind("PartialObjectMetadataList")
	case r.is(custom):
		list = &unstructured.UnstructuredList{}
	default:
		typed, err := scheme.Scheme.New(gvk)
		if err != nil {
			return nil, err
		}
		list = typed.(client.ObjectList)
	}
	items := make([]runtime.Object, len(objects))
	for i, obj := range objects {
		items[i] = f.project(obj)
	}
	if err := meta.SetList(list, items); err != nil {
		return nil, err
	}
	list.GetObjectKind().SetGroupVersionKind(gvk)
	list.SetResourceVersion(version)
	list.SetContinue(next)
	return f.encode(list)
}

// frame encodes one event of a watch stream.
func (f format) frame(eventType watch.EventType, obj client.Object) ([]byte, error) {
	raw, err := f.object(obj)
	if err != nil {
		return nil, err
	}
	if f != asProtobuf {
		return append(append([]byte(`{"type":"`+eventType+`","object":`), raw...), "}\n"...), nil
	}
	event := metav1.WatchEvent{Type: string(eventType), Object: runtime.RawExtension{Raw: raw}}
	data, err := event.Marshal()
	return append(binary.BigEndian.AppendUint32(nil, uint32(len(data))), data...), err
}
