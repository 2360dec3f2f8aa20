apiVersion: cyclekit.dev/v1
kind: CycleNodeRequest
metadata:
  annotations:
    cyclekit.dev/not-after: "2000-01-01T12:00:00Z"
  creationTimestamp: "2000-01-01T00:00:01Z"
  generation: 1
  labels:
    cyclekit.dev/nodegroup: b54cda26-0000-4000-8000-000000000006
  name: workers-rollout-683ddf55-1
  namespace: kube-system
  resourceVersion: "51"
  uid: f1bbcd88-0000-4000-8000-000000000008
spec:
  nodeGroupName: workers
  onlyOutdated: true
  purpose: Rollout
status:
  chosenAt: "2000-01-01T00:00:01Z"
  conditions:
  - lastTransitionTime: "2000-01-01T00:00:01Z"
    message: ""
    observedGeneration: 1
    reason: Accepted
    status: "True"
    type: Accepted
  - lastTransitionTime: "2000-01-01T00:12:04Z"
    message: ""
    observedGeneration: 1
    reason: ReplacementFailed
    status: "True"
    type: Finished
  - lastTransitionTime: "2000-01-01T00:00:01Z"
    message: ""
    observedGeneration: 1
    reason: ReplacementFailed
    status: "False"
    type: Successful
  - lastTransitionTime: "2000-01-01T00:12:04Z"
    message: 'Node workers-0001: no usable replacement after 12m0s: waiting for new
      node workers-0004 to be Ready and schedulable'
    observedGeneration: 1
    reason: ReplacementFailed
    status: "True"
    type: Failed
  finishedAt: "2000-01-01T00:12:04Z"
  groups:
  - workers
  message: 'Node workers-0001: no usable replacement after 12m0s: waiting for new
    node workers-0004 to be Ready and schedulable'
  phase: Failed
  progress:
    blocked: 0
    done: 0
    inFlight: 0
    total: 3
  reason: ReplacementFailed
  startedAt: "2000-01-01T00:00:01Z"
