package interop

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/cyclekit/kit/internal/kubecloud"
)

// patience is how long a peer may take over anything, on a machine that is busy with much else.
const patience = 10 * time.Minute

// store is a kubecloud.Store on a real API server. Once ctx has ended it finds nothing.
type store struct {
	ctx    context.Context
	client dynamic.Interface
}

func newStore(ctx context.Context, config *rest.Config) (*store, error) {
	client, err := dynamic.NewForConfig(config)
	return &store{ctx, client}, err
}

func (s *store) of(r kubecloud.Resource) dynamic.ResourceInterface {
	if r.Namespaced {
		return s.client.Resource(r.GroupVersionResource()).Namespace(kubecloud.Namespace)
	}
	return s.client.Resource(r.GroupVersionResource())
}

func (s *store) found(err error) bool {
	if err != nil && !apierrors.IsNotFound(err) && s.ctx.Err() == nil {
		panic(err)
	}
	return err == nil
}

func (s *store) Get(r kubecloud.Resource, name string) *kubecloud.Object {
	if o, err := s.of(r).Get(s.ctx, name, metav1.GetOptions{}); s.found(err) {
		return o
	}
	return nil
}

func (s *store) List(r kubecloud.Resource, group string) (all []*kubecloud.Object) {
	options := metav1.ListOptions{ResourceVersion: "0"}
	if group != "" {
		options.LabelSelector = kubecloud.LabelGroup + "=" + group
	}
	if list, err := s.of(r).List(s.ctx, options); s.found(err) {
		for i := range list.Items {
			all = append(all, &list.Items[i])
		}
	}
	return all
}

func (s *store) Create(r kubecloud.Resource, name string, object kubecloud.Fields) error {
	o := &kubecloud.Object{Object: object}
	o.SetAPIVersion(r.APIVersion)
	o.SetKind(r.Kind)
	o.SetName(name)
	_, err := s.of(r).Create(s.ctx, o, metav1.CreateOptions{})
	return s.unlessStopped(err)
}

func (s *store) Patch(r kubecloud.Resource, name string, patch kubecloud.Fields) error {
	data, err := json.Marshal(patch)
	if err == nil {
		_, err = s.of(r).Patch(s.ctx, name, types.MergePatchType, data, metav1.PatchOptions{})
	}
	return s.unlessStopped(err)
}

func (s *store) Delete(r kubecloud.Resource, name string) error {
	return s.unlessStopped(s.of(r).Delete(s.ctx, name, metav1.DeleteOptions{}))
}

// unlessStopped spares an interrupted demo a panic.
func (s *store) unlessStopped(err error) error {
	if s.ctx.Err() == nil {
		return err
	}
	return nil
}

func (s *store) Await(what string, done func() bool) {
	for began := time.Now(); s.ctx.Err() == nil && !done(); time.Sleep(min(200*time.Millisecond+time.Since(began)/5, time.Second)) {
		if time.Since(began) > patience {
			panic(fmt.Sprintf("interop: waited %s for %s", patience, what))
		}
	}
}

// watch tells of each change, until ctx ends.
func (s *store) watch(r kubecloud.Resource, tell func(r kubecloud.Resource, o *kubecloud.Object, gone bool)) {
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ObjectType: &kubecloud.Object{},
		ListerWatcher: &cache.ListWatch{
			ListWithContextFunc:  func(ctx context.Context, o metav1.ListOptions) (runtime.Object, error) { return s.of(r).List(ctx, o) },
			WatchFuncWithContext: func(ctx context.Context, o metav1.ListOptions) (watch.Interface, error) { return s.of(r).Watch(ctx, o) },
		},
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc:    func(o any) { tell(r, o.(*kubecloud.Object), false) },
			UpdateFunc: func(_, o any) { tell(r, o.(*kubecloud.Object), false) },
			DeleteFunc: func(o any) {
				if missed, ok := o.(cache.DeletedFinalStateUnknown); ok {
					o = missed.Obj
				}
				tell(r, o.(*kubecloud.Object), true)
			},
		},
	})
	informer.RunWithContext(s.ctx)
}
