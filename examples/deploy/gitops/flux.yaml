# Health checks for Flux. Add them to the Kustomization that applies your requests and
# NodeGroups, with wait: true and a timeout that a cycle fits into.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: nodes
spec:
  healthCheckExprs:
    - apiVersion: cyclekit.dev/v1
      kind: CycleNodeRequest
      failed: >-
        has(status.phase) && status.phase in ['Failed', 'Cancelled'] ||
        has(status.conditions) && status.conditions.exists(c, c.type == 'Accepted' && c.status == 'False')
      current: has(status.phase) && status.phase in ['Successful', 'Planned']
    # A rollout may wait days for its window, so it holds nothing up.
    - apiVersion: cyclekit.dev/v1
      kind: NodeGroup
      failed: >-
        has(status.conditions) &&
        status.conditions.exists(c, c.type == 'Valid' && c.observedGeneration == metadata.generation && c.status == 'False')
      current: >-
        has(status.conditions) &&
        status.conditions.exists(c, c.type == 'Valid' && c.observedGeneration == metadata.generation && c.status == 'True')
