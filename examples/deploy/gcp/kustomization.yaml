apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../base
images:
  # Edit: where you have pushed the image.
  - {name: cyclekit-controller, newName: example.com/cyclekit-controller, newTag: latest}
patches:
  # Edit: an IAM service account with role.yaml that this one may impersonate.
  - patch: |
      apiVersion: v1
      kind: ServiceAccount
      metadata:
        name: cyclekit
        namespace: kube-system
        annotations:
          iam.gke.io/gcp-service-account: cyclekit@my-project.iam.gserviceaccount.com
  - target: {kind: Deployment, name: cyclekit}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --provider=gcp
