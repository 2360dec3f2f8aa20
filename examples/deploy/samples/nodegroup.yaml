# Replaces outdated nodes on weekend nights, and broken ones at any time.
apiVersion: cyclekit.dev/v1
kind: NodeGroup
metadata:
  name: workers
spec:
  nodeGroupName: workers
  cycleSettings:
    concurrency: 10%
  automation:
    outdated: Cycle
    maxNodeAge: 720h
    windows:
      - {days: [Sat, Sun], start: "22:00", end: "04:00", timeZone: Europe/Berlin}
    unhealthy: Cycle
    maxUnhealthy: 20%
