at: "2000-01-01T00:03:05.190582Z"
cloud: gcp-zonal
ends:
  kept: 2
  phase: Failed
  reason: CleanupIncomplete
mutations:
- at: "2000-01-01T00:00:26.071776Z"
  goal: Surge
  intent: create workers-zwbfsuva
  old:
    incarnation: "1"
    machineID: workers-0001
    providerID: gce://simulated/us-central1-a/workers-0001
    zone: us-central1-a
  state: '{"version":1,"provider":"gcp","announced":"create workers-zwbfsuva","calls":{"create
    workers-zwbfsuva":{"open":1,"at":"2000-01-01T00:00:26.071776236Z"}},"record":{"name":"workers-zwbfsuva","create":{"id":"3048a58f-05c9-4e27-8707-248fd6867be7"}}}'
nodes:
- labels:
    kubernetes.io/hostname: workers-0001
    kubernetes.io/os: linux
    sandbox.cyclekit.dev/image: v1
    topology.kubernetes.io/zone: us-central1-a
  name: workers-0001
  uid: daa66d13-0000-4000-8000-000000000003
- labels:
    kubernetes.io/hostname: workers-0002
    kubernetes.io/os: linux
    sandbox.cyclekit.dev/image: v1
    topology.kubernetes.io/zone: us-central1-a
  name: workers-0002
  uid: 78dde6c4-0000-4000-8000-000000000004
- labels:
    kubernetes.io/hostname: workers-zwbfsuva
    kubernetes.io/os: linux
    sandbox.cyclekit.dev/image: v1
    topology.kubernetes.io/zone: us-central1-a
  name: workers-zwbfsuva
  uid: 4540215f-0000-4000-8000-00000000000f
request:
  metadata:
    creationTimestamp: "2000-01-01T00:00:25Z"
    finalizers:
    - cyclekit.dev/cleanup
    generation: 2
    name: cycle
    namespace: kube-system
    resourceVersion: "101"
    uid: cc623a9b-0000-4000-8000-00000000000b
  spec:
    cancel: true
    cycleSettings:
      cyclingTimeout: 2m
      loadBalancerGrace: 1m
      strategy: Surge
    nodeGroupName: projects/simulated/zones/us-central1-a/instanceGroupManagers/workers
  status:
    chosenAt: "2000-01-01T00:00:26Z"
    conditions:
    - lastTransitionTime: "2000-01-01T00:00:26Z"
      message: ""
      observedGeneration: 2
      reason: Accepted
      status: "True"
      type: Accepted
    - lastTransitionTime: "2000-01-01T00:03:05Z"
      message: ""
      observedGeneration: 2
      reason: CleanupIncomplete
      status: "True"
      type: Finished
    - lastTransitionTime: "2000-01-01T00:00:26Z"
      message: ""
      observedGeneration: 2
      reason: CleanupIncomplete
      status: "False"
      type: Successful
    - lastTransitionTime: "2000-01-01T00:03:05Z"
      message: 'Clean-up is incomplete: machine workers-0001 and machine workers-zwbfsuva:
        both are left in service, as the replacement is not drained: pod default/unmanaged
        has no controller to recreate it. The request was cancelled'
      observedGeneration: 2
      reason: CleanupIncomplete
      status: "True"
      type: Failed
    finishedAt: "2000-01-01T00:03:05Z"
    groups:
    - projects/simulated/zones/us-central1-a/instanceGroupManagers/workers
    leftovers:
    - 'machine workers-0001 and machine workers-zwbfsuva: both are left in service,
      as the replacement is not drained: pod default/unmanaged has no controller to
      recreate it'
    message: 'Clean-up is incomplete: machine workers-0001 and machine workers-zwbfsuva:
      both are left in service, as the replacement is not drained: pod default/unmanaged
      has no controller to recreate it. The request was cancelled'
    phase: Failed
    progress:
      blocked: 0
      done: 0
      inFlight: 0
      total: 2
    reason: CleanupIncomplete
    startedAt: "2000-01-01T00:00:26Z"
size: 2
strategy: Surge
