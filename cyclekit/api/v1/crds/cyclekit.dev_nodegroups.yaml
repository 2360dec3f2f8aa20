---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: nodegroups.cyclekit.dev
spec:
  group: cyclekit.dev
  names:
    categories:
    - cyclekit
    kind: NodeGroup
    listKind: NodeGroupList
    plural: nodegroups
    shortNames:
    - ng
    singular: nodegroup
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.nodes
      name: Nodes
      type: integer
    - jsonPath: .status.outdated
      name: Outdated
      type: integer
    - jsonPath: .status.unhealthy
      name: Unhealthy
      type: integer
    - jsonPath: .status.conditions[?(@.type=="RollingOut")].reason
      name: Rollout
      type: string
    - jsonPath: .status.conditions[?(@.type=="Repairing")].reason
      name: Repair
      type: string
    - jsonPath: .status.activeRequest
      name: Request
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.message
      name: Message
      type: string
    name: v1
    schema:
      openAPIV3Schema:
        description: |-
          NodeGroup describes some cloud groups once, so that their outdated and broken
          nodes are reported, and replaced if it says so.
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
            description: Spec is the template for the group's requests, and says when
              to make one.
            properties:
              automation:
                default: {}
                description: Automation says when requests are generated.
                properties:
                  maxKubeletSkew:
                    description: |-
                      MaxKubeletSkew is how many minor versions behind the API server make a node
                      outdated. It is not cycled while a replacement would be no newer. The default is no limit.
                    format: int32
                    maximum: 100
                    minimum: 1
                    type: integer
                  maxNodeAge:
                    description: MaxNodeAge is the age from which a node is outdated.
                      The default is none.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be above zero; leave it out for none
                      rule: self.matches('[1-9]')
                    - message: must be a duration such as 90s, 10m, 1h30m, 30d or
                        4w
                      rule: self.matches('^(0|([0-9]{1,6}([.][0-9]{1,3})?(ms|s|m)|[0-9]{1,5}([.][0-9]{1,3})?h|[0-9]{1,4}([.][0-9]{1,3})?d|[0-9]{1,3}([.][0-9]{1,3})?w){1,4})$')
                  maxUnhealthy:
                    anyOf:
                    - type: integer
                    - type: string
                    default: 20%
                    description: |-
                      MaxUnhealthy holds repairs and generated rollouts while more nodes than this are
                      unhealthy: a count, or a percent rounded up.
                    maxLength: 16
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a count from 0 to 10000 or a percent from 0%
                        to 100%
                      rule: 'type(self) == int ? self >= 0 && self <= 10000 : self.matches(''^([0-9]{1,4}|([0-9]{1,2}|100)%)$'')'
                  outdated:
                    default: Report
                    description: |-
                      Outdated is Report or Cycle, for nodes that differ from their group's
                      template, run an old revision of an OnDelete DaemonSet, have a maintenance
                      notice, or are past maxNodeAge or maxKubeletSkew.
                    enum:
                    - Report
                    - Cycle
                    type: string
                  soak:
                    description: |-
                      Soak is how long NodeGroups of a later priority wait after a rollout of this one has
                      succeeded. The default is no time.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration such as 90s, 10m, 1h30m, 30d or
                        4w
                      rule: self.matches('^(0|([0-9]{1,6}([.][0-9]{1,3})?(ms|s|m)|[0-9]{1,5}([.][0-9]{1,3})?h|[0-9]{1,4}([.][0-9]{1,3})?d|[0-9]{1,3}([.][0-9]{1,3})?w){1,4})$')
                  unhealthy:
                    default: Report
                    description: Unhealthy is Report or Cycle, for nodes with one
                      of unhealthyConditions.
                    enum:
                    - Report
                    - Cycle
                    type: string
                  unhealthyConditions:
                    description: |-
                      UnhealthyConditions say when a node is broken. The default is Ready being
                      False or Unknown for 30m.
                    items:
                      description: UnhealthyCondition is a Node condition that marks
                        the node as broken.
                      properties:
                        for:
                          default: 30m
                          description: For is how long it must have held.
                          maxLength: 32
                          type: string
                          x-kubernetes-validations:
                          - message: must be a duration such as 90s, 10m, 1h30m, 30d
                              or 4w
                            rule: self.matches('^(0|([0-9]{1,6}([.][0-9]{1,3})?(ms|s|m)|[0-9]{1,5}([.][0-9]{1,3})?h|[0-9]{1,4}([.][0-9]{1,3})?d|[0-9]{1,3}([.][0-9]{1,3})?w){1,4})$')
                        status:
                          description: Status is "True", "False" or "Unknown", in
                            quotes.
                          enum:
                          - "True"
                          - "False"
                          - Unknown
                          type: string
                        type:
                          description: Type is the condition's, such as Ready or KernelDeadlock.
                          maxLength: 316
                          minLength: 1
                          type: string
                      required:
                      - status
                      - type
                      type: object
                    maxItems: 32
                    type: array
                  windows:
                    description: |-
                      Windows are when outdated nodes may be started. The default is always. They
                      do not apply to repairs.
                    items:
                      description: Window is a weekly stretch of local time.
                      properties:
                        days:
                          description: |-
                            Days are those on which the window opens, such as Sat, Saturday or Mon-Fri. The
                            default is every day.
                          items:
                            maxLength: 24
                            type: string
                            x-kubernetes-validations:
                            - message: must be a day such as Sat or Saturday, or a
                                range such as Mon-Fri
                              rule: self.matches('^(?i)(mon(day)?|tue(sday)?|wed(nesday)?|thu(rsday)?|fri(day)?|sat(urday)?|sun(day)?)(
                                ?- ?(mon(day)?|tue(sday)?|wed(nesday)?|thu(rsday)?|fri(day)?|sat(urday)?|sun(day)?))?$')
                          maxItems: 7
                          type: array
                        end:
                          description: End is when it closes. A time that is not after
                            start is on the next day.
                          maxLength: 16
                          type: string
                          x-kubernetes-validations:
                          - message: must be a time of day from 00:00 to 24:00, such
                              as 04:00
                            rule: self.matches('^(([01]?[0-9]|2[0-3]):[0-5][0-9]|24:00)$')
                        start:
                          description: Start is when it opens, such as "22:00".
                          maxLength: 16
                          type: string
                          x-kubernetes-validations:
                          - message: must be a time of day from 00:00 to 23:59, such
                              as 22:00
                            rule: self.matches('^([01]?[0-9]|2[0-3]):[0-5][0-9]$')
                        timeZone:
                          description: TimeZone is an IANA name such as Europe/Berlin.
                            The default is UTC.
                          maxLength: 64
                          type: string
                          x-kubernetes-validations:
                          - message: must be an IANA time zone such as Europe/Berlin
                            rule: self != 'Local' && !self.contains(':') && timestamp('2000-01-01T00:00:00Z').getHours(self)
                              >= 0
                      required:
                      - end
                      - start
                      type: object
                    maxItems: 32
                    type: array
                type: object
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
              maxFailedCycleNodeRequests:
                default: 0
                description: |-
                  MaxFailedCycleNodeRequests is how many failed requests of one purpose the
                  group may have before no new one is generated. With 0, one failure stops it.
                format: int32
                maximum: 1000
                minimum: 0
                type: integer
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
              nodeSelector:
                description: NodeSelector narrows the NodeGroup to nodes with these
                  labels.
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
              priority:
                description: |-
                  Priority orders rollouts across NodeGroups. Lower goes first, and equal ones
                  go together.
                format: int32
                maximum: 2147483647
                minimum: -2147483648
                type: integer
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
            - message: name a cloud group in nodeGroupName or nodeGroupsList
              rule: (has(self.nodeGroupName) && size(self.nodeGroupName) > 0) || (has(self.nodeGroupsList)
                && size(self.nodeGroupsList) > 0)
          status:
            description: Status says what state the nodes are in, and what is being
              done about it.
            properties:
              activeRequest:
                description: |-
                  ActiveRequest names the request that is working on the group, a repair
                  before a rollout.
                maxLength: 253
                type: string
              closedGate:
                description: ClosedGate is what withholds a request that is needed,
                  a repair before a rollout.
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
                description: Conditions are Valid, RollingOut and Repairing.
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
              groups:
                description: Groups are the canonical ids of the cloud groups.
                items:
                  maxLength: 512
                  type: string
                maxItems: 65
                type: array
              history:
                description: History has the latest replaced nodes, oldest first.
                  It outlives their requests.
                items:
                  description: Replacement is the record of one replaced node.
                  properties:
                    at:
                      description: At is when its replacement was complete.
                      format: date-time
                      type: string
                    forcedPods:
                      description: |-
                        ForcedPods are the first of the pods, as namespace/name, that were deleted or ended
                        with the machine, and not evicted.
                      items:
                        maxLength: 317
                        type: string
                      maxItems: 10
                      type: array
                    machineID:
                      description: MachineID is the old machine.
                      maxLength: 256
                      type: string
                    newMachineID:
                      description: NewMachineID is the new machine.
                      maxLength: 256
                      type: string
                    newNode:
                      description: NewNode took its place, unless a scale-in had removed
                        that.
                      maxLength: 253
                      type: string
                    node:
                      description: Node is the old node.
                      maxLength: 253
                      type: string
                    request:
                      description: Request names the request.
                      maxLength: 253
                      type: string
                    requestUID:
                      description: RequestUID tells requests of one name apart.
                      maxLength: 64
                      type: string
                    requestedBy:
                      description: RequestedBy is that request's status.requestedBy.
                      maxLength: 2048
                      type: string
                    took:
                      description: Took is how long it was in flight, if that is known.
                      maxLength: 32
                      type: string
                      x-kubernetes-validations:
                      - message: must be a duration such as 90s, 10m, 1h30m, 30d or
                          4w
                        rule: self.matches('^(0|([0-9]{1,6}([.][0-9]{1,3})?(ms|s|m)|[0-9]{1,5}([.][0-9]{1,3})?h|[0-9]{1,4}([.][0-9]{1,3})?d|[0-9]{1,3}([.][0-9]{1,3})?w){1,4})$')
                    why:
                      description: Why says what was wrong with the old node.
                      maxLength: 2048
                      type: string
                  required:
                  - at
                  - machineID
                  - node
                  - request
                  type: object
                maxItems: 50
                type: array
              message:
                description: Message says what is being done, or why nothing is.
                maxLength: 2048
                type: string
              nodes:
                description: Nodes is how many nodes the NodeGroup covers.
                format: int32
                type: integer
              outdated:
                description: Outdated is how many of them are outdated.
                format: int32
                type: integer
              outdatedReasons:
                description: OutdatedReasons are the commonest reasons for that.
                items:
                  description: NodeCount is how many nodes something holds for.
                  properties:
                    nodes:
                      description: Nodes is how many it holds for.
                      format: int32
                      type: integer
                    reason:
                      description: Reason is what holds.
                      maxLength: 2048
                      type: string
                  required:
                  - nodes
                  - reason
                  type: object
                maxItems: 8
                type: array
              rolledOutAt:
                description: |-
                  RolledOutAt is when the last rollout that replaced a node ended, from which automation.soak counts. One
                  that was generated only for age or maintenance does not set it.
                format: date-time
                type: string
              unhealthy:
                description: |-
                  Unhealthy is how many of them have one of unhealthyConditions, or have not
                  been free of it for long enough to count as recovered.
                format: int32
                type: integer
              unhealthyReasons:
                description: UnhealthyReasons are the commonest reasons for that.
                items:
                  description: NodeCount is how many nodes something holds for.
                  properties:
                    nodes:
                      description: Nodes is how many it holds for.
                      format: int32
                      type: integer
                    reason:
                      description: Reason is what holds.
                      maxLength: 2048
                      type: string
                  required:
                  - nodes
                  - reason
                  type: object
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
