at: "2000-01-01T00:01:04.071776Z"
cloud: aws-standby
ends:
  kept: 0
  phase: Successful
journals:
- apiVersion: cyclekit.dev/v1
  kind: CycleNodeStatus
  metadata:
    annotations:
      cyclekit.dev/writer: fb369a56-046f-41f2-ab67-f094d99dabcd
    creationTimestamp: "2000-01-01T00:00:26Z"
    finalizers:
    - cyclekit.dev/cleanup
    generation: 3
    name: node-78dde6c4-0000-4000-8000-000000000004
    namespace: kube-system
    resourceVersion: "62"
    uid: 08d12dfd-0000-4000-8000-00000000000d
  spec:
    group: workers
    newSince: "2000-01-01T00:00:00Z"
    node:
      bootID: i-00000000000000002
      machineID: i-00000000000000002
      name: ip-10-0-0-2.ec2.internal
      providerID: aws:///i-00000000000000002
      uid: 78dde6c4-0000-4000-8000-000000000004
      zone: us-east-1a
    notNew:
    - i-00000000000000001
    - i-00000000000000002
    requestName: cycle
    requestUID: cc623a9b-0000-4000-8000-00000000000b
    strategy: Surge
    version: 1
  status:
    intent:
      answered: true
      call: move i-00000000000000002 to standby
      expires: "2000-01-01T00:00:56.071776Z"
    providerState: '{"version":1,"provider":"aws","calls":{"move i-00000000000000002
      to standby":{"open":1,"ok":true,"at":"2000-01-01T00:00:26.071776236Z","quiet":"2000-01-01T00:00:46.071776236Z"}},"record":{"mechanism":"standby","began":"2000-01-01T00:00:26.071776236Z","new":"i-00000000000000004","seen":true,"parked":true}}'
    replacement:
      bootID: i-00000000000000004
      machineID: i-00000000000000004
      name: ip-10-0-0-4.ec2.internal
      providerID: aws:///i-00000000000000004
      uid: 81af14c1-0000-4000-8000-000000000011
      zone: us-east-1a
    since: "2000-01-01T00:00:39.071776Z"
    step: Queued
- apiVersion: cyclekit.dev/v1
  kind: CycleNodeStatus
  metadata:
    annotations:
      cyclekit.dev/writer: fb369a56-046f-41f2-ab67-f094d99dabcd
    creationTimestamp: "2000-01-01T00:00:26Z"
    finalizers:
    - cyclekit.dev/cleanup
    generation: 5
    name: node-daa66d13-0000-4000-8000-000000000003
    namespace: kube-system
    resourceVersion: "69"
    uid: 4540215f-0000-4000-8000-00000000000f
  spec:
    group: workers
    newSince: "2000-01-01T00:00:00Z"
    node:
      bootID: i-00000000000000001
      machineID: i-00000000000000001
      name: ip-10-0-0-1.ec2.internal
      providerID: aws:///i-00000000000000001
      uid: daa66d13-0000-4000-8000-000000000003
      zone: us-east-1a
    notNew:
    - i-00000000000000001
    - i-00000000000000002
    requestName: cycle
    requestUID: cc623a9b-0000-4000-8000-00000000000b
    strategy: Surge
    version: 1
  status:
    cordonedAt: "2000-01-01T00:00:39.071776Z"
    intent:
      call: terminate i-00000000000000001
      expires: "2000-01-01T00:01:34.071776Z"
    providerState: '{"version":1,"provider":"aws","announced":"terminate i-00000000000000001","calls":{"move
      i-00000000000000001 to standby":{"open":1,"ok":true,"at":"2000-01-01T00:00:26.071776236Z","quiet":"2000-01-01T00:00:46.071776236Z"},"terminate
      i-00000000000000001":{"open":1,"at":"2000-01-01T00:01:04.071776236Z"}},"record":{"mechanism":"standby","began":"2000-01-01T00:00:26.071776236Z","new":"i-00000000000000003","seen":true,"parked":true}}'
    replacement:
      bootID: i-00000000000000003
      machineID: i-00000000000000003
      name: ip-10-0-0-3.ec2.internal
      providerID: aws:///i-00000000000000003
      uid: e3779b10-0000-4000-8000-000000000010
      zone: us-east-1a
    since: "2000-01-01T00:01:04.071776Z"
    step: Terminating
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
  intent: move i-00000000000000002 to standby
  old:
    machineID: i-00000000000000002
    providerID: aws:///i-00000000000000002
    zone: us-east-1a
  state: '{"version":1,"provider":"aws","announced":"move i-00000000000000002 to standby","calls":{"move
    i-00000000000000002 to standby":{"open":1,"at":"2000-01-01T00:00:26.071776236Z"}},"record":{"mechanism":"standby","began":"2000-01-01T00:00:26.071776236Z","vacant":true}}'
