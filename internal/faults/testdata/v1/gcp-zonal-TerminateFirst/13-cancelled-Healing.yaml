at: "2000-01-01T00:00:28.121776Z"
cloud: gcp-zonal
ends:
  kept: 2
  phase: Cancelled
  reason: Cancelled
nodes:
- labels:
    cyclekit.dev/request: cc623a9b-0000-4000-8000-00000000000b
    kubernetes.io/hostname: workers-0001
    kubernetes.io/os: linux
    sandbox.cyclekit.dev/image: v1
    topology.kubernetes.io/zone: us-central1-a
  name: workers-0001
  taints:
  - effect: PreferNoSchedule
    key: cyclekit.dev/chosen
  uid: daa66d13-0000-4000-8000-000000000003
- labels:
    kubernetes.io/hostname: workers-0002
    kubernetes.io/os: linux
    sandbox.cyclekit.dev/image: v1
    topology.kubernetes.io/zone: us-central1-a
  name: workers-0002
  uid: 78dde6c4-0000-4000-8000-000000000004
request:
  metadata:
    creationTimestamp: "2000-01-01T00:00:25Z"
    finalizers:
    - cyclekit.dev/cleanup
    generation: 2
    name: cycle
    namespace: kube-system
    resourceVersion: "46"
    uid: cc623a9b-0000-4000-8000-00000000000b
  spec:
    cancel: true
    cycleSettings:
      loadBalancerGrace: 1m
      strategy: TerminateFirst
    nodeGroupName: projects/simulated/zones/us-central1-a/instanceGroupManagers/workers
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
    - name: workers-0001
      since: "2000-01-01T00:00:27Z"
      step: Confirming
      waiting: waiting for load balancers to let go of the node
    groups:
    - projects/simulated/zones/us-central1-a/instanceGroupManagers/workers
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
strategy: TerminateFirst
