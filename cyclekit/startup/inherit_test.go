package startup_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/startup"
)

type (
	embedding struct{ cache.Cache }
	opaque    struct{ hidden }
	hidden    interface{ cache.Cache }
)

func TestNeededKindsKeepTheScopeOfTheHostsCache(t *testing.T) {
	type (
		namespaces = map[string]cache.Config
		byObject   = map[client.Object]cache.ByObject
	)
	red, blue := labels.SelectorFromSet(labels.Set{"team": "red"}), labels.SelectorFromSet(labels.Set{"team": "blue"})
	narrow := cache.Options{DefaultNamespaces: namespaces{"default": {}}, DefaultLabelSelector: red}
	const everything = "blue default/blue default/red kube-system/blue kube-system/red red"
	for name, c := range map[string]struct {
		host, own cache.Options
		wrap      func(cache.Cache) cache.Cache
		want      string
	}{
		"NoLimit":           {want: everything},
		"Namespace":         {host: cache.Options{DefaultNamespaces: namespaces{"default": {}}}, want: "blue default/blue default/red red"},
		"Field":             {host: cache.Options{DefaultFieldSelector: fields.OneTermEqualSelector("metadata.name", "blue")}, want: "blue default/blue kube-system/blue"},
		"NamespaceAndLabel": {host: narrow, want: "default/red red"},
		"LabelByNamespace": {
			host: cache.Options{DefaultNamespaces: namespaces{"default": {LabelSelector: red}, cache.AllNamespaces: {LabelSelector: blue}}},
			want: "blue default/red kube-system/blue red",
		},
		"ByObject": {
			host: cache.Options{DefaultLabelSelector: red, ByObject: byObject{&v1.CycleNodeRequest{}: {Namespaces: namespaces{"kube-system": {}}, Label: blue}}},
			want: "kube-system/blue red",
		},
		"OwnLabel":       {host: narrow, own: cache.Options{DefaultLabelSelector: blue}, want: "blue default/blue"},
		"OwnLabelOfKind": {host: narrow, own: cache.Options{ByObject: byObject{&v1.CycleNodeRequest{}: {Label: blue}}}, want: "default/blue red"},
		"OwnNamespace":   {host: narrow, own: cache.Options{DefaultNamespaces: namespaces{"kube-system": {}}}, want: "kube-system/red red"},
		"OwnEmptyMap":    {host: narrow, own: cache.Options{ByObject: byObject{&v1.CycleNodeRequest{}: {Namespaces: namespaces{}}}}, want: "default/red kube-system/red red"},
		"Widened":        {host: narrow, own: cache.Options{DefaultNamespaces: namespaces{cache.AllNamespaces: {}}, DefaultLabelSelector: labels.Everything()}, want: everything},
		"Embedded":       {host: narrow, wrap: func(c cache.Cache) cache.Cache { return embedding{c} }, want: "default/red red"},
		"Opaque":         {host: narrow, wrap: func(c cache.Cache) cache.Cache { return &opaque{c} }, want: everything},
	} {
		t.Run(name, func(t *testing.T) {
			virtually(t, func(t *testing.T, cluster *virtualCluster) {
				for _, team := range []string{"red", "blue"} {
					meta := metav1.ObjectMeta{Name: team, Labels: map[string]string{"team": team}}
					must(t, cluster.Client().Create(t.Context(), &v1.NodeGroup{ObjectMeta: meta}))
					for _, meta.Namespace = range []string{"default", "kube-system"} {
						must(t, cluster.Client().Create(t.Context(), &v1.CycleNodeRequest{ObjectMeta: meta}))
					}
				}
				opts := manager.Options{Cache: c.host}
				if c.wrap != nil {
					opts.NewCache = func(cfg *rest.Config, opts cache.Options) (cache.Cache, error) {
						inner, err := cache.New(cfg, opts)
						return c.wrap(inner), err
					}
				}
				h := cluster.host(t, opts)
				var seen []string
				_, err := startup.Add(h, "both", []client.Object{&v1.NodeGroup{}, &v1.CycleNodeRequest{}}, func(ctx context.Context, mgr manager.Manager) error {
					var groups v1.NodeGroupList
					var requests v1.CycleNodeRequestList
					err := errors.Join(mgr.GetClient().List(ctx, &groups), mgr.GetClient().List(ctx, &requests))
					for _, g := range groups.Items {
						seen = append(seen, g.Name)
					}
					for _, r := range requests.Items {
						seen = append(seen, r.Namespace+"/"+r.Name)
					}
					return err
				}, startup.WithCacheOptions(c.own))
				must(t, err)
				h.start(t)
				time.Sleep(time.Minute)
				must(t, h.stop())
				slices.Sort(seen)
				if got := strings.Join(seen, " "); got != c.want {
					t.Errorf("it sees %q, want %q", got, c.want)
				}
				if warned := len(h.log.matching("Cannot see the namespaces")) > 0; warned != (name == "Opaque") {
					t.Errorf("it warned: %t", warned)
				}
			})
		})
	}
}
