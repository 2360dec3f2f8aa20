apiVersion: apps/v1
kind: Deployment
metadata:
  name: cyclekit
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: cyclekit}
  template:
    metadata:
      labels: {app.kubernetes.io/name: cyclekit}
    spec:
      serviceAccountName: cyclekit
      priorityClassName: system-cluster-critical
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: cyclekit}
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: controller
          image: cyclekit-controller
          args:
            - --namespace=$(POD_NAMESPACE)
            - --leader-elect
            - --metrics-bind-address=:8080
            - --health-probe-bind-address=:8081
          env:
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
            - name: CYCLEKIT_WEBHOOK_URL
              valueFrom:
                secretKeyRef: {name: cyclekit-webhook, key: url, optional: true}
          ports:
            - {name: metrics, containerPort: 8080}
            - {name: probes, containerPort: 8081}
          livenessProbe:
            httpGet: {path: /healthz, port: probes}
          readinessProbe:
            httpGet: {path: /readyz, port: probes}
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
---
# The controller drains its own nodes too, and one replica must be there to go on.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: cyclekit
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: cyclekit}
