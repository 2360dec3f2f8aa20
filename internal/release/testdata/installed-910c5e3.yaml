# What kubectl kustomize examples/deploy/gcp gave at commit 910c5e3. Never edit it.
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
              Spec says which nodes to replace, and how. Only paused, cancel,
              cycleSettings.concurrency and cycleSettings.maxSurge can be changed.
            properties:
              cancel:
                description: Cancel rolls back the nodes in flight and ends the request.
                type: boolean
              cycleSettings:
                default: {}
                description: CycleSettings say how nodes are replaced.
                properties:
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
                        - message: must be a duration such as 90s, 10m or 1h30m; write
                            24h for a day
                          rule: self.matches('^(0|([0-9]{1,6}([.][0-9]{1,3})?(ms|s|m)|[0-9]{1,5}([.][0-9]{1,3})?h){1,4})$')
                    type: object
                  concurrency:
                    anyOf:
                    - type: integer
                    - type: string
                    default: 1
                    description: |-
                      Concurrency is how many nodes may be cordoned at once: a count, or a percent
                      of the chosen nodes, rounded down to at least 1.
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
                    - message: must be a duration such as 90s, 10m or 1h30m; write
                        24h for a day
                      rule: self.matches('^(0|([0-9]{1,6}([.][0-9]{1,3})?(ms|s|m)|[0-9]{1,5}([.][0-9]{1,3})?h){1,4})$')
                  deleteUnreadyAfter:
                    description: |-
                      DeleteUnreadyAfter deletes a pod whose budget refuses its eviction once it
                      has been unready for this long. The default is never.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be above zero; leave it out for never
                      rule: self.matches('[1-9]')
                    - message: must be a duration such as 90s, 10m or 1h30m; write
                        24h for a day
                      rule: self.matches('^(0|([0-9]{1,6}([.][0-9]{1,3})?(ms|s|m)|[0-9]{1,5}([.][0-9]{1,3})?h){1,4})$')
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
                    - message: must be a duration such as 90s, 10m or 1h30m; write
                        24h for a day
                      rule: self.matches('^(0|([0-9]{1,6}([.][0-9]{1,3})?(ms|s|m)|[0-9]{1,5}([.][0-9]{1,3})?h){1,4})$')
                  maxBlockedNodes:
                    default: 3
                    description: |-
                      MaxBlockedNodes halts the request once this many nodes have blocked mid-drain
                      and been restored.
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
                    - message: must be a duration such as 90s, 10m or 1h30m; write
                        24h for a day
                      rule: self.matches('^(0|([0-9]{1,6}([.][0-9]{1,3})?(ms|s|m)|[0-9]{1,5}([.][0-9]{1,3})?h){1,4})$')
                  repairDrainTimeout:
                    default: 5m
                    description: |-
                      RepairDrainTimeout is how long a repair drains a node that is not Ready
                      before it terminates the machine.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration such as 90s, 10m or 1h30m; write
                        24h for a day
                      rule: self.matches('^(0|([0-9]{1,6}([.][0-9]{1,3})?(ms|s|m)|[0-9]{1,5}([.][0-9]{1,3})?h){1,4})$')
                  scaleUpTimeout:
                    default: 12m
                    description: ScaleUpTimeout is how long a replacement has to become
                      usable.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be above zero
                      rule: self.matches('[1-9]')
                    - message: must be a duration such as 90s, 10m or 1h30m; write
                        24h for a day
                      rule: self.matches('^(0|([0-9]{1,6}([.][0-9]{1,3})?(ms|s|m)|[0-9]{1,5}([.][0-9]{1,3})?h){1,4})$')
                  singleReplica:
                    default: Evict
                    description: |-
                      SingleReplica is Evict, or Restart to move the pod of a one-replica
                      Deployment with no downtime, by that Deployment's own rolling update.
                    enum:
                    - Evict
                    - Restart
                    type: string
                  strategy:
                    default: Surge
                    description: |-
                      Strategy is Surge, which has the replacement Ready first, or TerminateFirst,
                      which needs no spare machine but lowers capacity and cannot be rolled back.
                    enum:
                    - Surge
                    - TerminateFirst
                    type: string
                  volumeDetachTimeout:
                    default: 6m
                    description: |-
                      VolumeDetachTimeout is how long a drained node's volumes have to detach. The
                      cycle then goes on.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration such as 90s, 10m or 1h30m; write
                        24h for a day
                      rule: self.matches('^(0|([0-9]{1,6}([.][0-9]{1,3})?(ms|s|m)|[0-9]{1,5}([.][0-9]{1,3})?h){1,4})$')
                type: object
              dryRun:
                description: DryRun only writes to status.plan what would happen.
                type: boolean
              healthChecks:
                description: HealthChecks must pass on a new node before it counts
                  as a replacement.
                items:
                  description: HealthCheck is an HTTP GET that must succeed.
                  properties:
                    endpoint:
                      description: |-
                        Endpoint is an http or https URL. Its host is {{ .NodeIP }}, a Service's name
                        ending in .svc or .svc.cluster.local, or a host that the controller allows.
                        Redirects are not followed.
                      maxLength: 1024
                      pattern: ^https?://.+
                      type: string
                    regexMatch:
                      description: RegexMatch must match within the first MiB of the
                        body, if it is set.
                      maxLength: 1024
                      type: string
                      x-kubernetes-validations:
                      - message: must be a regular expression in RE2 syntax
                        rule: type(''.matches(self)) == bool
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
                            tls.key stand in for the variables that are not named.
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
                      - message: must be a duration such as 90s, 10m or 1h30m; write
                          24h for a day
                        rule: self.matches('^(0|([0-9]{1,6}([.][0-9]{1,3})?(ms|s|m)|[0-9]{1,5}([.][0-9]{1,3})?h){1,4})$')
                  required:
                  - endpoint
                  type: object
                maxItems: 16
                type: array
              maxNodeAge:
                description: |-
                  MaxNodeAge is the age from which onlyOutdated counts a node as outdated. The
                  default is none.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be above zero; leave it out for none
                  rule: self.matches('[1-9]')
                - message: must be a duration such as 90s, 10m or 1h30m; write 24h
                    for a day
                  rule: self.matches('^(0|([0-9]{1,6}([.][0-9]{1,3})?(ms|s|m)|[0-9]{1,5}([.][0-9]{1,3})?h){1,4})$')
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
                description: NodeNames narrows the request to these nodes.
                items:
                  maxLength: 253
                  minLength: 1
                  type: string
                maxItems: 5000
                type: array
              onlyOutdated:
                description: |-
                  OnlyOutdated narrows the request to nodes that differ from their group's
                  template, run an old revision of an OnDelete DaemonSet, or are older than
                  maxNodeAge. Finding none is a success; an outdated replacement is a failure.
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
                            Endpoint is an http or https URL. Its host is {{ .NodeIP }}, a Service's name
                            ending in .svc or .svc.cluster.local, or a host that the controller allows.
                            Redirects are not followed.
                          maxLength: 1024
                          pattern: ^https?://.+
                          type: string
                        regexMatch:
                          description: RegexMatch must match within the first MiB
                            of the body, if it is set.
                          maxLength: 1024
                          type: string
                          x-kubernetes-validations:
                          - message: must be a regular expression in RE2 syntax
                            rule: type(''.matches(self)) == bool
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
                                tls.key stand in for the variables that are not named.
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
                          - message: must be a duration such as 90s, 10m or 1h30m;
                              write 24h for a day
                            rule: self.matches('^(0|([0-9]{1,6}([.][0-9]{1,3})?(ms|s|m)|[0-9]{1,5}([.][0-9]{1,3})?h){1,4})$')
                      required:
                      - endpoint
                      type: object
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
                            tls.key stand in for the variables that are not named.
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
                      pattern: ^https?://.+
                      type: string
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
            - message: name a cloud group in nodeGroupName or nodeGroupsList
              rule: (has(self.nodeGroupName) && size(self.nodeGroupName) > 0) || (has(self.nodeGroupsList)
                && size(self.nodeGroupsList) > 0)
          status:
            description: |-
              Status says how far the request has come. Its size does not depend on the
              number of nodes.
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
              chosenAt:
                description: ChosenAt is when the last of the chosen nodes had been
                  labelled.
                format: date-time
                type: string
              conditions:
                description: Conditions are Accepted, Finished, Successful and Failed.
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
              cordonedAt:
                description: CordonedAt is when the old node was cordoned.
                format: date-time
                pattern: ^[0-9-]{10}T[0-9:]{8}[.][0-9]{6}Z$
                type: string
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
                description: Since is when that began. The step's deadline counts
                  from here.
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
                      description: Kind is Deployment, ReplicaSet, StatefulSet or
                        ReplicationController.
                      maxLength: 63
                      type: string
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
                  maxNodeAge:
                    description: MaxNodeAge is the age from which a node is outdated.
                      The default is none.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be above zero; leave it out for none
                      rule: self.matches('[1-9]')
                    - message: must be a duration such as 90s, 10m or 1h30m; write
                        24h for a day
                      rule: self.matches('^(0|([0-9]{1,6}([.][0-9]{1,3})?(ms|s|m)|[0-9]{1,5}([.][0-9]{1,3})?h){1,4})$')
                  maxUnhealthy:
                    anyOf:
                    - type: integer
                    - type: string
                    default: 20%
                    description: |-
                      MaxUnhealthy withholds repair while more nodes than this are unhealthy: a
                      count, or a percent rounded up.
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
                      template, run an old revision of an OnDelete DaemonSet, or are too old.
                    enum:
                    - Report
                    - Cycle
                    type: string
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
                          - message: must be a duration such as 90s, 10m or 1h30m;
                              write 24h for a day
                            rule: self.matches('^(0|([0-9]{1,6}([.][0-9]{1,3})?(ms|s|m)|[0-9]{1,5}([.][0-9]{1,3})?h){1,4})$')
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
                            Days are those on which the window opens, such as Sat or Saturday. The
                            default is every day.
                          items:
                            maxLength: 16
                            pattern: ^(?i)(mon(day)?|tue(sday)?|wed(nesday)?|thu(rsday)?|fri(day)?|sat(urday)?|sun(day)?)$
                            type: string
                          maxItems: 7
                          type: array
                        end:
                          description: End is when it closes. A time that is not after
                            start is on the next day.
                          maxLength: 5
                          pattern: ^(([01]?[0-9]|2[0-3]):[0-5][0-9]|24:00)$
                          type: string
                        start:
                          description: Start is when it opens, such as "22:00".
                          maxLength: 5
                          pattern: ^([01]?[0-9]|2[0-3]):[0-5][0-9]$
                          type: string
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
                        - message: must be a duration such as 90s, 10m or 1h30m; write
                            24h for a day
                          rule: self.matches('^(0|([0-9]{1,6}([.][0-9]{1,3})?(ms|s|m)|[0-9]{1,5}([.][0-9]{1,3})?h){1,4})$')
                    type: object
                  concurrency:
                    anyOf:
                    - type: integer
                    - type: string
                    default: 1
                    description: |-
                      Concurrency is how many nodes may be cordoned at once: a count, or a percent
                      of the chosen nodes, rounded down to at least 1.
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
                    - message: must be a duration such as 90s, 10m or 1h30m; write
                        24h for a day
                      rule: self.matches('^(0|([0-9]{1,6}([.][0-9]{1,3})?(ms|s|m)|[0-9]{1,5}([.][0-9]{1,3})?h){1,4})$')
                  deleteUnreadyAfter:
                    description: |-
                      DeleteUnreadyAfter deletes a pod whose budget refuses its eviction once it
                      has been unready for this long. The default is never.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be above zero; leave it out for never
                      rule: self.matches('[1-9]')
                    - message: must be a duration such as 90s, 10m or 1h30m; write
                        24h for a day
                      rule: self.matches('^(0|([0-9]{1,6}([.][0-9]{1,3})?(ms|s|m)|[0-9]{1,5}([.][0-9]{1,3})?h){1,4})$')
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
                    - message: must be a duration such as 90s, 10m or 1h30m; write
                        24h for a day
                      rule: self.matches('^(0|([0-9]{1,6}([.][0-9]{1,3})?(ms|s|m)|[0-9]{1,5}([.][0-9]{1,3})?h){1,4})$')
                  maxBlockedNodes:
                    default: 3
                    description: |-
                      MaxBlockedNodes halts the request once this many nodes have blocked mid-drain
                      and been restored.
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
                    - message: must be a duration such as 90s, 10m or 1h30m; write
                        24h for a day
                      rule: self.matches('^(0|([0-9]{1,6}([.][0-9]{1,3})?(ms|s|m)|[0-9]{1,5}([.][0-9]{1,3})?h){1,4})$')
                  repairDrainTimeout:
                    default: 5m
                    description: |-
                      RepairDrainTimeout is how long a repair drains a node that is not Ready
                      before it terminates the machine.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration such as 90s, 10m or 1h30m; write
                        24h for a day
                      rule: self.matches('^(0|([0-9]{1,6}([.][0-9]{1,3})?(ms|s|m)|[0-9]{1,5}([.][0-9]{1,3})?h){1,4})$')
                  scaleUpTimeout:
                    default: 12m
                    description: ScaleUpTimeout is how long a replacement has to become
                      usable.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be above zero
                      rule: self.matches('[1-9]')
                    - message: must be a duration such as 90s, 10m or 1h30m; write
                        24h for a day
                      rule: self.matches('^(0|([0-9]{1,6}([.][0-9]{1,3})?(ms|s|m)|[0-9]{1,5}([.][0-9]{1,3})?h){1,4})$')
                  singleReplica:
                    default: Evict
                    description: |-
                      SingleReplica is Evict, or Restart to move the pod of a one-replica
                      Deployment with no downtime, by that Deployment's own rolling update.
                    enum:
                    - Evict
                    - Restart
                    type: string
                  strategy:
                    default: Surge
                    description: |-
                      Strategy is Surge, which has the replacement Ready first, or TerminateFirst,
                      which needs no spare machine but lowers capacity and cannot be rolled back.
                    enum:
                    - Surge
                    - TerminateFirst
                    type: string
                  volumeDetachTimeout:
                    default: 6m
                    description: |-
                      VolumeDetachTimeout is how long a drained node's volumes have to detach. The
                      cycle then goes on.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration such as 90s, 10m or 1h30m; write
                        24h for a day
                      rule: self.matches('^(0|([0-9]{1,6}([.][0-9]{1,3})?(ms|s|m)|[0-9]{1,5}([.][0-9]{1,3})?h){1,4})$')
                type: object
              healthChecks:
                description: HealthChecks must pass on a new node before it counts
                  as a replacement.
                items:
                  description: HealthCheck is an HTTP GET that must succeed.
                  properties:
                    endpoint:
                      description: |-
                        Endpoint is an http or https URL. Its host is {{ .NodeIP }}, a Service's name
                        ending in .svc or .svc.cluster.local, or a host that the controller allows.
                        Redirects are not followed.
                      maxLength: 1024
                      pattern: ^https?://.+
                      type: string
                    regexMatch:
                      description: RegexMatch must match within the first MiB of the
                        body, if it is set.
                      maxLength: 1024
                      type: string
                      x-kubernetes-validations:
                      - message: must be a regular expression in RE2 syntax
                        rule: type(''.matches(self)) == bool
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
                            tls.key stand in for the variables that are not named.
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
                      - message: must be a duration such as 90s, 10m or 1h30m; write
                          24h for a day
                        rule: self.matches('^(0|([0-9]{1,6}([.][0-9]{1,3})?(ms|s|m)|[0-9]{1,5}([.][0-9]{1,3})?h){1,4})$')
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
                            Endpoint is an http or https URL. Its host is {{ .NodeIP }}, a Service's name
                            ending in .svc or .svc.cluster.local, or a host that the controller allows.
                            Redirects are not followed.
                          maxLength: 1024
                          pattern: ^https?://.+
                          type: string
                        regexMatch:
                          description: RegexMatch must match within the first MiB
                            of the body, if it is set.
                          maxLength: 1024
                          type: string
                          x-kubernetes-validations:
                          - message: must be a regular expression in RE2 syntax
                            rule: type(''.matches(self)) == bool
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
                                tls.key stand in for the variables that are not named.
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
                          - message: must be a duration such as 90s, 10m or 1h30m;
                              write 24h for a day
                            rule: self.matches('^(0|([0-9]{1,6}([.][0-9]{1,3})?(ms|s|m)|[0-9]{1,5}([.][0-9]{1,3})?h){1,4})$')
                      required:
                      - endpoint
                      type: object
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
                            tls.key stand in for the variables that are not named.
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
                      pattern: ^https?://.+
                      type: string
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
---
apiVersion: v1
kind: ServiceAccount
metadata:
  annotations:
    iam.gke.io/gcp-service-account: cyclekit@my-project.iam.gserviceaccount.com
  name: cyclekit
  namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: cyclekit
  namespace: kube-system
