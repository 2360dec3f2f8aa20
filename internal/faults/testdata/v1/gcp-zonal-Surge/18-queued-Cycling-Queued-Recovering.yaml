at: "2000-01-01T00:00:43.071776Z"
cloud: gcp-zonal
ends:
  kept: 0
  phase: Successful
journals:
- apiVersion: cyclekit.dev/v1
  kind: CycleNodeStatus
  metadata:
    annotations:
      cyclekit.dev/writer: e695c131-bbba-46ad-a41f-1bd96526f226
    creationTimestamp: "2000-01-01T00:00:26Z"
    finalizers:
    - cyclekit.dev/cleanup
    generation: 3
    name: node-78dde6c4-0000-4000-8000-000000000004
    namespace: kube-system
    resourceVersion: "58"
    uid: 08d12dfd-0000-4000-8000-00000000000d
  spec:
    group: projects/simulated/zones/us-central1-a/instanceGroupManagers/workers
    newSince: "2000-01-01T00:00:00Z"
    node:
      bootID: "2"
      incarnation: "2"
      machineID: workers-0002
      name: workers-0002
      providerID: gce://simulated/us-central1-a/workers-0002
      uid: 78dde6c4-0000-4000-8000-000000000004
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
      call: create workers-vldasqlx
      expires: "2000-01-01T00:00:56.071776Z"
    providerState: '{"version":1,"provider":"gcp","calls":{"create workers-vldasqlx":{"open":1,"ok":true,"at":"2000-01-01T00:00:26.071776236Z","quiet":"2000-01-01T00:00:46.071776236Z"}},"record":{"name":"workers-vldasqlx","seen":true,"create":{"id":"ec8f39f9-bea9-4ee0-a6b2-6cf705af9f06","operation":"operation-1","polled":"2000-01-01T00:00:26.071776236Z"}}}'
    replacement:
      bootID: "3"
      machineID: workers-vldasqlx
      name: workers-vldasqlx
      providerID: gce://simulated/us-central1-a/workers-vldasqlx
      uid: 81af14c1-0000-4000-8000-000000000011
      zone: us-central1-a
    since: "2000-01-01T00:00:39.071776Z"
    step: Queued
- apiVersion: cyclekit.dev/v1
  kind: CycleNodeStatus
  metadata:
    annotations:
      cyclekit.dev/writer: e695c131-bbba-46ad-a41f-1bd96526f226
    creationTimestamp: "2000-01-01T00:00:26Z"
    finalizers:
    - cyclekit.dev/cleanup
    generation: 4
    name: node-daa66d13-0000-4000-8000-000000000003
    namespace: kube-system
    resourceVersion: "60"
    uid: 4540215f-0000-4000-8000-00000000000f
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
    cordonedAt: "2000-01-01T00:00:39.071776Z"
    intent:
      answered: true
      call: create workers-w7ugtypz
      expires: "2000-01-01T00:00:56.071776Z"
    providerState: '{"version":1,"provider":"gcp","calls":{"create workers-w7ugtypz":{"open":1,"ok":true,"at":"2000-01-01T00:00:26.071776236Z","quiet":"2000-01-01T00:00:46.071776236Z"}},"record":{"name":"workers-w7ugtypz","seen":true,"create":{"id":"b2e8bb99-3c82-493c-b495-1fdb4b9fa40f","operation":"operation-2","polled":"2000-01-01T00:00:26.071776236Z"}}}'
    replacement:
      bootID: "4"
      machineID: workers-w7ugtypz
      name: workers-w7ugtypz
      providerID: gce://simulated/us-central1-a/workers-w7ugtypz
      uid: e3779b10-0000-4000-8000-000000000010
      zone: us-central1-a
    since: "2000-01-01T00:00:40.071776Z"
    step: Recovering
    workloads:
    - baseline: 2
      evictions:
      - "2000-01-01T00:00:39.071776Z"
      kind: ReplicaSet
      name: web-36977b9a
      namespace: default
mutations:
- at: "2000-01-01T00:00:26.071776Z"
  goal: Surge
  intent: create workers-vldasqlx
  old:
    incarnation: "2"
    machineID: workers-0002
    providerID: gce://simulated/us-central1-a/workers-0002
    zone: us-central1-a
  state: '{"version":1,"provider":"gcp","announced":"create workers-vldasqlx","calls":{"create
    workers-vldasqlx":{"open":1,"at":"2000-01-01T00:00:26.071776236Z"}},"record":{"name":"workers-vldasqlx","create":{"id":"ec8f39f9-bea9-4ee0-a6b2-6cf705af9f06"}}}'
