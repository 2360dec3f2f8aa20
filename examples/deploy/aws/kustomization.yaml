apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../base
images:
  # Edit: where you have pushed the image.
  - {name: cyclekit-controller, newName: example.com/cyclekit-controller, newTag: latest}
patches:
  # Edit: a role with iam-policy.json that trusts this service account. With EKS Pod
  # Identity, remove this patch.
  - patch: |
      apiVersion: v1
      kind: ServiceAccount
      metadata:
        name: cyclekit
        namespace: kube-system
        annotations:
          eks.amazonaws.com/role-arn: arn:aws:iam::111122223333:role/cyclekit
  # Edit: the region.
  - target: {kind: Deployment, name: cyclekit}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --provider=aws
      - op: add
        path: /spec/template/spec/containers/0/env/-
        value: {name: AWS_REGION, value: us-east-1}
