---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: cyclenodestatuses.cyclekit.dev
spec:
  group: cyclekit.dev
  names:
    categories:
    - cyclekit
    kind: CycleNodeStatus
    listKind: CycleNodeStatusList
    plural: cyclenodestatuses
    shortNames:
    - cns
    singular: cyclenodestatus
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.node.name
      name: Node
      type: string
    - jsonPath: .status.step
      name: Step
      type: string
    - jsonPath: .status.replacement.machineID
      name: Replacement
      type: string
    - jsonPath: .spec.requestName
      name: Request
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: |-
          CycleNodeStatus is the controller's journal for one node in flight. Each cloud
          call is saved here before it is made. It is for reading only, and is removed
          when the node has been replaced or restored.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: Spec says which node is being replaced, and for whom.
            properties:
              agents:
                description: Agents are the DaemonSets, as namespace/name, that worked
                  on the old node.
                items:
                  maxLength: 317
                  type: string
                maxItems: 256
                type: array
              canary:
                description: Canary is set if the replacement has to soak.
                type: boolean
              group:
                description: Group is the canonical id of the cloud group.
                maxLength: 512
                type: string
              newSince:
                description: |-
                  NewSince is when the youngest Node had been created at the start. Older ones
                  cannot be the replacement.
                format: date-time
                pattern: ^[0-9-]{10}T[0-9:]{8}Z$
                type: string
              node:
                description: Node is the old node.
                properties:
                  bootID:
                    description: BootID is the one that the kubelet reported.
                    maxLength: 256
                    type: string
                  incarnation:
                    description: Incarnation tells apart machines with one id, in
                      clouds that reuse ids.
                    maxLength: 256
                    type: string
                  machineID:
                    description: MachineID names the machine within its group.
                    maxLength: 256
                    type: string
                  name:
                    description: Name is the Node's.
                    maxLength: 253
                    type: string
                  providerID:
                    description: ProviderID is the Node's, in canonical form.
                    maxLength: 512
                    type: string
                  uid:
                    description: UID is the Node's.
                    maxLength: 64
                    type: string
                  zone:
                    description: Zone is where the machine runs.
                    maxLength: 63
                    type: string
                required:
                - machineID
                type: object
              notNew:
                description: |-
                  NotNew are the members that existed at the start and that newSince does not
                  rule out.
                items:
                  maxLength: 256
                  type: string
                maxItems: 10000
                type: array
              requestName:
                description: RequestName is the request's name.
                maxLength: 253
                type: string
              requestUID:
                description: RequestUID is the request's UID.
                maxLength: 64
                type: string
              staged:
                description: Staged is set if a stage's soak has to know of the replacement
                  and the moved workloads.
                type: boolean
              strategy:
                description: Strategy is the one that the node was started with.
                enum:
                - Surge
                - TerminateFirst
                type: string
              taints:
                description: |-
                  Taints are the keys of the old node's taints. Any other on the new node is
                  taken to be a start-up taint.
                items:
                  maxLength: 317
                  type: string
                maxItems: 256
                type: array
              traceParent:
                description: TraceParent is the W3C trace context of the node's span.
                maxLength: 128
                type: string
              unclaimed:
                description: |-
                  Unclaimed are the members that existed at the start and that another node in
                  flight could still claim. They are candidates if no new member is.
                items:
                  maxLength: 256
                  type: string
                maxItems: 10000
                type: array
              version:
                description: |-
                  Version is the journal's format. A controller leaves alone one that it does
                  not know.
                format: int32
                maximum: 2147483647
                minimum: 0
                type: integer
              why:
                description: Why says what is wrong with the old node.
                maxLength: 2048
                type: string
            required:
            - group
            - node
            - requestName
            - requestUID
            - strategy
            - version
            type: object
          status:
            description: |-
              Status is how far that has come. It is no subresource, so that one write
              creates a whole journal.
            properties:
              checksSince:
                description: ChecksSince is when health checks on the replacement
                  began.
                format: date-time
                pattern: ^[0-9-]{10}T[0-9:]{8}[.][0-9]{6}Z$
                type: string
              clocks:
                description: Clocks say how much of each time limit is used up.
                items:
                  description: |-
                    Clock is the time that has counted toward one limit. Only time in which the
                    controller could see and act does.
                  properties:
                    milliseconds:
                      description: Milliseconds is how long it has been. It may be
                        behind, but is never ahead.
                      format: int64
                      maximum: 9000000000000
                      minimum: 0
                      type: integer
                    name:
                      description: Name says what is being waited for.
                      maxLength: 63
                      type: string
                  required:
                  - milliseconds
                  - name
                  type: object
                maxItems: 64
                type: array
              cordonedAt:
                description: CordonedAt is when the old node was cordoned.
                format: date-time
                pattern: ^[0-9-]{10}T[0-9:]{8}[.][0-9]{6}Z$
                type: string
              evidence:
                description: Evidence is what the replacement looked like then.
                properties:
                  machineID:
                    description: MachineID names the new machine.
                    maxLength: 256
                    type: string
                  node:
                    description: Node is that machine's, if it had joined.
                    properties:
                      conditions:
                        description: Conditions are its conditions, with their reasons
                          and messages.
                        items:
                          description: Message is text for people.
                          maxLength: 2048
                          type: string
                        maxItems: 10
                        type: array
                      image:
                        description: Image is its operating system, with the versions
                          of its kernel, runtime and kubelet.
                        maxLength: 2048
                        type: string
                      name:
                        description: Name is the Node's.
                        maxLength: 253
                        type: string
                      ready:
                        description: Ready is set if it was.
                        type: boolean
                      taints:
                        description: Taints are its taints.
                        maxLength: 2048
                        type: string
                    required:
                    - name
                    type: object
                  pod:
                    description: Pod is one that was not Ready, if there was one.
                    properties:
                      container:
                        description: Container is the first that was not ready.
                        maxLength: 253
                        type: string
                      events:
                        description: Events are the pod's latest, oldest first.
                        items:
                          description: Message is text for people.
                          maxLength: 2048
                          type: string
                        maxItems: 5
                        type: array
                      exitCode:
                        description: ExitCode is the one that it ended with.
                        format: int32
                        type: integer
                      lastState:
                        description: LastState is why that container last ended, such
                          as OOMKilled.
                        maxLength: 2048
                        type: string
                      name:
                        description: Name is the pod's, as namespace/name.
                        maxLength: 317
                        type: string
                      node:
                        description: Node is where it was, unless it had not been
                          scheduled.
                        maxLength: 253
                        type: string
                      restarts:
                        description: Restarts is how often it had been restarted.
                        format: int32
                        type: integer
                      state:
                        description: State is that container's, such as CrashLoopBackOff,
                          or else the pod's.
                        maxLength: 2048
                        type: string
                    required:
                    - name
                    - state
                    type: object
                type: object
              failure:
                description: Failure says why the node is not being replaced as planned.
                properties:
                  message:
                    description: Message gives the details.
                    maxLength: 2048
                    type: string
                  reason:
                    description: Reason is the kind of failure.
                    maxLength: 64
                    type: string
                required:
                - message
                - reason
                type: object
              forcedPods:
                description: ForcedPods are the first of those that were not left
                  to an eviction.
                items:
                  maxLength: 317
                  type: string
                maxItems: 10
                type: array
              intent:
                description: Intent is the latest cloud call that was saved in order
                  to be made.
                properties:
                  answered:
                    description: Answered is set if the cloud's answer was seen.
                    type: boolean
                  call:
                    description: Call is the provider's name for it.
                    maxLength: 256
                    type: string
                  expires:
                    description: |-
                      Expires is the time from which it is no longer sent. It is not reversed
                      before then, unless its outcome is known.
                    format: date-time
                    pattern: ^[0-9-]{10}T[0-9:]{8}[.][0-9]{6}Z$
                    type: string
                required:
                - call
                - expires
                type: object
              leftover:
                description: Leftover names the machines that clean-up could not deal
                  with.
                maxLength: 2048
                type: string
              lost:
                description: |-
                  Lost is how often the replacement was lost or stopped serving, so that the node
                  went back to waiting for one.
                format: int32
                maximum: 2147483647
                minimum: 0
                type: integer
              preTermination:
                description: PreTermination has an entry for each pre-termination
                  check.
                items:
                  description: CheckProgress is how far one pre-termination check
                    has come.
                  properties:
                    passed:
                      description: Passed is set once its health check has.
                      type: boolean
                    triggeredAt:
                      description: TriggeredAt is when its POST was accepted.
                      format: date-time
                      pattern: ^[0-9-]{10}T[0-9:]{8}[.][0-9]{6}Z$
                      type: string
                  type: object
                maxItems: 16
                type: array
              providerState:
                description: ProviderState is the cloud provider's own record, as
                  JSON.
                maxLength: 65536
                type: string
              recoverLast:
                description: RecoverLast is set if the workloads are checked after
                  the termination.
                type: boolean
              replacement:
                description: Replacement is the new machine, once it is claimed.
                properties:
                  bootID:
                    description: BootID is the one that the kubelet reported.
                    maxLength: 256
                    type: string
                  incarnation:
                    description: Incarnation tells apart machines with one id, in
                      clouds that reuse ids.
                    maxLength: 256
                    type: string
                  machineID:
                    description: MachineID names the machine within its group.
                    maxLength: 256
                    type: string
                  name:
                    description: Name is the Node's.
                    maxLength: 253
                    type: string
                  providerID:
                    description: ProviderID is the Node's, in canonical form.
                    maxLength: 512
                    type: string
                  uid:
                    description: UID is the Node's.
                    maxLength: 64
                    type: string
                  zone:
                    description: Zone is where the machine runs.
                    maxLength: 63
                    type: string
                required:
                - machineID
                type: object
              retired:
                description: Retired is set once the old machine has been seen gone.
                type: boolean
              since:
                description: Since is when that began. No deadline is counted from
                  it.
                format: date-time
                pattern: ^[0-9-]{10}T[0-9:]{8}[.][0-9]{6}Z$
                type: string
              step:
                description: Step is what is being done.
                maxLength: 32
                type: string
              surplus:
                description: Surplus is the machine that is being drained in order
                  to remove it again.
                properties:
                  bootID:
                    description: BootID is the one that the kubelet reported.
                    maxLength: 256
                    type: string
                  incarnation:
                    description: Incarnation tells apart machines with one id, in
                      clouds that reuse ids.
                    maxLength: 256
                    type: string
                  machineID:
                    description: MachineID names the machine within its group.
                    maxLength: 256
                    type: string
                  name:
                    description: Name is the Node's.
                    maxLength: 253
                    type: string
                  providerID:
                    description: ProviderID is the Node's, in canonical form.
                    maxLength: 512
                    type: string
                  uid:
                    description: UID is the Node's.
                    maxLength: 64
                    type: string
                  zone:
                    description: Zone is where the machine runs.
                    maxLength: 63
                    type: string
                required:
                - machineID
                type: object
              surplusSince:
                description: SurplusSince is when that drain began.
                format: date-time
                pattern: ^[0-9-]{10}T[0-9:]{8}[.][0-9]{6}Z$
                type: string
              workloads:
                description: Workloads own the pods that are moved off the old node.
                items:
                  description: MovedWorkload owns pods that are moved off a node.
                  properties:
                    baseline:
                      description: Baseline is how many of its pods were Ready before
                        any node in flight moved one.
                      format: int32
                      maximum: 2147483647
                      minimum: 0
                      type: integer
                    evictions:
                      description: Evictions are when its pods were evicted from this
                        node.
                      items:
                        format: date-time
                        pattern: ^[0-9-]{10}T[0-9:]{8}[.][0-9]{6}Z$
                        type: string
                      maxItems: 2048
                      type: array
                    kind:
                      description: |-
                        Kind is Deployment, ReplicaSet, StatefulSet, ReplicationController or Job, or any
                        other as Kind.group.
                      maxLength: 63
                      type: string
                    left:
                      description: Left is set once a pod of it that has come back
                        to the node is to end with the machine.
                      type: boolean
                    name:
                      description: Name is the workload's.
                      maxLength: 253
                      type: string
                    namespace:
                      description: Namespace is the workload's.
                      maxLength: 63
                      type: string
                    recovered:
                      description: Recovered is set once it has been seen Ready again.
                      type: boolean
                  required:
                  - baseline
                  - kind
                  - name
                  - namespace
                  type: object
                maxItems: 2048
                type: array
            required:
            - since
            - step
            type: object
        required:
        - spec
        - status
        type: object
    served: true
    storage: true
    subresources: {}
