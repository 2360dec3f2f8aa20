# Replaces every node of a group, a quarter at a time.
apiVersion: cyclekit.dev/v1
kind: CycleNodeRequest
metadata:
  name: workers
  namespace: kube-system
spec:
  # On GCP: projects/PROJECT/zones/ZONE/instanceGroupManagers/NAME, or regions/REGION.
  nodeGroupName: workers
  cycleSettings:
    concurrency: 25%
