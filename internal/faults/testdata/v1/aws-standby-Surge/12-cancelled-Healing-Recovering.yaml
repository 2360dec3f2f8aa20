at: "2000-01-01T00:01:05.190582Z"
cloud: aws-standby
ends:
  kept: 2
  phase: Cancelled
  reason: Cancelled
journals:
- apiVersion: cyclekit.dev/v1
  kind: CycleNodeStatus
  metadata:
    annotations:
      cyclekit.dev/writer: f5c05e5a-5998-4217-bf29-3f89b80e3395
    creationTimestamp: "2000-01-01T00:00:26Z"
    finalizers:
    - cyclekit.dev/cleanup
    generation: 4
    name: node-daa66d13-0000-4000-8000-000000000003
    namespace: kube-system
    resourceVersion: "53"
    uid: a708a7ae-0000-4000-8000-00000000000e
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
      answered: true
      call: move i-00000000000000001 to standby
      expires: "2000-01-01T00:00:56.071776Z"
    providerState: '{"version":1,"provider":"aws","calls":{"move i-00000000000000001
      to standby":{"open":1,"ok":true,"at":"2000-01-01T00:00:26.071776236Z","quiet":"2000-01-01T00:00:46.071776236Z"}},"record":{"mechanism":"standby","began":"2000-01-01T00:00:26.071776236Z","new":"i-00000000000000003","seen":true,"parked":true}}'
    replacement:
      bootID: i-00000000000000003
      machineID: i-00000000000000003
      name: ip-10-0-0-3.ec2.internal
      providerID: aws:///i-00000000000000003
      uid: 4540215f-0000-4000-8000-00000000000f
      zone: us-east-1a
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
- labels:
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
  uid: 4540215f-0000-4000-8000-00000000000f
request:
  metadata:
    creationTimestamp: "2000-01-01T00:00:25Z"
    finalizers:
    - cyclekit.dev/cleanup
    generation: 2
    name: cycle
    namespace: kube-system
    resourceVersion: "60"
    uid: cc623a9b-0000-4000-8000-00000000000b
  spec:
    cancel: true
    cycleSettings:
      loadBalancerGrace: 1m
      strategy: Surge
    nodeGroupName: workers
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
    - name: ip-10-0-0-1.ec2.internal
      replacement: ip-10-0-0-3.ec2.internal
      since: "2000-01-01T00:01:04Z"
      step: Confirming
      waiting: waiting for load balancers to let go of the node
    groups:
    - workers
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
