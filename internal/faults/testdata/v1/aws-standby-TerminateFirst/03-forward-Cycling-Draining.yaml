at: "2000-01-01T00:00:26.071776Z"
cloud: aws-standby
ends:
  kept: 1
  phase: Successful
journals:
- apiVersion: cyclekit.dev/v1
  kind: CycleNodeStatus
  metadata:
    annotations:
      cyclekit.dev/writer: bf59c8ec-90d2-4958-ba9c-00d7ef1dadfc
    creationTimestamp: "2000-01-01T00:00:26Z"
    finalizers:
    - cyclekit.dev/cleanup
    generation: 1
    name: node-daa66d13-0000-4000-8000-000000000003
    namespace: kube-system
    resourceVersion: "33"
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
    strategy: TerminateFirst
    version: 1
  status:
    cordonedAt: "2000-01-01T00:00:26.071776Z"
    since: "2000-01-01T00:00:26.071776Z"
    step: Draining
    workloads:
    - baseline: 2
      kind: ReplicaSet
      name: web-36977b9a
      namespace: default
nodes:
- labels:
    cyclekit.dev/request: 6a99b44c-0000-4000-8000-00000000000c
    kubernetes.io/hostname: ip-10-0-0-1.ec2.internal
    kubernetes.io/os: linux
    sandbox.cyclekit.dev/image: v1
    topology.kubernetes.io/zone: us-east-1a
  name: ip-10-0-0-1.ec2.internal
  taints:
  - effect: PreferNoSchedule
    key: cyclekit.dev/chosen
  uid: daa66d13-0000-4000-8000-000000000003
- labels:
    kubernetes.io/hostname: ip-10-0-0-2.ec2.internal
    kubernetes.io/os: linux
    sandbox.cyclekit.dev/image: v1
    topology.kubernetes.io/zone: us-east-1a
  name: ip-10-0-0-2.ec2.internal
  uid: 78dde6c4-0000-4000-8000-000000000004
request:
  metadata:
    creationTimestamp: "2000-01-01T00:00:25Z"
    finalizers:
    - cyclekit.dev/cleanup
    generation: 1
    name: cycle
    namespace: kube-system
    resourceVersion: "31"
    uid: 6a99b44c-0000-4000-8000-00000000000c
  spec:
    cycleSettings:
      canary:
        nodes: 1
        soak: 10s
      loadBalancerGrace: 1m
      strategy: TerminateFirst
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
    groups:
    - workers
    message: Chose 1 node
    phase: Cycling
    progress:
      blocked: 0
      done: 0
      inFlight: 0
      total: 1
    startedAt: "2000-01-01T00:00:26Z"
size: 2
strategy: TerminateFirst
