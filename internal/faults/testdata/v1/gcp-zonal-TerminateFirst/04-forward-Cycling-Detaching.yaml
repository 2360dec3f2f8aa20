at: "2000-01-01T00:00:30.071776Z"
cloud: gcp-zonal
ends:
  kept: 1
  phase: Successful
journals:
- apiVersion: cyclekit.dev/v1
  kind: CycleNodeStatus
  metadata:
    annotations:
      cyclekit.dev/writer: a66915e9-1c2d-438b-b480-4872fd9bbcbb
    creationTimestamp: "2000-01-01T00:00:26Z"
    finalizers:
    - cyclekit.dev/cleanup
    generation: 2
    name: node-daa66d13-0000-4000-8000-000000000003
    namespace: kube-system
    resourceVersion: "47"
    uid: 4540215f-0000-4000-8000-00000000000f
  spec:
    canary: true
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
    requestUID: 6a99b44c-0000-4000-8000-00000000000c
    strategy: TerminateFirst
    version: 1
  status:
    cordonedAt: "2000-01-01T00:00:26.071776Z"
    since: "2000-01-01T00:00:27.071776Z"
    step: Detaching
    workloads:
    - baseline: 2
      evictions:
      - "2000-01-01T00:00:26.071776Z"
      kind: ReplicaSet
      name: web-36977b9a
      namespace: default
nodes:
- annotations:
    cluster-autoscaler.kubernetes.io/scale-down-disabled: "true"
    cyclekit.dev/added: unschedulable,node.kubernetes.io/exclude-from-external-load-balancers,cluster-autoscaler.kubernetes.io/scale-down-disabled
  labels:
    cyclekit.dev/request: 6a99b44c-0000-4000-8000-00000000000c
    kubernetes.io/hostname: workers-0001
    kubernetes.io/os: linux
    node.kubernetes.io/exclude-from-external-load-balancers: "true"
    sandbox.cyclekit.dev/image: v1
    topology.kubernetes.io/zone: us-central1-a
  name: workers-0001
  taints:
  - effect: PreferNoSchedule
    key: cyclekit.dev/chosen
  uid: daa66d13-0000-4000-8000-000000000003
  unschedulable: true
- labels:
    kubernetes.io/hostname: workers-0002
    kubernetes.io/os: linux
    sandbox.cyclekit.dev/image: v1
    topology.kubernetes.io/zone: us-central1-a
  name: workers-0002
  uid: 78dde6c4-0000-4000-8000-000000000004
request:
  metadata:
    creationTimestamp: "2000-01-01T00:00:25Z"
    finalizers:
    - cyclekit.dev/cleanup
    generation: 1
    name: cycle
    namespace: kube-system
    resourceVersion: "46"
    uid: 6a99b44c-0000-4000-8000-00000000000c
  spec:
    cycleSettings:
      canary:
        nodes: 1
        soak: 10s
      loadBalancerGrace: 1m
      strategy: TerminateFirst
      volumeDetachTimeout: 4s
    nodeGroupName: projects/simulated/zones/us-central1-a/instanceGroupManagers/workers
    nodeNames:
    - workers-0001
  status:
    chosenAt: "2000-01-01T00:00:26Z"
    conditions:
    - lastTransitionTime: "2000-01-01T00:00:26Z"
      message: ""
      observedGeneration: 1
      reason: Accepted
      status: "True"
      type: Accepted
    - lastTransitionTime: "2000-01-01T00:00:26Z"
      message: ""
      observedGeneration: 1
      reason: Cycling
      status: "False"
      type: Finished
    - lastTransitionTime: "2000-01-01T00:00:26Z"
      message: ""
      observedGeneration: 1
      reason: Cycling
      status: "False"
      type: Successful
    - lastTransitionTime: "2000-01-01T00:00:26Z"
      message: ""
      observedGeneration: 1
      reason: Cycling
      status: "False"
      type: Failed
    currentNodes:
    - name: workers-0001
      since: "2000-01-01T00:00:27Z"
      step: Detaching
      waiting: waiting for volume data to detach
    groups:
    - projects/simulated/zones/us-central1-a/instanceGroupManagers/workers
    message: 'Node workers-0001 is Detaching: waiting for volume data to detach'
    phase: Cycling
    progress:
      blocked: 0
      done: 0
      inFlight: 1
      total: 1
    startedAt: "2000-01-01T00:00:26Z"
size: 2
strategy: TerminateFirst
