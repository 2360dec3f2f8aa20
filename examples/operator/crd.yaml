apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: quarantines.quarantine.example.com
spec:
  group: quarantine.example.com
  scope: Cluster
  names: {kind: Quarantine, plural: quarantines}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            metadata:
              type: object
              properties:
                # The name becomes part of a taint's key.
                name: {type: string, maxLength: 63}
            spec:
              type: object
              required: [condition]
              properties:
                condition: {type: string, minLength: 1}
                maxUnhealthy:
                  x-kubernetes-int-or-string: true
                  default: 20%
                  minimum: 0
                  maximum: 10000
                  pattern: ^([0-9]{1,2}|100)%$
            status:
              type: object
              x-kubernetes-preserve-unknown-fields: true
