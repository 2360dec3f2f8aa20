# Replaces only outdated nodes, and the rest only after a canary has proved itself.
apiVersion: cyclekit.dev/v1
kind: CycleNodeRequest
metadata:
  name: workers-careful
  namespace: kube-system
spec:
  nodeGroupName: workers
  onlyOutdated: true
  cycleSettings:
    concurrency: 2
    maxSurge: 4
    singleReplica: Restart
    loadBalancerGrace: 1m
    canary: {nodes: 1, soak: 10m}
  healthChecks:
    - endpoint: http://{{ .NodeIP }}:10256/healthz # kube-proxy
      waitPeriod: 5m
