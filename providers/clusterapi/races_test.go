package clusterapi_test

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cyclekit/kit/internal/kubecloud"
	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/cloudsim"
	"github.com/cyclekit/kit/providers/internal/drive"
)

// race is a replacement of the first Machine of "web". Its driver fails if any ends without a drain.
type race struct {
	*testing.T
	*drive.Driver
	cloud   *kubecloud.Cloud
	sweeper providers.Sweeper
	owner   kubecloud.Resource
	x       *drive.Replacement
	last    string
}

const web = kubecloud.Namespace + "/web"

func onEachKind(t *testing.T, size int, test func(*race), kinds ...kubecloud.Kind) {
	for _, kind := range append(kinds, kubecloud.MachineDeployment) {
		t.Run(string(kind), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				cloud, provider, err := kubecloud.StandIn(kind, cloudsim.Timing{Boot: 5 * time.Second, Transition: 1500 * time.Millisecond})
				must(t, err)
				defer cloud.Close()
				cloud.AddGroup(cloudsim.GroupSpec{Name: "web", Size: size})
				r := &race{T: t, cloud: cloud, sweeper: provider.(providers.Sweeper), owner: kubecloud.MachineDeployments}
				if kind == kubecloud.MachineSet {
					r.owner = kubecloud.MachineSets
				}
				r.Driver, err = drive.New(t.Context(), provider, cloud, web)
				must(t, err)
				defer r.Close()
				r.x, r.last = r.Begin(r.Members()[0], providers.Surge), r.Members()[size-1]
				test(r)
			})
		})
	}
}

func (r *race) patch(resource kubecloud.Resource, name string, value any, path ...string) {
	r.Helper()
	must(r.T, r.cloud.Store.Patch(resource, name, kubecloud.Nest(value, path...)))
}

func (r *race) trouble(key string, value any) {
	r.patch(kubecloud.Clusters, kubecloud.Cluster, value, "metadata", "annotations", key)
}

func (r *race) markLast() {
	r.patch(kubecloud.Machines, r.last, "long ago", "metadata", "annotations", "cluster.x-k8s.io/delete-machine")
}

func (r *race) scaleIn() {
	size, _ := r.cloud.Size(web)
	r.patch(r.owner, "web", size-1, "spec", "replicas")
}

// upTo runs until the provider has just made a call.
func (r *race) upTo(call string) {
	r.Helper()
	must(r.T, r.Until(r.Context(), func() bool { return strings.HasPrefix(r.x.Last.Message, "asked the cloud to "+call) }))
}

func (r *race) runFor(d time.Duration) {
	r.Helper()
	end := time.Now().Add(d)
	must(r.T, r.Until(r.Context(), func() bool { return time.Now().After(end) }))
}

func (r *race) finish() {
	r.Helper()
	must(r.T, r.Finish(r.Context(), r.x))
}

// holdOld runs until the old Machine has just been deleted, with its hook on.
func (r *race) holdOld() {
	r.Helper()
	r.finish()
	r.Aim(r.x, providers.Retire)
	r.upTo("delete Machine")
}

func (r *race) endsWith(size int) {
	r.Helper()
	r.finish()
	r.runFor(90 * time.Second)
	if r.Group.Size != size || len(r.Group.Members) != size || len(r.cloud.Marks(web)) > 0 {
		r.Errorf("the group has size %d, %d Machines and the marks %q; want %d and none", r.Group.Size, len(r.Group.Members), r.cloud.Marks(web), size)
	}
}

func TestAnEmptyReplicaIsNotWithdrawnWhileItsMachineIsBeingCreated(t *testing.T) {
	onEachKind(t, 2, func(r *race) {
		r.markLast() // A set with one too many would take this one.
		r.trouble(kubecloud.CloneTime, "1m")
		r.upTo("add a replica")
		r.Aim(r.x, providers.RollBack)
		r.endsWith(2)
	}, kubecloud.MachineSet)
}

func TestAScaleInThatOurWriteCancelsIsPassedOnAfterADrain(t *testing.T) {
	for name, play := range map[string]func(*race){
		"Surge": func(r *race) {
			r.upTo("add a replica")
			r.scaleIn()
			r.finish()
			r.Aim(r.x, providers.Retire)
		},
		"RollBack": func(r *race) { r.upTo("add a replica"); r.scaleIn(); r.Aim(r.x, providers.RollBack) },
		"Retire":   func(r *race) { r.holdOld(); r.scaleIn(); time.Sleep(5 * time.Second) },
	} {
		t.Run(name, func(t *testing.T) {
			onEachKind(t, 3, func(r *race) {
				r.markLast()
				play(r)
				r.endsWith(2)
				if _, there := r.Group.Members[r.last]; there {
					r.Errorf("the marked Machine %s is still there", r.last)
				}
			}, kubecloud.MachineSet)
		})
	}
}

