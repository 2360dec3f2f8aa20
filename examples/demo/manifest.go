package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
)

// fromFile reads the user's manifest, before anything is started.
func fromFile(path string) (scenario, error) {
	var in io.Reader = os.Stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close() //nolint:errcheck // Only read from.
		in = file
	}
	objects, err := decode(in)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	hasRequest := false
	for _, obj := range objects {
		if obj.GetKind() != "CycleNodeRequest" {
			continue
		}
		hasRequest = true
		obj.SetNamespace(cmp.Or(obj.GetNamespace(), namespace))
		if obj.GetAPIVersion() != v1.GroupVersion.String() || obj.GetNamespace() != namespace {
			return nil, fmt.Errorf("%s: request %q needs apiVersion %s and namespace %s", path, obj.GetName(), v1.GroupVersion, namespace)
		}
	}
	if !hasRequest {
		return nil, fmt.Errorf("%s holds no CycleNodeRequest", path)
	}
	return func(ctx context.Context, s *stage) error { return s.apply(ctx, objects) }, nil
}

// decode reads YAML or JSON documents, and takes Lists apart. kubectl's own reader
// would have the first run compile all of Kustomize.
func decode(in io.Reader) (objects []*unstructured.Unstructured, err error) {
	documents := yaml.NewYAMLOrJSONDecoder(transform.NewReader(in, unicode.BOMOverride(transform.Nop)), 4096)
	for {
		var document runtime.RawExtension
		if err := documents.Decode(&document); errors.Is(err, io.EOF) {
			return objects, nil
		} else if err != nil {
			return nil, err
		}
		if len(document.Raw) == 0 {
			continue
		}
		decoded, err := runtime.Decode(unstructured.UnstructuredJSONScheme, document.Raw)
		if err != nil {
			return nil, err
		}
		switch decoded := decoded.(type) {
		case *unstructured.Unstructured:
			objects = append(objects, decoded)
		case *unstructured.UnstructuredList:
			for i := range decoded.Items {
				objects = append(objects, &decoded.Items[i])
			}
		}
	}
}

func (s *stage) apply(ctx context.Context, objects []*unstructured.Unstructured) error {
	var requests []*v1.CycleNodeRequest
	for _, obj := range objects {
		if namespaced, _ := s.client.IsObjectNamespaced(obj); namespaced { // Create names an unknown kind
			obj.SetNamespace(cmp.Or(obj.GetNamespace(), "default"))
		}
		// A group's full name depends on the cloud.
		if name, _, _ := unstructured.NestedString(obj.Object, "spec", "nodeGroupName"); name == groupName {
			if err := unstructured.SetNestedField(obj.Object, s.group, "spec", "nodeGroupName"); err != nil {
				return err
			}
		}
		if err := s.client.Create(ctx, obj, client.FieldValidation("Strict")); err != nil {
			return err
		}
		if obj.GetKind() == "CycleNodeRequest" {
			requests = append(requests, s.request(obj.GetName()))
		}
	}
	errs := []error{s.follow(requests...)}
	for _, r := range requests {
		if r.Status.Phase == v1.PhaseFailed {
			errs = append(errs, fmt.Errorf("request %s failed: %s", r.Name, r.Status.Message))
		}
	}
	return errors.Join(errs...)
}
