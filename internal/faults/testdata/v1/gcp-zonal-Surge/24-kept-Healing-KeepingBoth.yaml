at: "2000-01-01T00:03:05.190582Z"
cloud: gcp-zonal
ends:
  kept: 2
  phase: Failed
  reason: CleanupIncomplete
journals:
- apiVersion: cyclekit.dev/v1
  kind: CycleNodeStatus
  metadata:
    annotations:
      cyclekit.dev/writer: 9a12eac5-6f48-4eee-9150-579a06fe78cc
    creationTimestamp: "2000-01-01T00:00:26Z"
    finalizers:
    - cyclekit.dev/cleanup
    generation: 7
    name: node-daa66d13-0000-4000-8000-000000000003
    namespace: kube-system
    resourceVersion: "89"
    uid: 08d12dfd-0000-4000-8000-00000000000d
  spec:
    group: projects/simulated/zones/us-central1-a/instanceGroupManagers/workers
    newSince: "2000-01-01T00:00:00Z"
    node:
      bootID: "1"
      incarnation: "1"
      machineID: workers-0001
      name: workers-0001
      providerID: gce://simulated/us-central1-a/workers-0001
      uid: daa66d13-0000-4000-8000-000000000003
      zone: us-central1-a
    notNew:
    - workers-0001
    - workers-0002
    requestName: cycle
    requestUID: cc623a9b-0000-4000-8000-00000000000b
    strategy: Surge
    version: 1
  status:
    intent:
      answered: true
      call: create workers-zwbfsuva
      expires: "2000-01-01T00:00:56.071776Z"
    leftover: 'machine workers-0001 and machine workers-zwbfsuva: both are left in
      service, as the replacement is not drained: pod default/unmanaged has no controller
      to recreate it'
    providerState: '{"version":1,"provider":"gcp","calls":{"create workers-zwbfsuva":{"open":1,"ok":true,"at":"2000-01-01T00:00:26.071776236Z","quiet":"2000-01-01T00:00:46.071776236Z"}},"drains":{"workers-zwbfsuva":"3"},"record":{"name":"workers-zwbfsuva","seen":true,"create":{"id":"3048a58f-05c9-4e27-8707-248fd6867be7","operation":"operation-1","polled":"2000-01-01T00:00:26.071776236Z"}}}'
    replacement:
      bootID: "3"
      machineID: workers-zwbfsuva
      name: workers-zwbfsuva
      providerID: gce://simulated/us-central1-a/workers-zwbfsuva
      uid: 4540215f-0000-4000-8000-00000000000f
      zone: us-central1-a
    since: "2000-01-01T00:03:05.190582Z"
    step: KeepingBoth
    surplus:
      bootID: "3"
      machineID: workers-zwbfsuva
      name: workers-zwbfsuva
      providerID: gce://simulated/us-central1-a/workers-zwbfsuva
      uid: 4540215f-0000-4000-8000-00000000000f
    surplusSince: "2000-01-01T00:01:05.190582Z"
    workloads:
    - baseline: 2
      evictions:
      - "2000-01-01T00:00:39.071776Z"
      kind: ReplicaSet
      name: web-36977b9a
      namespace: default
      recovered: true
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
- annotations:
    cluster-autoscaler.kubernetes.io/scale-down-disabled: "true"
    cyclekit.dev/added: cluster-autoscaler.kubernetes.io/scale-down-disabled
  labels:
    cyclekit.dev/request: cc623a9b-0000-4000-8000-00000000000b
    kubernetes.io/hostname: workers-0001
    kubernetes.io/os: linux
    sandbox.cyclekit.dev/image: v1
    topology.kubernetes.io/zone: us-central1-a
  name: workers-0001
  taints:
  - effect: PreferNoSchedule
    key: cyclekit.dev/chosen
  uid: daa66d13-0000-4000-8000-000000000003
- labels:
    kubernetes.io/hostname: workers-0002
    kubernetes.io/os: linux
    sandbox.cyclekit.dev/image: v1
    topology.kubernetes.io/zone: us-central1-a
  name: workers-0002
  uid: 78dde6c4-0000-4000-8000-000000000004
- annotations:
    cluster-autoscaler.kubernetes.io/scale-down-disabled: "true"
    cyclekit.dev/added: cluster-autoscaler.kubernetes.io/scale-down-disabled,unschedulable,node.kubernetes.io/exclude-from-external-load-balancers
  labels:
    kubernetes.io/hostname: workers-zwbfsuva
    kubernetes.io/os: linux
    node.kubernetes.io/exclude-from-external-load-balancers: "true"
    sandbox.cyclekit.dev/image: v1
    topology.kubernetes.io/zone: us-central1-a
  name: workers-zwbfsuva
  uid: 4540215f-0000-4000-8000-00000000000f
  unschedulable: true
request:
  metadata:
    creationTimestamp: "2000-01-01T00:00:25Z"
    finalizers:
    - cyclekit.dev/cleanup
    generation: 2
    name: cycle
    namespace: kube-system
    resourceVersion: "83"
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
    - lastTransitionTime: "2000-01-01T00:00:26Z"
      message: ""
      observedGeneration: 2
      reason: Cancelled
      status: "False"
      type: Finished
    - lastTransitionTime: "2000-01-01T00:00:26Z"
      message: ""
      observedGeneration: 2
      reason: Cancelled
      status: "False"
      type: Successful
    - lastTransitionTime: "2000-01-01T00:00:26Z"
      message: ""
      observedGeneration: 2
      reason: Cancelled
      status: "False"
      type: Failed
    currentNodes:
    - name: workers-0001
      replacement: workers-zwbfsuva
      since: "2000-01-01T00:01:05Z"
      step: RollingBack
      waiting: 'the replacement is not drained: pod default/unmanaged has no controller
        to recreate it'
    groups:
    - projects/simulated/zones/us-central1-a/instanceGroupManagers/workers
    message: The request was cancelled
    phase: Healing
    progress:
      blocked: 0
      done: 0
      inFlight: 1
      total: 2
    reason: Cancelled
    startedAt: "2000-01-01T00:00:26Z"
size: 2
strategy: Surge
