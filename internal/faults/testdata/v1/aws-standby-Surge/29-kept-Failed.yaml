at: "2000-01-01T00:03:09.690582Z"
cloud: aws-standby
ends:
  kept: 2
  phase: Failed
  reason: CleanupIncomplete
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
- labels:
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
    resourceVersion: "100"
    uid: cc623a9b-0000-4000-8000-00000000000b
  spec:
    cancel: true
    cycleSettings:
      cyclingTimeout: 2m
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
    - lastTransitionTime: "2000-01-01T00:03:09Z"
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
    - lastTransitionTime: "2000-01-01T00:03:09Z"
      message: 'Clean-up is incomplete: machine i-00000000000000001 (node ip-10-0-0-1.ec2.internal)
        and machine i-00000000000000003 (node ip-10-0-0-3.ec2.internal): both are
        left in service, as the replacement is not drained: pod default/unmanaged
        has no controller to recreate it. The request was cancelled'
      observedGeneration: 2
      reason: CleanupIncomplete
      status: "True"
      type: Failed
    finishedAt: "2000-01-01T00:03:09Z"
    groups:
    - workers
    leftovers:
    - 'machine i-00000000000000001 (node ip-10-0-0-1.ec2.internal) and machine i-00000000000000003
      (node ip-10-0-0-3.ec2.internal): both are left in service, as the replacement
      is not drained: pod default/unmanaged has no controller to recreate it'
    message: 'Clean-up is incomplete: machine i-00000000000000001 (node ip-10-0-0-1.ec2.internal)
      and machine i-00000000000000003 (node ip-10-0-0-3.ec2.internal): both are left
      in service, as the replacement is not drained: pod default/unmanaged has no
      controller to recreate it. The request was cancelled'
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
