at: "2000-01-01T00:01:43.571776Z"
cloud: aws-standby
ends:
  kept: 1
  phase: Successful
journals:
- apiVersion: cyclekit.dev/v1
  kind: CycleNodeStatus
  metadata:
    annotations:
      cyclekit.dev/writer: 0242e6e8-9ef9-4345-9d77-badc40ccb038
    creationTimestamp: "2000-01-01T00:00:26Z"
    finalizers:
    - cyclekit.dev/cleanup
    generation: 9
    name: node-daa66d13-0000-4000-8000-000000000003
    namespace: kube-system
    resourceVersion: "74"
    uid: 4540215f-0000-4000-8000-00000000000f
  spec:
    canary: true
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
    requestUID: 6a99b44c-0000-4000-8000-00000000000c
    strategy: Surge
    version: 1
  status:
    cordonedAt: "2000-01-01T00:00:39.071776Z"
    intent:
      answered: true
      call: terminate i-00000000000000001
      expires: "2000-01-01T00:02:09.071776Z"
    providerState: '{"version":1,"provider":"aws","calls":{"move i-00000000000000001
      to standby":{"open":1,"ok":true,"at":"2000-01-01T00:00:26.071776236Z","quiet":"2000-01-01T00:00:46.071776236Z"},"terminate
      i-00000000000000001":{"open":1,"ok":true,"at":"2000-01-01T00:01:39.071776236Z","quiet":"2000-01-01T00:01:59.071776236Z"}},"record":{"mechanism":"standby","began":"2000-01-01T00:00:26.071776236Z","new":"i-00000000000000003","seen":true,"parked":true}}'
    replacement:
      bootID: i-00000000000000003
      machineID: i-00000000000000003
      name: ip-10-0-0-3.ec2.internal
      providerID: aws:///i-00000000000000003
      uid: e3779b10-0000-4000-8000-000000000010
      zone: us-east-1a
    retired: true
    since: "2000-01-01T00:01:43.571776Z"
    step: Finished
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
  intent: move i-00000000000000001 to standby
  old:
    machineID: i-00000000000000001
    providerID: aws:///i-00000000000000001
    zone: us-east-1a
  state: '{"version":1,"provider":"aws","announced":"move i-00000000000000001 to standby","calls":{"move
    i-00000000000000001 to standby":{"open":1,"at":"2000-01-01T00:00:26.071776236Z"}},"record":{"mechanism":"standby","began":"2000-01-01T00:00:26.071776236Z","vacant":true}}'
- at: "2000-01-01T00:01:39.071776Z"
  goal: Retire
  intent: terminate i-00000000000000001
  old:
    machineID: i-00000000000000001
    providerID: aws:///i-00000000000000001
    zone: us-east-1a
  state: '{"version":1,"provider":"aws","announced":"terminate i-00000000000000001","calls":{"move
    i-00000000000000001 to standby":{"open":1,"ok":true,"at":"2000-01-01T00:00:26.071776236Z","quiet":"2000-01-01T00:00:46.071776236Z"},"terminate
    i-00000000000000001":{"open":1,"at":"2000-01-01T00:01:39.071776236Z"}},"record":{"mechanism":"standby","began":"2000-01-01T00:00:26.071776236Z","new":"i-00000000000000003","seen":true,"parked":true}}'
nodes:
- labels:
    kubernetes.io/hostname: ip-10-0-0-2.ec2.internal
    kubernetes.io/os: linux
    sandbox.cyclekit.dev/image: v1
    topology.kubernetes.io/zone: us-east-1a
  name: ip-10-0-0-2.ec2.internal
  uid: 78dde6c4-0000-4000-8000-000000000004
- labels:
    kubernetes.io/hostname: ip-10-0-0-3.ec2.internal
    kubernetes.io/os: linux
    sandbox.cyclekit.dev/image: v1
    topology.kubernetes.io/zone: us-east-1a
  name: ip-10-0-0-3.ec2.internal
  uid: e3779b10-0000-4000-8000-000000000010
request:
  metadata:
    creationTimestamp: "2000-01-01T00:00:25Z"
    finalizers:
    - cyclekit.dev/cleanup
    generation: 1
    name: cycle
    namespace: kube-system
    resourceVersion: "71"
    uid: 6a99b44c-0000-4000-8000-00000000000c
  spec:
    cycleSettings:
      canary:
        nodes: 1
        soak: 10s
      loadBalancerGrace: 1m
      strategy: Surge
      volumeDetachTimeout: 4s
    nodeGroupName: workers
    nodeNames:
    - ip-10-0-0-1.ec2.internal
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
    - name: ip-10-0-0-1.ec2.internal
      replacement: ip-10-0-0-3.ec2.internal
      since: "2000-01-01T00:01:39Z"
      step: Terminating
      waiting: i-00000000000000001 is Terminating
    groups:
    - workers
    message: 'Node ip-10-0-0-1.ec2.internal is Terminating: i-00000000000000001 is
      Terminating'
    phase: Cycling
    progress:
      blocked: 0
      done: 0
      inFlight: 1
      total: 1
    startedAt: "2000-01-01T00:00:26Z"
size: 2
strategy: Surge
