apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
# Edit: the namespace of the Cluster.
namespace: default
resources:
  - rbac.yaml
