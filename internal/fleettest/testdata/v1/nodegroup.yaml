metadata:
  creationTimestamp: "2000-01-01T00:00:00Z"
  generation: 1
  name: workers
  resourceVersion: "49"
  uid: b54cda26-0000-4000-8000-000000000006
spec:
  automation:
    outdated: Cycle
    unhealthy: Cycle
    unhealthyConditions:
    - for: 10m
      status: "True"
      type: KernelDeadlock
    windows:
    - days:
      - Sat
      end: "12:00"
      start: "00:00"
  nodeGroupName: workers
status:
  conditions:
  - lastTransitionTime: "2000-01-01T00:00:01Z"
    message: ""
    observedGeneration: 1
    reason: Valid
    status: "True"
    type: Valid
  - lastTransitionTime: "2000-01-01T00:12:04Z"
    message: 'The rollout of 3 outdated nodes is withheld: failed requests: 1, above
      the limit of 0 in maxFailedCycleNodeRequests; put right and delete workers-rollout-683ddf55-1
      (ReplacementFailed)'
    observedGeneration: 1
    reason: TooManyFailures
    status: "False"
    type: RollingOut
  - lastTransitionTime: "2000-01-01T00:00:01Z"
    message: No node is unhealthy
    observedGeneration: 1
    reason: Healthy
    status: "False"
    type: Repairing
  groups:
  - workers
  message: 'The rollout of 3 outdated nodes is withheld: failed requests: 1, above
    the limit of 0 in maxFailedCycleNodeRequests; put right and delete workers-rollout-683ddf55-1
    (ReplacementFailed)'
  nodes: 3
  outdated: 3
  outdatedReasons:
  - nodes: 3
    reason: runs image v1, and the group launches broken
  unhealthy: 0