rules:
- apiGroups:
  - cyclekit.dev
  resources:
  - cyclenoderequests
  verbs:
  - create
  - patch
  - delete
- apiGroups:
  - cyclekit.dev
  resources:
  - cyclenodestatuses
  verbs:
  - get
  - list
  - watch
  - create
  - update
  - delete
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - create
- apiGroups:
  - coordination.k8s.io
  resourceNames:
  - cyclekit-controller
  - cyclekit-writer
  resources:
  - leases
  verbs:
  - get
  - update
- apiGroups:
  - ""
  resources:
  - events
  verbs:
  - create
  - patch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: cyclekit
rules:
- apiGroups:
  - ""
  resources:
  - nodes
  verbs:
  - get
  - list
  - watch
  - patch
  - delete
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - list
  - watch
- apiGroups:
  - ""
  resources:
  - pods/eviction
  verbs:
  - create
- apiGroups:
  - policy
  resources:
  - poddisruptionbudgets
  verbs:
  - list
  - watch
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - patch
  - delete
- apiGroups:
  - apps
  resources:
  - deployments
  verbs:
  - patch
- apiGroups:
  - apps
  resources:
  - deployments
  - replicasets
  - statefulsets
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - ""
  resources:
  - replicationcontrollers
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - batch
  resources:
  - jobs
  verbs:
  - get
  - list
