apiVersion: v2
name: cyclekit
description: Replaces the outdated or broken nodes of a cluster without losing capacity
type: application
# make dist sets both versions.
version: 0.0.0
appVersion: latest
kubeVersion: ">=1.30.0-0"
home: https://github.com/cyclekit/kit
annotations:
  licenses: Apache-2.0
