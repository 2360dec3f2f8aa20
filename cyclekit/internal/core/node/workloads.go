package node

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/drain"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
)

// maxEntries is the journal's limit on workloads, and on the evictions of each.
const maxEntries = 2048

// baselineLife is how long a workload is taken to keep its size. A new pod is seldom Ready sooner.
const baselineLife = 3 * time.Second

func keyOf(w *v1.MovedWorkload) fact.Workload {
	return fact.Workload{Kind: w.Kind, Namespace: w.Namespace, Name: w.Name}
}

func (p *pass) readWorkload(key fact.Workload) (*fact.ReadWorkload, error) {
	return fact.Ask(&p.Pass, key.String(), &fact.ReadWorkload{Workload: key})
}

// ownerReader reads owners for one look at a node's pods, and lists no namespace twice.
type ownerReader struct {
	*pass
	listed []*fact.ReadWorkload
}

func (r *ownerReader) read(key fact.Workload) (*fact.ReadWorkload, error) {
	for _, list := range r.listed {
		if i := slices.IndexFunc(list.Neighbours, func(w *fact.ReadWorkload) bool { return w.Workload == key }); i >= 0 {
			list.Neighbours[i].Outcome = list.Outcome
			return list.Neighbours[i], nil
		}
	}
	w, err := r.readWorkload(key)
	if len(w.Neighbours) > 0 {
		r.listed = append(r.listed, w)
	}
	return w, err
}

func findWorkload(j *v1.CycleNodeStatus, key fact.Workload) *v1.MovedWorkload {
	for i := range j.Status.Workloads {
		if w := &j.Status.Workloads[i]; w.Name == key.Name && keyOf(w) == key {
			return w
		}
	}
	return nil
}

// noteWorkloads gives a baseline to each owner of pods that has none yet.
func (p *pass) noteWorkloads(pods []corev1.Pod) error {
	givenUp, err := p.givenUp(pods)
	if err != nil {
		return err
	}
	owners := &ownerReader{pass: p}
	for i := range pods {
		p.recallSurge(&pods[i])
		key, counts := fact.OwnerOf(&pods[i])
		if !counts || slices.Contains(givenUp, key) || !drain.Movable(&pods[i]) || pods[i].DeletionTimestamp != nil {
			continue
		}
		if noted := findWorkload(p.CycleNodeStatus, key); noted != nil {
			if err := p.raiseBaseline(noted, owners); err != nil {
				return err
			}
			continue
		}
		owner, err := owners.read(key)
		if err != nil {
			return err
		}
		// A restart scales the ReplicaSet away, so its Deployment is what has to be whole.
		if owner.Replicas == 1 && owner.Deployment != "" && p.orders.Spec.CycleSettings.SingleReplica == v1.SingleReplicaRestart {
			parent, err := p.readWorkload(fact.Workload{Kind: "Deployment", Namespace: key.Namespace, Name: owner.Deployment})
			if err != nil {
				return err
			}
			p.noteWorkload(parent)
		}
		p.noteWorkload(owner)
	}
	return nil
}

// recallSurge notes a pod that has got an extra one beside it, if a crash has lost that. It has
// no controller by now.
func (p *pass) recallSurge(pod *corev1.Pod) {
	for _, owner := range pod.OwnerReferences {
		if hash := pod.Annotations[drain.AnnotationSurged]; hash != "" {
			if w := findWorkload(p.CycleNodeStatus, fact.Workload{Kind: "ReplicaSet", Namespace: pod.Namespace, Name: owner.Name + "-" + hash}); w != nil && len(w.Evictions) == 0 {
				w.Evictions = append(w.Evictions, metav1.NewMicroTime(p.Now.Time))
			}
		}
	}
}

// givenUp returns the owners of those pods whose local volumes are to end with the machine. They
// can run on no other, so their return is not waited for.
func (p *pass) givenUp(pods []corev1.Pod) (owners []fact.Workload, err error) {
	keeping := p.orders.Settings
	if keeping.KeepLocalVolumes && (!keeping.Repair || fact.Ready(p.old())) {
		return nil, nil
	}
	keeping.KeepLocalVolumes = true
	// A pod that was not in an earlier list of this pass needs another answer.
	var about strings.Builder
	for i := range pods {
		about.WriteString(string(pods[i].UID))
	}
	e, err := fact.Ask(&p.Pass, about.String(), &fact.Inspect{Pods: pods, Settings: keeping})
	for _, f := range e.Findings {
		if owner, _ := fact.OwnerOf(f.Pod); f.Reason == drain.LocalVolume {
			owners = append(owners, owner)
		}
	}
	return owners, err
}