- at: "2000-01-01T00:00:26.071776Z"
  goal: Surge
  intent: move i-00000000000000001 to standby
  old:
    machineID: i-00000000000000001
    providerID: aws:///i-00000000000000001
    zone: us-east-1a
  state: '{"version":1,"provider":"aws","announced":"move i-00000000000000001 to standby","calls":{"move
    i-00000000000000001 to standby":{"open":1,"at":"2000-01-01T00:00:26.071776236Z"}},"record":{"mechanism":"standby","began":"2000-01-01T00:00:26.071776236Z","vacant":true}}'
nodes:
- annotations:
    cluster-autoscaler.kubernetes.io/scale-down-disabled: "true"
    cyclekit.dev/added: cluster-autoscaler.kubernetes.io/scale-down-disabled,unschedulable,node.kubernetes.io/exclude-from-external-load-balancers
  labels:
    cyclekit.dev/request: cc623a9b-0000-4000-8000-00000000000b
    kubernetes.io/hostname: ip-10-0-0-1.ec2.internal
    kubernetes.io/os: linux
    node.kubernetes.io/exclude-from-external-load-balancers: "true"
    sandbox.cyclekit.dev/image: v1
    topology.kubernetes.io/zone: us-east-1a
  name: ip-10-0-0-1.ec2.internal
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
    kubernetes.io/hostname: ip-10-0-0-2.ec2.internal
    kubernetes.io/os: linux
    sandbox.cyclekit.dev/image: v1
    topology.kubernetes.io/zone: us-east-1a
  name: ip-10-0-0-2.ec2.internal
  taints:
  - effect: PreferNoSchedule
    key: cyclekit.dev/chosen
  uid: 78dde6c4-0000-4000-8000-000000000004
- annotations:
    cluster-autoscaler.kubernetes.io/scale-down-disabled: "true"
    cyclekit.dev/added: cluster-autoscaler.kubernetes.io/scale-down-disabled
  labels:
    kubernetes.io/hostname: ip-10-0-0-3.ec2.internal
    kubernetes.io/os: linux
    sandbox.cyclekit.dev/image: v1
    topology.kubernetes.io/zone: us-east-1a
  name: ip-10-0-0-3.ec2.internal
  uid: e3779b10-0000-4000-8000-000000000010
- annotations:
    cluster-autoscaler.kubernetes.io/scale-down-disabled: "true"
    cyclekit.dev/added: cluster-autoscaler.kubernetes.io/scale-down-disabled
  labels:
    kubernetes.io/hostname: ip-10-0-0-4.ec2.internal
    kubernetes.io/os: linux
    sandbox.cyclekit.dev/image: v1
    topology.kubernetes.io/zone: us-east-1a
  name: ip-10-0-0-4.ec2.internal
  uid: 81af14c1-0000-4000-8000-000000000011
request:
  metadata:
    creationTimestamp: "2000-01-01T00:00:25Z"
    finalizers:
    - cyclekit.dev/cleanup
    generation: 1
    name: cycle
    namespace: kube-system
    resourceVersion: "63"
    uid: cc623a9b-0000-4000-8000-00000000000b
  spec:
    cycleSettings:
      maxSurge: 2
      strategy: Surge
    nodeGroupName: workers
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
    - name: ip-10-0-0-2.ec2.internal
      replacement: ip-10-0-0-4.ec2.internal
      since: "2000-01-01T00:00:39Z"
      step: Queued
      waiting: waiting for room under concurrency
    - name: ip-10-0-0-1.ec2.internal
      replacement: ip-10-0-0-3.ec2.internal
      since: "2000-01-01T00:00:40Z"
      step: Recovering
      waiting: waiting for ReplicaSet default/web-36977b9a to have 2 Ready pods, not
        1
    groups:
    - workers
    message: 'Node ip-10-0-0-2.ec2.internal is Queued: waiting for room under concurrency'
    phase: Cycling
    progress:
      blocked: 0
      done: 0
      inFlight: 2
      total: 2
    startedAt: "2000-01-01T00:00:26Z"
size: 2
strategy: Surge
