apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - cyclekit.dev_cyclefreezes.yaml
  - cyclekit.dev_cyclenoderequests.yaml
  - cyclekit.dev_cyclenodestatuses.yaml
  - cyclekit.dev_nodegroups.yaml
