{{- if .Values.monitoring.serviceMonitor }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "cyclekit.metadata" . | nindent 2 }}
spec:
  clusterIP: None
  selector:
    {{- include "cyclekit.selector" . | nindent 4 }}
  ports:
    - {name: metrics, port: 8080, targetPort: metrics}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "cyclekit.monitoringMetadata" . | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "cyclekit.selector" . | nindent 6 }}
  endpoints:
    - port: metrics
{{- end }}
{{- if .Values.monitoring.alerts }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "cyclekit.monitoringMetadata" . | nindent 2 }}
spec:
  {{- .Files.Get "generated/alerts.yaml" | fromYaml | toYaml | nindent 2 }}
{{- end }}
{{- if .Values.monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- $metadata := include "cyclekit.monitoringMetadata" . | fromYaml }}
  {{- merge $metadata (dict "labels" (dict "grafana_dashboard" "1")) | toYaml | nindent 2 }}
data:
  cyclekit.json: {{ .Files.Get "generated/dashboard.json" | toJson }}
{{- end }}
