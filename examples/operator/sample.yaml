apiVersion: quarantine.example.com/v1
kind: Quarantine
metadata:
  name: kernel-deadlock
spec:
  condition: KernelDeadlock
  maxUnhealthy: 20%
