# Health checks for Argo CD. Merge this into its ConfigMap argocd-cm.
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
data:
  resource.customizations.health.cyclekit.dev_CycleNodeRequest: |
    local status = obj.status or {}
    for _, c in ipairs(status.conditions or {}) do
      if c.type == "Accepted" and c.status == "False" then
        return {status = "Degraded", message = c.message}
      end
    end
    local byPhase = {Successful = "Healthy", Planned = "Healthy", Failed = "Degraded", Cancelled = "Degraded", Paused = "Suspended"}
    return {status = byPhase[status.phase or ""] or "Progressing", message = status.message}
  # A rollout may wait days for its window, so it holds no sync up.
  resource.customizations.health.cyclekit.dev_NodeGroup: |
    local status = obj.status or {}
    for _, c in ipairs(status.conditions or {}) do
      if c.type == "Valid" and c.observedGeneration == obj.metadata.generation then
        if c.status == "True" then
          return {status = "Healthy", message = status.message}
        elseif c.status == "False" then
          return {status = "Degraded", message = c.message}
        end
      end
    end
    return {status = "Progressing", message = "The controller has not judged this spec yet"}
