{{- $mounts := .Values.extraVolumeMounts }}
{{- $volumes := .Values.extraVolumes }}
{{- $management := and (eq .Values.provider "clusterapi") .Values.clusterapi.kubeconfigSecret }}
{{- with $management }}
{{- $mounts = append $mounts (dict "name" "management" "mountPath" "/management" "readOnly" true) }}
{{- $volumes = append $volumes (dict "name" "management" "secret" (dict "secretName" .)) }}
{{- end -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "cyclekit.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels:
      {{- include "cyclekit.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "cyclekit.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      annotations:
        {{- /* A pod is given its cloud identity when it is created, so another identity needs new pods. */}}
        {{- $identity := list .Values.aws.roleArn .Values.gcp.serviceAccount .Values.serviceAccount.annotations | toJson | sha256sum }}
        {{- merge (dict "checksum/identity" $identity) .Values.podAnnotations | toYaml | nindent 8 }}
    spec:
      serviceAccountName: cyclekit
      {{- range $field := list "priorityClassName" "imagePullSecrets" "nodeSelector" "tolerations" "affinity" }}
      {{- with get $.Values $field }}
      {{ $field }}: {{ toJson . }}
      {{- end }}
      {{- end }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "cyclekit.selector" . | nindent 14 }}
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: controller
          image: {{ include "cyclekit.image" . | quote }}
          {{- with .Values.image.pullPolicy }}
          imagePullPolicy: {{ . }}
          {{- end }}
          args:
            - --namespace=$(POD_NAMESPACE)
            - --leader-elect
            - --metrics-bind-address=:8080
            - --health-probe-bind-address=:8081
            - {{ print "--provider=" .Values.provider | quote }}
            {{- if eq .Values.provider "clusterapi" }}
            - --clusterapi-cluster={{ required "clusterapi.cluster is required with provider clusterapi" .Values.clusterapi.cluster }}
            {{- end }}
            {{- if $management }}
            - --clusterapi-kubeconfig=/management/kubeconfig
            {{- end }}
            {{- with .Values.clusterName }}
            - {{ print "--cluster-name=" . | quote }}
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
            - name: CYCLEKIT_WEBHOOK_URL
              valueFrom:
                secretKeyRef: {name: cyclekit-webhook, key: url, optional: true}
            {{- if eq .Values.provider "aws" }}
            - name: AWS_REGION
              value: {{ required "aws.region is required with provider aws" .Values.aws.region | quote }}
            {{- end }}
            {{- range .Values.extraEnv }}
            - {{ toJson . }}
            {{- end }}
          ports:
            - {name: metrics, containerPort: 8080}
            - {name: probes, containerPort: 8081}
          livenessProbe:
            httpGet: {path: /healthz, port: probes}
          readinessProbe:
            httpGet: {path: /readyz, port: probes}
          resources: {{ toJson .Values.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          {{- with $mounts }}
          volumeMounts: {{ toJson . }}
          {{- end }}
      {{- with $volumes }}
      volumes: {{ toJson . }}
      {{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "cyclekit.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "cyclekit.selector" . | nindent 6 }}
