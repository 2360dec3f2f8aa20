at: "2000-01-01T00:01:44.509276Z"
cloud: aws-launch
ends:
  kept: 1
  phase: Successful
mutations:
- at: "2000-01-01T00:00:26.071776Z"
  goal: Surge
  intent: launch an instance with token TCEKHJVC4CPBTIZBG5ZFXYMISC
  old:
    machineID: i-00000000000000001
    providerID: aws:///i-00000000000000001
    zone: us-east-1a
  state: '{"version":1,"provider":"aws","announced":"launch an instance with token
    TCEKHJVC4CPBTIZBG5ZFXYMISC","calls":{"launch an instance with token TCEKHJVC4CPBTIZBG5ZFXYMISC":{"open":1,"at":"2000-01-01T00:00:26.071776236Z"}},"record":{"mechanism":"launch","began":"2000-01-01T00:00:26.071776236Z","token":{"value":"TCEKHJVC4CPBTIZBG5ZFXYMISC","zone":"us-east-1a","issued":"2000-01-01T00:00:26.071776236Z"}}}'
- at: "2000-01-01T00:01:37.071776Z"
  goal: Retire
  intent: move i-00000000000000001 to standby and lower the capacity
  old:
    machineID: i-00000000000000001
    providerID: aws:///i-00000000000000001
    zone: us-east-1a
  state: '{"version":1,"provider":"aws","announced":"move i-00000000000000001 to standby
    and lower the capacity","calls":{"launch an instance with token TCEKHJVC4CPBTIZBG5ZFXYMISC":{"open":1,"ok":true,"at":"2000-01-01T00:00:26.071776236Z","quiet":"2000-01-01T00:00:46.071776236Z"},"move
    i-00000000000000001 to standby and lower the capacity":{"open":1,"at":"2000-01-01T00:01:37.071776236Z"}},"record":{"mechanism":"launch","began":"2000-01-01T00:00:26.071776236Z","token":{"value":"TCEKHJVC4CPBTIZBG5ZFXYMISC","zone":"us-east-1a","issued":"2000-01-01T00:00:26.071776236Z"},"new":"i-00000000000000003","seen":true,"surplus":"i-00000000000000001","retiring":true}}'
- at: "2000-01-01T00:01:40.571776Z"
  goal: Retire
  intent: terminate i-00000000000000001
  old:
    machineID: i-00000000000000001
    providerID: aws:///i-00000000000000001
    zone: us-east-1a
  state: '{"version":1,"provider":"aws","announced":"terminate i-00000000000000001","calls":{"launch
    an instance with token TCEKHJVC4CPBTIZBG5ZFXYMISC":{"open":1,"ok":true,"at":"2000-01-01T00:00:26.071776236Z","quiet":"2000-01-01T00:00:46.071776236Z"},"move
    i-00000000000000001 to standby and lower the capacity":{"open":1,"ok":true,"at":"2000-01-01T00:01:37.071776236Z","quiet":"2000-01-01T00:01:57.071776236Z"},"terminate
    i-00000000000000001":{"open":1,"at":"2000-01-01T00:01:40.571776236Z"}},"record":{"mechanism":"launch","began":"2000-01-01T00:00:26.071776236Z","token":{"value":"TCEKHJVC4CPBTIZBG5ZFXYMISC","zone":"us-east-1a","issued":"2000-01-01T00:00:26.071776236Z"},"new":"i-00000000000000003","seen":true,"surplus":"i-00000000000000001","retiring":true,"released":true}}'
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
    resourceVersion: "82"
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
    - lastTransitionTime: "2000-01-01T00:01:44Z"
      message: ""
      observedGeneration: 1
      reason: Successful
      status: "True"
      type: Finished
    - lastTransitionTime: "2000-01-01T00:01:44Z"
      message: ""
      observedGeneration: 1
      reason: Successful
      status: "True"
      type: Successful
    - lastTransitionTime: "2000-01-01T00:00:26Z"
      message: ""
      observedGeneration: 1
      reason: Successful
      status: "False"
      type: Failed
    finishedAt: "2000-01-01T00:01:44Z"
    groups:
    - workers
    message: Replaced 1 node
    passedCanaries:
    - ip-10-0-0-1.ec2.internal
    phase: Successful
    progress:
      blocked: 0
      done: 1
      inFlight: 0
      total: 1
    startedAt: "2000-01-01T00:00:26Z"
size: 2
strategy: Surge
