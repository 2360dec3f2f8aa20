package plugin

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/providers/cloudsim"
	"github.com/cyclekit/kit/providers/fake"
)

func init() { log.SetLogger(logr.Discard()) } // envtest complains if there is none

// rig runs the plugin against a sandbox, with the test as the controller.
type rig struct {
	*testing.T
	cloud      *fake.Cloud
	box        *sandbox.Sandbox
	kubeconfig string
}

func start(t *testing.T, opts ...sandbox.Option) *rig {
	r := &rig{T: t, cloud: fake.New(cloudsim.Timing{}), kubeconfig: filepath.Join(t.TempDir(), "kubeconfig")}
	t.Cleanup(r.cloud.Close)
	var err error
	r.box, err = sandbox.Start(t.Context(), r.cloud, opts...)
	r.must(err)
	t.Cleanup(func() { r.must(r.box.Stop()) })
	config, err := r.box.Kubeconfig()
	r.must(err)
	r.must(os.WriteFile(r.kubeconfig, config, 0o600))
	return r
}

// sub runs a test, and clears the cluster after it.
func (r *rig) sub(name string, test func(*rig)) {
	r.Run(name, func(t *testing.T) {
		sub := *r
		sub.T = t
		defer func() {
			sub.must(r.box.Client().DeleteAllOf(t.Context(), &v1.NodeGroup{}))
			sub.must(r.box.Client().DeleteAllOf(t.Context(), &v1.CycleFreeze{}))
			sub.must(r.box.Client().DeleteAllOf(t.Context(), &v1.CycleNodeRequest{}, client.InNamespace(metav1.NamespaceSystem)))
		}()
		test(&sub)
	})
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) same(got, want any) {
	r.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		r.Errorf("-want +got:\n%s", diff)
	}
}

func (r *rig) eventually(what string, holds func() bool) {
	r.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.Fatalf("still waiting for %s", what)
		}
	}
}

func (r *rig) nodeGroup(name string, edits ...func(*v1.NodeGroup)) *v1.NodeGroup {
	r.Helper()
	group := &v1.NodeGroup{ObjectMeta: metav1.ObjectMeta{Name: name}}
	group.Spec.NodeGroupName = name
	for _, edit := range edits {
		edit(group)
	}
	r.must(r.box.Client().Create(r.Context(), group))
	return group
}

func (r *rig) request(name string, status v1.CycleNodeRequestStatus, edits ...func(*v1.CycleNodeRequest)) *v1.CycleNodeRequest {
	r.Helper()
	request := &v1.CycleNodeRequest{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: name}}
	request.Spec.NodeGroupName = "workers"
	for _, edit := range edits {
		edit(request)
	}
	r.must(r.box.Client().Create(r.Context(), request))
	r.report(request, status)
	return request
}

// report writes status, as the controller would.
func (r *rig) report(request *v1.CycleNodeRequest, status v1.CycleNodeRequestStatus) {
	r.Helper()
	r.refresh(request).Status = status
	r.must(r.box.Client().Status().Update(r.Context(), request))
}

func (r *rig) refresh(request *v1.CycleNodeRequest) *v1.CycleNodeRequest {
	r.Helper()
	r.must(r.box.Client().Get(r.Context(), client.ObjectKeyFromObject(request), request))
	return request
}

// stored waits until there are n requests.
func (r *rig) stored(n int) []v1.CycleNodeRequest {
	r.Helper()
	var list v1.CycleNodeRequestList
	r.eventually(fmt.Sprint(n, " requests"), func() bool {
		r.must(r.box.Client().List(r.Context(), &list, client.InNamespace(metav1.NamespaceSystem)))
		return len(list.Items) == n
	})
	return list.Items
}

type buffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

// invocation is the plugin, running.
type invocation struct {
	*rig
	out, errOut buffer
	interrupt   func()
	code        chan int
}

func (r *rig) cycle(args ...string) *invocation {
	ctx, cancel := context.WithTimeout(r.Context(), 2*time.Minute)
	in := &invocation{rig: r, interrupt: cancel, code: make(chan int, 1)}
	args = append([]string{args[0], "--kubeconfig", r.kubeconfig}, args[1:]...)
	go func() { in.code <- run(ctx, args, genericiooptions.IOStreams{Out: &in.out, ErrOut: &in.errOut}) }()
	return in
}

func (in *invocation) awaits(text string) {
	in.Helper()
	in.eventually(text, func() bool { return strings.Contains(in.out.String()+in.errOut.String(), text) })
}

// exits waits for the end, checks the code and what was said, and returns stdout.
func (in *invocation) exits(code int, said ...string) string {
	in.Helper()
	got := <-in.code
	all := in.out.String() + in.errOut.String()
	if got != code {
		in.Errorf("exit code %d, want %d:\n%s", got, code, all)
	}
	for _, text := range said {
		if !strings.Contains(all, text) {
			in.Errorf("the output lacks %q:\n%s", text, all)
		}
	}
	return in.out.String()
}