- at: "2000-01-01T00:00:26.071776Z"
  goal: Surge
  intent: create workers-w7ugtypz
  old:
    incarnation: "1"
    machineID: workers-0001
    providerID: gce://simulated/us-central1-a/workers-0001
    zone: us-central1-a
  state: '{"version":1,"provider":"gcp","announced":"create workers-w7ugtypz","calls":{"create
    workers-w7ugtypz":{"open":1,"at":"2000-01-01T00:00:26.071776236Z"}},"record":{"name":"workers-w7ugtypz","create":{"id":"b2e8bb99-3c82-493c-b495-1fdb4b9fa40f"}}}'
nodes:
- annotations:
    cluster-autoscaler.kubernetes.io/scale-down-disabled: "true"
    cyclekit.dev/added: cluster-autoscaler.kubernetes.io/scale-down-disabled,unschedulable,node.kubernetes.io/exclude-from-external-load-balancers
  labels:
    cyclekit.dev/request: cc623a9b-0000-4000-8000-00000000000b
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
- annotations:
    cluster-autoscaler.kubernetes.io/scale-down-disabled: "true"
    cyclekit.dev/added: cluster-autoscaler.kubernetes.io/scale-down-disabled
  labels:
    cyclekit.dev/request: cc623a9b-0000-4000-8000-00000000000b
    kubernetes.io/hostname: workers-0002
    kubernetes.io/os: linux
    sandbox.cyclekit.dev/image: v1
    topology.kubernetes.io/zone: us-central1-a
  name: workers-0002
  taints:
  - effect: PreferNoSchedule
    key: cyclekit.dev/chosen
  uid: 78dde6c4-0000-4000-8000-000000000004
- annotations:
    cluster-autoscaler.kubernetes.io/scale-down-disabled: "true"
    cyclekit.dev/added: cluster-autoscaler.kubernetes.io/scale-down-disabled
  labels:
    kubernetes.io/hostname: workers-vldasqlx
    kubernetes.io/os: linux
    sandbox.cyclekit.dev/image: v1
    topology.kubernetes.io/zone: us-central1-a
  name: workers-vldasqlx
  uid: 81af14c1-0000-4000-8000-000000000011
- annotations:
    cluster-autoscaler.kubernetes.io/scale-down-disabled: "true"
    cyclekit.dev/added: cluster-autoscaler.kubernetes.io/scale-down-disabled
  labels:
    kubernetes.io/hostname: workers-w7ugtypz
    kubernetes.io/os: linux
    sandbox.cyclekit.dev/image: v1
    topology.kubernetes.io/zone: us-central1-a
  name: workers-w7ugtypz
  uid: e3779b10-0000-4000-8000-000000000010
request:
  metadata:
    creationTimestamp: "2000-01-01T00:00:25Z"
    finalizers:
    - cyclekit.dev/cleanup
    generation: 1
    name: cycle
    namespace: kube-system
    resourceVersion: "59"
    uid: cc623a9b-0000-4000-8000-00000000000b
  spec:
    cycleSettings:
      maxSurge: 2
      strategy: Surge
    nodeGroupName: projects/simulated/zones/us-central1-a/instanceGroupManagers/workers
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
    - name: workers-0002
      replacement: workers-vldasqlx
      since: "2000-01-01T00:00:39Z"
      step: Queued
      waiting: waiting for room under concurrency
    - name: workers-0001
      replacement: workers-w7ugtypz
      since: "2000-01-01T00:00:40Z"
      step: Recovering
      waiting: waiting for ReplicaSet default/web-36977b9a to have 2 Ready pods, not
        1
    groups:
    - projects/simulated/zones/us-central1-a/instanceGroupManagers/workers
    message: 'Node workers-0002 is Queued: waiting for room under concurrency'
    phase: Cycling
    progress:
      blocked: 0
      done: 0
      inFlight: 2
      total: 2
    startedAt: "2000-01-01T00:00:26Z"
size: 2
strategy: Surge
