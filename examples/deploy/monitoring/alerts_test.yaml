# For promtool test rules. Each alert fires when it should, and not for the near miss beside it.
rule_files: [alerts.yaml]
evaluation_interval: 1m
tests:
  - name: a failed request
    interval: 1m
    input_series:
      - {series: 'cyclekit_cycle_node_requests_by_phase{phase="Failed", nodegroup="web"}', values: 0 1 1 stale}
      - {series: 'cyclekit_cycle_node_requests_by_phase{phase="Cancelled", nodegroup="db"}', values: 1x3}
    alert_rule_test:
      - {eval_time: 0m, alertname: CyclekitRequestFailed}
      - eval_time: 1m
        alertname: CyclekitRequestFailed
        exp_alerts:
          - exp_labels: {severity: warning, nodegroup: web}
            exp_annotations: {summary: A request has failed. Its status says why. Delete it once that is dealt with.}
      - {eval_time: 3m, alertname: CyclekitRequestFailed}

  - name: a rollback that outlasts its leader
    interval: 1m
    input_series:
      - {series: 'cyclekit_cycle_node_requests_by_phase{phase="Healing", nodegroup="web", pod="a"}', values: 1x49 stale}
      - {series: 'cyclekit_cycle_node_requests_by_phase{phase="Healing", nodegroup="web", pod="b"}', values: _x50 1x50}
    alert_rule_test:
      - {eval_time: 89m, alertname: CyclekitRollbackStuck}
      - eval_time: 91m
        alertname: CyclekitRollbackStuck
        exp_alerts:
          - exp_labels: {severity: critical, nodegroup: web}
            exp_annotations: {summary: A request has been rolling back for long. Extra machines may be running.}

  - name: steps end for four hours, and then no more
    interval: 1m
    input_series:
      - {series: 'cyclekit_nodes_by_step{step="Draining"}', values: 2x430}
      - {series: 'cyclekit_step_duration_seconds_count{step="Surging"}', values: 0+1x240 240x190}
    alert_rule_test:
      - {eval_time: 240m, alertname: CyclekitNoProgress}
      - eval_time: 425m
        alertname: CyclekitNoProgress
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "Nodes are in flight, but none has finished a step for long."}

  - name: an idle controller
    interval: 1m
    input_series:
      - {series: 'cyclekit_step_duration_seconds_count{step="Surging"}', values: 5x200}
      - {series: cyclekit_awaited_crds, values: 0x200}
    alert_rule_test:
      - {eval_time: 200m, alertname: CyclekitNoProgress}
      - {eval_time: 200m, alertname: CyclekitCRDsMissing}

  - name: lasting denials, and one throttled call
    interval: 1m
    input_series:
      - {series: 'cyclekit_cloud_calls_total{outcome="OK"}', values: 0+9x30}
      - {series: 'cyclekit_cloud_calls_total{outcome="Throttled"}', values: 0x14 1x15}
      - {series: 'cyclekit_cloud_calls_total{outcome="Denied"}', values: 0+1x30}
    alert_rule_test:
      - {eval_time: 19m, alertname: CyclekitCloudCallsFailing}
      - eval_time: 22m
        alertname: CyclekitCloudCallsFailing
        exp_alerts:
          - exp_labels: {severity: warning, outcome: Denied}
            exp_annotations: {summary: Calls to the cloud keep failing.}

  - name: a withheld repair, and a rollout that waits for its window
    interval: 1m
    input_series:
      - {series: 'cyclekit_gate_denials_total{purpose="Repair", nodegroup="web", reason="TooManyUnhealthy"}', values: 0+2x40}
      - {series: 'cyclekit_gate_denials_total{purpose="Rollout", nodegroup="db", reason="OutsideWindow"}', values: 0+2x40}
    alert_rule_test:
      - {eval_time: 29m, alertname: CyclekitRepairWithheld}
      - eval_time: 35m
        alertname: CyclekitRepairWithheld
        exp_alerts:
          - exp_labels: {severity: critical, nodegroup: web, reason: TooManyUnhealthy}
            exp_annotations: {summary: Broken nodes are not being replaced. The NodeGroup's status says why.}

  - name: an approval that nobody gives, and a long freeze
    interval: 1m
    input_series:
      - {series: 'cyclekit_closed_gates{nodegroup="web", reason="AwaitingApproval"}', values: 1x1500}
      - {series: 'cyclekit_closed_gates{nodegroup="db", reason="Frozen"}', values: 1x1500}
    alert_rule_test:
      - {eval_time: 23h, alertname: CyclekitGateClosedForLong}
      - eval_time: 24h5m
        alertname: CyclekitGateClosedForLong
        exp_alerts:
          - exp_labels: {severity: warning, nodegroup: web}
            exp_annotations: {summary: A gate that may not open by itself has held nodes for a day. status.closedGate names it.}

  - name: a stalled group, a slow one and one that is up to date
    interval: 5m
    input_series:
      - {series: 'cyclekit_outdated_nodes{nodegroup="stalled"}', values: 8x4100}
      - {series: 'cyclekit_outdated_nodes{nodegroup="slow"}', values: 8x2000 7x2100}
      - {series: 'cyclekit_outdated_nodes{nodegroup="fresh"}', values: 0x4100}
    alert_rule_test:
      - {eval_time: 13d, alertname: CyclekitFleetStalled}
      - eval_time: 14d1h
        alertname: CyclekitFleetStalled
        exp_alerts:
          - exp_labels: {severity: warning, nodegroup: stalled}
            exp_annotations: {summary: A NodeGroup has had no fewer outdated nodes for two weeks. Its status says why.}

  - name: missing CRDs
    interval: 1m
    input_series:
      - {series: cyclekit_awaited_crds, values: 3x15}
    alert_rule_test:
      - {eval_time: 9m, alertname: CyclekitCRDsMissing}
      - eval_time: 11m
        alertname: CyclekitCRDsMissing
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "The controller is waiting for its CRDs, and does nothing meanwhile."}
