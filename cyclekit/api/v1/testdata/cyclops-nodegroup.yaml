# Every spec field of a Cyclops NodeGroup.
apiVersion: atlassian.com/v1
kind: NodeGroup
metadata:
  name: ingress
spec:
  nodeGroupName: ""
  nodeGroupsList:
    - ingress-a.prod.example.com
    - ingress-b.prod.example.com
  nodeSelector:
    matchLabels:
      pool: ingress
    matchExpressions:
      - {key: kubernetes.io/arch, operator: In, values: [amd64, arm64]}
  maxFailedCycleNodeRequests: 2
  priority: -10
  validationOptions:
    skipMissingNamedNodes: true
  skipInitialHealthChecks: false
  skipPreTerminationChecks: true
  cycleSettings:
    method: Drain
    concurrency: 2
    cyclingTimeout: 45m
    labelsToRemove: [example.com/serving]
    ignorePodsLabels:
      app: [log-shipper]
    ignoreNamespaces: [monitoring]
  healthChecks:
    - endpoint: https://{{ .NodeIP }}:9443/ready
      waitPeriod: 5m
      regexMatch: Ready
      validStatusCodes: [200]
      tls: {rootCA: CHECK_CA, crt: CHECK_CRT, key: CHECK_KEY}
  preTerminationChecks:
    - triggerEndpoint: https://{{ .NodeIP }}:9443/leave
      validStatusCodes: [200, 202]
      tls: {rootCA: CHECK_CA, crt: CHECK_CRT, key: CHECK_KEY}
      healthCheck:
        endpoint: http://{{ .NodeIP }}:8080/idle
        waitPeriod: 20m
status: {}
