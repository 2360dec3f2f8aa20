at: "2000-01-01T00:00:26.071776Z"
cloud: gcp-zonal
ends:
  kept: 2
  phase: Planned
nodes:
- labels:
    kubernetes.io/hostname: workers-0001
    kubernetes.io/os: linux
    sandbox.cyclekit.dev/image: v1
    topology.kubernetes.io/zone: us-central1-a
  name: workers-0001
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
    generation: 1
    name: cycle
    namespace: kube-system
    resourceVersion: "26"
    uid: cc623a9b-0000-4000-8000-00000000000b
  spec:
    cycleSettings:
      strategy: Surge
    dryRun: true
    nodeGroupName: projects/simulated/zones/us-central1-a/instanceGroupManagers/workers
  status:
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
      reason: Planned
      status: "True"
      type: Finished
    - lastTransitionTime: "2000-01-01T00:00:26Z"
      message: ""
      observedGeneration: 1
      reason: Planned
      status: "False"
      type: Successful
    - lastTransitionTime: "2000-01-01T00:00:26Z"
      message: ""
      observedGeneration: 1
      reason: Planned
      status: "False"
      type: Failed
    finishedAt: "2000-01-01T00:00:26Z"
    groups:
    - projects/simulated/zones/us-central1-a/instanceGroupManagers/workers
    message: Would replace 2 nodes and move 2 pods; 0 blocked
    phase: Planned
    plan:
      nodes:
      - name: workers-0001
        pods: 1
        zone: us-central1-a
      - name: workers-0002
        pods: 1
        zone: us-central1-a
      pods: 2
    progress:
      blocked: 0
      done: 0
      inFlight: 0
      total: 2
size: 2
strategy: Surge
