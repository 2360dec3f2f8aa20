# For the workload cluster. The folder management goes to the management cluster.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../base
images:
  # Edit: where you have pushed the image.
  - {name: cyclekit-controller, newName: example.com/cyclekit-controller, newTag: latest}
patches:
  # Edit: the namespace and name of the Cluster.
  - target: {kind: Deployment, name: cyclekit}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --provider=clusterapi
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --clusterapi-cluster=default/my-cluster
  # Edit: remove this patch if the cluster manages itself.
  - target: {kind: Deployment, name: cyclekit}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --clusterapi-kubeconfig=/management/kubeconfig
      - op: add
        path: /spec/template/spec/containers/0/volumeMounts
        value: [{name: management, mountPath: /management, readOnly: true}]
      - op: add
        path: /spec/template/spec/volumes
        value: [{name: management, secret: {secretName: cyclekit-management}}]
