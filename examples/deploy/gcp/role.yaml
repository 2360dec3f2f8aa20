# gcloud iam roles create cyclekit --project PROJECT --file role.yaml
title: cyclekit
description: Replaces the VMs of managed instance groups.
stage: GA
includedPermissions:
  - compute.instanceGroupManagers.get
  - compute.instanceGroupManagers.list
  - compute.instanceGroupManagers.update
  - compute.regionOperations.get
  - compute.zoneOperations.get
  # Only for groups with an autoscaler.
  - compute.autoscalers.get
  # Only for GKE node pools.
  - compute.instances.get
  - container.clusters.get
  - container.operations.list
  # Only for maintenance notices.
  - compute.instances.list
