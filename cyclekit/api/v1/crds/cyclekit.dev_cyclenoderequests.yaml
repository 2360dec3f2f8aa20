---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: cyclenoderequests.cyclekit.dev
spec:
  group: cyclekit.dev
  names:
    categories:
    - cyclekit
    kind: CycleNodeRequest
    listKind: CycleNodeRequestList
    plural: cyclenoderequests
    shortNames:
    - cnr
    singular: cyclenoderequest
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.progress.done
      name: Done
      type: integer
    - jsonPath: .status.progress.total
      name: Total
      type: integer
    - jsonPath: .status.progress.inFlight
      name: In flight
      type: integer
    - jsonPath: .status.progress.blocked
      name: Blocked
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.message
      name: Message
      type: string
    - jsonPath: .spec.nodeGroupName
      name: Group
      priority: 1
      type: string
    - jsonPath: .spec.purpose
      name: Purpose
      priority: 1
      type: string
    name: v1
    schema:
      openAPIV3Schema:
        description: |-
          CycleNodeRequest asks for the nodes of some cloud groups to be replaced.
          Deleting one that is under way rolls back its nodes in flight first.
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
            description: |-
              Spec says which nodes to replace, and how. Only paused, cancel, approvedStage,
              cycleSettings.concurrency and cycleSettings.maxSurge can be changed.
            properties:
              approvedStage:
                description: |-
                  ApprovedStage approves the stages up to this one, counted from 1. It may be set
                  ahead, and skips no soak.
                format: int32
                maximum: 10000
                minimum: 0
                type: integer
              cancel:
                description: Cancel rolls back the nodes in flight and ends the request.
                type: boolean
              cycleSettings:
                default: {}
                description: CycleSettings say how nodes are replaced.
                properties:
                  allowLocalVolumes:
                    description: |-
                      AllowLocalVolumes gives up the data of persistent volumes that live on a node.
                      Otherwise each blocks its node. A pod that claims one may never be scheduled again,
                      so its workload is not waited for.
                    type: boolean
                  allowUnmanagedPods:
                    description: |-
                      AllowUnmanagedPods evicts pods that no controller will recreate. Otherwise
                      they block their node.
                    type: boolean
                  canary:
                    description: Canary cycles a few nodes first and watches them
                      before the rest start.
                    properties:
                      nodes:
                        default: 1
                        description: Nodes is how many nodes go first.
                        format: int32
                        maximum: 20
                        minimum: 1
                        type: integer
                      soak:
                        default: 5m
                        description: |-
                          Soak is how long each canary, its checks and the workloads moved for it must
                          stay healthy. Under Surge its old machine is kept meanwhile.
                        maxLength: 32
                        type: string
                        x-kubernetes-validations:
                        - message: must be a duration such as 90s, 10m, 1h30m, 30d
                            or 4w
                          rule: self.matches('^(0|([0-9]{1,6}([.][0-9]{1,3})?(ms|s|m)|[0-9]{1,5}([.][0-9]{1,3})?h|[0-9]{1,4}([.][0-9]{1,3})?d|[0-9]{1,3}([.][0-9]{1,3})?w){1,4})$')
                    type: object
                  concurrency:
                    anyOf:
                    - type: integer
                    - type: string
                    default: 1
                    description: |-
                      Concurrency is how many nodes may be cordoned at once: a count, or a percent
                      of the chosen nodes, rounded down to at least 1. A node whose kubelet has stopped for
                      its machine's termination may no longer count, here or against maxSurge.
                    maxLength: 16
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a count from 1 to 10000 or a percent from 1%
                        to 100%; write 100% for all nodes at once
                      rule: 'type(self) == int ? self >= 1 && self <= 10000 : self.matches(''^([1-9][0-9]{0,3}|([1-9][0-9]?|100)%)$'')'
                  cyclingTimeout:
                    default: 1h
                    description: |-
                      CyclingTimeout is how long one node has to drain, and how long a blocked node
                      is waited for.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be above zero
                      rule: self.matches('[1-9]')
                    - message: must be a duration such as 90s, 10m, 1h30m, 30d or
                        4w
                      rule: self.matches('^(0|([0-9]{1,6}([.][0-9]{1,3})?(ms|s|m)|[0-9]{1,5}([.][0-9]{1,3})?h|[0-9]{1,4}([.][0-9]{1,3})?d|[0-9]{1,3}([.][0-9]{1,3})?w){1,4})$')
                  deleteUnreadyAfter:
                    description: |-
                      DeleteUnreadyAfter deletes a pod whose budget refuses its eviction once it
                      has been unready for this long. The default is never.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be above zero; leave it out for never
                      rule: self.matches('[1-9]')
                    - message: must be a duration such as 90s, 10m, 1h30m, 30d or
                        4w
                      rule: self.matches('^(0|([0-9]{1,6}([.][0-9]{1,3})?(ms|s|m)|[0-9]{1,5}([.][0-9]{1,3})?h|[0-9]{1,4}([.][0-9]{1,3})?d|[0-9]{1,3}([.][0-9]{1,3})?w){1,4})$')
                  forceAfterTimeout:
                    description: |-
                      ForceAfterTimeout deletes the pods that are left at cyclingTimeout, whatever
                      their budgets and do-not-disrupt annotations say.
                    type: boolean
                  ignoreNamespaces:
                    description: IgnoreNamespaces names namespaces whose pods method
                      Wait does not wait for.
                    items:
                      maxLength: 63
                      type: string
                    maxItems: 128
                    type: array
                  ignorePodsLabels:
                    additionalProperties:
                      description: LabelValues are values of one label.
                      items:
                        maxLength: 63
                        type: string
                      maxItems: 64
                      type: array
                    description: |-
                      IgnorePodsLabels names pods that method Wait does not wait for: those with
                      any of these label keys set to one of its values.
                    maxProperties: 32
                    type: object
                  labelsToRemove:
                    description: |-
                      LabelsToRemove are label keys taken off a pod just before its eviction, and
                      put back if that is refused. A key that the pod's budget or owner selects on
                      blocks the node.
                    items:
                      maxLength: 317
                      type: string
                    maxItems: 32
                    type: array
                  loadBalancerGrace:
                    description: |-
                      LoadBalancerGrace is the least time from excluding a node from load
                      balancers, at its cordon, to terminating it. The default is none.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration such as 90s, 10m, 1h30m, 30d or
                        4w
                      rule: self.matches('^(0|([0-9]{1,6}([.][0-9]{1,3})?(ms|s|m)|[0-9]{1,5}([.][0-9]{1,3})?h|[0-9]{1,4}([.][0-9]{1,3})?d|[0-9]{1,3}([.][0-9]{1,3})?w){1,4})$')
                  maxBlockedNodes:
                    default: 3
                    description: |-
                      MaxBlockedNodes halts the request once this many nodes have blocked mid-drain
                      and been restored. It bounds the tries of nodes that a budget seems to block.
                    format: int32
                    maximum: 25
                    minimum: 1
                    type: integer
                  maxSurge:
                    anyOf:
                    - type: integer
                    - type: string
                    description: |-
                      MaxSurge is how many extra machines may exist at once, as a count or percent.
                      Above concurrency, machines boot while others drain. The default is concurrency.
                    maxLength: 16
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: 'must be a count from 1 to 10000 or a percent from
                        1% to 100%; write strategy: TerminateFirst for no extra machine'
                      rule: 'type(self) == int ? self >= 1 && self <= 10000 : self.matches(''^([1-9][0-9]{0,3}|([1-9][0-9]?|100)%)$'')'
                  method:
                    default: Drain
                    description: |-
                      Method is Drain, under which a do-not-disrupt pod blocks its node, or Wait,
                      which cordons the node and lets such pods finish first.
                    enum:
                    - Drain
                    - Wait
                    type: string
                  recoveryTimeout:
                    default: 10m
                    description: |-
                      RecoveryTimeout is how long moved workloads have to be Ready again. The
                      request then halts.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be above zero
                      rule: self.matches('[1-9]')
                    - message: must be a duration such as 90s, 10m, 1h30m, 30d or
                        4w
                      rule: self.matches('^(0|([0-9]{1,6}([.][0-9]{1,3})?(ms|s|m)|[0-9]{1,5}([.][0-9]{1,3})?h|[0-9]{1,4}([.][0-9]{1,3})?d|[0-9]{1,3}([.][0-9]{1,3})?w){1,4})$')
                  repairDrainTimeout:
                    default: 5m
                    description: |-
                      RepairDrainTimeout is how long a repair drains a node that is not Ready
                      before it terminates the machine.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration such as 90s, 10m, 1h30m, 30d or
                        4w
                      rule: self.matches('^(0|([0-9]{1,6}([.][0-9]{1,3})?(ms|s|m)|[0-9]{1,5}([.][0-9]{1,3})?h|[0-9]{1,4}([.][0-9]{1,3})?d|[0-9]{1,3}([.][0-9]{1,3})?w){1,4})$')
                  scaleUpTimeout:
                    default: 12m
                    description: ScaleUpTimeout is how long a replacement has to become
                      usable.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be above zero
                      rule: self.matches('[1-9]')
                    - message: must be a duration such as 90s, 10m, 1h30m, 30d or
                        4w
                      rule: self.matches('^(0|([0-9]{1,6}([.][0-9]{1,3})?(ms|s|m)|[0-9]{1,5}([.][0-9]{1,3})?h|[0-9]{1,4}([.][0-9]{1,3})?d|[0-9]{1,3}([.][0-9]{1,3})?w){1,4})$')
                  singleReplica:
                    default: Evict
                    description: |-
                      SingleReplica is Evict, or Restart to move the pod of a one-replica
                      Deployment with no downtime, by that Deployment's own rolling update.
                    enum:
                    - Evict
                    - Restart
                    type: string
                  stages:
                    description: |-
                      Stages come after the canaries. Once a stage's nodes are done, no other starts
                      until it has soaked and been approved. After the last, the rest follow.
                    items:
                      description: Stage is a point at which a request stops starting
                        nodes for a while.
                      properties:
                        approval:
                          description: Approval also waits until the request's approvedStage
                            has reached this stage.
                          type: boolean
                        nodes:
                          anyOf:
                          - type: integer
                          - type: string
                          description: |-
                            Nodes is how many nodes are done at the end of the stage, those of earlier stages
                            and canaries included: a count, or a percent of the chosen nodes, rounded down to
                            at least 1.
                          maxLength: 16
                          x-kubernetes-int-or-string: true
                          x-kubernetes-validations:
                          - message: must be a count from 1 to 10000 or a percent
                              from 1% to 100%
                            rule: 'type(self) == int ? self >= 1 && self <= 10000
                              : self.matches(''^([1-9][0-9]{0,3}|([1-9][0-9]?|100)%)$'')'
                        soak:
                          description: |-
                            Soak is how long the new nodes, their checks and the moved workloads must then be
                            healthy. The default is no time.
                          maxLength: 32
                          type: string
                          x-kubernetes-validations:
                          - message: must be a duration such as 90s, 10m, 1h30m, 30d
                              or 4w
                            rule: self.matches('^(0|([0-9]{1,6}([.][0-9]{1,3})?(ms|s|m)|[0-9]{1,5}([.][0-9]{1,3})?h|[0-9]{1,4}([.][0-9]{1,3})?d|[0-9]{1,3}([.][0-9]{1,3})?w){1,4})$')
                      required:
                      - nodes
                      type: object
                    maxItems: 16
                    type: array
                  strategy:
                    default: Surge
                    description: |-
                      Strategy is Surge, which has the replacement Ready first, or TerminateFirst,
                      which needs no spare machine but lowers capacity and cannot be rolled back.
                    enum:
                    - Surge
                    - TerminateFirst
                    type: string
                  surgePods:
                    description: |-
                      SurgePods moves a Deployment's pod whose budget leaves no room by having an extra
                      pod Ready first. The Deployment itself is not changed.
                    type: boolean
                  volumeDetachTimeout:
                    default: 6m
                    description: |-
                      VolumeDetachTimeout is how long a drained node's volumes have to detach. The
                      cycle then goes on.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration such as 90s, 10m, 1h30m, 30d or
                        4w
                      rule: self.matches('^(0|([0-9]{1,6}([.][0-9]{1,3})?(ms|s|m)|[0-9]{1,5}([.][0-9]{1,3})?h|[0-9]{1,4}([.][0-9]{1,3})?d|[0-9]{1,3}([.][0-9]{1,3})?w){1,4})$')
                  zoneOrder:
                    description: |-
                      ZoneOrder is Spread, the default, or OneAtATime, which finishes a zone before it
                      starts a node in the next.
                    enum:
                    - Spread
                    - OneAtATime
                    type: string
                type: object
              dryRun:
                description: DryRun only writes to status.plan what would happen.
                type: boolean
              gates:
                description: Gates keep nodes from starting while their queries return
                  series.
                items:
                  description: |-
                    Gate keeps nodes from starting while a query returns any series, as an alert rule
                    would fire, or cannot be asked.
                  properties:
                    name:
                      description: Name is how status and metrics refer to it.
                      maxLength: 63
                      minLength: 1
                      type: string
                    onFailure:
                      default: Pause
                      description: |-
                        OnFailure is Pause, which reopens by itself, or Fail, which halts the request on a
                        series. Both only wait while the query cannot be asked.
                      enum:
                      - Pause
                      - Fail
                      type: string
                    prometheus:
                      description: Prometheus is the query, and whom to ask.
                      properties:
                        query:
                          description: Query is PromQL that returns nothing while
                            all is well.
                          maxLength: 4096
                          minLength: 1
                          type: string
                        secretName:
                          description: |-
                            SecretName names a Secret in the request's namespace, with a bearer token under
                            the key token, or TLS material under ca.crt, tls.crt and tls.key.
                          maxLength: 253
                          type: string
                        url:
                          description: |-
                            URL is the server's base URL. Its host is a Service's name ending in .svc or
                            .svc.cluster.local, or a host that the controller allows.
                          maxLength: 1024
                          type: string
                          x-kubernetes-validations:
                          - message: must be a URL that begins with http:// or https://
                            rule: self.matches('^https?://.+')
                      required:
                      - query
                      - url
                      type: object
                  required:
                  - name
                  - prometheus
                  type: object
                maxItems: 8
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              healthChecks:
                description: HealthChecks must pass on a new node before it counts
                  as a replacement.
                items:
                  description: HealthCheck is an HTTP GET that must succeed.
                  properties:
                    endpoint:
                      description: |-
                        Endpoint is an http or https URL. Its host is {{ .NodeIP }} or {{ .NodeName }}, a
                        Service's name ending in .svc or .svc.cluster.local, or a host that the controller
                        allows. Both may stand in the path and the query too. Redirects are not followed.
                      maxLength: 1024
                      type: string
                      x-kubernetes-validations:
                      - message: must be a URL that begins with http:// or https://
                        rule: self.matches('^https?://.+')
                    regexMatch:
                      description: |-
                        RegexMatch must match within the first MiB of the body, if it is set. A newline
                        at the end of the body need not be matched.
                      maxLength: 1024
                      type: string
                      x-kubernetes-validations:
                      - message: must be a regular expression in RE2 syntax
                        rule: type(''.matches(self)) == bool
                    secretName:
                      description: |-
                        SecretName names a Secret in the request's namespace, with a bearer token under
                        the key token, or TLS material under ca.crt, tls.crt and tls.key.
                      maxLength: 253
                      type: string
                    tls:
                      description: TLS sets whom to trust and which client certificate
                        to present.
                      properties:
                        crt:
                          description: Certificate names an environment variable that
                            holds the client certificate.
                          maxLength: 253
                          type: string
                        key:
                          description: Key names an environment variable that holds
                            the client key.
                          maxLength: 253
                          type: string
                        rootCA:
                          description: |-
                            RootCA names an environment variable of the controller that holds the
                            certificates to trust. The default is the system's.
                          maxLength: 253
                          type: string
                        secretName:
                          description: |-
                            SecretName names a Secret in the request's namespace. Its ca.crt, tls.crt and
                            tls.key stand in for the variables that are not named. Its token is sent only if
                            it has none of those. The check's own secretName comes first.
                          maxLength: 253
                          type: string
                      type: object
                      x-kubernetes-validations:
                      - message: crt and key go together
                        rule: (has(self.crt) && size(self.crt) > 0) == (has(self.key)
                          && size(self.key) > 0)
                    validStatusCodes:
                      description: ValidStatusCodes are the answers that pass. The
                        default is 200.
                      items:
                        format: int32
                        maximum: 599
                        minimum: 100
                        type: integer
                      maxItems: 32
                      type: array
                    waitPeriod:
                      default: 5m
                      description: WaitPeriod is how long the check has to pass.
                      maxLength: 32
                      type: string
                      x-kubernetes-validations:
                      - message: must be a duration such as 90s, 10m, 1h30m, 30d or
                          4w
                        rule: self.matches('^(0|([0-9]{1,6}([.][0-9]{1,3})?(ms|s|m)|[0-9]{1,5}([.][0-9]{1,3})?h|[0-9]{1,4}([.][0-9]{1,3})?d|[0-9]{1,3}([.][0-9]{1,3})?w){1,4})$')
                  required:
                  - endpoint
                  type: object
                maxItems: 16
                type: array
              maxKubeletSkew:
                description: |-
                  MaxKubeletSkew is how many minor versions behind the API server make a node
                  outdated, if the newest node of its group is ahead of it. The default is no limit.
                format: int32
                maximum: 100
                minimum: 1
                type: integer
              maxNodeAge:
                description: |-
                  MaxNodeAge is the age from which onlyOutdated counts a node as outdated. The
                  default is none.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be above zero; leave it out for none
                  rule: self.matches('[1-9]')
                - message: must be a duration such as 90s, 10m, 1h30m, 30d or 4w
                  rule: self.matches('^(0|([0-9]{1,6}([.][0-9]{1,3})?(ms|s|m)|[0-9]{1,5}([.][0-9]{1,3})?h|[0-9]{1,4}([.][0-9]{1,3})?d|[0-9]{1,3}([.][0-9]{1,3})?w){1,4})$')
              nodeGroupName:
                description: |-
                  NodeGroupName is a cloud group: an Auto Scaling group's name on AWS, a
                  managed instance group's projects/... path or URL on GCP.
                maxLength: 512
                type: string
              nodeGroupsList:
                description: NodeGroupsList names more cloud groups. The union with
                  nodeGroupName counts.
                items:
                  maxLength: 512
                  minLength: 1
                  type: string
                maxItems: 64
                type: array
              nodeNames:
                description: |-
                  NodeNames narrows the request to these nodes. An empty list is refused, while
                  null, or nil in Go, is the same as leaving it out.
                items:
                  maxLength: 253
                  minLength: 1
                  type: string
                maxItems: 5000
                type: array
              onlyOutdated:
                description: |-
                  OnlyOutdated narrows the request to nodes that differ from their group's
                  template, run an old revision of an OnDelete DaemonSet, have a maintenance notice,
                  or are past maxNodeAge or maxKubeletSkew. Finding none is a success; an outdated replacement is a failure.
                type: boolean
              paused:
                description: Paused starts no new node. Those in flight go on, and
                  so do their deadlines.
                type: boolean
              preTerminationChecks:
                description: PreTerminationChecks run on an old node after its cordon
                  and before its drain.
                items:
                  description: |-
                    PreTerminationCheck tells something that a node is about to go, and waits for
                    it to be ready for that.
                  properties:
                    healthCheck:
                      description: HealthCheck is awaited after the POST.
                      properties:
                        endpoint:
                          description: |-
                            Endpoint is an http or https URL. Its host is {{ .NodeIP }} or {{ .NodeName }}, a
                            Service's name ending in .svc or .svc.cluster.local, or a host that the controller
                            allows. Both may stand in the path and the query too. Redirects are not followed.
                          maxLength: 1024
                          type: string
                          x-kubernetes-validations:
                          - message: must be a URL that begins with http:// or https://
                            rule: self.matches('^https?://.+')
                        regexMatch:
                          description: |-
                            RegexMatch must match within the first MiB of the body, if it is set. A newline
                            at the end of the body need not be matched.
                          maxLength: 1024
                          type: string
                          x-kubernetes-validations:
                          - message: must be a regular expression in RE2 syntax
                            rule: type(''.matches(self)) == bool
                        secretName:
                          description: |-
                            SecretName names a Secret in the request's namespace, with a bearer token under
                            the key token, or TLS material under ca.crt, tls.crt and tls.key.
                          maxLength: 253
                          type: string
                        tls:
                          description: TLS sets whom to trust and which client certificate
                            to present.
                          properties:
                            crt:
                              description: Certificate names an environment variable
                                that holds the client certificate.
                              maxLength: 253
                              type: string
                            key:
                              description: Key names an environment variable that
                                holds the client key.
                              maxLength: 253
                              type: string
                            rootCA:
                              description: |-
                                RootCA names an environment variable of the controller that holds the
                                certificates to trust. The default is the system's.
                              maxLength: 253
                              type: string
                            secretName:
                              description: |-
                                SecretName names a Secret in the request's namespace. Its ca.crt, tls.crt and
                                tls.key stand in for the variables that are not named. Its token is sent only if
                                it has none of those. The check's own secretName comes first.
                              maxLength: 253
                              type: string
                          type: object
                          x-kubernetes-validations:
                          - message: crt and key go together
                            rule: (has(self.crt) && size(self.crt) > 0) == (has(self.key)
                              && size(self.key) > 0)
                        validStatusCodes:
                          description: ValidStatusCodes are the answers that pass.
                            The default is 200.
                          items:
                            format: int32
                            maximum: 599
                            minimum: 100
                            type: integer
                          maxItems: 32
                          type: array
                        waitPeriod:
                          default: 5m
                          description: WaitPeriod is how long the check has to pass.
                          maxLength: 32
                          type: string
                          x-kubernetes-validations:
                          - message: must be a duration such as 90s, 10m, 1h30m, 30d
                              or 4w
                            rule: self.matches('^(0|([0-9]{1,6}([.][0-9]{1,3})?(ms|s|m)|[0-9]{1,5}([.][0-9]{1,3})?h|[0-9]{1,4}([.][0-9]{1,3})?d|[0-9]{1,3}([.][0-9]{1,3})?w){1,4})$')
                      required:
                      - endpoint
                      type: object
                    secretName:
                      description: SecretName applies to the POST.
                      maxLength: 253
                      type: string
                    tls:
                      description: TLS applies to the POST.
                      properties:
                        crt:
                          description: Certificate names an environment variable that
                            holds the client certificate.
                          maxLength: 253
                          type: string
                        key:
                          description: Key names an environment variable that holds
                            the client key.
                          maxLength: 253
                          type: string
                        rootCA:
                          description: |-
                            RootCA names an environment variable of the controller that holds the
                            certificates to trust. The default is the system's.
                          maxLength: 253
                          type: string
                        secretName:
                          description: |-
                            SecretName names a Secret in the request's namespace. Its ca.crt, tls.crt and
                            tls.key stand in for the variables that are not named. Its token is sent only if
                            it has none of those. The check's own secretName comes first.
                          maxLength: 253
                          type: string
                      type: object
                      x-kubernetes-validations:
                      - message: crt and key go together
                        rule: (has(self.crt) && size(self.crt) > 0) == (has(self.key)
                          && size(self.key) > 0)
                    triggerEndpoint:
                      description: |-
                        TriggerEndpoint gets an empty POST. It has the form of a health check's
                        endpoint, and is tried for the health check's waitPeriod.
                      maxLength: 1024
                      type: string
                      x-kubernetes-validations:
                      - message: must be a URL that begins with http:// or https://
                        rule: self.matches('^https?://.+')
                    validStatusCodes:
                      description: ValidStatusCodes are the answers to the POST that
                        pass. The default is 200.
                      items:
                        format: int32
                        maximum: 599
                        minimum: 100
                        type: integer
                      maxItems: 32
                      type: array
                  required:
                  - healthCheck
                  - triggerEndpoint
                  type: object
                maxItems: 16
                type: array
              purpose:
                default: Rollout
                description: |-
                  Purpose is Rollout or Repair. A repair does not queue behind a rollout, does
                  not wait for blockers to clear, skips the initial and pre-termination checks,
                  and terminates a node that is not Ready after repairDrainTimeout.
                enum:
                - Rollout
                - Repair
                type: string
              selector:
                description: Selector narrows the request to nodes with these labels.
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
                          type: string
                        operator:
                          description: |-
                            operator represents a key's relationship to a set of values.
                            Valid operators are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: |-
                            values is an array of string values. If the operator is In or NotIn,
                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                            the values array must be empty. This array is replaced during a strategic
                            merge patch.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: |-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                    type: object
                type: object
                x-kubernetes-map-type: atomic
                x-kubernetes-validations:
                - message: at most 64 labels and 64 expressions
                  rule: (!has(self.matchLabels) || size(self.matchLabels) <= 64) &&
                    (!has(self.matchExpressions) || size(self.matchExpressions) <=
                    64)
                - message: an operator is In or NotIn with values, or Exists or DoesNotExist
                    without
                  rule: '!has(self.matchExpressions) || self.matchExpressions.all(e,
                    has(e.values) && size(e.values) > 0 ? e.operator in [''In'', ''NotIn'']
                    : e.operator in [''Exists'', ''DoesNotExist''])'
                - message: selector cannot be changed; cancel this request and make
                    another
                  rule: '(has(self.matchLabels) ? self.matchLabels : {}) == (has(oldSelf.matchLabels)
                    ? oldSelf.matchLabels : {})'
                - message: selector cannot be changed; cancel this request and make
                    another
                  rule: '(has(self.matchExpressions) ? self.matchExpressions.map(e,
                    [e.key, e.operator]) : []) == (has(oldSelf.matchExpressions) ?
                    oldSelf.matchExpressions.map(e, [e.key, e.operator]) : [])'
                - message: selector cannot be changed; cancel this request and make
                    another
                  rule: '(has(self.matchExpressions) ? self.matchExpressions.map(e,
                    e.?values.orValue([])) : []) == (has(oldSelf.matchExpressions)
                    ? oldSelf.matchExpressions.map(e, e.?values.orValue([])) : [])'
              skipInitialHealthChecks:
                description: |-
                  SkipInitialHealthChecks leaves out the run of healthChecks on the chosen
                  nodes that otherwise comes first.
                type: boolean
              skipPreTerminationChecks:
                description: SkipPreTerminationChecks leaves out preTerminationChecks.
                type: boolean
              validationOptions:
                default: {}
                description: ValidationOptions relax the checks on the chosen nodes.
                properties:
                  skipMissingNamedNodes:
                    description: |-
                      SkipMissingNamedNodes ignores entries of nodeNames that do not exist, which
                      otherwise fail the request.
                    type: boolean
                type: object
            type: object
            x-kubernetes-validations:
            - message: nodeNames is empty; name a node, or leave it out for every
                node
              optionalOldSelf: true
              rule: oldSelf.hasValue() || !has(self.nodeNames) || size(self.nodeNames)
                > 0
            - message: 'maxNodeAge needs onlyOutdated: true'
              rule: '!has(self.maxNodeAge) || self.?onlyOutdated.orValue(false)'
            - message: nodeGroupName cannot be changed; cancel this request and make
                another
              rule: '(has(self.nodeGroupName) ? self.nodeGroupName : "") == (has(oldSelf.nodeGroupName)
                ? oldSelf.nodeGroupName : "")'
            - message: nodeGroupsList cannot be changed; cancel this request and make
                another
              rule: '(has(self.nodeGroupsList) ? self.nodeGroupsList : []) == (has(oldSelf.nodeGroupsList)
                ? oldSelf.nodeGroupsList : [])'
            - message: selector cannot be changed; cancel this request and make another
              rule: has(self.selector) == has(oldSelf.selector)
            - message: nodeNames cannot be changed; cancel this request and make another
              rule: '(has(self.nodeNames) ? self.nodeNames : []) == (has(oldSelf.nodeNames)
                ? oldSelf.nodeNames : [])'
            - message: onlyOutdated cannot be changed; cancel this request and make
                another
              rule: '(has(self.onlyOutdated) ? self.onlyOutdated : false) == (has(oldSelf.onlyOutdated)
                ? oldSelf.onlyOutdated : false)'
            - message: maxNodeAge cannot be changed; cancel this request and make
                another
              rule: '(has(self.maxNodeAge) ? self.maxNodeAge : "") == (has(oldSelf.maxNodeAge)
                ? oldSelf.maxNodeAge : "")'
            - message: purpose cannot be changed; cancel this request and make another
              rule: self.purpose == oldSelf.purpose
            - message: dryRun cannot be changed; cancel this request and make another
              rule: '(has(self.dryRun) ? self.dryRun : false) == (has(oldSelf.dryRun)
                ? oldSelf.dryRun : false)'
            - message: healthChecks cannot be changed; cancel this request and make
                another
              rule: '(has(self.healthChecks) ? self.healthChecks.map(c, [dyn([c.endpoint,
                c.waitPeriod, c.?regexMatch.orValue(""), c.?tls.?rootCA.orValue(""),
                c.?tls.?crt.orValue(""), c.?tls.?key.orValue(""), c.?tls.?secretName.orValue("")]),
                dyn(c.?validStatusCodes.orValue([]))]) : []) == (has(oldSelf.healthChecks)
                ? oldSelf.healthChecks.map(c, [dyn([c.endpoint, c.waitPeriod, c.?regexMatch.orValue(""),
                c.?tls.?rootCA.orValue(""), c.?tls.?crt.orValue(""), c.?tls.?key.orValue(""),
                c.?tls.?secretName.orValue("")]), dyn(c.?validStatusCodes.orValue([]))])
                : [])'
            - message: preTerminationChecks cannot be changed; cancel this request
                and make another
              rule: '(has(self.preTerminationChecks) ? self.preTerminationChecks.map(c,
                [dyn([c.triggerEndpoint, c.?tls.?rootCA.orValue(""), c.?tls.?crt.orValue(""),
                c.?tls.?key.orValue(""), c.?tls.?secretName.orValue("")]), dyn(c.?validStatusCodes.orValue([])),
                dyn([c.healthCheck.endpoint, c.healthCheck.waitPeriod, c.healthCheck.?regexMatch.orValue(""),
                c.healthCheck.?tls.?rootCA.orValue(""), c.healthCheck.?tls.?crt.orValue(""),
                c.healthCheck.?tls.?key.orValue(""), c.healthCheck.?tls.?secretName.orValue("")]),
                dyn(c.healthCheck.?validStatusCodes.orValue([]))]) : []) == (has(oldSelf.preTerminationChecks)
                ? oldSelf.preTerminationChecks.map(c, [dyn([c.triggerEndpoint, c.?tls.?rootCA.orValue(""),
                c.?tls.?crt.orValue(""), c.?tls.?key.orValue(""), c.?tls.?secretName.orValue("")]),
                dyn(c.?validStatusCodes.orValue([])), dyn([c.healthCheck.endpoint,
                c.healthCheck.waitPeriod, c.healthCheck.?regexMatch.orValue(""), c.healthCheck.?tls.?rootCA.orValue(""),
                c.healthCheck.?tls.?crt.orValue(""), c.healthCheck.?tls.?key.orValue(""),
                c.healthCheck.?tls.?secretName.orValue("")]), dyn(c.healthCheck.?validStatusCodes.orValue([]))])
                : [])'
            - message: skipInitialHealthChecks cannot be changed; cancel this request
                and make another
              rule: '(has(self.skipInitialHealthChecks) ? self.skipInitialHealthChecks
                : false) == (has(oldSelf.skipInitialHealthChecks) ? oldSelf.skipInitialHealthChecks
                : false)'
            - message: skipPreTerminationChecks cannot be changed; cancel this request
                and make another
              rule: '(has(self.skipPreTerminationChecks) ? self.skipPreTerminationChecks
                : false) == (has(oldSelf.skipPreTerminationChecks) ? oldSelf.skipPreTerminationChecks
                : false)'
            - message: validationOptions.skipMissingNamedNodes cannot be changed;
                cancel this request and make another
              rule: '(has(self.validationOptions.skipMissingNamedNodes) ? self.validationOptions.skipMissingNamedNodes
                : false) == (has(oldSelf.validationOptions.skipMissingNamedNodes)
                ? oldSelf.validationOptions.skipMissingNamedNodes : false)'
            - message: cycleSettings.method cannot be changed; cancel this request
                and make another
              rule: self.cycleSettings.method == oldSelf.cycleSettings.method
            - message: cycleSettings.strategy cannot be changed; cancel this request
                and make another
              rule: self.cycleSettings.strategy == oldSelf.cycleSettings.strategy
            - message: cycleSettings.scaleUpTimeout cannot be changed; cancel this
                request and make another
              rule: self.cycleSettings.scaleUpTimeout == oldSelf.cycleSettings.scaleUpTimeout
            - message: cycleSettings.cyclingTimeout cannot be changed; cancel this
                request and make another
              rule: self.cycleSettings.cyclingTimeout == oldSelf.cycleSettings.cyclingTimeout
            - message: cycleSettings.volumeDetachTimeout cannot be changed; cancel
                this request and make another
              rule: self.cycleSettings.volumeDetachTimeout == oldSelf.cycleSettings.volumeDetachTimeout
            - message: cycleSettings.recoveryTimeout cannot be changed; cancel this
                request and make another
              rule: self.cycleSettings.recoveryTimeout == oldSelf.cycleSettings.recoveryTimeout
            - message: cycleSettings.repairDrainTimeout cannot be changed; cancel
                this request and make another
              rule: self.cycleSettings.repairDrainTimeout == oldSelf.cycleSettings.repairDrainTimeout
            - message: cycleSettings.loadBalancerGrace cannot be changed; cancel this
                request and make another
              rule: '(has(self.cycleSettings.loadBalancerGrace) ? self.cycleSettings.loadBalancerGrace
                : "") == (has(oldSelf.cycleSettings.loadBalancerGrace) ? oldSelf.cycleSettings.loadBalancerGrace
                : "")'
            - message: cycleSettings.maxBlockedNodes cannot be changed; cancel this
                request and make another
              rule: self.cycleSettings.maxBlockedNodes == oldSelf.cycleSettings.maxBlockedNodes
            - message: cycleSettings.allowUnmanagedPods cannot be changed; cancel
                this request and make another
              rule: '(has(self.cycleSettings.allowUnmanagedPods) ? self.cycleSettings.allowUnmanagedPods
                : false) == (has(oldSelf.cycleSettings.allowUnmanagedPods) ? oldSelf.cycleSettings.allowUnmanagedPods
                : false)'
            - message: cycleSettings.allowLocalVolumes cannot be changed; cancel this
                request and make another
              rule: '(has(self.cycleSettings.allowLocalVolumes) ? self.cycleSettings.allowLocalVolumes
                : false) == (has(oldSelf.cycleSettings.allowLocalVolumes) ? oldSelf.cycleSettings.allowLocalVolumes
                : false)'
            - message: cycleSettings.forceAfterTimeout cannot be changed; cancel this
                request and make another
              rule: '(has(self.cycleSettings.forceAfterTimeout) ? self.cycleSettings.forceAfterTimeout
                : false) == (has(oldSelf.cycleSettings.forceAfterTimeout) ? oldSelf.cycleSettings.forceAfterTimeout
                : false)'
            - message: cycleSettings.deleteUnreadyAfter cannot be changed; cancel
                this request and make another
              rule: '(has(self.cycleSettings.deleteUnreadyAfter) ? self.cycleSettings.deleteUnreadyAfter
                : "") == (has(oldSelf.cycleSettings.deleteUnreadyAfter) ? oldSelf.cycleSettings.deleteUnreadyAfter
                : "")'
            - message: cycleSettings.labelsToRemove cannot be changed; cancel this
                request and make another
              rule: '(has(self.cycleSettings.labelsToRemove) ? self.cycleSettings.labelsToRemove
                : []) == (has(oldSelf.cycleSettings.labelsToRemove) ? oldSelf.cycleSettings.labelsToRemove
                : [])'
            - message: cycleSettings.ignorePodsLabels cannot be changed; cancel this
                request and make another
              rule: '(has(self.cycleSettings.ignorePodsLabels) ? self.cycleSettings.ignorePodsLabels
                : {}) == (has(oldSelf.cycleSettings.ignorePodsLabels) ? oldSelf.cycleSettings.ignorePodsLabels
                : {})'
            - message: cycleSettings.ignoreNamespaces cannot be changed; cancel this
                request and make another
              rule: '(has(self.cycleSettings.ignoreNamespaces) ? self.cycleSettings.ignoreNamespaces
                : []) == (has(oldSelf.cycleSettings.ignoreNamespaces) ? oldSelf.cycleSettings.ignoreNamespaces
                : [])'
            - message: cycleSettings.singleReplica cannot be changed; cancel this
                request and make another
              rule: self.cycleSettings.singleReplica == oldSelf.cycleSettings.singleReplica
            - message: cycleSettings.canary cannot be changed; cancel this request
                and make another
              rule: has(self.cycleSettings.canary) == has(oldSelf.cycleSettings.canary)
                && (!has(self.cycleSettings.canary) || self.cycleSettings.canary ==
                oldSelf.cycleSettings.canary)
            - message: cycleSettings.surgePods cannot be changed; cancel this request
                and make another
              rule: '(has(self.cycleSettings.surgePods) ? self.cycleSettings.surgePods
                : false) == (has(oldSelf.cycleSettings.surgePods) ? oldSelf.cycleSettings.surgePods
                : false)'
            - message: cycleSettings.zoneOrder cannot be changed; cancel this request
                and make another
              rule: '(has(self.cycleSettings.zoneOrder) ? self.cycleSettings.zoneOrder
                : "Spread") == (has(oldSelf.cycleSettings.zoneOrder) ? oldSelf.cycleSettings.zoneOrder
                : "Spread")'
            - message: maxKubeletSkew cannot be changed; cancel this request and make
                another
              rule: '(has(self.maxKubeletSkew) ? self.maxKubeletSkew : 0) == (has(oldSelf.maxKubeletSkew)
                ? oldSelf.maxKubeletSkew : 0)'
            - message: cycleSettings.stages cannot be changed; cancel this request
                and make another
              rule: '(has(self.cycleSettings.stages) ? self.cycleSettings.stages.map(s,
                [dyn(s.nodes), dyn(s.?soak.orValue("")), dyn(s.?approval.orValue(false))])
                : []) == (has(oldSelf.cycleSettings.stages) ? oldSelf.cycleSettings.stages.map(s,
                [dyn(s.nodes), dyn(s.?soak.orValue("")), dyn(s.?approval.orValue(false))])
                : [])'
            - message: gates cannot be changed; cancel this request and make another
              rule: '(has(self.gates) ? self.gates.map(g, [g.name, g.onFailure, g.prometheus.url,
                g.prometheus.query, g.prometheus.?secretName.orValue("")]) : []) ==
                (has(oldSelf.gates) ? oldSelf.gates.map(g, [g.name, g.onFailure, g.prometheus.url,
                g.prometheus.query, g.prometheus.?secretName.orValue("")]) : [])'
            - message: healthChecks cannot be changed; cancel this request and make
                another
              rule: '(has(self.healthChecks) ? self.healthChecks.map(c, c.?secretName.orValue(""))
                : []) == (has(oldSelf.healthChecks) ? oldSelf.healthChecks.map(c,
                c.?secretName.orValue("")) : [])'
            - message: preTerminationChecks cannot be changed; cancel this request
                and make another
              rule: '(has(self.preTerminationChecks) ? self.preTerminationChecks.map(c,
                [c.?secretName.orValue(""), c.healthCheck.?secretName.orValue("")])
                : []) == (has(oldSelf.preTerminationChecks) ? oldSelf.preTerminationChecks.map(c,
                [c.?secretName.orValue(""), c.healthCheck.?secretName.orValue("")])
                : [])'
            - message: 'maxKubeletSkew needs onlyOutdated: true'
              rule: '!has(self.maxKubeletSkew) || self.?onlyOutdated.orValue(false)'
            - message: name a cloud group in nodeGroupName or nodeGroupsList
              rule: (has(self.nodeGroupName) && size(self.nodeGroupName) > 0) || (has(self.nodeGroupsList)
                && size(self.nodeGroupsList) > 0)
          status:
            description: Status says how far the request has come.
            properties:
              blockedNodes:
                description: BlockedNodes are some of the nodes that cannot be drained,
                  restored ones first.
                items:
                  description: BlockedNode is a node that cannot be drained.
                  properties:
                    message:
                      description: Message names what blocks it.
                      maxLength: 2048
                      type: string
                    name:
                      description: Name is the node's.
                      maxLength: 253
                      type: string
                    restored:
                      description: |-
                        Restored is set if it blocked mid-drain and was put back into service. It is
                        not tried again.
                      type: boolean
                    since:
                      description: Since is when it was first found blocked.
                      format: date-time
                      type: string
                  required:
                  - message
                  - name
                  - since
                  type: object
                maxItems: 25
                type: array
              chosen:
                description: |-
                  Chosen is the controller's record of the chosen machines, as digests of about
                  five bytes each. The request succeeds only once none of them exists.
                maxLength: 262144
                type: string
              chosenAt:
                description: ChosenAt is when the last of the chosen nodes had been
                  labelled.
                format: date-time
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
              closedGate:
                description: ClosedGate is what keeps the next node from starting,
                  if anything does.
                properties:
                  askedEvery:
                    description: AskedEvery is the longest that it goes without being
                      asked again.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration such as 90s, 10m, 1h30m, 30d or
                        4w
                      rule: self.matches('^(0|([0-9]{1,6}([.][0-9]{1,3})?(ms|s|m)|[0-9]{1,5}([.][0-9]{1,3})?h|[0-9]{1,4}([.][0-9]{1,3})?d|[0-9]{1,3}([.][0-9]{1,3})?w){1,4})$')
                  message:
                    description: Message says why it is closed.
                    maxLength: 2048
                    type: string
                  name:
                    description: Name tells it from others of its kind, if there can
                      be several.
                    maxLength: 253
                    type: string
                  reason:
                    description: Reason is the kind of gate, such as Frozen, Soaking
                      or QueryFiring.
                    maxLength: 128
                    type: string
                  until:
                    description: Until is when it opens if nothing changes, where
                      that is known.
                    format: date-time
                    type: string
                required:
                - message
                - reason
                type: object
              conditions:
                description: Conditions are Accepted, Finished, Successful, Failed
                  and Superseded.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                maxItems: 16
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              currentNodes:
                description: CurrentNodes are some of the nodes in flight, the longest
                  waiting first.
                items:
                  description: NodeProgress is one node in flight.
                  properties:
                    name:
                      description: Name is the old node's.
                      maxLength: 253
                      type: string
                    replacement:
                      description: Replacement is the new node's name, once it has
                        joined.
                      maxLength: 253
                      type: string
                    since:
                      description: Since is when that step began.
                      format: date-time
                      type: string
                    step:
                      description: Step is what is being done to it.
                      maxLength: 32
                      type: string
                    waiting:
                      description: Waiting says what the step is waiting for.
                      maxLength: 2048
                      type: string
                  required:
                  - name
                  - since
                  - step
                  type: object
                maxItems: 12
                type: array
              evidence:
                description: Evidence is what the first replacement that failed looked
                  like.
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
              finishedAt:
                description: FinishedAt is when the request ended.
                format: date-time
                type: string
              groups:
                description: Groups are the canonical ids of the cloud groups.
                items:
                  maxLength: 512
                  type: string
                maxItems: 65
                type: array
              leftovers:
                description: Leftovers name machines that clean-up could not deal
                  with.
                items:
                  description: Message is text for people.
                  maxLength: 2048
                  type: string
                maxItems: 25
                type: array
              message:
                description: Message says what the request is waiting for, or how
                  it ended.
                maxLength: 2048
                type: string
              passedCanaries:
                description: PassedCanaries are the old nodes whose replacements have
                  passed their soak.
                items:
                  maxLength: 253
                  type: string
                maxItems: 20
                type: array
              phase:
                description: |-
                  Phase is Pending, Cycling, Paused or Healing, and at the end Successful,
                  Failed, Cancelled or Planned. An end phase never changes.
                maxLength: 32
                type: string
              plan:
                description: Plan is the result of a dry run.
                properties:
                  estimate:
                    description: |-
                      Estimate is how long it would take, with its soaks but with no wait for an approval,
                      a gate or a blocked node.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration such as 90s, 10m, 1h30m, 30d or
                        4w
                      rule: self.matches('^(0|([0-9]{1,6}([.][0-9]{1,3})?(ms|s|m)|[0-9]{1,5}([.][0-9]{1,3})?h|[0-9]{1,4}([.][0-9]{1,3})?d|[0-9]{1,3}([.][0-9]{1,3})?w){1,4})$')
                  estimateBasis:
                    description: EstimateBasis says how long one node is taken to
                      need, and why.
                    maxLength: 2048
                    type: string
                  findings:
                    description: |-
                      Findings are what would block or hurt, blockers first. Pods with one cause
                      share a finding.
                    items:
                      description: Finding is something that would block or hurt a
                        request.
                      properties:
                        blocks:
                          description: Blocks is set if it would keep nodes from being
                            replaced.
                          type: boolean
                        count:
                          description: Count is how many pods or groups it concerns.
                          format: int32
                          type: integer
                        forecast:
                          description: Forecast is set if that is only what a budget
                            suggests. Each such node gets a try.
                          type: boolean
                        message:
                          description: Message describes the first case.
                          maxLength: 2048
                          type: string
                        node:
                          description: Node is the first node that it concerns, if
                            any.
                          maxLength: 253
                          type: string
                        reason:
                          description: Reason is the kind of finding, such as BudgetNeverAllows.
                          maxLength: 64
                          type: string
                        remedy:
                          description: Remedy says what to do about it.
                          maxLength: 2048
                          type: string
                      required:
                      - count
                      - message
                      - reason
                      type: object
                    maxItems: 40
                    type: array
                  nodes:
                    description: Nodes are the first of the chosen nodes, in the order
                      that they would go.
                    items:
                      description: PlannedNode is one node of a plan.
                      properties:
                        blocked:
                          description: Blocked is set if it cannot be drained as things
                            stand.
                          type: boolean
                        name:
                          description: Name is the node's.
                          maxLength: 253
                          type: string
                        pods:
                          description: Pods is how many pods would move off it.
                          format: int32
                          type: integer
                        zone:
                          description: Zone is where it runs.
                          maxLength: 63
                          type: string
                      required:
                      - name
                      - pods
                      type: object
                    maxItems: 50
                    type: array
                  omittedFindings:
                    description: OmittedFindings is how many more findings there are.
                    format: int32
                    type: integer
                  pods:
                    description: Pods is how many pods would move, over all nodes.
                    format: int32
                    type: integer
                  stages:
                    description: Stages is how many nodes would be done at the end
                      of each stage.
                    items:
                      format: int32
                      type: integer
                    maxItems: 16
                    type: array
                  zones:
                    description: Zones are the first zones in the order that they
                      would go, under OneAtATime.
                    items:
                      maxLength: 63
                      type: string
                    maxItems: 32
                    type: array
                required:
                - pods
                type: object
              progress:
                description: Progress counts the chosen nodes.
                properties:
                  blocked:
                    description: Blocked is how many are known not to drain.
                    format: int32
                    type: integer
                  done:
                    description: Done is how many of them are gone or skipped.
                    format: int32
                    type: integer
                  inFlight:
                    description: InFlight is how many are being replaced or rolled
                      back.
                    format: int32
                    type: integer
                  skipped:
                    description: Skipped is how many no longer matched the spec when
                      their turn came.
                    format: int32
                    type: integer
                  total:
                    description: Total is how many nodes were chosen.
                    format: int32
                    type: integer
                type: object
              reason:
                description: Reason says why the request is healing, has failed or
                  was cancelled.
                maxLength: 64
                type: string
              requestedBy:
                description: |-
                  RequestedBy is the NodeGroup that generated the request, or else its annotation
                  cyclekit.dev/requested-by, or else the program that wrote its spec.
                maxLength: 2048
                type: string
              stage:
                description: Stage is how far the request has come through its stages.
                properties:
                  agents:
                    description: Agents are the DaemonSets, as namespace/name, that
                      have to work on those.
                    items:
                      maxLength: 317
                      type: string
                    maxItems: 32
                    type: array
                  nodes:
                    description: Nodes are the latest new nodes, which a soak watches.
                    items:
                      maxLength: 253
                      type: string
                    maxItems: 20
                    type: array
                  passed:
                    description: Passed is how many stages are behind it.
                    format: int32
                    type: integer
                  repeated:
                    description: Repeated is set once the next has had to replace
                      one more node, as its new ones were removed.
                    type: boolean
                  replaced:
                    description: Replaced is how many new nodes count toward the stages.
                    format: int32
                    type: integer
                  soaked:
                    description: Soaked is set once the soak of the next is over.
                    type: boolean
                  workloads:
                    description: Workloads are the latest that were moved, which a
                      soak watches too.
                    items:
                      description: MovedWorkload owns pods that are moved off a node.
                      properties:
                        baseline:
                          description: Baseline is how many of its pods were Ready
                            before any node in flight moved one.
                          format: int32
                          maximum: 2147483647
                          minimum: 0
                          type: integer
                        evictions:
                          description: Evictions are when its pods were evicted from
                            this node.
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
                          description: Left is set once a pod of it that has come
                            back to the node is to end with the machine.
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
                          description: Recovered is set once it has been seen Ready
                            again.
                          type: boolean
                      required:
                      - baseline
                      - kind
                      - name
                      - namespace
                      type: object
                    maxItems: 50
                    type: array
                type: object
              startedAt:
                description: StartedAt is when the request locked its groups. It holds
                  them until it ends.
                format: date-time
                type: string
              traceParent:
                description: TraceParent is the W3C trace context of the request's
                  trace.
                maxLength: 128
                type: string
              warnings:
                description: Warnings name what makes this cycle riskier without ruling
                  it out.
                items:
                  description: Message is text for people.
                  maxLength: 2048
                  type: string
                maxItems: 8
                type: array
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