- apiGroups:
  - apps
  resources:
  - daemonsets
  verbs:
  - list
  - watch
- apiGroups:
  - apps
  resources:
  - controllerrevisions
  verbs:
  - list
- apiGroups:
  - ""
  resources:
  - persistentvolumeclaims
  - persistentvolumes
  verbs:
  - get
  - list
- apiGroups:
  - storage.k8s.io
  resources:
  - volumeattachments
  verbs:
  - list
  - watch
- apiGroups:
  - cyclekit.dev
  resources:
  - cyclenoderequests
  - nodegroups
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - cyclekit.dev
  resources:
  - cyclenoderequests/status
  - nodegroups/status
  verbs:
  - patch
- apiGroups:
  - events.k8s.io
  resources:
  - events
  verbs:
  - create
  - patch
- apiGroups:
  - apiextensions.k8s.io
  resources:
  - customresourcedefinitions
  verbs:
  - list
  - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: cyclekit
  namespace: kube-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: cyclekit
subjects:
- kind: ServiceAccount
  name: cyclekit
  namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: cyclekit
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: cyclekit
subjects:
- kind: ServiceAccount
  name: cyclekit
  namespace: kube-system
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: cyclekit
  namespace: kube-system
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: cyclekit
  template:
    metadata:
      labels:
        app.kubernetes.io/name: cyclekit
    spec:
      containers:
      - args:
        - --namespace=$(POD_NAMESPACE)
        - --leader-elect
        - --metrics-bind-address=:8080
        - --health-probe-bind-address=:8081
        - --provider=gcp
        env:
        - name: POD_NAMESPACE
          valueFrom:
            fieldRef:
              fieldPath: metadata.namespace
        - name: CYCLEKIT_WEBHOOK_URL
          valueFrom:
            secretKeyRef:
              key: url
              name: cyclekit-webhook
              optional: true
        image: example.com/cyclekit-controller:latest
        livenessProbe:
          httpGet:
            path: /healthz
            port: probes
        name: controller
        ports:
        - containerPort: 8080
          name: metrics
        - containerPort: 8081
          name: probes
        readinessProbe:
          httpGet:
            path: /readyz
            port: probes
        resources:
          limits:
            memory: 512Mi
          requests:
            cpu: 100m
            memory: 256Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
      priorityClassName: system-cluster-critical
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      serviceAccountName: cyclekit
      topologySpreadConstraints:
      - labelSelector:
          matchLabels:
            app.kubernetes.io/name: cyclekit
        maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: ScheduleAnyway
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: cyclekit
  namespace: kube-system
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: cyclekit
  unhealthyPodEvictionPolicy: AlwaysAllow
