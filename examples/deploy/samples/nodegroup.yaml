# Counts outdated and broken nodes. With Cycle in place of Report, it replaces the
# outdated ones on weekend nights, and the broken ones at any time.
apiVersion: cyclekit.dev/v1
kind: NodeGroup
metadata:
  name: workers
spec:
  nodeGroupName: workers
  cycleSettings:
    concurrency: 10%
  automation:
    outdated: Report
    maxNodeAge: 720h
    windows:
      - {days: [Sat, Sun], start: "22:00", end: "04:00", timeZone: Europe/Berlin}
    unhealthy: Report
    maxUnhealthy: 20%
