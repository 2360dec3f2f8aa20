at: "2000-01-01T00:01:11.295124Z"
cloud: aws-launch
ends:
  kept: 2
  phase: Cancelled
  reason: Cancelled
mutations:
- at: "2000-01-01T00:00:26.071776Z"
  goal: Surge
  intent: launch an instance with token HOD6OMRHVLLSOHVLDTW6UIXRYE
  old:
    machineID: i-00000000000000001
    providerID: aws:///i-00000000000000001
    zone: us-east-1a
  state: '{"version":1,"provider":"aws","announced":"launch an instance with token
    HOD6OMRHVLLSOHVLDTW6UIXRYE","calls":{"launch an instance with token HOD6OMRHVLLSOHVLDTW6UIXRYE":{"open":1,"at":"2000-01-01T00:00:26.071776236Z"}},"record":{"mechanism":"launch","began":"2000-01-01T00:00:26.071776236Z","token":{"value":"HOD6OMRHVLLSOHVLDTW6UIXRYE","zone":"us-east-1a","issued":"2000-01-01T00:00:26.071776236Z"}}}'
- at: "2000-01-01T00:01:04.287124Z"
  drained: i-00000000000000003
  goal: RollBack
  intent: move i-00000000000000003 to standby and lower the capacity
  old:
    machineID: i-00000000000000001
    providerID: aws:///i-00000000000000001
    zone: us-east-1a
  state: '{"version":1,"provider":"aws","announced":"move i-00000000000000003 to standby
    and lower the capacity","calls":{"launch an instance with token HOD6OMRHVLLSOHVLDTW6UIXRYE":{"open":1,"ok":true,"at":"2000-01-01T00:00:26.071776236Z","quiet":"2000-01-01T00:00:46.071776236Z"},"move
    i-00000000000000003 to standby and lower the capacity":{"open":1,"at":"2000-01-01T00:01:04.28712496Z"}},"drains":{"i-00000000000000003":""},"record":{"mechanism":"launch","began":"2000-01-01T00:00:26.071776236Z","token":{"value":"HOD6OMRHVLLSOHVLDTW6UIXRYE","zone":"us-east-1a","issued":"2000-01-01T00:00:26.071776236Z"},"new":"i-00000000000000003","seen":true}}'
- at: "2000-01-01T00:01:07.795124Z"
  drained: i-00000000000000003
  goal: RollBack
  intent: terminate i-00000000000000003
  old:
    machineID: i-00000000000000001
    providerID: aws:///i-00000000000000001
    zone: us-east-1a
  state: '{"version":1,"provider":"aws","announced":"terminate i-00000000000000003","calls":{"launch
    an instance with token HOD6OMRHVLLSOHVLDTW6UIXRYE":{"open":1,"ok":true,"at":"2000-01-01T00:00:26.071776236Z","quiet":"2000-01-01T00:00:46.071776236Z"},"move
    i-00000000000000003 to standby and lower the capacity":{"open":1,"ok":true,"at":"2000-01-01T00:01:04.28712496Z","quiet":"2000-01-01T00:01:24.28712496Z"},"terminate
    i-00000000000000003":{"open":1,"at":"2000-01-01T00:01:07.79512496Z"}},"drains":{"i-00000000000000003":""},"record":{"mechanism":"launch","began":"2000-01-01T00:00:26.071776236Z","token":{"value":"HOD6OMRHVLLSOHVLDTW6UIXRYE","zone":"us-east-1a","issued":"2000-01-01T00:00:26.071776236Z"},"new":"i-00000000000000003","seen":true,"released":true}}'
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
    resourceVersion: "94"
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
    - lastTransitionTime: "2000-01-01T00:01:11Z"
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
    finishedAt: "2000-01-01T00:01:11Z"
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
