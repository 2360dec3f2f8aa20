# Every spec field of a Cyclops request, with the empty status that its CLI prints.
apiVersion: atlassian.com/v1
kind: CycleNodeRequest
metadata:
  name: ingress-refresh
  namespace: kube-system
  creationTimestamp: null
  labels:
    name: ingress
spec:
  nodeGroupName: "ingress-a.prod.example.com"
  nodeGroupsList:
    - "ingress-b.prod.example.com"
  selector:
    matchLabels:
      pool: ingress
    matchExpressions:
      - key: example.com/pinned
        operator: DoesNotExist
  nodeNames:
    - ip-10-1-2-3.eu-west-1.compute.internal
  validationOptions:
    skipMissingNamedNodes: true
  skipInitialHealthChecks: true
  skipPreTerminationChecks: false
  cycleSettings:
    method: "Wait"
    concurrency: 4
    cyclingTimeout: 2h30m0s
    labelsToRemove:
      - example.com/serving
    ignorePodsLabels:
      app:
        - log-shipper
        - node-cache
    ignoreNamespaces:
      - monitoring
  healthChecks:
    - endpoint: https://{{ .NodeIP }}:9443/ready
      waitPeriod: 10m0s
      regexMatch: ^Ready$
      validStatusCodes: [200, 204]
      tls:
        rootCA: CHECK_CA
        crt: CHECK_CRT
        key: CHECK_KEY
    - endpoint: http://{{.NodeIP}}:10256/healthz
      waitPeriod: 90s
      tls: {}
  preTerminationChecks:
    - triggerEndpoint: https://{{ .NodeIP }}:9443/leave
      validStatusCodes: [202]
      tls:
        rootCA: CHECK_CA
        crt: CHECK_CRT
        key: CHECK_KEY
      healthCheck:
        endpoint: https://{{ .NodeIP }}:9443/connections
        waitPeriod: 15m
        regexMatch: "open: 0"
        validStatusCodes: [200]
        tls:
          rootCA: CHECK_CA
status:
  phase: ""
  message: ""
