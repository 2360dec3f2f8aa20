# A Prometheus rule file. For the Prometheus Operator, it is a PrometheusRule's spec.
groups:
  - name: cyclekit
    rules:
      - alert: CyclekitRequestFailed
        expr: sum by (nodegroup) (cyclekit_cycle_node_requests_by_phase{phase="Failed"}) > 0
        labels: {severity: warning}
        annotations:
          summary: A request has failed. Its status says why. Delete it once that is dealt with.
      - alert: CyclekitRollbackStuck
        expr: sum by (nodegroup) (cyclekit_cycle_node_requests_by_phase{phase="Healing"}) > 0
        for: 90m
        labels: {severity: critical}
        annotations:
          summary: A request has been rolling back for long. Extra machines may be running.
      - alert: CyclekitNoProgress
        expr: sum(cyclekit_nodes_by_step) > 0 unless sum(increase(cyclekit_step_duration_seconds_count[90m])) > 0
        for: 90m
        labels: {severity: warning}
        annotations:
          summary: Nodes are in flight, but none has finished a step for long.
      - alert: CyclekitCloudCallsFailing
        expr: sum by (outcome) (rate(cyclekit_cloud_calls_total{outcome!="OK"}[10m])) > 0
        for: 20m
        labels: {severity: warning}
        annotations:
          summary: Calls to the cloud keep failing.
      - alert: CyclekitRepairWithheld
        expr: sum by (nodegroup, reason) (increase(cyclekit_gate_denials_total{purpose="Repair"}[15m])) > 0
        for: 30m
        labels: {severity: critical}
        annotations:
          summary: Broken nodes are not being replaced. The NodeGroup's status says why.
      - alert: CyclekitGateClosedForLong
        expr: sum by (nodegroup) (cyclekit_closed_gates{reason!~"OutsideWindow|WaitingForPriority|Frozen|Soaking"}) > 0
        for: 1d
        labels: {severity: warning}
        annotations:
          summary: A gate that may not open by itself has held nodes for a day. status.closedGate names it.
      - alert: CyclekitFleetStalled
        expr: min_over_time(max by (nodegroup) (cyclekit_outdated_nodes)[14d:1h]) >= max by (nodegroup) (cyclekit_outdated_nodes offset 14d) > 0
        labels: {severity: warning}
        annotations:
          summary: A NodeGroup has had no fewer outdated nodes for two weeks. Its status says why.
      - alert: CyclekitCRDsMissing
        expr: max(cyclekit_awaited_crds) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The controller is waiting for its CRDs, and does nothing meanwhile.