func TestAScaleInThatTookTheReplacementCostsNoMarkedMachine(t *testing.T) {
	onEachKind(t, 2, func(r *race) {
		r.finish()
		r.cloud.Kill(r.Machine(r.Group.Members[r.x.New]).ID)
		r.scaleIn()
		r.markLast()
		r.Aim(r.x, providers.RollBack)
		r.endsWith(2)
	}, kubecloud.MachineSet)
}

func TestTheHookOutlastsAFailingDeployment(t *testing.T) {
	onEachKind(t, 2, func(r *race) {
		r.holdOld()
		r.trouble(kubecloud.Failing, "yes")
		r.runFor(time.Minute)
		r.trouble(kubecloud.Failing, nil)
		r.endsWith(2)
	})
}

func TestASetIsNotTakenForOldWhileItsDeploymentFails(t *testing.T) {
	onEachKind(t, 2, func(r *race) {
		first := r.cloud.Store.Get(r.owner, "web").Object["spec"].(fields)["template"]
		r.cloud.Publish(web, "v2")
		r.holdOld()
		r.trouble(kubecloud.Failing, "yes")
		r.patch(r.owner, "web", first, "spec", "template")
		r.runFor(time.Minute)
		r.trouble(kubecloud.Failing, nil)
		r.endsWith(2)
	})
}

func TestARolloutThatTakesAHeldPlaceLeavesNoReplicaOver(t *testing.T) {
	for _, then := range []string{"RollingUpdate", "OnDelete"} {
		t.Run(then, func(t *testing.T) {
			onEachKind(t, 1, func(r *race) {
				r.cloud.Publish(web, "v2")
				r.holdOld()
				r.patch(r.owner, "web", "RollingUpdate", "spec", "rollout", "strategy", "type")
				time.Sleep(time.Minute)
				r.patch(r.owner, "web", then, "spec", "rollout", "strategy", "type")
				r.endsWith(1)
			})
		})
	}
}

func TestASurgeDoesNotCancelAScaleInThatCameFirst(t *testing.T) {
	onEachKind(t, 3, func(r *race) {
		r.trouble(kubecloud.CloneTime, "10s")
		r.patch(r.owner, "web", 4, "spec", "replicas") // The set is too busy with this to see the scale-in.
		time.Sleep(2 * time.Second)
		r.trouble(kubecloud.Failing, "yes")
		r.patch(r.owner, "web", 2, "spec", "replicas")
		r.runFor(5 * time.Second)
		if r.Group.Size != 2 {
			r.Errorf("the replicas were raised to %d before Cluster API had acted on the scale-in to 2", r.Group.Size)
		}
	}, kubecloud.MachineSet)
}

func TestAScaleInOnItsWayIsNotTakenForTheSurgesEnd(t *testing.T) {
	for _, goal := range []providers.Goal{providers.Retire, providers.RollBack} {
		t.Run(string(goal), func(t *testing.T) {
			onEachKind(t, 3, func(r *race) {
				r.cloud.Publish(web, "v2")
				r.trouble(kubecloud.CloneTime, "15s")
				r.upTo("add a replica")
				r.runFor(3 * time.Second)
				r.trouble(kubecloud.Failing, "yes")
				r.cloud.Remove(r.Machine(r.Group.Members[r.last]).ID)
				if goal == providers.RollBack {
					r.Aim(r.x, goal)
				}
				r.runFor(3 * time.Second)
				r.trouble(kubecloud.Failing, nil)
				if goal == providers.Retire {
					r.finish()
					r.Aim(r.x, goal)
				}
				r.endsWith(2)
			}, kubecloud.MachineSet)
		})
	}
}

