# A row for each value of provider. Its rules are added to the ClusterRole.
aws: {rules: []}
gcp: {rules: []}
