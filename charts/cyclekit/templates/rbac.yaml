{{- $provider := include "cyclekit.provider" . | fromYaml }}
{{- $identity := deepCopy .Values.serviceAccount.annotations }}
{{- with .Values.aws.roleArn }}{{ $_ := set $identity "eks.amazonaws.com/role-arn" . }}{{ end }}
{{- with .Values.gcp.serviceAccount }}{{ $_ := set $identity "iam.gke.io/gcp-service-account" . }}{{ end }}

{{- range regexSplit "(?m)^---\\s*$" (.Files.Get "generated/rbac.yaml") -1 }}
{{- $object := fromYaml . }}
{{- $_ := set $object "metadata" (include "cyclekit.metadata" $ | fromYaml) }}
{{- if hasPrefix "Cluster" $object.kind }}{{ $_ := unset $object.metadata "namespace" }}{{ end }}
{{- range $object.subjects }}{{ $_ := set . "namespace" $.Release.Namespace }}{{ end }}
{{- if and (eq $object.kind "Role") $.Values.rbac.secretNames }}
{{- $rule := dict "apiGroups" (list "") "resources" (list "secrets") "resourceNames" $.Values.rbac.secretNames "verbs" (list "get") }}
{{- $_ := set $object "rules" (append $object.rules $rule) }}
{{- end }}
{{- if eq $object.kind "ClusterRole" }}{{ $_ := set $object "rules" (concat $object.rules $provider.rules) }}{{ end }}
{{- if and (eq $object.kind "ServiceAccount") $identity }}{{ $_ := set $object.metadata "annotations" $identity }}{{ end }}
---
{{ toYaml $object }}
{{- end }}