func TestASecondScaleInIsPassedOnToo(t *testing.T) {
	for name, unseen := range map[string]any{"Seen": nil, "Unseen": "yes"} {
		t.Run(name, func(t *testing.T) {
			onEachKind(t, 4, func(r *race) {
				r.markLast()
				r.upTo("add a replica")
				r.scaleIn()
				r.Aim(r.x, providers.RollBack)
				r.upTo("delete Machine")
				r.trouble(kubecloud.Failing, unseen)
				r.cloud.Remove(r.Machine(r.Group.Members[r.Members()[2]]).ID)
				time.Sleep(5 * time.Second)
				r.runFor(10 * time.Second)
				r.trouble(kubecloud.Failing, nil)
				r.endsWith(2)
			}, kubecloud.MachineSet)
		})
	}
}

func TestAScaleInThatTakesTheOwedMachineLeavesItsOwnOwed(t *testing.T) {
	for _, call := range []string{"hold Machine", "take over"} {
		t.Run(call, func(t *testing.T) {
			onEachKind(t, 4, func(r *race) {
				first, second := r.Machine(r.Group.Members[r.Members()[2]]), r.Machine(r.Group.Members[r.last])
				r.upTo("add a replica")
				r.cloud.Remove(first.ID)
				r.finish()
				r.Aim(r.x, providers.Retire)
				r.upTo(call)
				r.cloud.Remove(second.ID)
				r.endsWith(2)
			}, kubecloud.MachineSet)
		})
	}
}

func TestAnOwedScaleInIsMadeOnce(t *testing.T) {
	onEachKind(t, 4, func(r *race) {
		r.markLast()
		r.last = r.Members()[2]
		r.markLast()
		r.upTo("add a replica")
		r.scaleIn()
		r.Aim(r.x, providers.RollBack)
		r.endsWith(3)
	}, kubecloud.MachineSet)
}

func TestAScaleInForTheHeldMachineIsNotMadeTwice(t *testing.T) {
	onEachKind(t, 2, func(r *race) {
		r.cloud.Publish(web, "v2")
		r.finish()
		r.last = r.x.New
		r.markLast()
		r.Aim(r.x, providers.RollBack)
		r.upTo("lower MachineSet")
		r.scaleIn()
		r.endsWith(2)
	})
}

func TestAPeersLoweringIsNotTakenForAScaleIn(t *testing.T) {
	onEachKind(t, 2, func(r *race) {
		r.cloud.Publish(web, "v2")
		peer := r.Begin(r.last, providers.Surge)
		must(r.T, r.Finish(r.Context(), r.x, peer))
		r.last = peer.New
		r.markLast()
		r.trouble(kubecloud.Failing, "yes")
		r.Aim(r.x, providers.Retire)
		r.upTo("remove a replica")
		r.Aim(peer, providers.RollBack)
		r.runFor(15 * time.Second)
		r.trouble(kubecloud.Failing, nil)
		r.endsWith(2)
	})
}

const pausedKey = "cluster.x-k8s.io/paused"

// pauseBoth runs until the deployment and the set that it returns are paused for an empty replica.
func (r *race) pauseBoth() (set string) {
	r.Helper()
	set = r.cloud.Store.List(kubecloud.MachineSets, "web")[0].GetName()
	r.trouble(kubecloud.CloneTime, "1m")
	r.upTo("add a replica")
	r.Aim(r.x, providers.RollBack)
	r.upTo("pause MachineSet")
	return set
}

func TestAPauseThatAPersonPutsOverOursIsKept(t *testing.T) {
	for name, then := range map[string]func(*race){
		"Step": func(r *race) { r.runFor(3 * time.Minute) },
		"Sweep": func(r *race) {
			must(r.T, r.sweeper.Sweep(r.Context(), func(string) bool { return false }))
		},
	} {
		for _, resource := range []kubecloud.Resource{kubecloud.MachineDeployments, kubecloud.MachineSets} {
			t.Run(name+"/"+resource.Plural, func(t *testing.T) {
				onEachKind(t, 2, func(r *race) {
					object := r.pauseBoth()
					if resource == kubecloud.MachineDeployments {
						object = "web"
					}
					r.patch(resource, object, "true", "metadata", "annotations", pausedKey)
					then(r)
					if r.cloud.Store.Get(resource, object).GetAnnotations()[pausedKey] != "true" {
						r.Fatal("their pause was lifted")
					}
					if r.patch(resource, object, nil, "metadata", "annotations", pausedKey); name == "Step" {
						r.endsWith(2)
					} else if marks := r.cloud.Marks(web); len(marks) > 0 {
						r.Errorf("left behind: %q", marks)
					}
				})
			})
		}
	}
}
