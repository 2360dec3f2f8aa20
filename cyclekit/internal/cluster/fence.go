package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	leaseName = "cyclekit-writer"
	// trust is how long one look at the Lease permits writes for.
	trust     = time.Second
	slowLooks = 3
)

// ErrDeposed means that another process has taken over.
var ErrDeposed = errors.New("another cyclekit controller has taken over this namespace")

// Fence stops a process that has lost its leadership without noticing, which
// leader election alone does not. Each engine writes its name into one Lease when
// it starts, and no write leaves an engine that has not just seen its name there.
type Fence struct {
	client  client.Client
	key     client.ObjectKey
	id      string
	deposed chan struct{}
	depose  func()

	mu      sync.Mutex
	checked time.Time
}

func newFence(c client.Client, namespace string) *Fence {
	f := &Fence{client: c, key: client.ObjectKey{Namespace: namespace, Name: leaseName}, id: string(uuid.NewUUID()), deposed: make(chan struct{})}
	f.depose = sync.OnceFunc(func() { close(f.deposed) })
	return f
}

// ID names this writer.
func (f *Fence) ID() string { return f.id }

// Deposed is closed once another writer has been seen.
func (f *Fence) Deposed() <-chan struct{} { return f.deposed }

// Take makes this process the writer, and waits until an earlier one has to have
// noticed.
func (f *Fence) Take(ctx context.Context) error {
	lease, err := f.read(ctx)
	if err != nil || lease == nil {
		return err
	}
	lease.Spec.HolderIdentity, lease.Spec.AcquireTime = &f.id, ptr.To(metav1.NowMicro())
	if err := f.client.Update(ctx, lease); err != nil {
		return fmt.Errorf("taking Lease %s: %w", f.key, err)
	}
	select {
	case <-time.After(trust + trust/2):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Check returns nil if this process was the writer a moment ago. It does not trust a late
// answer, and asks again:
//
//  1. The server reads the Lease, with this process's name in it.
//  2. The answer is held up. Another process takes the Lease, waits, and begins to write.
//  3. The answer arrives.
//
// If several answers are about equally late, the server is simply slow, and holding back
// would stop all work.
func (f *Fence) Check(ctx context.Context) error {
	var took []time.Duration
	for {
		if trusted, err := f.trusted(); trusted || err != nil {
			return err
		}
		if n := len(took); n >= slowLooks && slices.Max(took[n-slowLooks:]) <= slices.Min(took[n-slowLooks:])+trust {
			return nil
		}
		asked := time.Now()
		if err := f.Look(ctx); err != nil {
			return err
		}
		took = append(took, time.Since(asked))
	}
}

func (f *Fence) trusted() (bool, error) {
	select {
	case <-f.deposed:
		return false, ErrDeposed
	default:
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	return time.Since(f.checked) < trust, nil
}

// Look reads the Lease, and returns nil if this process was the writer when it asked.
func (f *Fence) Look(ctx context.Context) error {
	asked := time.Now()
	lease, err := f.read(ctx)
	if err != nil {
		return err
	}
	if lease != nil && ptr.Deref(lease.Spec.HolderIdentity, "") != f.id {
		f.depose()
		return ErrDeposed
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if asked.After(f.checked) {
		f.checked = asked
	}
	return nil
}

// read returns the Lease, or else creates it and returns nil. Where the namespace
// is missing or terminating there can be none, and clean-up goes on unfenced.
func (f *Fence) read(ctx context.Context) (*coordinationv1.Lease, error) {
	lease := &coordinationv1.Lease{}
	err := f.client.Get(ctx, f.key, lease)
	if err == nil {
		return lease, nil
	}
	if apierrors.IsNotFound(err) {
		err = f.client.Create(ctx, &coordinationv1.Lease{
			ObjectMeta: metav1.ObjectMeta{Namespace: f.key.Namespace, Name: f.key.Name},
			Spec:       coordinationv1.LeaseSpec{HolderIdentity: &f.id, AcquireTime: ptr.To(metav1.NowMicro())},
		})
	}
	if err == nil || apierrors.IsNotFound(err) || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		return nil, nil
	}
	return nil, fmt.Errorf("reading Lease %s: %w", f.key, err)
}

func (f *Fence) guard(c *http.Client) *http.Client {
	guarded := *c
	guarded.Transport = fencedTransport{f, cmp.Or(c.Transport, http.DefaultTransport)}
	return &guarded
}

type fencedTransport struct {
	fence *Fence
	next  http.RoundTripper
}

func (t fencedTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Method != http.MethodGet {
		if err := t.fence.Check(req.Context()); err != nil {
			if req.Body != nil {
				err = errors.Join(err, req.Body.Close())
			}
			return nil, err
		}
	}
	return t.next.RoundTrip(req)
}
