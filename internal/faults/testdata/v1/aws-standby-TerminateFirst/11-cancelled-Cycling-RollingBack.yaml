at: "2000-01-01T00:00:28.071776Z"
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
      cyclekit.dev/writer: da3f0ef6-473d-4896-93c4-3a25db34c3b7
    creationTimestamp: "2000-01-01T00:00:26Z"
    finalizers:
    - cyclekit.dev/cleanup
    generation: 2
    name: node-daa66d13-0000-4000-8000-000000000003
    namespace: kube-system
    resourceVersion: "50"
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
    strategy: TerminateFirst
    version: 1
  status:
    cordonedAt: "2000-01-01T00:00:26.071776Z"
    recoverLast: true
    since: "2000-01-01T00:00:28.071776Z"
    step: RollingBack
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
request:
  metadata:
    creationTimestamp: "2000-01-01T00:00:25Z"
    finalizers:
    - cyclekit.dev/cleanup
    generation: 2
    name: cycle
    namespace: kube-system
    resourceVersion: "49"
    uid: cc623a9b-0000-4000-8000-00000000000b
  spec:
    cancel: true
    cycleSettings:
      loadBalancerGrace: 1m
      strategy: TerminateFirst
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
    - name: ip-10-0-0-1.ec2.internal
      since: "2000-01-01T00:00:27Z"
      step: Confirming
      waiting: waiting for load balancers to let go of the node
    groups:
    - workers
    message: 'Node ip-10-0-0-1.ec2.internal is Confirming: waiting for load balancers
      to let go of the node'
    phase: Cycling
    progress:
      blocked: 0
      done: 0
      inFlight: 1
      total: 2
    startedAt: "2000-01-01T00:00:26Z"
size: 2
strategy: TerminateFirst
