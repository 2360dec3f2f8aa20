apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../base
images:
  # Edit: where you have pushed the image.
  - {name: cyclekit-controller, newName: example.com/cyclekit-controller, newTag: latest}
patches:
  - target: {kind: ClusterRole, name: cyclekit}
    patch: |
      - op: add
        path: /rules/-
        value: {apiGroups: [karpenter.sh], resources: [nodepools], verbs: [get]}
      - op: add
        path: /rules/-
        value: {apiGroups: [karpenter.sh], resources: [nodeclaims], verbs: [get, list, create, patch, delete]}
  - target: {kind: Deployment, name: cyclekit}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --provider=karpenter
