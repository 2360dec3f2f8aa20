apiVersion: cyclekit.dev/v1
kind: CycleNodeRequest
metadata: {generateName: every-field-, namespace: default}
spec:
  nodeGroupName: workers
  nodeGroupsList: [spot]
  selector:
    matchLabels: {role: worker}
    matchExpressions: [{key: tier, operator: In, values: [web]}]
  nodeNames: [one]
  onlyOutdated: true
  maxNodeAge: 720h
  maxKubeletSkew: 2
  approvedStage: 1
  purpose: Repair
  gates:
    - {name: errors, onFailure: Fail, prometheus: {url: "http://prometheus.monitoring.svc", query: up == 0, secretName: reader}}
  paused: true
  cancel: true
  dryRun: true
  skipInitialHealthChecks: true
  skipPreTerminationChecks: true
  validationOptions: {skipMissingNamedNodes: true}
  healthChecks:
    - &check
      endpoint: https://{{ .NodeIP }}/ready
      waitPeriod: 1m
      validStatusCodes: [204]
      regexMatch: ok
      secretName: token
      tls: &tls {rootCA: CA, crt: CRT, key: KEY, secretName: checks}
  preTerminationChecks:
    - triggerEndpoint: https://{{ .NodeIP }}/leave
      validStatusCodes: [202]
      secretName: token
      tls: *tls
      healthCheck: *check
  cycleSettings:
    method: Wait
    strategy: TerminateFirst
    concurrency: 2
    maxSurge: 3
    scaleUpTimeout: 1m
    cyclingTimeout: 1m
    volumeDetachTimeout: 1m
    recoveryTimeout: 1m
    repairDrainTimeout: 1m
    loadBalancerGrace: 1m
    deleteUnreadyAfter: 1m
    maxBlockedNodes: 5
    allowUnmanagedPods: true
    allowLocalVolumes: true
    forceAfterTimeout: true
    labelsToRemove: [serving]
    ignorePodsLabels: {app: [logs]}
    ignoreNamespaces: [batch]
    singleReplica: Restart
    surgePods: true
    zoneOrder: OneAtATime
    stages: [{nodes: 2, soak: 1m, approval: true}]
    canary: {nodes: 2, soak: 1m}
