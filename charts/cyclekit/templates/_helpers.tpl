{{/* A cluster has one controller, so the names are fixed. They and the selector are those of the Kustomize base, whose objects the chart can take over. */}}
{{- define "cyclekit.selector" -}}
app.kubernetes.io/name: cyclekit
{{- end }}

{{- define "cyclekit.labels" -}}
{{ include "cyclekit.selector" . }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "cyclekit.metadata" -}}
name: cyclekit
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "cyclekit.labels" . | nindent 2 }}
{{- end }}

{{- define "cyclekit.monitoringMetadata" -}}
name: cyclekit
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- merge (include "cyclekit.labels" . | fromYaml) .Values.monitoring.labels | toYaml | nindent 2 }}
{{- end }}

{{/* The provider's row. */}}
{{- define "cyclekit.provider" -}}
{{- $rows := .Files.Get "providers.yaml" | fromYaml }}
{{- if not (hasKey $rows .Values.provider) }}
{{- fail (printf "provider must be one of %s, not %q" (keys $rows | sortAlpha | join ", ") .Values.provider) }}
{{- end }}
{{- get $rows .Values.provider | toYaml }}
{{- end }}

{{- define "cyclekit.image" -}}
{{- $image := .Values.image }}
{{- required "image.repository is required: it is where make image has pushed the image" $image.repository }}
{{- if $image.digest }}@{{ $image.digest }}{{ else }}:{{ $image.tag | default .Chart.AppVersion }}{{ end }}
{{- end }}
