package kubecloud

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
)

func (s *standIn) pool(pool *Object) {
	hash := fmt.Sprint(crc32.ChecksumIEEE(encode(field[Fields](pool, "spec", "template"))))
	_ = s.Patch(NodePools, pool.GetName(), Fields{
		"metadata": Nest(Fields{poolHash: hash, poolHash + "-version": "v3"}, "annotations"),
		"status":   Nest([]Fields{condition(pool, "Ready", true, "Ready")}, "conditions"),
	})
	if field[any](pool, "spec", "replicas") == nil || annotation(pool, poolHash) != hash {
		return
	}
	living := slices.DeleteFunc(s.List(NodeClaims, pool.GetName()), deleting)
	for _, claim := range living[:max(len(living)-replicas(pool), 0)] {
		_ = s.Delete(NodeClaims, claim.GetName())
	}
	want := replicas(pool)
	if limit, err := strconv.Atoi(field[string](pool, "spec", "limits", "nodes")); err == nil {
		want = min(want, limit)
	}
	// The real one tries again without end.
	if annotation(s.Get(nodeClasses, pool.GetName()), launchError) != "" {
		return
	}
	zones := s.cloud.world.group(pool.GetName()).zones
	for range want - len(living) {
		s.names++
		_ = s.Create(NodeClaims, fmt.Sprintf("%s-%05d", pool.GetName(), s.names), claimFor(pool, zones[s.names%len(zones)]))
	}
}

func (s *standIn) claim(claim *Object) {
	name, uid, pool := claim.GetName(), string(claim.GetUID()), label(claim, labelPool)
	class, node := s.Get(nodeClasses, pool), "kwok-"+name+"-"+uid
	if deleting(claim) {
		_ = s.Patch(NodeClaims, name, Nest([]Fields{condition(claim, "InstanceTerminating", true, "InstanceTerminating")}, "status", "conditions"))
		if s.waited("end "+uid, s.cloud.timing.Transition) {
			_ = s.Patch(NodeClaims, name, Nest(nil, "metadata", "finalizers"))
			_ = s.Delete(Nodes, node)
		}
		return
	}
	if reason := annotation(class, launchError); reason != "" && status(claim, "Launched") != "True" {
		_ = s.Create(events, uid, Fields{
			"type": "Warning", "reason": "InsufficientCapacityError", "message": reason, "involvedObject": Fields{"kind": "NodeClaim", "name": name},
		})
		_ = s.Delete(NodeClaims, name)
		return
	}
	labels := Fields{}
	for _, r := range field[[]any](claim, "spec", "requirements") {
		labels[r.(Fields)["key"].(string)] = r.(Fields)["values"].([]any)[0]
	}
	boot, _ := time.ParseDuration(cmp.Or(field[string](class, "spec", "nodeRegistrationDelay"), "0s")) // it was formatted from one
	up := status(claim, "Initialized") == "True" || status(claim, "Launched") == "True" && s.waited("boot "+uid, boot)
	drifted := annotation(claim, poolHash) != annotation(s.Get(NodePools, pool), poolHash)
	status := Fields{
		"providerID": kwok + node, "capacity": Fields{string(corev1.ResourceCPU): "16"},
		"conditions": []Fields{condition(claim, "Launched", true, "Launched"), condition(claim, "Initialized", up, "Initialized"), condition(claim, "Drifted", drifted, "NodePoolDrifted")},
	}
	if up {
		status["nodeName"] = node
		_ = s.Create(Nodes, node, Nest(claim.GetAnnotations(), "metadata", "annotations")) // only the first time
	}
	_ = s.Patch(NodeClaims, name, Fields{"metadata": Fields{"labels": labels, "finalizers": []string{"karpenter.sh/termination"}}, "status": status})
}