func (p *pass) noteWorkload(w *fact.ReadWorkload) {
	key := w.Workload
	if findWorkload(p.CycleNodeStatus, key) != nil || len(p.Status.Workloads) >= maxEntries {
		return
	}
	// What was just read may already lack pods that other nodes have evicted.
	baseline := w.Ready
	for _, shared := range p.sharedWorkloads(key) {
		baseline = max(baseline, shared.Baseline)
	}
	p.Status.Workloads = append(p.Status.Workloads, v1.MovedWorkload{Kind: key.Kind, Namespace: key.Namespace, Name: key.Name, Baseline: baseline})
	p.noteBaseline(w, baseline)
}

// baselineRead is what an owner was like when its baseline was read.
type baselineRead struct {
	version string
	at      time.Time
	// full is set if the baseline cannot rise unless the workload grows. Only an owner that says how many pods it wants is.
	full bool
}

func (p *pass) noteBaseline(w *fact.ReadWorkload, baseline int32) {
	if p.drain.baselines == nil {
		p.drain.baselines = map[fact.Workload]baselineRead{}
	}
	p.drain.baselines[w.Workload] = baselineRead{w.Version, w.At, baseline >= w.Replicas && !w.Uncounted}
}

// raiseBaseline follows a workload that lacked pods, up to the last eviction. Otherwise:
//
//  1. The baseline is read while one of three pods is not Ready.
//  2. The budget holds the drain until it is, and then lets another go.
//  3. That one crashes on the new node, and two Ready pods pass for a recovery.
func (p *pass) raiseBaseline(noted *v1.MovedWorkload, owners *ownerReader) error {
	key := keyOf(noted)
	var mayGrow bool
	switch age := p.Since(p.drain.baselines[key].at); {
	case len(noted.Evictions) == 0: // an operator may answer a refusal with another replica
		mayGrow = slices.Contains(p.drain.held, key) && age >= time.Second
	case noted.Baseline == 1 && p.orders.Spec.CycleSettings.SingleReplica == v1.SingleReplicaRestart: // no eviction will follow
	default: // an autoscaler may add one between two evictions
		mayGrow = age >= baselineLife
	}
	if p.drain.baselines[key].full && !mayGrow {
		return nil
	}
	w, err := owners.read(key)
	if err != nil {
		return err
	}
	noted.Baseline = max(noted.Baseline, w.Ready)
	p.noteBaseline(w, noted.Baseline)
	return nil
}

// sharedWorkloads returns the other journals' entries for one owner.
func (p *pass) sharedWorkloads(key fact.Workload) (shared []*v1.MovedWorkload) {
	for _, j := range p.Journals {
		if w := findWorkload(j.CycleNodeStatus, key); w != nil && j != &p.Journal {
			shared = append(shared, w)
		}
	}
	return shared
}

// evictingPeer returns another node that may be evicting an owner's pods just now, or nil.
func (p *pass) evictingPeer(key fact.Workload) *fact.Journal {
	for _, j := range p.Journals {
		if j != &p.Journal && j.Unreadable == nil && j.Evicting && findWorkload(j.CycleNodeStatus, key) != nil {
			return j
		}
	}
	return nil
}

func (p *pass) noteEviction(pod *corev1.Pod) {
	p.Clocks.Reset(clockStalled)
	key, _ := fact.OwnerOf(pod)
	if w := findWorkload(p.CycleNodeStatus, key); w != nil && len(w.Evictions) < maxEntries {
		w.Evictions, w.Recovered = append(w.Evictions, metav1.NewMicroTime(p.Now.Time)), false
	}
}

func lastEviction(w *v1.MovedWorkload) time.Time {
	if len(w.Evictions) == 0 {
		return time.Time{}
	}
	return w.Evictions[len(w.Evictions)-1].Time
}

// needed returns how many Ready pods show that own's have come back. Pods that other nodes
// evicted later are discounted, or a large workload would never look whole. Earlier ones
// are not, or crashes would hide each other.
func needed(own *v1.MovedWorkload, replicas int32, others []*v1.MovedWorkload) int32 {
	n, last := min(own.Baseline, replicas), lastEviction(own)
	for _, other := range others {
		later := slices.IndexFunc(other.Evictions, func(t metav1.MicroTime) bool { return t.After(last) })
		// With no eviction on record, as after a restart, nothing is known to be later.
		if later >= 0 && !other.Recovered && !last.IsZero() {
			n -= int32(len(other.Evictions) - later) //nolint:gosec // There are at most maxEntries.
		}
	}
	return n
}
