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
