at: "2000-01-01T00:01:19.698582Z"
cloud: aws-standby
ends:
  kept: 2
  phase: Cancelled
  reason: Cancelled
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
- at: "2000-01-01T00:01:05.190582Z"
  goal: RollBack
  intent: move i-00000000000000001 out of standby
  old:
    machineID: i-00000000000000001
    providerID: aws:///i-00000000000000001
    zone: us-east-1a
  state: '{"version":1,"provider":"aws","announced":"move i-00000000000000001 out
    of standby","calls":{"move i-00000000000000001 out of standby":{"open":1,"at":"2000-01-01T00:01:05.190582767Z"},"move
    i-00000000000000001 to standby":{"open":1,"ok":true,"at":"2000-01-01T00:00:26.071776236Z","quiet":"2000-01-01T00:00:46.071776236Z"}},"record":{"mechanism":"standby","began":"2000-01-01T00:00:26.071776236Z","new":"i-00000000000000003","seen":true,"parked":true}}'
- at: "2000-01-01T00:01:10.690582Z"
  drained: i-00000000000000003
  goal: RollBack
  intent: move i-00000000000000003 to standby and lower the capacity
  old:
    machineID: i-00000000000000001
    providerID: aws:///i-00000000000000001
    zone: us-east-1a
  state: '{"version":1,"provider":"aws","announced":"move i-00000000000000003 to standby
    and lower the capacity","calls":{"move i-00000000000000001 out of standby":{"open":1,"ok":true,"at":"2000-01-01T00:01:05.190582767Z","quiet":"2000-01-01T00:01:25.190582767Z"},"move
    i-00000000000000001 to standby":{"open":1,"ok":true,"at":"2000-01-01T00:00:26.071776236Z","quiet":"2000-01-01T00:00:46.071776236Z"},"move
    i-00000000000000003 to standby and lower the capacity":{"open":1,"at":"2000-01-01T00:01:10.690582767Z"}},"drains":{"i-00000000000000003":""},"record":{"mechanism":"standby","began":"2000-01-01T00:00:26.071776236Z","new":"i-00000000000000003","seen":true,"parked":true,"unparked":true}}'
- at: "2000-01-01T00:01:15.198582Z"
  drained: i-00000000000000003
  goal: RollBack
  intent: terminate i-00000000000000003
  old:
    machineID: i-00000000000000001
    providerID: aws:///i-00000000000000001
    zone: us-east-1a
  state: '{"version":1,"provider":"aws","announced":"terminate i-00000000000000003","calls":{"move
    i-00000000000000001 out of standby":{"open":1,"ok":true,"at":"2000-01-01T00:01:05.190582767Z","quiet":"2000-01-01T00:01:25.190582767Z"},"move
    i-00000000000000001 to standby":{"open":1,"ok":true,"at":"2000-01-01T00:00:26.071776236Z","quiet":"2000-01-01T00:00:46.071776236Z"},"move
    i-00000000000000003 to standby and lower the capacity":{"open":1,"ok":true,"at":"2000-01-01T00:01:10.690582767Z","quiet":"2000-01-01T00:01:30.690582767Z"},"terminate
    i-00000000000000003":{"open":1,"at":"2000-01-01T00:01:15.198582767Z"}},"drains":{"i-00000000000000003":""},"record":{"mechanism":"standby","began":"2000-01-01T00:00:26.071776236Z","new":"i-00000000000000003","seen":true,"parked":true,"unparked":true,"released":true}}'
nodes:
- labels:
    kubernetes.io/hostname: ip-10-0-0-1.ec2.internal
    kubernetes.io/os: linux
    sandbox.cyclekit.dev/image: v1
    topology.kubernetes.io/zone: us-east-1a
  name: ip-10-0-0-1.ec2.internal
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
    generation: 2
    name: cycle
    namespace: kube-system
    resourceVersion: "95"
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
    - lastTransitionTime: "2000-01-01T00:01:19Z"
      message: ""
      observedGeneration: 2
      reason: Cancelled
      status: "True"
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
    finishedAt: "2000-01-01T00:01:19Z"
    groups:
    - workers
    message: The request was cancelled
    phase: Cancelled
    progress:
      blocked: 0
      done: 0
      inFlight: 0
      total: 2
    reason: Cancelled
    startedAt: "2000-01-01T00:00:26Z"
size: 2
strategy: Surge
